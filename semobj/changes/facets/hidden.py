"""State inside built-in and extension objects. A change to it can be noticed, but not replayed."""

import contextlib
import ctypes
import gc
import hashlib
import io
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from semobj.changes.alignment import is_value
from semobj.changes.facets.base import Edit, Facet, Irreversible
from semobj.objects.state import instance_dict


class Referents(Facet):
    """The objects that a method, partial, view or iterator leads to."""

    def __init__(self, find: Callable[[Any], list[Any]] = gc.get_referents) -> None:
        self._find = find

    def read(self, target: Any) -> list[object]:
        own = instance_dict(target)
        return [part for part in self._find(target) if part is not own and part is not type(target)]

    def parts(self, state: list[object]) -> list[object]:
        return state

    def same(self, before: Any, after: Any) -> bool:
        return True


def closure(function: Any) -> list[object]:
    return [*(function.__closure__ or ()), *(function.__defaults__ or ())]


def local_values(frame: Any) -> list[object]:
    return [] if frame.f_locals is frame.f_globals else list(frame.f_locals.values())


def _pickled(target: object) -> bytes:
    held = {id(part) for part in gc.get_referents(target) if not is_value(type(part))}  # type: ignore[arg-type]

    class Shallow(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            # What the object merely holds has a record of its own.
            return id(value) if id(value) in held and value is not instance_dict(target) else None

    pickler = Shallow(pickled := io.BytesIO())
    pickler.fast = True  # no memo, which would make the bytes depend on reference counts
    with warnings.catch_warnings(action="ignore"):
        pickler.dump(target)
    return pickled.getvalue()


def _struct(target: object) -> bytes:
    header = object.__basicsize__
    memory = (ctypes.c_char * (type(target).__basicsize__ - header)).from_address(id(target) + header)
    held = [repr(part) if is_value(type(part)) else id(part) for part in gc.get_referents(target)]  # type: ignore[arg-type]
    return memory.raw + repr(held).encode()


# No one way reads every kind of object, so the first that does is taken.
_READERS: list[Callable[[Any], bytes]] = [
    _pickled,
    lambda it: memoryview(it).tobytes(),
    lambda it: it.digest(),
]


class Fingerprint(Facet):
    """Reading it can run the object's code, so only a rehearsal does."""

    def read(self, target: Any) -> bytes:
        for reader in _READERS:
            with contextlib.suppress(Exception):
                return hashlib.sha256(reader(target)).digest()
        return _struct(target)

    def edits(self, target: Any, before: bytes, after: bytes) -> Iterable[Edit]:
        kind = type(target).__name__
        if isinstance(target, io.IOBase):
            raise Irreversible(f"the {kind} is read, written or closed")
        if isinstance(target, Iterator):
            raise Irreversible(f"the {kind} is advanced")
        return super().edits(target, before, after)
