"""Walking an object graph without running any of its code."""

from __future__ import annotations

import gc
import sys
from collections import deque
from collections.abc import Iterable
from itertools import chain, islice
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
DEFINITIONS = (type, ModuleType, FunctionType, BuiltinFunctionType, CodeType)
_CONTAINERS = (dict, list, tuple, set, frozenset, deque)
_GLANCE_OBJECTS = 400
_GLANCE_WIDTH = 40


def reachable(roots: Iterable[object]) -> dict[int, object]:
    """Return the roots and all that they hold, by `id`. Keeping the dict keeps the ids valid.

    Numbers, text, bytes and `None` are left out. Classes, modules and functions are listed but not entered,
    and of a frame only the local variables are. An instance's `__dict__` may or may not be listed.
    """
    special = _special_kinds()
    found: dict[int, object] = {}
    candidates = list(roots)
    # A level at a time, because one call of `get_referents` for many objects is much faster than many calls.
    while level := {id(one): one for one in candidates if type(one) not in ATOMS and id(one) not in found}:
        found.update(level)
        odd = {kind for kind in set(map(type, level.values())) if issubclass(kind, special)}
        candidates = gc.get_referents(*[one for one in level.values() if type(one) not in odd])
        candidates += [part for one in level.values() if type(one) in odd for part in _special_parts(one)]
    return found


def glance(roots: Iterable[object]) -> tuple[dict[int, object], bool]:
    """Return the nearest part of `reachable` in bounded time, and whether that is all of it."""
    special = _special_kinds()
    found: dict[int, object] = {}
    whole = True
    queue = list(roots)
    for one in queue:
        kind = type(one)
        if kind in ATOMS or id(one) in found:
            continue
        if len(found) == _GLANCE_OBJECTS:
            return found, False
        found[id(one)] = one
        if issubclass(kind, special):
            parts = _special_parts(one)
        elif (base := _long_container(one)) is None:
            parts = gc.get_referents(one)
        else:
            parts = dict.values(one) if base is dict else base.__iter__(one)  # type: ignore[arg-type]
        sample = list(islice(parts, _GLANCE_WIDTH + 1))
        whole &= len(sample) <= _GLANCE_WIDTH
        queue += sample
    return found, whole


def _long_container(value: object) -> Any:
    if not issubclass(type(value), _CONTAINERS):
        return None
    base: Any = next(base for base in _CONTAINERS if issubclass(type(value), base))
    return base if base.__len__(value) > _GLANCE_WIDTH else None


def _special_kinds() -> tuple[type, ...]:
    return (*DEFINITIONS, FrameType, *loaded_classes("numpy", "ndarray"))


def _special_parts(value: Any) -> Iterable[object]:
    if issubclass(type(value), DEFINITIONS):
        return ()
    if type(value) is FrameType:
        return () if value.f_locals is value.f_globals else list(value.f_locals.values())
    # The collector cannot see into an array.
    array = sys.modules["numpy"].asarray(value)
    return chain(gc.get_referents(value), [value.base], array.flat if array.dtype == object else ())


def loaded_classes(module: str, *names: str) -> tuple[Any, ...]:
    """Return a module's classes for `issubclass`, or none if nobody has imported the module."""
    found = (getattr(sys.modules.get(module), name, None) for name in names)
    return tuple(filter(None, found))
