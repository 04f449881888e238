"""A walk that lists every text in a graph and every holder that a mask could be put in.

It differs from `identity.reachable` in keeping names and text, and in opening classes, functions, frames
and tables. Those are opened as plain dicts and lists, which `write_back` copies to their owners.
"""

import datetime
import decimal
import functools
import gc
import math
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, compress
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from semobj.objects.kinds import DICTS
from semobj.objects.state import instance_dict, slots_of
from semobj.sandbox.identity import ATOMS, by_class, loaded_classes, orm_states, unseen
from semobj.sandbox.instances import instance_dicts
from semobj.sandbox.masks import MaskedSecret, address
from semobj.sandbox.orm import is_mapped, is_schema, stored_state
from semobj.sandbox.survey_tables import Tables
from semobj.source.ownership import is_user_file, is_user_module

TEXT = frozenset({str, bytes})
_LEAVES = ATOMS | {BuiltinFunctionType, CodeType, datetime.date, datetime.datetime, decimal.Decimal}
_SIZED = (*DICTS, list, tuple, set, frozenset)
_RUNNING = {"generator": "gi_frame", "coroutine": "cr_frame", "async_generator": "ag_frame"}
_BATCH = 1024
# Globals can hold anything, such as a whole IPython shell, so they are searched only this far.
_NEARBY_LEVELS, _NEARBY_LENGTH, _NEARBY_WIDTH = 6, 1_000, 10_000


def dict_base(holder: object) -> Any:
    """Return the built-in dict whose methods read this holder, if there is one."""
    return next((base for base in DICTS if issubclass(type(holder), base)), None)


def parts_of(holders: list[Any]) -> list[Any]:
    """Return all that holders of one type hold. The collector alone would leave out text keys."""
    parts = gc.get_referents(*holders)
    if type(holders[0]) is dict and len(parts) == sum(map(len, holders)):
        parts += set().union(*holders)  # Every key is text, and records share theirs.
    elif base := dict_base(holders[0]):
        parts += chain.from_iterable(map(base.keys, holders))
    return parts


def _weakly_held(kind: type, holders: list[Any]) -> Iterable[object]:
    """Return what a program can reach through the holders, though the collector does not list it."""
    if issubclass(kind, weakref.ref):
        return map(weakref.ref.__call__, holders)
    if issubclass(kind, orm_states()):
        return (state.session for state in holders)
    return ()


def _size(holder: Any) -> int:
    return len(holder) if type(holder) in _SIZED else int(math.prod(holder.shape))


class _Plain:
    """Instances of a class this small hold nothing but their `__dict__`."""


class Batch(NamedTuple):
    """Holders of one type, and the texts that they hold. A search can pass over most batches whole."""

    kind: type
    holders: list[Any]
    texts: set[Any]


