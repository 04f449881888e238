"""The child's half of sending a result: a flat list of steps that `unpacking` carries out.

A pickle would not do, since its reader calls and changes whatever the writer names. In a step, an atom
stands for itself and `(n,)` for what step n made.
"""

import copyreg
import enum
import functools
import gc
import pickle
import sqlite3
import sys
import types
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, MappingView
from itertools import chain, islice
from types import MappingProxyType, MethodType, ModuleType
from typing import Any

from semobj.errors import EvaluationError
from semobj.objects.state import fields_of
from semobj.sandbox.allowed import ATOM_BASES, FACTORIES, has_finalizer, is_constructor, lookup, plain_base
from semobj.sandbox.identity import ATOMS, DEFINITIONS, loaded_classes
from semobj.sandbox.instances import arguments_of, items_of
from semobj.sandbox.orm import as_plain, stored_state

Key = Callable[[object], int]
ITEM_LIMIT = 1_000_000
_FLAT = (dict, list, tuple)
_DEPTH_LIMIT = 200_000
_COMPILED_FUNCTIONS = ("cython_function_or_method", "ufunc", "_ArrayFunctionDispatcher", "_lru_cache_wrapper")
_CONSTANTS = {
    **{id(kind): ("types", name) for name, kind in vars(types).items() if isinstance(kind, type)},
    id(...): ("builtins", "Ellipsis"),
    id(NotImplemented): ("builtins", "NotImplemented"),
}


class NeedsPins(Exception):
    """The result may hold a live object that the parent did not pin."""


def listed(lazy: Any) -> list[Any]:
    """Return the items of an iterator or a view, unless it goes on for too long."""
    items = list(islice(lazy, ITEM_LIMIT + 1))
    if len(items) > ITEM_LIMIT:
        raise EvaluationError(f"The result has over {ITEM_LIMIT:,} items. Take a part of it, or sum it up.")
    return items


def pack(value: object, pins: Container[int], *, forked: bool, whole: bool = True, key: Key = id) -> bytes:
    """Turn a value into steps. `pins` holds the ids of the live objects, and `key` names one to the parent.

    Unless the pins are the `whole` graph, raise `NeedsPins` for a part that is neither pinned nor surely new.
    """
    sys.setrecursionlimit(_DEPTH_LIMIT)
    packer = _Packer(pins, forked, whole, key)
    root = packer.part(value)
    return pickle.dumps((packer.steps, root), pickle.HIGHEST_PROTOCOL)


