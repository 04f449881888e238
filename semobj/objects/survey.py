"""Walking an object graph, breadth first and sampled, to find its shape."""

from __future__ import annotations

import builtins
import contextlib
import enum
import itertools
import keyword
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from semobj.objects import containers, members, peers, words
from semobj.objects.adapters import Column, Name, Part, Value, adapter_for
from semobj.objects.computed import computed_values
from semobj.objects.kinds import inherits_from_object, is_code, is_iterator, is_library_class, is_scalar
from semobj.objects.outline import MINOR, Line, Loop, Place
from semobj.objects.preview import preview
from semobj.objects.state import fields_of
from semobj.objects.summary import summarise

_DEEPEST = 7
_MOST_LINES = 3000
_MOST_VALUES = 400_000
_FEW = 8
_FLAG_RANK = 1.6
"""A library has many switches. They give way to the records a level further down."""
_FIELD_NAME = re.compile(r"""(?:\[['"](.*)['"]\]|\.(\w+)(?:\(\w*\))?)$""")


class Survey:
    """The lines and loops that describe some variables. With `run_code` off, none of their code is run."""

    def __init__(self, variables: Mapping[str, object], *, run_code: bool, structure_only: bool) -> None:
        self.lines: list[Line] = []
        self.loops: list[Loop] = []
        self.library_objects: dict[str, type] = {}
        self.bindings: dict[str, str] = {}
        """Code that defines a name which the lines use."""
        self._looped: dict[int, tuple[object, str]] = {}
        self._run_code, self._structure_only = run_code, structure_only
        self._names = {*variables, *dir(builtins), *keyword.kwlist}
        self._classes: dict[type, str] = {}
        self._describers: dict[type, Callable[[Place], None]] = {}
        self._seen: dict[int, tuple[object, str]] = {}
        self._work: deque[Callable[[], None]] = deque()
        self._line_count = self._value_count = 0
        for name, value in variables.items():
            self._describe(Place(name, [value], self.lines, name=name))
            while self._work:
                self._work.popleft()()

    def _add(self, place: Place, note: str, values: Sequence[object] = (), code: str | None = None) -> Line:
        self._line_count += 1
        note = "; ".join(filter(None, [note, place.remark]))
        line = Line(code or place.code, note, place.name, place.rank, values, place.complete)
        place.lines.append(line)
        return line

    def _later(self, place: Place, describe: Callable[[Place], None]) -> None:
        """Hold the place's spot in the outline, and fill it once everything nearer has been seen."""
        spot = Line("")
        place.lines.append(spot)

        def fill() -> None:
            filling: list[Line] = []
            describe(replace(place, lines=filling))
            spot.children = filling

        self._work.append(fill)

    def _summary(self, place: Place, values: Sequence[object]) -> str:
        if not self._run_code and not all(map(is_scalar, values)):
            return type(values[0]).__name__
        return summarise(values, complete=place.complete, structure_only=self._structure_only)

    def _describe(self, place: Place) -> None:
        try:
            self._describe_by_kind(place)
        except Exception as error:  # one odd container must not cost the rest of the sketch
            self._add(place.minor(place.in_library), f"could not be read ({type(error).__name__})")

    def _describe_by_kind(self, place: Place) -> None:
        self._value_count += len(place.values)
        samples = {type(value): value for value in place.values}
        compound = {cls for cls, value in samples.items() if not is_scalar(value) and not is_code(value)}
        parts = [value for value in place.values if type(value) in compound] if compound else []
        if place.depth == 0 and self._run_code and adapter_for(type(place.values[0])):
            return self._adapt(place)
        if not parts:
            dull = all(value is None for value in place.values) or all(map(is_code, place.values))
            # What is the same on all of a library's many records tells none of them apart.
            if place.in_library and len(place.values) > _FEW and type(place.values[0]) in (int, str, bytes):
                dull = all(type(one) in (int, str, bytes) and one == place.values[0] for one in place.values)
            private = place.name.startswith("_")
            if (
                place.in_library
                and len(place.values) == 1
                and (type(place.values[0]) is bool or not any(place.values))
            ):
                place = replace(place, rank=place.rank + _FLAG_RANK)
            if isinstance(first := next((v for v in place.values if v is not None), None), enum.Enum):
                self._note_class(place, type(first))
            self._add(
                place.minor(place.in_library and (dull or private)),
                self._summary(place, place.values),
                place.values,
            )
            return None
        if place.depth > _DEEPEST or self._line_count > _MOST_LINES or self._value_count > _MOST_VALUES:
            self._add(place, f"{type(parts[0]).__name__}, not sketched")
            return None
        if len(place.values) == 1 and place.loop is None:
            first_seen = self._seen.setdefault(id(parts[0]), (parts[0], place.code))[1]
            if first_seen != place.code and type(parts[0]) is not tuple:
                self._add(place.minor(place.in_library), f"the same as {first_seen}")
                return None
        by_kind: dict[Callable[[Place], None], list[Any]] = defaultdict(list)
        for value in parts:
            by_kind[self._describer(value)].append(value)
        scalars = [value for value in place.values if value is not None and is_scalar(value)]
        if scalars or len(by_kind) > 1:
            return self._mixed(place, scalars, by_kind)
        ((describe, values),) = by_kind.items()
        remark = "; ".join(filter(None, [place.remark, "or None" * (len(values) < len(place.values))]))
        place = replace(place, values=values, remark=remark)
        if describe == self._mappings and place.depth == 0 and not isinstance(values[0], dict):
            for name, found in computed_values(type(values[0]), values, {}).items():
                self._describe(place.part(f"{place.code}.{name}", found, name, in_library=True))
        if describe == self._objects:
            # Waiting lets a collection of the same class go first, where the fields read best.
            is_working = place.name.startswith("_") or not any(peers.field_names(values[0]))
            return self._later(place.minor(place.in_library and is_working), describe)
        return describe(place)

    def _note_class(self, place: Place, cls: type) -> None:
        """Remember how a program can get hold of a class that it may have no way to import."""
        code, loop = place.code, place.loop
        instance = f"next({code} {loop.clauses} if {code} is not None)" if loop else code
        self.bindings.setdefault(cls.__name__, f"type({instance})")

    def _describer(self, value: object) -> Callable[[Place], None]:
        if type(value) not in self._describers:
            self._describers[type(value)] = self._choose_describer(value)
        return self._describers[type(value)]

    def _choose_describer(self, value: object) -> Callable[[Place], None]:
        if self._run_code and adapter_for(type(value)):
            return self._adapt
        if containers.is_mapping(value, run_code=self._run_code):
            return self._mappings
        if containers.is_collection(value, run_code=self._run_code):
            return self._collections
        return self._iterators if is_iterator(value) and not fields_of(value) else self._objects

    def _mixed(self, place: Place, scalars: list[Any], by_kind: dict[Any, list[Any]]) -> None:
        """Describe a field whose values are of several kinds. A lone dict among them gets a name."""
        place = replace(place, complete=False)
        objects = by_kind.get(self._objects, [])
        shows_values = self._run_code and not self._structure_only
        if (
            shows_values
            and objects
            and len(by_kind) == 1
            and not inherits_from_object(type(objects[0]), "__str__")
        ):
            # Text mixed with objects that print as text is simplest to treat as text throughout.
            with contextlib.suppress(Exception):
                texts = [str(value) for value in place.values[:200]]
                self._add(place, self._summary(place, texts), texts, code=f"str({place.code})")
                remark = f"if it is a {type(objects[0]).__name__}"
                self._later(place.part(place.code, objects, place.name, MINOR, remark=remark), self._objects)
                return
        describe, usual = max(by_kind.items(), key=lambda kind: len(kind[1]))
        if len(usual) > 1 and len(usual) >= 0.8 * len(place.values):
            self._add(place, f"mostly {type(usual[0]).__name__}, but not always")
            describe(replace(place, values=usual))
            return
        notes = [self._summary(place, scalars)] if scalars else []
        line = self._add(place, "")
        for describe, values in by_kind.items():
            kind = type(values[0]).__name__
            if describe == self._mappings and len(values) == 1 and place.loop:
                name = self._fresh(words.identifier(place.name))
                test = f"isinstance({place.code}, dict)"
                self.bindings[name] = f"next({place.code} {place.loop.clauses} if {test})"
                self._describe(Place(name, values, self.lines, place.name, None, place.rank, place.depth))
                notes.append(f"the {kind} `{name}`")
            else:
                notes.append(f"{kind} like {preview(values[0], 40)}" if shows_values else kind)
        held = [
            item for value in by_kind.get(self._collections, [])[:50] for item in itertools.islice(value, 50)
        ]
        line.note = ", or ".join(notes + ["None"] * any(value is None for value in place.values))
        line.values = [*scalars, *filter(is_scalar, held)]

    def _iterators(self, place: Place) -> None:
        self._add(place.minor(place.in_library), f"{type(place.values[0]).__name__}, which can be read once")
        if self._run_code and len(place.values) == 1 and not hasattr(place.values[0], "fileno"):
            with contextlib.suppress(Exception):
                first = list(itertools.islice(place.values[0], 20))
                self._loop(replace(place, complete=False), place.code, first, None)

    def _adapt(self, place: Place) -> None:
        value, sections = place.values[0], dict[str, Line]()
        head = self._add(place, "")
        remarks = ["the first one is shown, and others may differ"] * (len(place.values) > 1)
        parts: list[Part] = []
        try:
            parts.extend(adapter_for(type(value))(value, place.code))  # type: ignore[misc]
        except Exception as error:
            parts.append(f"{type(value).__name__}, which could not be read ({type(error).__name__})")
        for position, part in enumerate(parts):
            if isinstance(part, str):
                remarks.append(part)
                continue
            if isinstance(part, Name):
                self.bindings.setdefault(part.name, part.source)
                self._names.add(part.name)
                continue
            found = _FIELD_NAME.search(part.code)
            name = (found[1] or found[2] or "") if found else part.code
            inner = place.part(part.code, (), name, 1 + position / 1000)
            if isinstance(part, Value):
                self._later(replace(inner, values=[part.value]), self._describe)
            else:
                self._column(inner, part, sections)
        head.note = "; ".join(filter(None, [*remarks, self._hint(value), head.note]))

    def _column(self, place: Place, column: Column, sections: dict[str, Line]) -> None:
        if column.under:
            if column.under not in sections:
                sections[column.under] = self._add(replace(place, name=""), "", code=column.under)
            place = replace(place, lines=sections[column.under].children)
        place = replace(place, complete=column.complete and place.complete, remark=column.note)
        values, kind = column.values, ""
        if len(values) and all(type(value) is list for value in values):
            values, kind = [item for value in values for item in value[:50]], "list of "  # type: ignore[index]
        summary = self._summary(place, values) if len(values) else "nothing" * bool(kind)
        line = self._add(place, kind + summary.removeprefix("one of " * bool(kind)), values)
        if column.tidied and not self._structure_only:
            tidy = column.tidied
            line.tidied = Line(tidy.code, self._summary(place, tidy.values), values=tidy.values)

    def _collections(self, place: Place) -> None:
        kind = type(place.values[0]).__name__
        if containers.are_rows(place.values):
            for index, column in enumerate(zip(*place.values, strict=True)):
                self._later(place.part(f"{place.code}[{index}]", column, place.name), self._describe)
            return
        found, total = containers.sample(place.values)
        place = replace(place, complete=place.complete and len(found) == total)
        place = place.minor(place.in_library and place.name.startswith("_") and all(map(is_scalar, found)))
        flat = [one for item in found[:9] for one in (item if type(item) is tuple else [item])]
        if not found:
            self._add(place.minor(place.in_library), f"empty {kind}")
        elif len(place.values) == 1 and total <= 8 and all(map(is_scalar, flat)) and not self._structure_only:
            self._add(place, preview(found, 160) if kind == "list" else f"{kind} {preview(found, 160)}", flat)
        elif all(is_scalar(item) or is_code(item) for item in found):
            size = f" {total}" if len(place.values) == 1 else ""
            self._add(place, f"{kind} of{size} {self._summary(place, found).removeprefix('one of ')}", found)
        else:
            self._loop(place, place.code, found, total, kind)

    def _mappings(self, place: Place) -> None:
        mappings = place.values
        if not any(mappings):
            self._add(place.minor(place.in_library), f"empty {type(mappings[0]).__name__}")
        elif containers.are_records(mappings, structure_only=self._structure_only):
            if place.depth == 0 or place.remark:
                self._add(place, type(mappings[0]).__name__)
            self._fields(place, mappings, "{}[{!r}]")
        else:
            keys, total = containers.sample(mappings)
            values, _ = containers.sample([mapping.values() for mapping in mappings])
            place = replace(place, complete=place.complete and len(keys) == total)
            if key_field := peers.key_field_of(list(zip(keys[:20], values, strict=False))):
                keyed = replace(
                    place, remark="; ".join(filter(None, [f"keyed by {key_field}", place.remark]))
                )
                self._loop(keyed, f"{place.code}.values()", values, total, "dict", key_field=key_field)
            else:
                self._loop(place, f"{place.code}.items()", values, total, "dict", keys)

    def _loop(
        self,
        place: Place,
        source: str,
        found: Sequence[Any],
        total: int | None,
        kind: str = "list",
        keys: Sequence[Any] = (),
        key_field: str | None = None,
    ) -> None:
        objects = [
            value for value in found if self._describer(value) == self._objects and not is_scalar(value)
        ]
        cls = peers.common_class(objects) if len(objects) * 2 > len(found) else None
        if cls in self._classes and place.loop and not keys:
            self._add(
                place.minor(place.in_library and place.name.startswith("_")), f"{kind} of {cls.__name__}"
            )
            return
        if place.in_library and objects and all(id(value) in self._looped for value in objects):
            keyed = f"from {self._summary(place, keys)} to " if keys else "of "
            self._add(place, f"{kind} {keyed}{self._looped[id(objects[0])][1]}", keys)
            return
        place = place.minor(
            place.in_library and (all(map(is_code, found)) or (place.name.startswith("_") and len(found) < 3))
        )
        variable = self._fresh(peers.member_name(place.name, cls, found[0] if found else None))
        key = self._fresh("name" if isinstance(keys[0], str) else "key") if keys else ""
        target = f"{key}, {variable}" if keys else variable
        clauses = f"{place.loop.clauses if place.loop else ''} for {target} in {source}".strip()
        fields = frozenset(
            name for value in found[:50] for name in peers.field_names(value) if type(name) is str
        )
        member_class = (cls or type(found[0] if found else None)).__name__
        loop = Loop(
            variable,
            self._fresh(words.plural(variable)),
            clauses,
            member_class,
            fields,
            place.loop,
            type(place.values[0]) is list and not source.endswith("()"),
            key_field,
        )
        self.loops += [loop] * (place.rank < MINOR)
        self._looped |= {id(value): (value, variable) for value in objects if place.in_library}

        count = f"{total} " if total is not None and place.loop is None else ""
        note = f"{count}{member_class}" + (f"; all of them are in `{loop.name}`" if place.loop else "")
        header = self._add(place, note, code=f"for {target} in {source}:")
        inside = place.part(variable, found, place.name.lstrip("_"), 0.5, lines=header.children, loop=loop)
        if keys:
            self._describe(replace(inside, code=key, values=keys))
        if cls is None or len(objects) < len(found):
            self._describe(inside)
        elif cls in self._classes:
            self._add(inside, f"has the same fields as {self._classes[cls]}")
        else:
            header.note = "; ".join(filter(None, [header.note, self._about(objects[0], cls, inside)]))
            self._object_fields(inside, cls)

    def _objects(self, place: Place) -> None:
        cls = peers.common_class(place.values)
        first = place.values[0]
        known = self._classes.get(cls)
        if known and (place.loop or known.isidentifier() or place.depth > 2):
            named = len(place.values) == 1 and self._run_code and not self._structure_only
            self._add(place, preview(first, 30) if named else cls.__name__)
            return
        about = self._about(first, cls, place)
        if self._run_code and len(place.values) == 1 and not self._structure_only and not fields_of(first):
            about = "; ".join(
                filter(None, [about, "" if inherits_from_object(cls, "__repr__") else preview(first, 80)])
            )
        self._add(place, "; ".join(filter(None, [cls.__name__, about])))
        self._object_fields(place, cls)
        if self._run_code and len(place.values) == 1 and place.depth <= 1:
            with contextlib.suppress(Exception):
                self._protocols(place, first)

    def _protocols(self, place: Place, value: Any) -> None:
        """Describe what an object offers as a container, where its fields do not already show it."""
        cls = type(value)
        if not is_library_class(cls) and fields_of(value):
            return
        if hasattr(cls, "items") and hasattr(cls, "__getitem__"):
            self._mappings(place.part(place.code, [dict(itertools.islice(value.items(), 1000))], "", 0))
        elif hasattr(cls, "__iter__") and hasattr(cls, "__len__") and not is_iterator(value):
            self._collections(place.part(place.code, [value], "", 0))

    def _object_fields(self, place: Place, cls: type) -> None:
        self._classes.setdefault(cls, place.code)
        library = is_library_class(type(place.values[0]))
        if all(type(value) is cls for value in place.values):
            self._note_class(place, cls)
        distinct = list({id(value): value for value in place.values}.values())
        records = [
            dict(value._asdict()) if containers.is_named_tuple(value) else fields_of(value)
            for value in distinct
        ]
        if len(kinds := Counter(type(value).__name__ for value in distinct)) > 1:
            names = list(kinds.elements())
            self._add(place.part(f"type({place.code}).__name__", (), "type"), summarise(names), names)
        computed = computed_values(cls, distinct, records[0]) if self._run_code else {}
        for name, values in computed.items():
            whole = place.complete and len(values) == len(distinct)
            rank = 0.1 if library and name.startswith(members.LISTING) else 1.1
            part = place.part(f"{place.code}.{name}", values, name.removesuffix("()"), rank, complete=whole)
            self._later(replace(part, in_library=library), self._describe)
        for record, value in zip(records, distinct, strict=True):
            record |= fields_of(value).get("__pydantic_extra__") or {}
        hidden = {f"_{name}" for name in computed}
        records = [
            {k: v for k, v in record.items() if k not in hidden and str(k).isidentifier()}
            for record in records
        ]
        # An object with nothing public keeps its data under private names.
        public = (value for name, value in records[0].items() if not name.startswith("_"))
        place = replace(place, in_library=library and (bool(computed) or any(v is not None for v in public)))
        if library and place.loop and len(distinct) <= _FEW:
            self._own_fields(place, place.loop, distinct, records)
        self._fields(place, records, "{}.{}")
        self._trees(place, cls, distinct, records[0])
        if library:
            self.library_objects.setdefault(place.code, cls)
            return
        for name, method in members.methods_of(cls).items():
            returned = members.returned_by(method)
            doc = "" if self._structure_only else members.first_sentence(method.__doc__)
            note = "; ".join(filter(None, ["changes it" if returned == "None" else returned, doc]))
            self._add(place.part(f"{place.code}.{members.call_form(name, method)}", (), name, 2), note)

    def _own_fields(
        self, place: Place, loop: Loop, objects: list[Any], records: list[dict[str, Any]]
    ) -> None:
        """Name each member that alone is of its class, and move there the fields that only it has."""
        kinds, shared = Counter(map(type, objects)), set.intersection(*map(set, records))
        for value, record in zip(objects, records, strict=True):
            kind = type(value).__name__
            if kinds[type(value)] == 1 < len(kinds) and place.code == loop.variable and kind[0] != "_":
                name = self._fresh(words.identifier(kind))
                test = f"type({place.code}).__name__ == {kind!r}"
                self.bindings[name] = f"next({place.code} {loop.clauses} if {test})"
                self.bindings.setdefault(kind, f"type({name})")
                own = replace(place, code=name, loop=None, lines=self.lines)
                self._fields(own, [record], "{}.{}")
                for field in record.keys() - shared:
                    del record[field]

    def _trees(self, place: Place, cls: type, roots: Sequence[Any], fields: Mapping[str, Any]) -> None:
        """Name all the members of a tree, since no fixed number of loops reaches them."""
        for field, held in fields.items():
            holds_own_kind = type(held) in (list, tuple, set) and all(isinstance(one, cls) for one in held)
            if holds_own_kind and peers.form_trees(roots, field):
                name = self._fresh(f"all_{words.plural(words.identifier(cls.__name__))}")
                top = f"[{place.code} {place.loop.clauses if place.loop else ''}".strip() + "]"
                self.bindings[name] = f"{top}\nfor parent in {name}:\n    {name}.extend(parent.{field})"
                note = f"list of every {cls.__name__} at any depth of .{field}, from {place.code} down"
                self._add(place.part(name, (), "", 0.9, lines=self.lines), note)

    def _fields(self, place: Place, records: Sequence[Mapping[Any, Any]], form: str) -> None:
        columns: dict[Any, list[Any]] = defaultdict(list)
        for record in records:
            for name, value in record.items():
                columns[name].append(value)
        for position, (name, values) in enumerate(columns.items()):
            if str(name).startswith("__") and form == "{}.{}":
                continue
            rank = 1 + position / 1000
            if place.in_library and len(records) > 1 and len(values) == 1:
                rank += MINOR
            remark = "not on all" if len(values) < len(records) else ""
            self._later(
                place.part(form.format(place.code, name), values, str(name), rank, remark=remark),
                self._describe,
            )

    def _about(self, value: object, cls: type, place: Place) -> str:
        doc = "" if place.depth and is_library_class(cls) else members.doc_of(cls)
        return "" if self._structure_only else " ".join(filter(None, [doc, self._hint(value)]))

    def _hint(self, value: Any) -> str:
        if self._run_code and not self._structure_only and hasattr(type(value), "__semobj_hint__"):
            with contextlib.suppress(Exception):
                return " ".join(str(value.__semobj_hint__()).split())[:1000]
        return ""

    def _fresh(self, name: str) -> str:
        numbered = (f"{name}{number}" for number in itertools.count(2))
        fresh = next(one for one in itertools.chain([name], numbered) if one not in self._names)
        self._names.add(fresh)
        return fresh
