"""Sampling the members of containers, and telling a dict that is a record from one that is a map."""

import itertools
import re
from collections import deque
from collections.abc import Collection, Mapping, Sequence, Set
from typing import Any

from semobj.objects.adapters.registry import SAMPLE_SIZE, stride
from semobj.objects.kinds import DICTS, is_library_class, is_scalar
from semobj.objects.state import fields_of

_PLAIN = (list, tuple, set, frozenset, deque)
_MOST_RECORD_KEYS = 60
_FEW_KEYS = 12
_NAME = re.compile(r"[a-z_][A-Za-z_]*\d?")


def is_named_tuple(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(type(value), "_fields")


def is_collection(value: object, *, run_code: bool) -> bool:
    """Tell whether the value's point is its members, and not its fields."""
    cls = type(value)
    if issubclass(cls, _PLAIN):
        return not is_named_tuple(value)
    return run_code and issubclass(cls, Sequence | Set) and not is_scalar(value) and is_library_class(cls)


def is_mapping(value: object, *, run_code: bool) -> bool:
    cls = type(value)
    return issubclass(cls, DICTS) or (run_code and issubclass(cls, Mapping))


def sample(containers: Sequence[Collection[Any]]) -> tuple[list[Any], int]:
    """Return members spread over all the containers, and how many there are in all."""
    total = sum(map(len, containers))
    step = stride(total)
    if len(containers) == 1 and type(only := containers[0]) in (list, tuple):
        return list(only[::step]), total  # type: ignore[index]
    # A lazy sequence may be too long to step through.
    everything = containers[0] if len(containers) == 1 else itertools.chain.from_iterable(containers)
    return list(itertools.islice(everything, 0, 400 * SAMPLE_SIZE, step)), total


def are_rows(collections: Sequence[Any]) -> bool:
    """Tell whether each position has a meaning of its own, as in a pair or the rows of a table."""
    first = collections[0]
    if type(first) not in (list, tuple) or not 1 < len(first) <= 30:
        return False
    if any(type(row) is not type(first) or len(row) != len(first) for row in collections):
        return False
    is_mixed = len({type(cell) for cell in collections[-1] if cell is not None}) > 1
    if len(collections) == 1:
        return type(first) is tuple and is_mixed and not all(map(is_scalar, first))
    return type(first) is tuple or (is_mixed and all(map(is_scalar, collections[-1])))


def are_records(mappings: Sequence[Mapping[Any, Any]], *, structure_only: bool) -> bool:
    """Tell whether the keys are field names, as in JSON objects, rather than data."""
    some = mappings[:50]
    if any(len(mapping) > 10 * _MOST_RECORD_KEYS for mapping in some):
        return False
    keys = {key for mapping in some for key in mapping}
    if not all(isinstance(key, str) for key in keys):
        return False
    if structure_only and not all(_NAME.fullmatch(key) for key in keys):
        return False
    values = [value for mapping in some for value in mapping.values() if value is not None]
    if _share_keys(some):
        filled = sum(map(len, some)) / (len(some) * len(keys))
        # Where each holds a few of many keys, with values of one type, the keys are data.
        is_sparse = len(keys) > _FEW_KEYS and filled < 0.25 and len(set(map(type, values))) == 1
        return not is_sparse and (len(keys) <= _MOST_RECORD_KEYS or filled >= 0.5)
    if len(values) > _FEW_KEYS and all(type(value) is dict for value in values) and _share_keys(values[:50]):
        return False
    if len(values) < 2 or not all(_alike(values[0], value) for value in values[1:20]):
        return len(keys) <= 4 * _MOST_RECORD_KEYS and not (len(values) == 1 and fields_of(values[0]))
    # Values that are all alike hint at keys that are data, which must not pass for names.
    return is_scalar(values[0]) and len(keys) <= _FEW_KEYS and not structure_only


def _share_keys(mappings: Sequence[Mapping[Any, Any]]) -> bool:
    """Tell whether a key is, on average, in two or more of several mappings."""
    keys = {key for mapping in mappings for key in mapping}
    return len(mappings) > 2 and sum(map(len, mappings)) >= 2 * len(keys) > 0


def _alike(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        numbers = isinstance(one, int | float) and isinstance(other, int | float)
        return numbers or type(one).__mro__[-2:] == type(other).__mro__[-2:]
    if isinstance(one, dict):
        return len(one.keys() & other.keys()) * 2 > max(len(one), len(other))
    if isinstance(one, list) and one and other and not isinstance(one[0], list):
        return _alike(one[0], other[0])
    return True
