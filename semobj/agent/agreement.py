"""Whether two programs gave the same answer. It runs in the user's process, so it calls no user code."""

import datetime
import math
import numbers
from typing import Any

from semobj.changes.change import Change
from semobj.objects.kinds import is_a, is_library_class, is_scalar
from semobj.objects.state import fields_of

_COLLECTIONS = (list, tuple, set, frozenset)
_MOST_MATCHED = 300


def agree(one: Any, other: Any) -> bool:
    """Order does not count, and an object agrees with its own name."""
    if one is other:
        return True
    if isinstance(one, Change) and isinstance(other, Change):
        return one.diff == other.diff
    if is_a(one, "pandas.DataFrame"):
        return type(other) is type(one) and bool(one.equals(other))
    one, other = _plain(one), _plain(other)
    if isinstance(one, bool) or isinstance(other, bool):
        return one is other
    if isinstance(one, numbers.Real) and isinstance(other, numbers.Real):
        return math.isclose(one, other, rel_tol=1e-9)
    if isinstance(one, dict) and isinstance(other, dict):
        return _same_members(list(dict.items(one)), list(dict.items(other)))
    if type(one) in _COLLECTIONS and type(other) in _COLLECTIONS:
        return _same_members(list(one), list(other))
    if is_scalar(one) and is_scalar(other):
        same_kind = type(one) is type(other) or (
            isinstance(one, datetime.date) and isinstance(other, datetime.date)
        )
        return same_kind and is_library_class(type(one)) and bool(one == other)
    return names(one, other) or names(other, one)


def names(name: object, record: object) -> bool:
    """Tell whether the text is one of the record's own fields."""
    fields = record if type(record) is dict else fields_of(record)
    return type(name) is str and any(type(field) is str and field == name for field in fields.values())


def _plain(value: Any) -> Any:
    if is_a(value, "pandas.Series"):
        return value.to_dict()
    return value.tolist() if is_a(value, "numpy.generic", "numpy.ndarray", "pandas.Index") else value


def _same_members(ones: list[Any], others: list[Any]) -> bool:
    if len(ones) != len(others):
        return False
    if all(map(agree, ones, others)):
        return True
    if len(ones) > _MOST_MATCHED:
        return sorted(map(_key, ones)) == sorted(map(_key, others))
    for one in ones:
        index = next((index for index, other in enumerate(others) if agree(one, other)), None)
        if index is None:
            return False
        del others[index]
    return True


def _key(value: object) -> str:
    return repr(value) if type(value) in (str, int, float) else hex(id(value))
