"""Reading a pandas column of untidy text as what it means: numbers, dates, yes or no, or a few names.

Each reading is an expression that a program can start with. It raises on a form of value that the
sample did not show, so nothing is dropped in silence.
"""

import datetime
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from semobj.objects.kinds import is_missing

_BLANKS = frozenset(["", "-", "--", "?", "n/a", "na", "nan", "none", "null", "missing", "unknown", "tbd"])
_TRUTHS = dict.fromkeys(("y", "yes", "true", "1"), True) | dict.fromkeys(("n", "no", "false", "0"), False)
_NUMBER = re.compile(
    r"-?(?P<before>[$€£¥₹]|usd|eur|gbp|chf|) ?-?(?P<digits>\d[\d,.]*) ?(?P<after>[^\d\s]{0,7})"
)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_MEASURE = re.compile(r"(-?\d+(?:\.\d+)?) ?([a-z]+)")
# Texts are compared in lower case, so symbols whose case has meaning, such as "Mb" and "MB", are left out.
_SYMBOLS = (
    {"g": 1, "kg": 1000},
    {"mm": 1, "cm": 10, "m": 1000, "km": 10**6},
    {"ms": 1, "s": 1000, "sec": 1000, "min": 60_000, "h": 3_600_000},
    {"ml": 1, "cl": 10, "l": 1000},
)
_CURRENCY_CODES = {"usd": "$", "eur": "€", "gbp": "£"}
_POINT = re.compile(r"(\d+|\d{1,3}(,\d{3})+)(\.\d+)?")
_COMMA = re.compile(r"(\d+|\d{1,3}(\.\d{3})+)(,\d+)?")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y")
_AMBIGUOUS_DATES = ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y")
_TIMES = ("", " %H:%M", " %H:%M:%S")


def differ_in_spelling(values: Sequence[object]) -> bool:
    """Tell whether some texts differ only in letter case or in the spaces around them."""
    # In flags, symbols and other very short texts, letter case has meaning.
    distinct = {value for value in values if type(value) is str}
    folded = Counter(text.strip().lower() for text in distinct)
    return any(count > 1 and sum(map(str.isalpha, text[:9])) > 1 for text, count in folded.items())


def are_numbers_as_text(values: Sequence[object]) -> bool:
    """Tell whether the values are amounts that `float` reads, and not labels made of digits."""
    if not all(type(value) is str and _PLAIN_NUMBER.fullmatch(value) for value in values):
        return False
    return len({len(str(value)) for value in values}) > 1 or "." in str(values[0])


def tidy_form(code: str, values: Sequence[object]) -> str | None:
    """Return the expression that reads the column `code` properly, if it holds untidy text."""
    present = [value for value in values if not is_missing(value)]
    if not present or not all(type(value) is str for value in present):
        return None
    texts = {str(value).strip().lower() for value in present}
    blanks, texts = sorted(texts & _BLANKS), texts - _BLANKS
    plain = f"{code}.str.strip().str.lower()"
    known = f"{plain}.mask(lambda text: text.isin({blanks}))" if blanks else plain
    for read in (_truths, _numbers, _mixed_measures, _dates):
        if texts and (reading := read(texts, known)):
            return reading
    if differ_in_spelling(present):
        return f"{code}.str.strip().groupby({plain}).transform(lambda spellings: spellings.mode()[0])"
    return f"{code}.str.strip()" if any(value != str(value).strip() for value in present) else None


def unit_of(values: Sequence[object]) -> str:
    """Return the unit that a column of measures is read in, which is the largest that it has."""
    sizes = _units({value.strip().lower() for value in values if type(value) is str} - _BLANKS)
    return max(sizes, key=sizes.__getitem__, default="")


def is_conversion(tidying: str) -> bool:
    """Tell whether a tidy form reads numbers or dates."""
    return "astype(float)" in tidying or "pd.to_datetime(" in tidying


def date_forms(tidying: str) -> list[str]:
    """Return the formats by which a tidy form reads dates."""
    return re.findall(r"pd\.to_datetime\(.*?, format=('%[^']+')", tidying)


