"""Describing a field whose values are of several kinds."""

import contextlib
import itertools
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from semobj.objects import words
from semobj.objects.kinds import inherits_from_object, is_scalar
from semobj.objects.outline import MINOR, Place
from semobj.objects.preview import preview

if TYPE_CHECKING:
    from semobj.objects.survey import Kind, Survey


def describe_mixed(survey: Survey, place: Place, scalars: list[Any], by_kind: dict[Kind, list[Any]]) -> None:
    """Describe a field whose values are of several kinds. A lone dict among them gets a name."""
    place = replace(place, complete=False)
    objects = by_kind.get("object", [])
    shows_values = survey.run_code and not survey.structure_only
    if (
        shows_values
        and objects
        and len(by_kind) == 1
        and not inherits_from_object(type(objects[0]), "__str__")
    ):
        # Text mixed with objects that print as text is simplest to treat as text throughout.
        with contextlib.suppress(Exception):
            texts = [str(value) for value in place.values[:200]]
            survey.add(place, survey.summary(place, texts), texts, code=f"str({place.code})")
            remark = f"if it is a {type(objects[0]).__name__}"
            survey.later(place.part(place.code, objects, place.name, MINOR, remark=remark), "object")
            return
    kind, usual = max(by_kind.items(), key=lambda pair: len(pair[1]))
    if len(usual) > 1 and len(usual) >= 0.8 * len(place.values):
        survey.add(place, f"mostly {type(usual[0]).__name__}, but not always")
        survey.describe_as(kind, replace(place, values=usual))
        return
    notes = [survey.summary(place, scalars)] if scalars else []
    line = survey.add(place, "")
    for kind, values in by_kind.items():
        cls = type(values[0]).__name__
        if kind == "mapping" and len(values) == 1 and place.loop:
            name = survey.fresh(words.identifier(place.name))
            test = f"isinstance({place.code}, dict)"
            survey.bindings[name] = f"next({place.code} {place.loop.clauses} if {test})"
            survey.describe(Place(name, values, survey.lines, place.name, None, place.rank, place.depth))
            notes.append(f"the {cls} `{name}`")
        else:
            notes.append(f"{cls} like {preview(values[0], 40)}" if shows_values else cls)
    held = [item for value in by_kind.get("collection", [])[:50] for item in itertools.islice(value, 50)]
    line.note = ", or ".join(notes + ["None"] * any(value is None for value in place.values))
    line.values = [*scalars, *filter(is_scalar, held)]
