"""Checking a value against the type that the caller asked for with `returns=`."""

import types
import typing
from collections.abc import Collection, Mapping
from typing import Any, Literal

from semobj.errors import UsageError
from semobj.objects.kinds import is_a


def type_name(wanted: object) -> str:
    return wanted.__name__ if isinstance(wanted, type) else str(wanted).replace("typing.", "")


def require_type(wanted: object) -> None:
    """Refuse a `returns=` that cannot be checked, before any model is asked."""
    try:
        for sample in (None, [None], {None: None}):
            fits(sample, wanted)
    except TypeError:
        raise UsageError(f"returns= takes a type such as int or list[str], not {wanted!r}.") from None


def as_type(value: Any, wanted: object) -> Any:
    """Convert the value to the wanted type where that loses nothing, and else leave it."""
    origin, parts = typing.get_origin(wanted) or wanted, typing.get_args(wanted)
    if fits(value, wanted):
        return value
    if origin in (typing.Union, types.UnionType):
        return next((new for part in parts if fits(new := as_type(value, part), part)), value)
    if origin is dict and is_a(value, "pandas.Series") and value.index.is_unique:
        value = value.to_dict()
    elif is_a(value, "numpy.number", "numpy.bool", "numpy.ndarray", "pandas.Series", "pandas.Index"):
        value = value.tolist()
    if wanted is float and type(value) is int:
        return float(value)
    if wanted is int and type(value) is float and value.is_integer():
        return int(value)
    if origin is list and type(value) in (list, tuple, set):
        return [as_type(item, parts[0]) for item in value] if parts else list(value)
    if origin is dict and isinstance(value, dict) and parts:
        return {as_type(key, parts[0]): as_type(item, parts[1]) for key, item in value.items()}
    return value


def fits(value: Any, wanted: Any) -> bool:
    origin, parts = typing.get_origin(wanted), typing.get_args(wanted)
    if wanted is Any:
        return True
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, part) for part in parts)
    if origin is Literal:
        return any(type(value) is type(part) and value == part for part in parts)
    if origin is typing.Annotated:
        return fits(value, parts[0])
    if not isinstance(value, origin or wanted) or (wanted is int and isinstance(value, bool)):
        return False
    if not parts or not isinstance(value, Collection):
        return True
    if isinstance(value, Mapping):
        return all(
            fits(key, parts[0]) and fits(item, parts[1] if parts[1:] else Any) for key, item in value.items()
        )
    if origin is tuple and parts[-1] is not ...:
        return len(value) == len(parts) and all(map(fits, value, parts))
    return all(fits(item, parts[0]) for item in value)
