"""The shape of a subject and its arguments: the fields of each class, record and table, without the data.

The walk runs on every replay, so it looks closely only at the fields that the code names.
"""

import contextlib
import enum
import functools
import math
import numbers
import re
from collections import Counter, deque
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

from semobj.objects import containers, members
from semobj.objects.adapters import Column, Value, adapter_for
from semobj.objects.kinds import is_a, is_code, is_scalar_class, per_class
from semobj.objects.state import fields_of
from semobj.recipes.recipe import Shape
from semobj.recipes.terms import date_in, digest, names_among
from semobj.sandbox.identity import by_class, hashable_classes, unseen
from semobj.sandbox.masks import MaskedSecret, address

VARIABLES = "variables"
MISSING, ABSENT, UNTIDY = "missing", "absent", "untidy"
"""Marks of a field: some values are None or NaN; some records lack it; some differ only in case or spaces."""
MARKS = frozenset({MISSING, ABSENT, UNTIDY})
_ITEMS, _VALUES, _KEYS = "[]", "[values]", "[keys]"
_FEW = 12
_MOST_STEPS = 500
_NO_SUCH_FIELD = object()


class _Place(NamedTuple):
    owner: str
    field: str
    values: Sequence[Any]
    is_read: bool
    is_whole: bool

    @property
    def name(self) -> str:
        return place_name(self.owner, self.field)


def place_name(owner: str, field: str) -> str:
    return field if owner == VARIABLES else f"{owner}{'.' * (field[:1] != '[')}{field}"


def is_contents(field: str) -> bool:
    """Tell whether this stands for a container's members, which come and go with the data."""
    return field.endswith((_ITEMS, _VALUES, _KEYS))


def kinds_text(kinds: set[str]) -> str:
    return " | ".join(sorted(kinds))


def kinds_in(text: str) -> set[str]:
    return {kind.strip() for kind in text.split("|")} - {""}


@hashable_classes()
def kind_of(value: object) -> str:
    """Name the kind of a subject or an argument. Two modules or classes are of different kinds."""
    name = _class_kind(type(value))
    return f"{name} {getattr(value, '__name__', '')}" if is_code(value) else name


@per_class
def _class_kind(cls: type) -> str:
    if cls is type(None) or cls.__name__ in ("NAType", "NaTType"):
        return MISSING
    if cls is not bool and cls.__module__ in ("builtins", "numpy") and issubclass(cls, numbers.Real):
        return "number"
    return cls.__name__


def _text_kind(text: str) -> str:
    """Code that compares or slices dates is right for one way of writing them."""
    form = re.sub(r"\d", "9", re.sub(r"\b\d\d\b", "9", date_in(text)))
    return f"str like {form}" if form else "str"


