"""Describing the instances of one class, by their fields, properties and methods."""

import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from semobj.objects import containers, members, peers, words
from semobj.objects.computed import computed_values
from semobj.objects.kinds import inherits_from_object, is_iterator, is_library_class
from semobj.objects.outline import MINOR, Loop, Place
from semobj.objects.preview import preview
from semobj.objects.state import fields_of, without_workings
from semobj.objects.summary import summarise

if TYPE_CHECKING:
    from semobj.objects.survey import Survey

FEW = 8


def describe_objects(survey: Survey, place: Place) -> None:
    cls = peers.common_class(place.values)
    first = place.values[0]
    known = survey.classes.get(cls)
    if known and (place.loop or known.isidentifier() or place.depth > 2):
        named = len(place.values) == 1 and survey.run_code and not survey.structure_only
        survey.add(place, preview(first, 30) if named else cls.__name__)
        return
    about = doc_and_hint(survey, first, cls, place)
    if survey.run_code and len(place.values) == 1 and not survey.structure_only and not fields_of(first):
        about = "; ".join(
            filter(None, [about, "" if inherits_from_object(cls, "__repr__") else preview(first, 80)])
        )
    survey.add(place, "; ".join(filter(None, [cls.__name__, about])))
    describe_attributes(survey, place, cls)
    if survey.run_code and len(place.values) == 1 and place.depth <= 1:
        with contextlib.suppress(Exception):
            _protocols(survey, place, first)


def _protocols(survey: Survey, place: Place, value: Any) -> None:
    """Describe what an object offers as a container, where its fields do not already show it."""
    cls = type(value)
    if not is_library_class(cls) and fields_of(value):
        return
    if hasattr(cls, "items") and hasattr(cls, "__getitem__"):
        survey.describe_as(
            "mapping", place.part(place.code, [dict(itertools.islice(value.items(), 1000))], "", 0)
        )
    elif hasattr(cls, "__iter__") and hasattr(cls, "__len__") and not is_iterator(value):
        survey.describe_as("collection", place.part(place.code, [value], "", 0))


def describe_attributes(survey: Survey, place: Place, cls: type) -> None:
    survey.classes.setdefault(cls, place.code)
    library = is_library_class(type(place.values[0]))
    if all(type(value) is cls for value in place.values):
        survey.note_class(place, cls)
    distinct = list({id(value): value for value in place.values}.values())
    records = [
        dict(value._asdict()) if containers.is_named_tuple(value) else fields_of(value) for value in distinct
    ]
    if len(kinds := Counter(type(value).__name__ for value in distinct)) > 1:
        names = list(kinds.elements())
        survey.add(place.part(f"type({place.code}).__name__", (), "type"), summarise(names), names)
    computed = computed_values(cls, distinct, records[0]) if survey.run_code else {}
    for name, values in computed.items():
        whole = place.complete and len(values) == len(distinct)
        rank = 0.1 if library and name.startswith(members.LISTING) else 1.1
        part = place.part(f"{place.code}.{name}", values, name.removesuffix("()"), rank, complete=whole)
        survey.later(replace(part, in_library=library))
    for record, value in zip(records, distinct, strict=True):
        record |= fields_of(value).get("__pydantic_extra__") or {}
    hidden = {f"_{name}" for name in computed}
    records = [
        {k: v for k, v in without_workings(record).items() if k not in hidden and str(k).isidentifier()}
        for record in records
    ]
    # An object with nothing public keeps its data under private names.
    public = (value for name, value in records[0].items() if not name.startswith("_"))
    place = replace(place, in_library=library and (bool(computed) or any(v is not None for v in public)))
    if library and place.loop and len(distinct) <= FEW:
        _own_fields(survey, place, place.loop, distinct, records)
    describe_fields(survey, place, records, "{}.{}")
    _trees(survey, place, cls, distinct, records[0])
    if library:
        survey.library_objects.setdefault(place.code, cls)
        return
    for name, method in members.methods_of(cls).items():
        returned = members.returned_by(method)
        doc = "" if survey.structure_only else members.first_sentence(method.__doc__)
        note = "; ".join(filter(None, ["changes it" if returned == "None" else returned, doc]))
        survey.add(place.part(f"{place.code}.{members.call_form(name, method)}", (), name, 2), note)


def _own_fields(
    survey: Survey, place: Place, loop: Loop, objects: list[Any], records: list[dict[str, Any]]
) -> None:
    """Name each member that alone is of its class, and move there the fields that only it has."""
    kinds, shared = Counter(map(type, objects)), set.intersection(*map(set, records))
    for value, record in zip(objects, records, strict=True):
        kind = type(value).__name__
        if kinds[type(value)] == 1 < len(kinds) and place.code == loop.variable and kind[0] != "_":
            name = survey.fresh(words.identifier(kind))
            test = f"type({place.code}).__name__ == {kind!r}"
            survey.bindings[name] = f"next({place.code} {loop.clauses} if {test})"
            survey.bindings.setdefault(kind, f"type({name})")
            own = replace(place, code=name, loop=None, lines=survey.lines)
            describe_fields(survey, own, [record], "{}.{}")
            for field in record.keys() - shared:
                del record[field]


def _trees(survey: Survey, place: Place, cls: type, roots: Sequence[Any], fields: Mapping[str, Any]) -> None:
    """Name all the members of a tree, since no fixed number of loops reaches them."""
    for field, held in fields.items():
        holds_own_kind = type(held) in (list, tuple, set) and all(isinstance(one, cls) for one in held)
        if holds_own_kind and peers.form_trees(roots, field):
            name = survey.fresh(f"all_{words.plural(words.identifier(cls.__name__))}")
            top = f"[{place.code} {place.loop.clauses if place.loop else ''}".strip() + "]"
            survey.bindings[name] = f"{top}\nfor parent in {name}:\n    {name}.extend(parent.{field})"
            note = f"list of every {cls.__name__} at any depth of .{field}, from {place.code} down"
            survey.add(place.part(name, (), "", 0.9, lines=survey.lines), note)


def describe_fields(survey: Survey, place: Place, records: Sequence[Mapping[Any, Any]], form: str) -> None:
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
        code, kinds = form.format(place.code, name), set(map(type, values))
        if remark and form != "{}.{}" and kinds in ({list}, {dict}):
            # Written so, a loop over it passes by the records that lack it.
            code, remark = f"{place.code}.get({name!r}, {kinds.pop()()})", ""
        survey.later(place.part(code, values, str(name), rank, remark=remark))


def doc_and_hint(survey: Survey, value: object, cls: type, place: Place) -> str:
    doc = "" if place.depth and is_library_class(cls) else members.doc_of(cls)
    return "" if survey.structure_only else " ".join(filter(None, [doc, hint_of(survey, value)]))


def hint_of(survey: Survey, value: Any) -> str:
    if survey.run_code and not survey.structure_only and hasattr(type(value), "__semobj_hint__"):
        with contextlib.suppress(Exception):
            return " ".join(str(value.__semobj_hint__()).split())[:1000]
    return ""
