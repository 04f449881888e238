"""One walk over an object graph, which runs none of the graph's code."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable, Iterator
from types import (
    AsyncGeneratorType,
    BuiltinFunctionType,
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    ModuleType,
)
from typing import Any

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_DEFINITIONS = (type, ModuleType, FunctionType, BuiltinFunctionType, CodeType)
_RUNNING = (FrameType, GeneratorType, CoroutineType, AsyncGeneratorType)


def reachable(roots: Iterable[object]) -> dict[int, object]:
    """Return the roots and all that they hold, by `id`. Keeping the dict keeps the ids valid.

    Numbers, text, bytes and `None` are left out. Classes, modules and functions are listed but not entered,
    and of a frame only the local variables are. An instance's `__dict__` may or may not be listed.
    """
    found: dict[int, object] = {}
    for level in levels(roots):
        found.update(level)
    return found


def levels(roots: Iterable[object]) -> Iterator[dict[int, object]]:
    """Yield what `reachable` finds, nearest first, so that a caller can stop early."""
    numpy = sys.modules.get("numpy")
    special = (*_DEFINITIONS, *_RUNNING, *([numpy.ndarray] if numpy else []))
    seen: set[int] = set()
    candidates = list(roots)
    # A level at a time, because one call of `get_referents` for many objects is much faster than many calls.
    while level := {id(one): one for one in candidates if type(one) not in ATOMS and id(one) not in seen}:
        yield level
        seen.update(level)
        odd = {kind for kind in set(map(type, level.values())) if issubclass(kind, special)}
        candidates = gc.get_referents(*[one for one in level.values() if type(one) not in odd])
        if odd:
            candidates += [part for one in level.values() if type(one) in odd for part in _parts(one)]


def _parts(value: Any) -> Iterable[object]:
    kind = type(value)
    if issubclass(kind, _DEFINITIONS):
        return ()
    if kind is FrameType:
        return () if value.f_locals is value.f_globals else list(value.f_locals.values())
    if issubclass(kind, _RUNNING):
        return gc.get_referents(value)
    # The collector cannot see into an array.
    array = sys.modules["numpy"].asarray(value)
    return [*gc.get_referents(value), value.base, *(array.flat if array.dtype == object else ())]
