"""A shallow record of every object in a graph, against which the graph can be compared later."""

from __future__ import annotations

import functools
import logging
import sys
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from semobj.changes.facets import FINGERPRINT, facets_of
from semobj.changes.facets.attributes import Attributes
from semobj.changes.facets.base import Facet, Step
from semobj.sandbox.identity import ATOMS

_SHOWN_STEPS = 12


class Record(NamedTuple):
    target: Any
    cls: type
    states: dict[Facet, Any]
    # The id of the object through which it was first found, or the name of a root.
    parent: int | str
    # Globals, closures and what only they lead to are no part of the subject: watched, but never patched.
    outside: bool


class Transition(NamedTuple):
    """One facet of one object, in two states."""

    target: Any
    facet: Facet
    before: Any
    after: Any


def is_own_module(name: object) -> bool:
    """Tell the user's modules from libraries, whose globals and class attributes are mostly caches."""
    package = str(name).partition(".")[0]
    file = str(getattr(sys.modules.get(package), "__file__", ""))
    return package != "semobj" and package not in sys.stdlib_module_names and "-packages" not in file


class Snapshot:
    """Outside a rehearsal it leaves out what cannot be patched, and so runs none of the objects' code."""

    def __init__(
        self, roots: Mapping[str, object], *, rehearsing: bool = False, known: Container[int] = ()
    ) -> None:
        self.records: dict[int, Record] = {}
        # The functions, frames, modules and library classes at which the subject ends.
        self.beyond: list[object] = []
        self._rehearsing = rehearsing
        self._known = known
        self._steps: dict[int, dict[int, Step]] = {}
        self.add(roots.items(), outside=False)

    def add(self, roots: Iterable[tuple[int | str, object]], *, outside: bool) -> None:
        """Record the roots and all that they lead to, each object by its shortest path."""
        records, known, queue = self.records, self._known, deque(roots)
        beyond: list[tuple[int | str, object]] = []
        classes: set[type] = set()
        streams = {id(getattr(sys, name)) for name in ("stdout", "stderr", "__stdout__", "__stderr__")}
        while queue:
            parent, target = queue.popleft()
            key, cls = id(target), type(target)
            if key in records or key in known or key in streams:
                continue
            if not (facets := facets_of(cls)):
                if cls is ModuleType and not outside:
                    self.beyond.append(target)
                continue
            if outside and issubclass(cls, MethodType | BuiltinFunctionType | logging.Logger):
                continue  # drawing from the global `random`, or logging, is no effect worth a refusal
            if issubclass(cls, type):
                parent = target.__qualname__  # type: ignore[attr-defined]
            if not outside and (cls is FunctionType or cls is FrameType or _is_library_class(target)):
                beyond.append((parent, target))
                continue
            states = {
                facet: facet.read(target) for facet in facets if self._rehearsing or facet is not FINGERPRINT
            }
            records[key] = Record(target, cls, states, parent, outside)
            for facet, state in states.items():
                queue.extend([(key, part) for part in facet.parts(state) if type(part) not in ATOMS])
            if cls not in classes and type(facets[0]) is Attributes:
                classes.add(cls)
                queue.extend(("", base) for base in cls.__mro__[:-1])
        self.beyond += (target for _, target in beyond)
        if beyond and self._rehearsing:
            self.add(beyond, outside=True)

    def newcomers(self, transitions: Iterable[Transition]) -> Snapshot:
        """Record the objects that the transitions bring into the graph."""
        parts = [
            part for one in transitions for part in one.facet.parts(one.after) if type(part) not in ATOMS
        ]
        return Snapshot({"new": parts}, known=self.records)

    def transitions(self) -> Iterator[Transition]:
        """Yield each facet that is no longer as recorded."""
        for target, _, states, _, _ in self.records.values():
            for facet, before in states.items():
                if not facet.same(before, after := facet.read(target)):
                    yield Transition(target, facet, before, after)

    def first_changed(self) -> object | None:
        """Return an object that is no longer as recorded, if there is one."""
        for target, _, states, _, _ in self.records.values():
            for facet, state in states.items():
                if not facet.still_has(target, state):
                    return target  # type: ignore[no-any-return]
        return None

    def path(self, target: object) -> list[Step]:
        """Return the steps from a root to the object, or the last of them if there are many."""
        steps: list[Step] = []
        key: int | str = id(target)
        while isinstance(key, int):
            parent = self.records[key].parent if len(steps) < _SHOWN_STEPS else "..."
            steps.append(self._steps_from(parent)[key] if isinstance(parent, int) else _root(parent))
            key = parent
        return steps[::-1]

    def _steps_from(self, key: int) -> dict[int, Step]:
        if key not in self._steps:
            found = self._steps[key] = {}
            for facet, state in self.records[key].states.items():
                for part, step in zip(facet.parts(state), facet.steps(state), strict=True):
                    found.setdefault(id(part), step)
        return self._steps[key]


@functools.cache
def _root(name: str) -> Step:
    return Step("{}", (name,), name, name.rpartition(".")[2])


def _is_library_class(target: object) -> bool:
    return issubclass(type(target), type) and not is_own_module(vars(target).get("__module__", "builtins"))
