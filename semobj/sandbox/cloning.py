"""Pickling any object graph for a worker, with a placeholder for each part that cannot be copied."""

import functools
import io
import logging
import marshal
import pickle
import sqlite3
import sys
import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType, TracebackType
from typing import Any

import cloudpickle

from semobj.objects.state import fields_of
from semobj.sandbox import snapshots
from semobj.sandbox.allowed import plain_base
from semobj.sandbox.databases import reduce_connection
from semobj.sandbox.identity import ATOMS, loaded_classes
from semobj.sandbox.instances import blank, items_of, put_fields, put_items
from semobj.sandbox.orm import is_mapped
from semobj.sandbox.orm_copies import reduce_orm
from semobj.sandbox.placeholders import LOCKS, Placeholder

_PROTOCOL = 5
_CONTAINERS = (list, dict, OrderedDict, defaultdict)
_FILES = (io.TextIOWrapper, io.BufferedReader, io.BufferedRandom, io.BufferedWriter, io.FileIO)
_REDUCERS: list[tuple[Any, Callable[[Any], Any]]] = [
    # cloudpickle would rename its file, and the source of a cell could no longer be found.
    (CodeType, lambda code: (marshal.loads, (marshal.dumps(code),))),
    (FrameType, snapshots.reduce_frame),
    (TracebackType, snapshots.reduce_traceback),
    (BaseException, snapshots.reduce_exception),
    (_FILES, snapshots.reduce_file),
    (logging.Logger, snapshots.reduce_by_fields),
    (sqlite3.Connection, reduce_connection),
]
_HOOKS = (
    "__reduce_ex__",
    "__reduce__",
    "__getstate__",
    "__setstate__",
    "__getnewargs__",
    "__getnewargs_ex__",
)


