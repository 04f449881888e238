"""A shallow record of every object in a graph, against which the graph can be compared later."""

import functools
import logging
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from semobj.changes.facets import FINGERPRINT, facets_of
from semobj.changes.facets.attributes import Attributes
from semobj.changes.facets.base import Facet, Step
from semobj.objects.collector import uncollected
from semobj.sandbox.identity import ATOMS, by_class, hashable_classes, without
from semobj.sandbox.masks import address
from semobj.source.ownership import is_user_module

_SHOWN_STEPS = 12
_BATCH = 512


@dataclass(eq=False)
class Batch:
    """Objects of one class, which are read and compared together, so that the work on each runs in C."""

    cls: type
    targets: list[Any]
    states: dict[Facet, list[Any]]
    sources: Sequence[Batch]
    """The batches through which its objects were first found."""
    outside: bool
    """Globals, closures and what only they lead to are no part of the subject: watched, but never patched."""

    @functools.cached_property
    def positions(self) -> dict[int, int]:
        return _first_positions(self.targets)

    @functools.cached_property
    def holders(self) -> dict[int, object]:
        """For each part of these objects, the first of them that holds it."""
        found: dict[int, object] = {}
        for index in reversed(range(len(self.targets))):
            for facet, states in self.states.items():
                found |= dict.fromkeys(map(address, facet.parts(states[index])), self.targets[index])
        return found

    def suspects(self) -> Iterator[tuple[Any, Facet, Any]]:
        """Yield each object, facet and recorded state, unless a quick look shows that nothing has changed."""
        facets = [one for one, states in self.states.items() if not one.all_untouched(self.targets, states)]
        for index, target in enumerate(self.targets if facets else ()):
            yield from ((target, facet, self.states[facet][index]) for facet in facets)


class Transition(NamedTuple):
    """One facet of one object, in two states."""

    target: Any
    facet: Facet
    before: Any
    after: Any


