"""Describing an object by the parts that its adapter names."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from semobj.objects.adapters import Column, Name, Part, Value, adapter_for
from semobj.objects.outline import Line, Place
from semobj.objects.survey.instances import hint_of

if TYPE_CHECKING:
    from semobj.objects.survey import Survey

_FIELD_NAME = re.compile(r"""(?:\[['"](.*)['"]\]|\.(\w+)(?:\(\w*\))?\)?)$""")


def describe_adapted(survey: Survey, place: Place) -> None:
    value, sections = place.values[0], dict[str, Line]()
    head = survey.add(place, "")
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
            survey.bindings.setdefault(part.name, part.source)
            survey.names.add(part.name)
            continue
        found = _FIELD_NAME.search(part.code)
        name = (found[1] or found[2] or "") if found else part.code
        inner = place.part(part.code, (), name, 1 + position / 1000)
        if isinstance(part, Value):
            survey.later(replace(inner, values=[part.value]))
        else:
            _column(survey, inner, part, sections)
    head.note = "; ".join(filter(None, [*remarks, hint_of(survey, value), head.note]))


def _column(survey: Survey, place: Place, column: Column, sections: dict[str, Line]) -> None:
    if column.under:
        if column.under not in sections:
            sections[column.under] = survey.add(replace(place, name=""), "", code=column.under)
        place = replace(place, lines=sections[column.under].children)
    place = replace(place, complete=column.complete and place.complete, remark=column.note).minor(
        column.minor
    )
    values, kind = column.values, ""
    if len(values) and all(type(value) is list for value in values):
        values, kind = [item for value in values for item in value[:50]], "list of "  # type: ignore[index]
    summary = survey.summary(place, values) if len(values) else "nothing" * bool(kind)
    line = survey.add(place, kind + summary.removeprefix("one of " * bool(kind)), values)
    if column.tidied and not survey.structure_only:
        tidy = column.tidied
        note = "; ".join(filter(None, [survey.summary(place, tidy.values), tidy.note]))
        line.tidied = Line(tidy.code, note, values=tidy.values)