class _Packer:
    def __init__(self, pins: Container[int], forked: bool, whole: bool, key: Key) -> None:
        self.steps: list[tuple[Any, ...]] = []
        self._pins, self._whole = pins, whole
        self._key = key
        self._forked = forked
        self._made: dict[int, tuple[int]] = {}
        self._kept: list[object] = []
        self._numbers = (*loaded_classes("decimal", "Decimal"), *loaded_classes("numpy", "number", "bool_"))
        self._tables = loaded_classes("pandas", "DataFrame", "Series")

    @functools.cached_property
    def _young(self) -> Container[int]:
        # A forked child froze the collector, which therefore lists only what was made since.
        return set(map(id, gc.get_objects())) if self._forked else ()

    def part(self, value: Any) -> Any:
        kind = type(value)
        if kind in ATOMS:
            return value
        address = id(value)  # only once, as each call goes through the audit hooks
        if address in self._made:
            return self._made[address]
        if address in self._pins:
            return self._make(value, "live", self._key(value))
        if kind in _FLAT and self._whole and _holds_only_atoms(value):
            return self._make(value, "flat", value)
        if name := _name_of(value):
            return self._make(value, "named", *name)
        if issubclass(kind, type) and self._is_inherited(value):
            return self._make(value, "subclass", id(value), value.__qualname__)
        if issubclass(kind, enum.Enum):
            return self._make(value, "member", self._parts([kind, value._value_]))
        if (state := stored_state(value)) is not None:
            return self._stored(value, state)
        if self._whole:
            return self._new(value)
        if issubclass(kind, self._numbers):
            self._whole = True
            number = self._new(value)
            self._whole = False
            return number
        # An old dict joins the collector's list when it is first given a container.
        if (address in self._young and kind is not dict) or (kind is tuple and not value):
            return self._new(value)
        raise NeedsPins

    def _is_inherited(self, kind: type) -> bool:
        return id(kind) in self._pins or (self._forked and id(kind) not in self._young)

    def _parts(self, values: Iterable[Any]) -> list[Any]:
        parts = list(values)
        if not ATOMS.issuperset(map(type, parts)):
            for index, one in enumerate(parts):
                parts[index] = self.part(one)
        return parts

    def _make(self, value: object, *step: object) -> tuple[int]:
        made = self._made.setdefault(id(value), new := (len(self.steps),))
        if made is new:  # A tuple in a cycle has been made while its parts were.
            self._kept.append(value)
            self.steps.append(step)
        return made

    def _instead(self, value: object, substitute: object) -> tuple[int]:
        self._kept.append(value)
        self._made[id(value)] = self._new(substitute)
        return self._made[id(value)]

    def _new(self, value: Any) -> tuple[int]:
        kind = type(value)
        if kind in _FLAT:
            return self._plain(value, kind)
        if issubclass(kind, DEFINITIONS):
            raise _cannot_leave(f"{getattr(value, '__name__', 'code')!r}, which the code defined")
        if issubclass(kind, Iterator | MappingView):
            return self._instead(value, listed(value))
        if kind is MappingProxyType or kind is sqlite3.Row:
            return self._instead(value, dict(value))
        if (plain := as_plain(value)) is not None:
            if isinstance(plain, tuple):
                self._named_tuple(type(plain))
            return self._instead(value, plain)
        if kind is MethodType:
            return self._make(value, "method", self._parts([value.__func__, value.__self__]))
        if issubclass(kind, loaded_classes("numpy", "memmap")):
            return self._instead(value, value.view(sys.modules["numpy"].ndarray))
        if issubclass(kind, loaded_classes("PIL.ImageFile", "ImageFile")):
            return self._instead(value, value.copy())
        if issubclass(kind, loaded_classes("zoneinfo", "ZoneInfo")):
            return self._make(value, "call", self._parts([kind, value.key]), False)
        # A new frame may share arrays with a live one, and would then write through to it.
        if recipe := _recipe(value.copy() if issubclass(kind, self._tables) else value):
            return self._constructed(value, *recipe)
        atom = next((base for base in ATOM_BASES if issubclass(kind, base)), None)
        if atom and not (_name_of(kind) or self._is_inherited(kind)):  # as `email` makes for each header
            return self._instead(value, arguments_of(value, atom)[0])
        if base := plain_base(kind):
            return self._plain(value, base)
        raise _cannot_leave(f"a new {kind.__name__}" + ", which has a finalizer" * has_finalizer(kind))

    def _stored(self, value: object, state: Any) -> tuple[int]:
        if id(state.session) in self._pins:
            return self._make(value, "stored", self._parts([state.session, type(value), *state.identity]))
        if self._whole:
            raise _cannot_leave(f"a {type(value).__name__} of a session that is no part of the object")
        raise NeedsPins

    def _constructed(self, value: object, raw: bool, call: list[Any], state: Any) -> tuple[int]:
        made = self._make(value, "call", self._parts(call), raw)
        if state is not None:
            self.steps.append(("state", made[0], self.part(state)))
        return made

    def _named_tuple(self, kind: Any) -> None:
        self._make(kind, "named_tuple", kind.__name__, list(kind._fields))

    def _plain(self, value: Any, base: Any) -> tuple[int]:
        kind = type(value)
        # `itertuples` and the like define a class for their rows, and the parent can define its equal.
        if base is tuple and hasattr(kind, "_fields") and not (_name_of(kind) or self._is_inherited(kind)):
            self._named_tuple(kind)
        made = self._make(value, "blank", self._parts([kind, *arguments_of(value, base)]))
        fields = fields_of(value) if kind is not base or base.__dictoffset__ else {}
        if fields:
            self.steps.append(("fields", made[0], self._parts(chain.from_iterable(fields.items()))))
        if items := items_of(value, base):
            self.steps.append(("items", made[0], self._parts(items)))
        if base is defaultdict and value.default_factory in FACTORIES.values():
            self.steps.append(("factory", made[0], value.default_factory.__name__))
        return made


def _holds_only_atoms(value: Any) -> bool:
    return ATOMS.issuperset(map(type, chain(value, value.values()) if type(value) is dict else value))


def _name_of(value: Any) -> tuple[str, str] | None:
    """Return the module and name under which the parent finds this very definition or constant."""
    kind = type(value)
    if id(value) in _CONSTANTS:
        name = _CONSTANTS[id(value)]
    elif issubclass(kind, ModuleType):
        name = value.__name__, ""
    elif issubclass(kind, DEFINITIONS) or kind.__name__ in _COMPILED_FUNCTIONS:
        name = getattr(value, "__module__", None) or "", getattr(value, "__qualname__", "")
    elif kind.__name__ == "NAType":
        name = "pandas", "NA"
    else:
        return None
    return name if lookup(*name) is value else None


def _recipe(value: Any) -> tuple[bool, list[Any], Any] | None:
    """Return how an allowed constructor makes the value: by `__new__` alone or not, the call, the state."""
    kind = type(value)
    arguments: Any
    try:
        reducer = copyreg.dispatch_table.get(kind)
        maker, arguments, state = (*(reducer(value) if reducer else value.__reduce_ex__(4)), None)[:3]
    except Exception:  # It has no recipe, and may yet be a plain instance.
        return None
    raw = maker is vars(copyreg)["__newobj__"]
    call = [*arguments] if raw else [maker, *arguments]
    return (raw, call, state) if is_constructor(call[0]) else None


def _cannot_leave(what: str) -> EvaluationError:
    return EvaluationError(
        f"The result holds {what}, and that cannot leave the sandbox. "
        "Return objects that already exist, or plain data such as numbers, text, lists and dicts."
    )
