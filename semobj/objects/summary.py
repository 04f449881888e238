"""Saying in a few words what the values of one field are like."""

import contextlib
import datetime
import enum
import numbers
from collections import Counter
from collections.abc import Sequence
from typing import Any

from semobj.objects.kinds import is_a, is_missing, is_scalar_class
from semobj.objects.preview import preview, structure
from semobj.objects.tidying import are_numbers_as_text

NUMBERS_AS_TEXT = " (numbers as text)"
_MOST_CATEGORIES = 8
_UNIX_TIMES = {"seconds": (1e9, 2.2e9), "milliseconds": (1e12, 2.2e12)}


def summarise(values: Sequence[object], *, complete: bool = True, structure_only: bool = False) -> str:
    """Give the values' types with examples, or the full set when there are few."""
    present = [value for value in values if not is_missing(value)]
    if len(values) == 1 and complete:
        only = values[0]
        return structure(only) if structure_only else preview(only, 90) + _time_remark(values)
    if not present:
        return "None" if values else "empty"
    missing = filter(is_missing, values if len(present) < len(values) else ())
    gaps = next((", or None" if value is None else ", or NaN" for value in missing), "")
    kinds = " or ".join(cls.__name__ for cls, _ in Counter(map(type, present)).most_common(3))
    if structure_only or kinds == "bool":
        return kinds + gaps
    remark = NUMBERS_AS_TEXT if are_numbers_as_text(present) else _time_remark(present)
    return _examples(present, kinds, complete) + remark + gaps


def _examples(values: Sequence[Any], kinds: str, complete: bool) -> str:
    counts: Counter[object] = Counter()
    scalars = set(filter(is_scalar_class, set(map(type, values))))
    with contextlib.suppress(TypeError):
        counts.update([value for value in values if type(value) in scalars])
    first = values[0]
    if " " not in kinds and isinstance(first, datetime.date):
        with contextlib.suppress(TypeError):
            span = (str(end).removesuffix(" 00:00:00")[:19] for end in (min(values), max(values)))
            return f"{kinds} from {' to '.join(span)}"
    is_number = isinstance(first, numbers.Number) and not isinstance(first, enum.Enum)
    few = 0 < len(counts) <= (4 if is_number else _MOST_CATEGORIES) and counts.total() == len(values)
    if few and not isinstance(first, float):
        shown = ", ".join(preview(value, 30) for value in (sorted(counts, key=str) if is_number else counts))
        if len(shown) < 160:
            return (
                f"{kinds} like {shown}" if not complete else f"one of {shown}" if len(counts) > 1 else shown
            )
    return f"{kinds} like {', '.join(_varied(values, 1 if is_number else 4))}"


def _varied(values: Sequence[Any], most: int) -> list[str]:
    """Pick one example of each way in which the values are written, since that is what trips code up."""
    forms: dict[object, object] = {}
    for value in values[:500]:
        forms.setdefault(_form(value), value)
        if len(forms) == most:
            break
    if most > 1 and len(forms) == 1 and len(_example(values[0])) < 12:
        forms["last"] = values[-1]
    shown: list[str] = []
    for value in forms.values():
        text = _example(value)
        if text not in shown and sum(map(len, shown)) < 45:
            shown.append(text)
    return shown


def _example(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if value % 1 else str(value)
    return preview(value, 32)


def _form(value: object) -> object:
    if not isinstance(value, str) or is_a(value, "enum.Enum"):
        return type(value)
    if len(value) > 32:
        return "long"
    marks = frozenset(char for char in value.strip() if not char.isalnum() and char != " ")
    return marks, value != value.strip(), value.islower(), value.isupper(), value[:1].isdigit()


def _time_remark(values: Sequence[Any]) -> str:
    if all(type(value) in (int, float) for value in values):
        for unit, (earliest, latest) in _UNIX_TIMES.items():
            if earliest < min(values) and max(values) < latest:
                return f" (perhaps Unix time in {unit})"
    return ""
