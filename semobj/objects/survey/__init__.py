"""Walking an object graph, breadth first and sampled, to find its shape."""

import builtins
import enum
import itertools
import keyword
import re
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from semobj.objects import containers, peers, words
from semobj.objects.adapters import adapter_for
from semobj.objects.computed import computed_values
from semobj.objects.kinds import is_code, is_iterator, is_scalar
from semobj.objects.outline import Line, Loop, Place
from semobj.objects.state import fields_of
from semobj.objects.summary import summarise
from semobj.objects.survey.adapted import describe_adapted
from semobj.objects.survey.collections import describe_collections, describe_iterators, describe_mappings
from semobj.objects.survey.instances import FEW, describe_objects
from semobj.objects.survey.mixtures import describe_mixed

Kind = Literal["adapted", "mapping", "collection", "iterator", "object"]

_DESCRIBERS: dict[Kind, Callable[[Survey, Place], None]] = {
    "adapted": describe_adapted,
    "mapping": describe_mappings,
    "collection": describe_collections,
    "iterator": describe_iterators,
    "object": describe_objects,
}
_DEEPEST = 7
_MOST_LINES = 3000
_MOST_VALUES = 400_000
_FLAG_RANK = 1.6
"""A library has many switches. They give way to the records a level further down."""


class Survey:
    """The lines and loops that describe some variables. With `run_code` off, none of their code is run."""

    def __init__(self, variables: Mapping[str, object], *, run_code: bool, structure_only: bool) -> None:
        self.lines: list[Line] = []
        self.loops: list[Loop] = []
        self.library_objects: dict[str, type] = {}
        self.bindings: dict[str, str] = {}
        """Code that defines a name which the lines use."""
        self.looped: dict[int, tuple[object, str]] = {}
        self.run_code, self.structure_only = run_code, structure_only
        self.names = {*variables, *dir(builtins), *keyword.kwlist}
        self.classes: dict[type, str] = {}
        self._kinds: dict[type, Kind] = {}
        self._seen: dict[int, tuple[object, str]] = {}
        self._work: deque[Callable[[], None]] = deque()
        self._line_count = self._value_count = 0
        for name, value in variables.items():
            self.describe(Place(name, [value], self.lines, name=name))
            while self._work:
                self._work.popleft()()

    def add(self, place: Place, note: str, values: Sequence[object] = (), code: str | None = None) -> Line:
        self._line_count += 1
        note = "; ".join(filter(None, [note, place.remark]))
        line = Line(code or place.code, note, place.name, place.rank, values, place.complete)
        place.lines.append(line)
        return line

    def later(self, place: Place, kind: Kind | None = None) -> None:
        """Hold the place's spot in the outline, and fill it once everything nearer has been seen."""
        spot = Line("")
        place.lines.append(spot)

        def fill() -> None:
            filling: list[Line] = []
            if kind:
                self.describe_as(kind, replace(place, lines=filling))
            else:
                self.describe(replace(place, lines=filling))
            spot.children = filling

        self._work.append(fill)

    def summary(self, place: Place, values: Sequence[object]) -> str:
        if not self.run_code and not all(map(is_scalar, values)):
            return type(values[0]).__name__
        return summarise(values, complete=place.complete, structure_only=self.structure_only)

    def fresh(self, name: str, path: str = "") -> str:
        """Return a name that is not in use. The last steps of `path` may tell it from one that is."""
        steps = (step for step in reversed(re.findall(r"(\w+)(?:'\]|\.)", path)) if step != "obj")
        qualified = (words.identifier(f"{step} {name}") for step in steps if words.singular(step) != name)
        numbered = (f"{name}{number}" for number in itertools.count(2))
        fresh = next(one for one in itertools.chain([name], qualified, numbered) if one not in self.names)
        self.names.add(fresh)
        return fresh

    def note_class(self, place: Place, cls: type) -> None:
        """Remember how a program can get hold of a class that it may have no way to import."""
        code, loop = place.code, place.loop
        instance = f"next({code} {loop.clauses} if {code} is not None)" if loop else code
        self.bindings.setdefault(cls.__name__, f"type({instance})")

    def kind_of(self, value: object) -> Kind:
        if type(value) not in self._kinds:
            self._kinds[type(value)] = _kind_of(value, self.run_code)
        return self._kinds[type(value)]

    def describe_as(self, kind: Kind, place: Place) -> None:
        _DESCRIBERS[kind](self, place)

    def describe(self, place: Place) -> None:
        try:
            self._describe_by_kind(place)
        except Exception as error:  # one odd container must not cost the rest of the sketch
            self.add(place.minor(place.in_library), f"could not be read ({type(error).__name__})")

    def _describe_by_kind(self, place: Place) -> None:
        self._value_count += len(place.values)
        samples = {type(value): value for value in place.values}
        compound = {cls for cls, value in samples.items() if not is_scalar(value) and not is_code(value)}
        parts = [value for value in place.values if type(value) in compound] if compound else []
        if place.depth == 0 and self.run_code and adapter_for(type(place.values[0])):
            return self.describe_as("adapted", place)
        if not parts:
            dull = all(value is None for value in place.values) or all(map(is_code, place.values))
            # What is the same on all of a library's many records tells none of them apart.
            if place.in_library and len(place.values) > FEW and type(place.values[0]) in (int, str, bytes):
                dull = all(type(one) in (int, str, bytes) and one == place.values[0] for one in place.values)
            private = place.name.startswith("_")
            if (
                place.in_library
                and len(place.values) == 1
                and (type(place.values[0]) is bool or not any(place.values))
            ):
                place = replace(place, rank=place.rank + _FLAG_RANK)
            if isinstance(first := next((v for v in place.values if v is not None), None), enum.Enum):
                self.note_class(place, type(first))
            self.add(
                place.minor(place.in_library and (dull or private)),
                self.summary(place, place.values),
                place.values,
            )
            return None
        if place.depth > _DEEPEST or self._line_count > _MOST_LINES or self._value_count > _MOST_VALUES:
            self.add(place, f"{type(parts[0]).__name__}, not sketched")
            return None
        if len(place.values) == 1 and place.loop is None:
            first_seen = self._seen.setdefault(id(parts[0]), (parts[0], place.code))[1]
            if first_seen != place.code and type(parts[0]) is not tuple:
                self.add(place.minor(place.in_library), f"the same as {first_seen}")
                return None
        by_kind: dict[Kind, list[Any]] = defaultdict(list)
        for value in parts:
            by_kind[self.kind_of(value)].append(value)
        scalars = [value for value in place.values if value is not None and is_scalar(value)]
        if scalars or len(by_kind) > 1:
            return describe_mixed(self, place, scalars, by_kind)
        ((kind, values),) = by_kind.items()
        remark = "; ".join(filter(None, [place.remark, "or None" * (len(values) < len(place.values))]))
        place = replace(place, values=values, remark=remark)
        if kind == "mapping" and place.depth == 0 and not isinstance(values[0], dict):
            for name, found in computed_values(type(values[0]), values, {}).items():
                self.describe(place.part(f"{place.code}.{name}", found, name, in_library=True))
        if kind == "object":
            # Waiting lets a collection of the same class go first, where the fields read best.
            is_working = place.name.startswith("_") or not any(peers.field_names(values[0]))
            return self.later(place.minor(place.in_library and is_working), kind)
        return self.describe_as(kind, place)


def _kind_of(value: object, run_code: bool) -> Kind:
    if run_code and adapter_for(type(value)):
        return "adapted"
    if containers.is_mapping(value, run_code=run_code):
        return "mapping"
    if containers.is_collection(value, run_code=run_code):
        return "collection"
    return "iterator" if is_iterator(value) and not fields_of(value) else "object"