class Snapshot:
    """Outside a rehearsal it leaves out what cannot be patched, and so runs none of the objects' code."""

    def __init__(
        self, roots: Mapping[str, object], *, rehearsing: bool = False, earlier: Snapshot | None = None
    ) -> None:
        self.batches: list[Batch] = []
        # The functions, frames, modules and library classes at which the subject ends.
        self.beyond: list[object] = []
        self._rehearsing = rehearsing
        self._batch_of: dict[int, Batch] = {}
        self._known = earlier._batch_of if earlier else {}
        self._names: dict[int, str] = {}
        self._steps: dict[int, list[tuple[dict[int, int], Callable[[int], Step]]]] = {}
        self.add(roots, outside=False)

    def __contains__(self, target: object) -> bool:
        return address(target) in self._batch_of

    def states_of(self, target: object) -> dict[Facet, Any]:
        batch = self._batch_of[address(target)]
        return {facet: states[batch.positions[address(target)]] for facet, states in batch.states.items()}

    def having(self, facet: Facet) -> list[Any]:
        """Return the objects of the subject that have this facet."""
        batches = (batch for batch in self.batches if facet in batch.states and not batch.outside)
        return [target for batch in batches for target in batch.targets]

    def is_outside(self, target: object) -> bool:
        return self._batch_of[address(target)].outside

    def add(self, roots: Mapping[str, object], *, outside: bool) -> None:
        """Record the roots and all that they lead to, each object by its shortest path."""
        with hashable_classes(), uncollected():
            for name, root in roots.items():
                if facets_of(type(root)) and root not in self:
                    self._names.setdefault(address(root), name)
            beyond = self._spread(list(roots.values()), (), outside)
            self.beyond += chain.from_iterable(found for found, _ in beyond)
            for found, sources in beyond if self._rehearsing else ():
                self._spread(found, sources, outside=True)

    def _spread(
        self, objects: list[object], sources: Sequence[Batch], outside: bool
    ) -> list[tuple[list[object], Sequence[Batch]]]:
        """Record breadth first, and return where the subject ends."""
        waiting: deque[Batch] = deque()
        beyond: list[tuple[list[object], Sequence[Batch]]] = []
        classes: set[type] = set()
        while objects or waiting:
            bases: list[object] = []
            for cls, group in by_class(self._unrecorded(objects)).items():
                if not (facets := facets_of(cls)):
                    self.beyond += group if cls is ModuleType and not outside else ()
                    continue
                if outside and issubclass(cls, MethodType | BuiltinFunctionType | logging.Logger):
                    continue  # drawing from the global `random`, or logging, is no effect worth a refusal
                if issubclass(cls, type):
                    self._names |= {address(one): one.__qualname__ for one in group}
                if not outside and (cls is FunctionType or cls is FrameType or issubclass(cls, type)):
                    beyond.append(([one for one in group if not _is_user_class(one)], sources))
                    group = list(filter(_is_user_class, group))
                if group and cls not in classes and type(facets[0]) is Attributes:
                    classes.add(cls)
                    bases += cls.__mro__[:-1]
                waiting += self._record(cls, group, sources, outside)
            sources, objects, count = [], bases, 0
            while waiting and count < _BATCH:
                sources.append(batch := waiting.popleft())
                count += len(batch.targets)
                for facet, states in batch.states.items():
                    objects += facet.parts_of_all(states)
        return beyond

    def _unrecorded(self, objects: list[object]) -> list[object]:
        objects = without(objects, ATOMS)
        new = dict(zip(map(address, objects), objects, strict=True))
        streams = map(address, (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__))
        for key in chain(new.keys() & self._batch_of.keys(), new.keys() & self._known.keys(), streams):
            new.pop(key, None)
        return list(new.values())

    def _record(
        self, cls: type, group: list[Any], sources: Sequence[Batch], outside: bool
    ) -> Iterator[Batch]:
        facets = [facet for facet in facets_of(cls) if self._rehearsing or facet is not FINGERPRINT]
        for start in range(0, len(group), _BATCH):
            targets = group[start : start + _BATCH]
            batch = Batch(
                cls, targets, {facet: facet.read_all(targets) for facet in facets}, sources, outside
            )
            self.batches.append(batch)
            self._batch_of |= dict.fromkeys(map(address, targets), batch)
            yield batch

    def newcomers(self, transitions: Iterable[Transition]) -> Snapshot:
        """Record the objects that the transitions bring into the graph."""
        parts = [part for one in transitions for part in one.facet.parts(one.after)]
        return Snapshot({"new": self._unrecorded(parts)}, earlier=self)

    def transitions(self) -> Iterator[Transition]:
        """Yield each facet that is no longer as recorded."""
        for target, facet, before in chain.from_iterable(map(Batch.suspects, self.batches)):
            if not facet.same(before, after := facet.read(target)):
                yield Transition(target, facet, before, after)

    def first_changed(self) -> object | None:
        """Return an object that is no longer as recorded, if there is one."""
        suspects = chain.from_iterable(map(Batch.suspects, self.batches))
        return next((target for target, facet, state in suspects if not facet.still_has(target, state)), None)

    def path(self, target: object) -> list[Step]:
        """Return the steps from a root to the object, or the last of them if there are many."""
        steps: list[Step] = []
        while (key := address(target)) not in self._names and len(steps) < _SHOWN_STEPS:
            target = next(one.holders[key] for one in self._batch_of[key].sources if key in one.holders)
            steps.append(self._step(target, key))
        return [_root(self._names[key] if len(steps) < _SHOWN_STEPS else "..."), *steps[::-1]]

    def _step(self, holder: object, part: int) -> Step:
        if address(holder) not in self._steps:
            self._steps[address(holder)] = [
                (_first_positions(facet.parts(state)), facet.stepper(state))
                for facet, state in self.states_of(holder).items()
            ]
        return next(step(at[part]) for at, step in self._steps[address(holder)] if part in at)


def _first_positions(parts: Iterable[object]) -> dict[int, int]:
    keys = list(map(address, parts))
    return dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))


@functools.cache
def _root(name: str) -> Step:
    return Step("{}", (name,), name, name.rpartition(".")[2])


def _is_user_class(target: object) -> bool:
    """A library's class attributes are mostly caches."""
    return issubclass(type(target), type) and is_user_module(vars(target).get("__module__"))
