"""Describing lists, maps and iterators, by a loop over their members."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from semobj.objects import containers, peers, words
from semobj.objects.kinds import is_code, is_scalar
from semobj.objects.outline import MINOR, Loop, Place
from semobj.objects.preview import preview
from semobj.objects.survey.instances import describe_attributes, describe_fields, doc_and_hint

if TYPE_CHECKING:
    from semobj.objects.survey import Survey


def describe_collections(survey: Survey, place: Place) -> None:
    kind = type(place.values[0]).__name__
    if containers.are_rows(place.values):
        for index, column in enumerate(zip(*place.values, strict=True)):
            survey.later(place.part(f"{place.code}[{index}]", column, place.name))
        return
    found, total = containers.sample(place.values)
    place = replace(place, complete=place.complete and len(found) == total)
    place = place.minor(place.in_library and place.name.startswith("_") and all(map(is_scalar, found)))
    flat = [one for item in found[:9] for one in (item if type(item) is tuple else [item])]
    if not found:
        survey.add(place.minor(place.in_library), f"empty {kind}")
    elif len(place.values) == 1 and total <= 8 and all(map(is_scalar, flat)) and not survey.structure_only:
        survey.add(place, preview(found, 160) if kind == "list" else f"{kind} {preview(found, 160)}", flat)
    elif all(is_scalar(item) or is_code(item) for item in found):
        size = f" {total}" if len(place.values) == 1 else ""
        survey.add(place, f"{kind} of{size} {survey.summary(place, found).removeprefix('one of ')}", found)
    else:
        _loop(survey, place, place.code, found, total, kind)


def describe_mappings(survey: Survey, place: Place) -> None:
    mappings = place.values
    if not any(mappings):
        survey.add(place.minor(place.in_library), f"empty {type(mappings[0]).__name__}")
    elif containers.are_records(mappings, structure_only=survey.structure_only):
        if place.depth == 0 or place.remark:
            survey.add(place, type(mappings[0]).__name__)
        describe_fields(survey, place, mappings, "{}[{!r}]")
    else:
        keys, total = containers.sample(mappings)
        values, _ = containers.sample([mapping.values() for mapping in mappings])
        place = replace(place, complete=place.complete and len(keys) == total)
        if key_field := peers.key_field_of(list(zip(keys[:20], values, strict=False))):
            keyed = replace(place, remark="; ".join(filter(None, [f"keyed by {key_field}", place.remark])))
            _loop(survey, keyed, f"{place.code}.values()", values, total, "dict", key_field=key_field)
        else:
            _loop(survey, place, f"{place.code}.items()", values, total, "dict", keys)


def describe_iterators(survey: Survey, place: Place) -> None:
    survey.add(place.minor(place.in_library), f"{type(place.values[0]).__name__}, which can be read once")
    if survey.run_code and len(place.values) == 1 and not hasattr(place.values[0], "fileno"):
        with contextlib.suppress(Exception):
            first = list(itertools.islice(place.values[0], 20))
            _loop(survey, replace(place, complete=False), place.code, first, None)


def _loop(
    survey: Survey,
    place: Place,
    source: str,
    found: Sequence[Any],
    total: int | None,
    kind: str = "list",
    keys: Sequence[Any] = (),
    key_field: str | None = None,
) -> None:
    objects = [value for value in found if survey.kind_of(value) == "object" and not is_scalar(value)]
    cls = peers.common_class(objects) if len(objects) * 2 > len(found) else None
    if cls in survey.classes and place.loop and not keys:
        survey.add(place.minor(place.in_library and place.name.startswith("_")), f"{kind} of {cls.__name__}")
        return
    if place.in_library and objects and all(id(value) in survey.looped for value in objects):
        keyed = f"from {survey.summary(place, keys)} to " if keys else "of "
        survey.add(place, f"{kind} {keyed}{survey.looped[id(objects[0])][1]}", keys)
        return
    place = place.minor(
        place.in_library and (all(map(is_code, found)) or (place.name.startswith("_") and len(found) < 3))
    )
    variable = survey.fresh(peers.member_name(place.name, cls, found[0] if found else None), source)
    key = survey.fresh("name" if isinstance(keys[0], str) else "key", f"{variable}.") if keys else ""
    target = f"{key}, {variable}" if keys else variable
    clauses = f"{place.loop.clauses if place.loop else ''} for {target} in {source}".strip()
    fields = frozenset(name for value in found[:50] for name in peers.field_names(value) if type(name) is str)
    member_class = (cls or type(found[0] if found else None)).__name__
    loop = Loop(
        variable,
        survey.fresh(words.plural(variable)),
        clauses,
        member_class,
        fields,
        place.loop,
        type(place.values[0]) is list and not source.endswith("()"),
        key_field,
    )
    survey.loops += [loop] * (place.rank < MINOR)
    survey.looped |= {id(value): (value, variable) for value in objects if place.in_library}

    count = f"{total} " if total is not None and place.loop is None else ""
    note = f"{count}{member_class}" + (f"; all of them are in `{loop.name}`" if place.loop else "")
    header = survey.add(place, note, code=f"for {target} in {source}:")
    inside = place.part(variable, found, place.name.lstrip("_"), 0.5, lines=header.children, loop=loop)
    if keys:
        survey.describe(replace(inside, code=key, values=keys))
    if cls is None or len(objects) < len(found):
        survey.describe(inside)
    elif cls in survey.classes:
        survey.add(inside, f"has the same fields as {survey.classes[cls]}")
    else:
        header.note = "; ".join(filter(None, [header.note, doc_and_hint(survey, objects[0], cls, inside)]))
        describe_attributes(survey, inside, cls)
