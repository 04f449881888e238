"""Telling kinds of value apart without importing the libraries that define them."""

import builtins
import datetime
import enum
import functools
import numbers
import re
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

DICTS: tuple[Any, ...] = (dict, getattr(builtins, "frozendict", dict))
"""The second is new in Python 3.15, and is no subclass of the first."""
_SCALARS = (
    *(str, bytes, bytearray, numbers.Number, types.NoneType, enum.Enum, PurePath, range, re.Pattern),
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo),
)
_CODE = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.MethodType)


def per_class[T](function: Callable[[type], T]) -> Callable[[type], T]:
    """Cache a function of a class."""
    return functools.lru_cache(maxsize=1024)(function)


def inherits_from_object(cls: type, method: str) -> bool:
    return getattr(cls, method) is getattr(object, method)


@per_class
def ancestry(cls: type) -> tuple[str, ...]:
    """Name a class and its bases by top-level package and class name, as in "pandas.DataFrame"."""
    return tuple(f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in cls.__mro__)


def is_a(value: object, *names: str) -> bool:
    """Tell whether the value is an instance of a class named as in `ancestry`."""
    return any(name in ancestry(type(value)) for name in names)


@per_class
def is_scalar_class(cls: type) -> bool:
    """Tell whether instances are single values, whose parts are not worth describing."""
    return issubclass(cls, _SCALARS) or not {
        "numpy.generic",
        "uuid.UUID",
        "pandas.NAType",
        "semobj.MaskedSecret",
    }.isdisjoint(ancestry(cls))


def is_scalar(value: object) -> bool:
    return is_scalar_class(type(value))


def is_code(value: object) -> bool:
    return issubclass(type(value), _CODE)


def is_iterator(value: object) -> bool:
    return issubclass(type(value), Iterator)


def is_missing(value: object) -> bool:
    """Tell whether the value is None, NaN or a library's mark for no value."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


@per_class
def is_library_class(cls: type) -> bool:
    """Tell whether the class comes from Python or an installed package, and not from the user's own code."""
    if cls.__module__ == "__main__":
        return False
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if not isinstance(file, str):
        return str(cls.__module__).partition(".")[0] in sys.stdlib_module_names
    return "site-packages" in file or "dist-packages" in file or file.startswith(sysconfig.get_path("stdlib"))