class Look:
    """What the variables are like now. `learned` settles which dicts are records and which are maps."""

    def __init__(self, variables: Mapping[str, object], names: Collection[str], learned: Shape) -> None:
        self.kinds: dict[str, dict[str, set[str]]] = {}
        self.texts: dict[str, set[str]] = {}
        """The distinct texts in a sample of each field that the code reads, by `place_name`."""
        self.counts: Counter[str] = Counter()
        self.sampled: set[str] = set()
        """The places where the sample is not everything."""
        self.lengths: set[int] = set()
        self.extremes: set[float] = set()
        self.notes: dict[str, str] = {}
        self.headers: dict[str, str] = {}
        """A digest of the first row or line of each list or text that could begin with a header."""
        self._names, self._learned = names, learned
        self._seen: dict[int, object] = {}
        self._waiting: deque[tuple[_Place, dict[type, list[Any]]]] = deque()
        for name, value in variables.items():
            self._note(_Place(VARIABLES, name, [value], True, True))
        for _ in range(_MOST_STEPS):
            if not self._waiting:
                break
            self._enter(*self._waiting.popleft())

    @property
    def shape(self) -> Shape:
        return {
            owner: {field: kinds_text(kinds) for field, kinds in fields.items()}
            for owner, fields in self.kinds.items()
        }

    def _note(self, place: _Place) -> None:
        kinds = self.kinds.setdefault(place.owner, {}).setdefault(place.field, set())
        groups = by_class(place.values)
        groups.pop(MaskedSecret, None)
        kinds.update([ABSENT] if groups.pop(object, None) else [])
        for cls, group in groups.items():
            kinds.update(map(_text_kind, _few(group)) if cls is str and place.is_read else [_class_kind(cls)])
        if place.is_read:
            self._read(place, groups, kinds)
        is_root = place.owner == VARIABLES and place.field == "obj"
        if parts := {cls: group for cls, group in groups.items() if is_root or not is_scalar_class(cls)}:
            self._waiting.append((place, parts))

    def _read(self, place: _Place, groups: dict[type, list[Any]], kinds: set[str]) -> None:
        texts = self.texts.setdefault(place.name, set())
        self.counts[place.name] += len(place.values)
        self.sampled.update(() if place.is_whole else [place.name])
        if len(place.values) == 1 and (header := _header(place.values[0])):
            self.headers[place.name] = digest(header)
        for cls, group in groups.items():
            self.extremes.update((min(group), max(group)) if cls in (int, float) else ())
            if issubclass(cls, float):
                kinds.update([MISSING] * any(map(math.isnan, group)))
            elif cls is str or issubclass(cls, enum.Enum):
                texts.update(group if cls is str else (member.name for member in group))

    def _enter(self, place: _Place, groups: dict[type, list[Any]]) -> None:
        for cls, group in groups.items():
            if is_code(first := group[0]):
                continue
            if adapter_for(cls):
                self._adapted(place, first)
            elif containers.is_mapping(first, run_code=True):
                self._mappings(place, group)
            elif containers.is_collection(first, run_code=True):
                self._collections(place, group)
            elif is_a(first, "types.SimpleNamespace", "argparse.Namespace"):
                self._records(place, list(map(vars, group)))
            elif not is_scalar_class(cls):
                self._objects(place, cls, group)

    def _adapted(self, place: _Place, value: object) -> None:
        try:
            parts = list(adapter_for(type(value))(value, ""))  # type: ignore[misc]
        except Exception:  # such as a closed connection, of which the code will hear too
            return
        for part in parts:
            if isinstance(part, Column | Value):
                values = part.values if isinstance(part, Column) else [part.value]
                self.lengths.add(len(values))
                is_whole = len(place.values) == 1 and getattr(part, "complete", True)
                is_read = names_among(part.code)[-1:] in ([], *([name] for name in self._names))
                self._note(
                    _Place(place.name, part.code, values if is_read else _few(values), is_read, is_whole)
                )

    def _collections(self, place: _Place, group: list[Any]) -> None:
        if self._is_record(place, _ITEMS, containers.are_rows(_few(group))):
            rows = [{str(index): cell for index, cell in enumerate(row[:100])} for row in map(tuple, group)]
            return self._records(place, rows, every_field=place.is_read)
        return self._members(place, _ITEMS, group)

    def _mappings(self, place: _Place, group: list[Any]) -> None:
        some = _few(group)
        is_record = any(some) and containers.are_records(some, structure_only=False)
        if is_record and len(group) <= 2 and not any(key in self._names for one in group for key in one):
            # Such as a count for each name, to which names will be added.
            kinds = {_class_kind(type(value)) for one in group for value in one.values()}
            is_record = len(kinds - {MISSING}) > 1
        if self._is_record(place, _VALUES, is_record):
            return self._records(place, group)
        self._members(place, _KEYS, group)
        return self._members(place, _VALUES, [one.values() for one in group])

    def _is_record(self, place: _Place, contents: str, looks_so: bool) -> bool:
        was_map = place.field + contents in self._learned.get(place.owner, ())
        return not was_map and (looks_so or place.name in self._learned)

    def _members(self, place: _Place, suffix: str, group: list[Any]) -> None:
        found, total = containers.sample(group)
        if len(found) < total and type(group[-1]) is list:
            found += group[-1][-_FEW:]  # What is new tends to be at the end.
        self.lengths.add(total)
        if found:
            is_whole = place.is_whole and len(found) == total
            self._note(_Place(place.owner, place.field + suffix, found, place.is_read, is_whole))

    def _records(self, place: _Place, group: list[Any], *, every_field: bool = False) -> None:
        few = _few(group)
        keys = dict.fromkeys(chain.from_iterable(group))
        for key in [key for key in keys if type(key) is str][:_MOST_STEPS]:
            is_read = every_field or key in self._names
            values = [one.get(key, _NO_SUCH_FIELD) for one in (group if is_read else few)]
            self._note(_Place(place.name, key, values, is_read, place.is_whole and (is_read or few is group)))
            if not is_read and not all(key in one for one in group):
                self.kinds[place.name][key].add(ABSENT)

    def _objects(self, place: _Place, cls: type, group: list[Any]) -> None:
        self.notes.setdefault(cls.__name__, digest(members.doc_of(cls) + _hint(group[0])))
        is_row = containers.is_named_tuple(group[0])
        names = dict.fromkeys(
            group[0]._fields if is_row else chain.from_iterable(map(fields_of, _few(group)))
        )
        looked_at = _few(group) if names.keys().isdisjoint(self._names) else group
        few = _few(group := list(unseen(looked_at, self._seen, address).values()))
        for name in names if group else ():
            # A private field or a cached property may come and go as the object is used.
            is_cache = isinstance(getattr(cls, str(name), None), functools.cached_property)
            is_read = name in self._names
            if type(name) is str and not is_cache and (is_read or not name.startswith("_")):
                values = list(map(getattr, group if is_read else few, repeat(name), repeat(_NO_SUCH_FIELD)))
                is_whole = place.is_whole and (is_read or few is group)
                self._note(_Place(cls.__name__, name, values, is_read, is_whole))


def _header(table: Any) -> str:
    if type(table) is str:
        return table[: table.find("\n") + 1]
    first: Any = table[0] if type(table) in (list, tuple) and table else None
    cells = first if type(first) in (list, tuple) else [first]
    return "\t".join(cells) if all(type(cell) is str for cell in cells) else ""


def _hint(value: Any) -> str:
    with contextlib.suppress(Exception):
        return str(type(value).__semobj_hint__(value))
    return ""


def _few(values: Any) -> Any:
    """Return some values from all over, with the last among them."""
    return values if len(values) <= _FEW else [*values[: -1 : len(values) // _FEW + 1], values[-1]]
