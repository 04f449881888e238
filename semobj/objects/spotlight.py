"""Showing the one record that a question names, where a model cannot be expected to know its fields."""

import contextlib
import re
import sys
from collections.abc import Iterator, Mapping, Sequence

from semobj.objects import words
from semobj.objects.grounding import Mention
from semobj.objects.outline import MINOR, Line
from semobj.objects.preview import preview

_HEADER = re.compile(r"(for (\w+) in (.+?)):( +#.*)?")
_MOST_LINES = 8
_MOST_MEMBERS = 200


def spotlight(
    mentions: Sequence[Mention],
    above: Mapping[Line, tuple[Line, ...]],
    bindings: Mapping[str, str],
    variables: Mapping[str, object],
) -> tuple[dict[str, str], list[Line]]:
    """Return a name for the record with its definition, and lines on its fields. This runs their code."""
    for mention in mentions:
        lines = [line for line, outer in above.items() if len(outer) == 1 and line.code in mention.places]
        with contextlib.suppress(Exception):
            are_names = all(_are_names(line.values, mention.spellings[0]) for line in lines)
            for line in lines if are_names and mention.part == "whole" else ():
                if header := _HEADER.fullmatch(above[line][0].code):
                    return _record(mention, line, above[line][0], header, bindings, variables)
    return {}, []


def _are_names(values: Sequence[object], mentioned: str) -> bool:
    """A value that repeats, or is a word of another, describes a kind of record and names none."""
    is_word_of_others = any(mentioned in str(value).split() for value in values if value != mentioned)
    return len(set(values)) == len(values) <= _MOST_MEMBERS and not is_word_of_others


def _record(
    mention: Mention,
    line: Line,
    loop: Line,
    header: re.Match[str],
    bindings: Mapping[str, str],
    variables: Mapping[str, object],
) -> tuple[dict[str, str], list[Line]]:
    clause, variable, source = header.group(1, 2, 3)
    scope = {**sys.modules, **variables}
    if source in bindings:
        scope[source] = eval(bindings[source], scope)
    text = next(one for one in mention.spellings if one in line.values)
    test = f"{text!r} in {line.code}" if line.note.startswith("list of") else f"{line.code} == {text!r}"
    search = f"{variable} {clause} if {test}"
    [scope[variable]] = eval(f"[{search}]", scope)
    name = words.identifier(f"{mention.phrase} {variable}")
    return {name: f"next({search})"}, list(_fields(name, variable, loop, scope))[:_MOST_LINES]


def _fields(name: str, variable: str, loop: Line, scope: dict[str, object]) -> Iterator[Line]:
    for field in loop.children:
        with contextlib.suppress(Exception):
            if field.rank < MINOR and field.values and (value := eval(field.code, scope)) is not None:
                yield Line(re.sub(rf"(?<![\w.'\"]){variable}\b", name, field.code), preview(value, 60))