class Survey:
    """The objects found so far, by `address` and in batches."""

    def __init__(self, skip: Mapping[int, object] | None = None) -> None:
        self.found: dict[int, object] = {}
        self.batches: list[Batch] = []
        self.nearby: list[object] = []
        self._skip = skip or {}
        self._writers: list[Callable[[], object]] = []
        self._tables = Tables(self._writers)

    def walk(self, candidates: list[Any]) -> None:
        """Add all that the candidates reach. The definitions met on the way are noted in `nearby`."""
        while candidates:
            candidates = self._level(candidates, bounded=False)

    def walk_nearby(self) -> None:
        """Add the near parts of what `nearby` holds: class attributes, globals and the frames of callers."""
        candidates: list[Any] = []
        for _ in range(_NEARBY_LEVELS):
            candidates, self.nearby = self.nearby + candidates, []
            candidates = self._level(candidates[:_NEARBY_WIDTH], bounded=True)

    def write_back(self) -> None:
        """Copy the masks that were put in opened parts to their owners."""
        for write in self._writers:
            write()

    def _level(self, candidates: list[Any], *, bounded: bool) -> list[Any]:
        level = unseen(candidates, self.found, address)
        for key in level.keys() & self._skip.keys():
            del level[key]
        following: list[Any] = []
        for kind, group in by_class(level.values()).items():
            if bounded and (kind in _SIZED or self._tables.opener(kind)):
                group = [one for one in group if _size(one) <= _NEARBY_LENGTH]
            if self._skip and is_mapped(kind):  # A stored row goes back as the session's own instance.
                group = [one for one in group if stored_state(one) is None]
            if not bounded:
                following += _weakly_held(kind, group)
            if opener := self._opener(kind, bounded=bounded):
                following += chain.from_iterable(map(opener, group))
            elif kind not in _LEAVES and not is_schema(kind):
                for start in range(0, len(group), _BATCH):
                    following += self._add(kind, group[start : start + _BATCH])
        return following

    def _add(self, kind: type, holders: list[Any]) -> Iterable[object]:
        """Record a batch and return its parts. Nearly all the work on each object runs in C."""
        dicts = instance_dicts(holders)
        is_plain = kind.__basicsize__ <= _Plain.__basicsize__ and not slots_of(kind) and not kind.__itemsize__
        if is_plain and set(map(type, dicts)) == {dict}:
            self.batches.append(Batch(kind, holders, set()))
            return [kind, *self._add(dict, dicts)]
        parts = parts_of(holders) + dicts
        kinds = list(map(type, parts))
        present = set(kinds)
        texts = set(compress(parts, map(TEXT.__contains__, kinds))) if present & TEXT else set()
        self.batches.append(Batch(kind, holders, texts))
        return compress(parts, map(others.__contains__, kinds)) if (others := present - _LEAVES) else ()

    def _opener(self, kind: type, *, bounded: bool) -> Callable[[Any], Iterable[object]] | None:
        if issubclass(kind, type):
            return self._open_class
        if issubclass(kind, ModuleType):
            return functools.partial(self._open_module, always=not bounded)
        if kind is FunctionType:
            return self._open_function
        if kind is FrameType:
            return self._open_frame
        if kind is MethodType and bounded:
            return lambda method: [method.__func__]
        if kind.__module__ == "builtins" and kind.__name__ in _RUNNING:
            return lambda running: [getattr(running, _RUNNING[kind.__name__])]
        if issubclass(kind, loaded_classes("xml.etree.ElementTree", "Element")):
            return self._open_element
        return self._tables.opener(kind)

    def _view(self, names: Mapping[str, object], write: Callable[[str, object], object]) -> dict[str, object]:
        view = {name: value for name, value in names.items() if not str(name).startswith("__")}

        def write_masks() -> None:
            for name, value in view.items():
                if type(value) is MaskedSecret:
                    write(name, value)

        self._writers.append(write_masks)
        return view

    def _open_class(self, cls: type) -> Iterable[object]:
        if is_user_module(module := vars(cls).get("__module__")):
            view = self._view(vars(cls), functools.partial(type.__setattr__, cls))
            self.nearby += [view, *cls.__bases__, sys.modules.get(str(module))]
        return ()

    def _open_module(self, module: ModuleType, *, always: bool) -> Iterable[object]:
        names = instance_dict(module) or {}
        if always or is_user_module(names.get("__name__")):
            self._open_globals(names)
        return ()

    def _open_globals(self, names: dict[str, Any]) -> None:
        if address(names) not in self.found:
            self.found[address(names)] = names
            self.nearby.append(self._view(names, names.__setitem__))

    def _open_function(self, function: FunctionType) -> Iterable[object]:
        if not is_user_module(function.__module__):
            return ()
        code = function.__code__
        self._open_globals(function.__globals__)
        self.nearby.append(function.__kwdefaults__)
        if defaults := function.__defaults__:
            names = code.co_varnames[: code.co_argcount][-len(defaults) :]
            view = self._view(
                dict(zip(names, defaults, strict=False)),
                lambda *_: setattr(function, "__defaults__", tuple(map(view.get, names, defaults))),
            )
            self.nearby.append(view)
        if function.__closure__:
            cells = dict(zip(code.co_freevars, function.__closure__, strict=True))
            filled = {name: value for name, cell in cells.items() for value in gc.get_referents(cell)}
            self.nearby.append(self._view(filled, lambda name, v: setattr(cells[name], "cell_contents", v)))
        return ()

    def _open_frame(self, frame: FrameType) -> Iterable[object]:
        caller = frame.f_back
        while caller and not is_user_file(caller.f_code.co_filename):
            caller = caller.f_back
        self.nearby.append(caller)
        if is_user_module(frame.f_globals.get("__name__")) or frame.f_locals is frame.f_globals:
            self._open_globals(frame.f_globals)
        return (
            ()
            if frame.f_locals is frame.f_globals
            else [self._view(frame.f_locals, frame.f_locals.__setitem__)]
        )

    def _open_element(self, element: Any) -> Iterable[object]:
        tag = str(element.tag).rpartition("}")[2]
        text = self._view({tag: element.text}, lambda _, mask: setattr(element, "text", mask))
        tail = self._view({"tail": element.tail}, functools.partial(setattr, element))
        return [text, tail, element.attrib, *element]