def _units(texts: set[str]) -> dict[str, int]:
    """Return the units with their sizes, if all the texts are measures of one kind."""
    units = {found[2] if (found := _MEASURE.fullmatch(text)) else "" for text in texts}
    return next(({unit: kind[unit] for unit in sorted(units)} for kind in _SYMBOLS if units <= set(kind)), {})


def _mixed_measures(texts: set[str], known: str) -> str | None:
    if len(sizes := _units(texts)) < 2:
        return None
    amount = "text.str.rstrip(' abcdefghijklmnopqrstuvwxyz').astype(float)"
    size = f"text.str.lstrip('-0123456789. ').map({sizes}.__getitem__, na_action='ignore')"
    return f"{known}.pipe(lambda text: {amount} * {size} / {max(sizes.values())})"


def _truths(texts: set[str], known: str) -> str | None:
    if texts <= _TRUTHS.keys() and not texts <= {"0", "1"}:
        meanings = {text: _TRUTHS[text] for text in sorted(texts)}
        return f"{known}.map({meanings}.__getitem__, na_action='ignore').astype('boolean')"
    return None


def _numbers(texts: set[str], known: str) -> str | None:
    found = []
    for text in texts:
        if not (match := _NUMBER.fullmatch(text)):
            return None
        found.append(match)
    marks = {match[side] for match in found for side in ("before", "after")} - {""}
    digits = [match["digits"] for match in found]
    is_label = any(re.match(r"0\d", one) for one in digits) or (
        not marks and all(one.isdigit() and len(one) == len(digits[0]) for one in digits)
    )
    # Amounts in different units cannot be added or compared, and "12a" is a label.
    units = {_CURRENCY_CODES.get(mark, mark) for mark in marks}
    if is_label or len(units) > 1 or (units & set("abcdek") and not all(one["after"] for one in found)):
        return None
    noise = "|".join([*map(re.escape, sorted(marks)), " "])
    if all(map(_POINT.fullmatch, digits)):
        return f"{known}.str.replace({noise + '|,'!r}, '', regex=True).astype(float)"
    if all(map(_COMMA.fullmatch, digits)):
        return f"{known}.str.replace({noise + '|[.]'!r}, '', regex=True).str.replace(',', '.').astype(float)"
    return None


def _dates(texts: set[str], known: str) -> str | None:
    """Read dates that do not sort as text. Day and month must be told apart by the data."""
    if not all(re.search(r"\d\d", text) and len(text) < 30 for text in texts):
        return None
    forms = []
    while texts:
        sample = min(texts)
        options = {form: {text for text in texts if _parses(text, form)} for form in _forms_near(sample)}
        whole = [form for form, read in options.items() if read == set().union(*options.values())]
        if not whole or (len(whole) > 1 and whole[0].startswith(_AMBIGUOUS_DATES)):
            return None
        forms.append(whole[0])
        texts = texts - options[whole[0]]
    if all(form.startswith(_DATES[0]) for form in forms):
        return None
    if len(forms) == 1:
        return f"pd.to_datetime({known}, format={forms[0]!r})"
    *first, last = forms
    tries = [f"pd.to_datetime(text, format={form!r}, errors='coerce')" for form in first]
    read = tries[0] + "".join(f".fillna({one})" for one in tries[1:])
    rest = f"pd.to_datetime(text[dates.isna()], format={last!r})"
    return f"{known}.pipe(lambda text: (dates := {read}).fillna({rest}))"


def _forms_near(text: str) -> Iterator[str]:
    """Yield the forms that read this text, each with its twin that has day and month the other way round."""
    for time in _TIMES:
        yield from (date + time for date in _DATES if _parses(text, date + time))
        for twins in zip(_AMBIGUOUS_DATES[::2], _AMBIGUOUS_DATES[1::2], strict=True):
            if any(_parses(text, date + time) for date in twins):
                yield from (date + time for date in twins)


def _parses(text: str, form: str) -> bool:
    try:
        datetime.datetime.strptime(text, form)
    except ValueError:
        return False
    return True
