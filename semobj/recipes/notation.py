"""How a field's texts write amounts and dates. Code for one notation may misread another in silence."""

import re
from collections.abc import Collection

from semobj.tools.code import Code

_PREFIX = "written "
_MOST_UNITS = 3
"""With more runs of letters than this, texts such as "AB12" are labels, and new ones will come."""
_PARSES_NUMBERS = re.compile(r"\b(float|int|to_numeric|astype|Decimal|cast)\b", re.IGNORECASE)
_NINES = str.maketrans("012345678", "9" * 9)
_AFFIX = r"([^\w|]{0,3}[A-Za-z]{0,3}[^\w|]{0,3}?)"
_AMOUNT = re.compile(rf"{_AFFIX}9+((?:[,.' ]999)*)([.,]9+)?{_AFFIX}")
_AFFIX_PART = re.compile(r"[A-Za-z]+|\S")
_DAY = r"(?:1[3-9]|2\d|3[01])"
_DATE_ORDERS = {
    "day first": re.compile(rf"\n{_DAY}([-/.])\d\d?\1\d\d"),
    "month first": re.compile(rf"\n\d\d?([-/.]){_DAY}\1\d\d"),
}


def notations(texts: Collection[str], code: Code) -> set[str]:
    """Return marks for a shape, such as "written with £" and "written day first"."""
    lines = "\n".join(["", *(text.strip() for text in texts if len(text) < 40)])
    found = {order for order, pattern in _DATE_ORDERS.items() if pattern.search(lines)}
    forms = set(lines.translate(_NINES).split("\n")) if _PARSES_NUMBERS.search(code.text) else ()
    for amount in filter(None, map(_AMOUNT.fullmatch, forms)):
        before, thousands, fraction, after = amount.groups("")
        found.add("in digits")
        found.update(f"with {part}" for part in _AFFIX_PART.findall(f"{before} {after}"))
        found.update([f"like 9{thousands[:4]}"] * bool(thousands), [f"like 9{fraction[:2]}"] * bool(fraction))
    are_labels = sum(one.startswith("with ") and one[-1].isalpha() for one in found) > _MOST_UNITS
    return set() if are_labels else {_PREFIX + one for one in found}


def notations_among(kinds: set[str]) -> set[str]:
    return {kind for kind in kinds if kind.startswith(_PREFIX)}
