"""Walking an object graph without running any of its code."""

import contextlib
import gc
import math
import re
import sys
from collections import deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from itertools import chain, compress, islice
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from semobj.errors import UsageError

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
DEFINITIONS = (type, ModuleType, FunctionType, BuiltinFunctionType, CodeType)
_CONTAINERS = (dict, list, tuple, set, frozenset, deque)
_GLANCE_OBJECTS = 400
_GLANCE_WIDTH = 40


@contextlib.contextmanager
def hashable_classes() -> Iterator[None]:
    """Name the cause when a walk meets a class that cannot be a key, as every walk needs it to be."""
    try:
        yield
    except TypeError as error:
        if not (found := re.search("unhashable type: '(.*?)'", str(error))):
            raise
        raise UsageError(
            f"The object is or holds an instance of a class that cannot be hashed, since its metaclass "
            f"{found[1]} defines __eq__ alone. Add `__hash__ = type.__hash__` to {found[1]}."
        ) from None


@hashable_classes()
def reachable(roots: Iterable[object], enough: float = math.inf) -> dict[int, object]:
    """Return the roots and all that they hold, by `id`. Keeping the dict keeps the ids valid.

    Numbers, text, bytes and `None` are left out. Classes, modules and functions are listed but not entered,
    and of a frame only the local variables are. An instance's `__dict__` may or may not be listed.
    The nearest come first, and no further level is begun once there are `enough`.
    """
    special = _special_kinds()
    found: dict[int, object] = {}
    candidates = list(roots)
    # A level at a time, because one call of `get_referents` for many objects is much faster than many calls.
    while level := unseen(without(candidates, ATOMS), found):
        if len(found) >= enough:
            break
        plain = list(level.values())
        odd = {kind for kind in set(map(type, plain)) if issubclass(kind, special)}
        candidates = gc.get_referents(*(without(plain, odd) if odd else plain))
        for one in [one for one in plain if type(one) in odd] if odd else ():
            candidates += _special_parts(one)
    return found


# These three do their work on each object in C, which decides the cost of a large graph.


def without(objects: list[Any], classes: Container[type]) -> list[Any]:
    """Return the objects that are of none of these very classes."""
    kinds = list(map(type, objects))
    kept = {kind for kind in set(kinds) if kind not in classes}
    return list(compress(objects, map(kept.__contains__, kinds))) if kept else []


def unseen(objects: Sequence[Any], seen: dict[int, Any], key: Callable[[Any], int] = id) -> dict[int, Any]:
    """Return the objects that `seen` lacks, by their keys, and add them to it."""
    new = dict(zip(map(key, objects), objects, strict=True))
    for known in new.keys() & seen.keys():
        del new[known]
    seen.update(new)
    return new


def by_class(objects: Collection[Any]) -> dict[type, list[Any]]:
    kinds = list(map(type, objects))
    if len(set(kinds)) == 1:
        return {kinds[0]: list(objects)}
    groups: dict[type, list[Any]] = {kind: [] for kind in dict.fromkeys(kinds)}
    deque(map(list.append, map(groups.__getitem__, kinds), objects), maxlen=0)
    return groups


@hashable_classes()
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
    return (*DEFINITIONS, FrameType, *loaded_classes("numpy", "ndarray"), *orm_states())


def orm_states() -> tuple[Any, ...]:
    """Return the class of SQLAlchemy's record of an instance. Its `session` is no referent of it."""
    return loaded_classes("sqlalchemy.orm.state", "InstanceState")


def _special_parts(value: Any) -> Iterable[object]:
    if issubclass(type(value), DEFINITIONS):
        return ()
    if type(value) is FrameType:
        return () if value.f_locals is value.f_globals else list(value.f_locals.values())
    if issubclass(type(value), orm_states()):
        return [value.session, *gc.get_referents(value)]
    # The collector cannot see into an array.
    array = sys.modules["numpy"].asarray(value)
    return chain(gc.get_referents(value), [value.base], array.flat if array.dtype == object else ())


def all_classes() -> Iterator[type]:
    """Yield each class of this process once."""
    classes: list[type] = [object]
    for kind in classes:
        yield kind
        subclasses: list[type] = type.__subclasses__(kind)
        classes += [one for one in subclasses if one.__base__ is kind]


def loaded_classes(module: str, *names: str) -> tuple[Any, ...]:
    """Return a module's classes for `issubclass`, or none if nobody has imported the module."""
    found = (getattr(sys.modules.get(module), name, None) for name in names)
    return tuple(filter(None, found))
