"""The sketch: the shape of everything that a subject reaches, in a few hundred tokens."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from semobj.objects import members, words
from semobj.objects.adapters import adapter_for
from semobj.objects.grounding import Mention, find_mentions
from semobj.objects.kinds import ancestry
from semobj.objects.links import Link, find_links
from semobj.objects.outline import MINOR, Line, Loop, walk
from semobj.objects.secrets import redact
from semobj.objects.spotlight import spotlight
from semobj.objects.survey import Survey
from semobj.objects.tidying import differ_in_spelling

_BINDING = re.compile(r"(\w+) = (.+)")
_MOST_EXTRA_LINES = 8
_MOST_METHODS = 3


@dataclass(frozen=True)
class Field:
    """A line of the sketch without its values, so that it can leave the child."""

    code: str
    name: str
    note: str
    in_loop: bool
    is_untidy: bool
    """Some of its values differ only in letter case or in the spaces around them."""
    tidying: str = ""
    """A statement after which this column of text holds the numbers, dates or names that it means."""
    tidy_note: str = ""


@dataclass(frozen=True)
class Sketch:
    """What a model is told of a subject, and what the checks know of it."""

    question: str
    text: str
    """The same for every question on the same data, so that a server's prompt cache hits."""
    extra: str
    """What did not fit into `text` but bears on this question."""
    mentions: tuple[Mention, ...]
    fields: tuple[Field, ...]
    loops: tuple[Loop, ...]
    links: tuple[Link, ...]
    bindings: Mapping[str, str]
    """Names that a program may use without defining them, with their definitions."""
    classes: tuple[str, ...]
    """The subject's class and its bases, as "package.Class"."""

    def naming_fields(self, loop: Loop) -> list[Field]:
        """Return the fields that tell the loop's members apart."""
        own = re.compile(rf"{loop.variable}(\.\w+|(\['\w+'\])+)")
        return [field for field in self.fields if loop.is_named_by(field.name) and own.fullmatch(field.code)]


def sketch(
    variables: Mapping[str, object],
    question: str = "",
    *,
    room: int = 2000,
    run_code: bool = True,
    structure_only: bool = False,
) -> Sketch:
    """Sketch the first variable in about `room` characters. With `run_code`, call this in isolation."""
    name, subject = next(iter(variables.items()))
    survey = Survey({name: subject}, run_code=run_code, structure_only=structure_only)
    outline = _without_spots(survey.lines)
    above = dict(walk(outline))
    shown = _fitting(above, room)
    left_out = [line for line in above if line not in shown]
    mentions = [] if structure_only else find_mentions(question, above)

    extra = [_render(outline, _bearing_on(question, mentions, left_out, above))]
    extra += _library_methods(question, survey.library_objects)
    bindings = {found[1]: found[2] for line in above if (found := _BINDING.fullmatch(line.code))}
    bindings |= {loop.name: _all_members(loop) for loop in survey.loops} | survey.bindings
    if run_code and (name in survey.library_objects or adapter_for(type(subject))):
        named, lines = spotlight(mentions, above, bindings, {name: subject})
        bindings = named | bindings
        extra += [line.text() for line in lines]
    return Sketch(
        question,
        redact(_render(outline, shown) + _omission(left_out)),
        redact("\n".join(filter(None, extra))),
        tuple(mentions),
        tuple(
            Field(
                line.code,
                line.name,
                line.note,
                bool(above[line] or line.children),
                not structure_only and differ_in_spelling(line.values),
                *((line.tidied.code, redact(line.tidied.note)) if line.tidied else ()),
            )
            for line in above
        ),
        tuple(survey.loops),
        tuple(find_links(above, survey.loops)),
        bindings,
        ancestry(type(subject)),
    )


def _without_spots(lines: Sequence[Line]) -> list[Line]:
    flat = []
    for line in lines:
        line.children = _without_spots(line.children)
        flat += [line] if line.code else line.children
    # With loops last, it is plain which loop a field belongs to.
    return sorted(flat, key=lambda line: bool(line.children))


def _fitting(above: Mapping[Line, tuple[Line, ...]], room: int) -> set[Line]:
    shown: set[Line] = set()
    for line in sorted(above, key=lambda line: line.rank):
        new = {line, *above[line]} - shown
        room -= sum(len(one.text()) + 2 for one in new)
        if shown and (room < 0 or line.rank >= MINOR):
            break
        shown |= new
    return {line for line in shown if not line.children or not shown.isdisjoint(line.children)} or shown


def _bearing_on(
    question: str, mentions: Sequence[Mention], lines: Sequence[Line], above: Mapping[Line, tuple[Line, ...]]
) -> set[Line]:
    asked = words.stems(question)
    places = {place for mention in mentions for place in mention.places}

    def relevance(line: Line) -> float:
        if any(outer.rank >= MINOR for outer in above[line]):
            return 0  # a loop over a library's workings would lure the model away
        own = words.stems(line.name)
        share = len(asked & own) / (len(own) or 1)
        needed = (
            0 if line.rank < MINOR else 2 if line.name.startswith("_") else 1 if line.note == "None" else 0.5
        )
        return (share * len(asked & own) if share >= needed else 0) + (line.code in places)

    best = sorted(filter(relevance, lines), key=lambda line: (-relevance(line), line.rank))
    return {one for line in best[:_MOST_EXTRA_LINES] for one in (line, *above[line], *line.children[:6])}


def _library_methods(question: str, objects: Mapping[str, type]) -> list[str]:
    nearest = {
        method: f"{code}.{name}"
        for code, cls in reversed(list(objects.items())[:3])
        for name, method in members.methods_of(cls).items()
        if name not in members.getters_of(cls)
    }
    methods = {call: method for method, call in nearest.items()}
    return [
        Line(members.call_form(name, methods[name]), members.first_sentence(methods[name].__doc__)).text()
        for name in members.bearing_on(question, methods, _MOST_METHODS)
    ]


def _render(outline: Sequence[Line], shown: Collection[Line]) -> str:
    # A name from the data may hold a line break, which would let it pose as a line of its own.
    return "\n".join(
        "    " * len(above) + " ".join(line.text().splitlines())
        for line, above in walk(outline)
        if line in shown
    )


def _omission(left_out: Sequence[Line]) -> str:
    if not left_out:
        return ""
    names = dict.fromkeys(line.name for line in sorted(left_out, key=lambda line: line.rank) if line.name)
    some = ", ".join(repr(name[:30]) for name in list(names)[:5])
    return f"\n# {len(left_out)} more lines were left out, such as {some}"


def _all_members(loop: Loop) -> str:
    source = loop.clauses.removeprefix(f"for {loop.variable} in ")
    plain = loop.outer is None and source != loop.clauses
    if plain and loop.is_list:
        return source  # a command must reach the list itself
    return f"list({source})" if plain else f"[{loop.variable} {loop.clauses}]"