class Cloner(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes each value, then any number of lists of fields to fill in, then an empty list."""

    def __init__(self, *, flat: bool) -> None:
        self.output = io.BytesIO()
        super().__init__(self.output, _PROTOCOL)
        self.modules: set[str] = set()
        self._flat = flat
        self._unfilled: list[tuple[object, dict[str, Any]]] = []
        self._reducer_for: Callable[[type], Callable[[Any], Any]] = functools.cache(self._choose_reducer)

    def write(self, value: object) -> None:
        self.dump(value)
        while self._unfilled:
            unfilled, self._unfilled = self._unfilled, []
            self.dump(unfilled)
        self.dump([])

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, type | FunctionType):
            reduced = super().reducer_override(value)
            if reduced is NotImplemented:  # It goes by name, so the worker will import its module.
                self.modules.add(value.__module__)
            return reduced
        if value is sys.stdout or value is sys.stderr:
            return getattr, (sys, "stdout")
        try:
            return self._reducer_for(kind)(value)
        except RecursionError:
            raise
        except Exception:
            return Placeholder, (_full_name(kind),)

    def _choose_reducer(self, kind: Any) -> Callable[[Any], Any]:
        for kinds, reducer in _REDUCERS:
            if issubclass(kind, kinds):
                return reducer
        if issubclass(kind, loaded_classes("multiprocessing.shared_memory", "SharedMemory")):
            return _refuse  # Its copy would attach to the real memory.
        if is_mapped(kind) or issubclass(kind, loaded_classes("sqlalchemy.orm", "Session")):
            return lambda value: reduce_orm(value) or kind.__reduce_ex__(value, _PROTOCOL)
        if kind is weakref.ref:
            return _reduce_weak
        if kind in weakref.ProxyTypes:  # A proxy gives its object away only through a bound method.
            return lambda proxy: (weakref.proxy, (proxy.__reduce_ex__.__self__,))
        if kind is type(self._reducer_for):
            return _reduce_cached
        if _full_name(kind) == "sentinel":  # It goes by name, and a worker has another `__main__`.
            return lambda value: (
                (kind, (value.__name__,)) if value.__module__ == "__main__" else NotImplemented
            )
        if kind is BuiltinFunctionType:
            return _reduce_builtin
        if issubclass(kind, ModuleType):
            return self.dispatch_table[ModuleType]  # type: ignore[no-any-return]
        if kind in self.dispatch_table:
            return self.dispatch_table[kind]  # type: ignore[no-any-return]
        hooked = {base for base in kind.__mro__[:-1] if any(name in vars(base) for name in _HOOKS)}
        if not hooked and not issubclass(kind, list | dict):
            return self._reduce_plain
        if (base := plain_base(kind)) in _CONTAINERS and hooked <= set(_CONTAINERS):
            return functools.partial(_reduce_container, base)
        return lambda value: kind.__reduce_ex__(value, _PROTOCOL)

    def _reduce_plain(self, value: Any) -> Any:
        kind: Any = type(value)
        reduced = object.__reduce_ex__(value, _PROTOCOL)  # It raises for state that is kept in C.
        is_hashed = kind.__hash__ not in (None, object.__hash__)
        if not (
            self._flat or is_hashed or hasattr(kind, "__getattr__") or kind.__new__ is not object.__new__
        ):
            return reduced
        # The fields are set directly, since `__getattr__` may fail on an empty instance. In a cycle a hash
        # is needed before all fields are there, so the simple ones come first.
        fields = fields_of(value)
        simple = {name: field if type(field) in ATOMS else None for name, field in fields.items()}
        if self._flat and not is_hashed:
            self._unfilled.append((value, fields))
            return _instance, (kind, simple)
        return _instance, (kind, simple), fields, None, None, put_fields


def _reduce_container(base: type, value: Any) -> Any:
    # Pickle would put the items in through the subclass's own methods, which may transform them again.
    factory = value.default_factory if base is defaultdict else None
    contents = base, items_of(value, base), fields_of(value), factory
    return blank, (type(value), base, []), contents, None, None, _fill_container


def _fill_container(value: Any, contents: tuple[type, list[Any], dict[str, Any], Any]) -> None:
    base, items, fields, factory = contents
    if base is defaultdict:
        defaultdict.__init__(value, factory)
    put_items(value, base, items)
    put_fields(value, fields)


def _reduce_weak(reference: weakref.ref[Any]) -> Any:
    return (_dead_reference, ()) if reference() is None else (weakref.ref, (reference(),))


def _dead_reference() -> weakref.ref[Any]:
    return weakref.ref(set())


def _refuse(value: object) -> Any:
    raise TypeError("it cannot be copied")


def _reduce_builtin(function: Any) -> Any:
    owner = function.__self__
    if not isinstance(owner, type | ModuleType | None) and _full_name(type(owner)) not in LOCKS:
        owner.__reduce_ex__(_PROTOCOL)  # The method of what cannot be copied cannot be copied either.
    return NotImplemented


def _reduce_cached(function: Any) -> Any:
    if function.__module__ != "__main__" and "<locals>" not in function.__qualname__:
        return NotImplemented  # It goes by name.
    return _cached, (function.__wrapped__, function.cache_parameters())


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def _instance(kind: type, fields: dict[str, Any]) -> object:
    put_fields(value := blank(kind, object, []), fields)
    return value


def clone(*values: object) -> Cloner:
    """Pickle the values in turn. The cloner has its `output`, and in its `memo` all that it copied."""

    def attempt(flat: bool) -> Cloner:
        cloner = Cloner(flat=flat)
        for value in values:
            cloner.write(value)
        return cloner

    try:
        return attempt(flat=False)
    except pickle.PicklingError as error:
        if not isinstance(error.__cause__, RecursionError):
            raise
    # Long chains of instances fit once each is written before its fields. That is not the first choice,
    # because a `__setstate__` may then meet an instance that is still empty.
    return attempt(flat=True)


def load_clone(unpickler: pickle.Unpickler) -> tuple[Any, dict[int, Any]]:
    """Return the next value, and each object loaded so far by its place in the cloner's memo."""
    value = unpickler.load()
    while unfilled := unpickler.load():
        for instance, fields in unfilled:
            put_fields(instance, fields)
    return value, unpickler.memo.copy()
