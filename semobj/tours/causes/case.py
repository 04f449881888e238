"""A symptom in a recording: where it shows, what it depends on, and which part of the run it is about."""

import ast
import bisect
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from semobj.objects import words
from semobj.objects.kinds import is_code
from semobj.objects.preview import preview
from semobj.tours.tour import Stop
from semobj.tracing.recording.events import (
    Call,
    Event,
    Recording,
    by_order,
    container_base,
    identity,
    state_of,
    store_of,
)
from semobj.tracing.recording.flow import Flow
from semobj.tracing.recording.sites import Site

_TERM = re.compile(r"-?\d+(?:\.\d+)?(?![\w-])|\w+(?:[-.@/]\w+)*")
_QUOTED = re.compile(r"""(?<!\w)(['"`])(.+?)\1""")
_OUTSIDE_THE_SLICE = 0.5
_MOST_PARTS = 200
_MOST_NAMED = 3


@dataclass(frozen=True)
class Clue:
    """A hypothesis that a line is the cause, with what the run showed for it."""

    site: Site
    weight: float
    """From 0 to 1: how often such a sight is a fault rather than ordinary code."""
    note: str
    evidence: Event
    """The clue counts as far as the symptom depends on this event."""
    seen: tuple[Event, ...] = ()
    """The events at the line whose values are worth showing."""
    is_dead_end: bool = False
    """The evidence failed or was dropped, so that nothing can depend on it."""

    @classmethod
    def at(
        cls,
        event: Event,
        weight: float,
        note: str,
        evidence: Event | None = None,
        *,
        is_dead_end: bool = False,
    ) -> Clue:
        """Suspect an event's line, and show its operands and its value."""
        is_unused = event.value is None and isinstance(event.site.above, ast.Expr)
        seen = (*(leaf for one in event.inputs for leaf in leaves(one)), *[event] * (not is_unused))
        return cls(event.site, weight, note, evidence or event, seen, is_dead_end)


@dataclass(frozen=True)
class Suspect:
    stop: Stop
    score: float


class Case:
    def __init__(self, recording: Recording, question: str) -> None:
        self.recording, self.question = recording, question
        self.flow = Flow(recording)
        self.failure = recording.failure
        told = f"{question} {recording.ending.outcome.error.partition(':')[2]}"
        self._terms = {one.casefold() for one in _TERM.findall(told)} - words.FILLER
        self._terms |= {one.casefold() for _, one in _QUOTED.findall(told)}
        if self.failure:  # The record at which it fails is what the question is about, named or not.
            around = [one.value for call in _callers(self.failure.call) for one in call.bindings.values()]
            self._terms |= {one.casefold() for one in around if type(one) is str and one}
        self.symptoms = self._symptoms()
        self.distances = self.flow.slice(self.symptoms)
        self._subjects = self._subject_scores()
        self._by_node: defaultdict[type, list[Event]] = defaultdict(list)
        for event in recording.log:
            self._by_node[type(event.node)].append(event)

    def events(self, *nodes: type[ast.AST], kinds: tuple[str, ...] = ("read",)) -> list[Event]:
        """Return the events at these kinds of node, in order."""
        return sorted(
            (one for node in nodes for one in self._by_node[node] if one.kind in kinds), key=by_order
        )

    def has_changed(self, call: Event, given: Iterable[Event]) -> bool:
        """Tell whether a call changed one of these values."""
        for one in given:
            changes = self.recording.changes.get(one.store, [])
            at = bisect.bisect_left(changes, call.order, key=by_order)
            if changes[at : at + 1] == [call]:
                return True
        return False

    def show(self, event: Event) -> str:
        return self.recording.shown(event)

    def text(self, value: object) -> str:
        """Preview a value that cannot have changed."""
        return self.recording.hidden(preview(value, 50))

    def named(self, event: Event) -> str:
        """Say what an expression was, as in "qty is 3"."""
        shown = self.show(event)
        return f"The value is {shown}" if shown == event.site.text else f"{code(event)} is {shown}"

    def is_mentioned(self, value: object) -> bool:
        """Tell whether the question or the error names this value."""
        if type(value) is str:
            return value.casefold().strip() in self._terms
        return type(value) in (int, float) and abs(value) < 1e30 and f"{value:.15g}" in self._terms  # type: ignore[arg-type]

    def aboutness(self, event: Event) -> float:
        """From 1, where the run works on what the question names, to -1, where it works on another such."""
        return max(-1.0, min(1.0, self._subjects.get(event, 0)))

    def relevance(self, event: Event, is_dead_end: bool = False) -> float:
        bearing = 1.0 if is_dead_end or event in self.distances else _OUTSIDE_THE_SLICE
        return bearing * (1 + 0.25 * self.aboutness(event))

    @functools.cached_property
    def culprits(self) -> list[Event]:
        """The values that are wrong, as far as the error or the question says."""
        if not self.failure:
            return [
                one for one in self.symptoms if one.store is None and one.kind == "read"
            ] + self._named_values()
        given = self.failure.inputs
        if isinstance(self.failure.node, ast.Raise | ast.Assert):
            tests = [one for one in given if one.site.is_test] or list(self.flow.guards(self.failure))[:1]
            given = [leaf for test in tests for leaf in leaves(test)]
        given = [
            one
            for one in given
            if not is_code(one.value) and not isinstance(one.node, ast.Constant | ast.GeneratorExp)
        ]
        message = self.recording.ending.outcome.error
        typed = [one for one in given if re.search(rf"""['"]{type(one.value).__name__}['"]""", message)]
        return [one for one in given if one.value is None] or typed or given

    def _named_values(self) -> list[Event]:
        """Return the reads of the numbers that the question names, and of such texts in the result."""
        parts = [self.recording.ending.value]
        for part in itertools.islice(parts, _MOST_PARTS):
            state = None if identity(part) is None else state_of(store_of(part))
            parts += state.items if state else ()
        texts = {one for one in parts if type(one) is str}
        reads = (
            one for one in self.distances if one.kind == "read" and not isinstance(one.node, ast.Constant)
        )
        named = [
            one
            for one in reads
            if self.is_mentioned(one.value) and (type(one.value) is not str or one.value in texts)
        ]
        named.sort(key=lambda one: (-self._subjects.get(one, 0), self.distances[one]))
        first: dict[object, Event] = {}
        for read in named:
            first.setdefault(read.value, read)
        return list(first.values())[:_MOST_NAMED]

    def _symptoms(self) -> list[Event]:
        recording = self.recording
        if self.failure:
            return [self.failure]
        printing = [one for one in recording.log if one.callee == "print" and one.kind == "read"][-20:]
        if recording.result and recording.result.value is not None:
            return [recording.result]
        changes = [changes[-1] for changes in recording.changes.values() if changes]
        return printing or changes[-20:] or recording.log[-1:]

    def _subject_scores(self) -> dict[Event, float]:
        """Score each event by whether the variables around it hold what is named, or its siblings."""
        strengths = {one: self._strength(one) for one in self.recording.log if one.kind == "bind"}
        subjects: defaultdict[tuple[Site, str], float] = defaultdict(float)
        for binding, strength in strengths.items():
            key = binding.site.scope, binding.key
            subjects[key] = max(subjects[key], strength)
        current: dict[Call, dict[str, float]] = {}
        scores = {}
        for event in self.recording.log:
            if (own := current.get(event.call)) is None:
                inherited = current.get(event.call.caller, {}) if event.call.caller else {}
                own = current[event.call] = {"": max(-1.0, min(1.0, sum(inherited.values())))}
            if event.kind == "bind" and (most := subjects[event.site.scope, event.key]):
                own[event.key] = strengths[event] or -most
            scores[event] = sum(own.values())
        return scores

    def _strength(self, binding: Event) -> float:
        state = binding.state
        is_record = state and state.size <= 8 and container_base(type(binding.value)) is not set
        values = state.items if state and is_record else [binding.value]
        named = [one for one in values if self.is_mentioned(one)]
        return max((1.0 if type(one) is str else 0.3 for one in named), default=0) * (0.7 if is_record else 1)


def code(event: Event) -> str:
    """Quote an event's expression."""
    text = event.spelling
    return f"`{text if len(text) < 60 else text[:57] + '...'}`"


def where(event: Event) -> str:
    return "the example" if event.site.function == "<module>" else event.site.function


def leaves(event: Event) -> Iterator[Event]:
    """Yield the values that a test or formula is made of."""
    if (
        isinstance(event.node, ast.BoolOp | ast.UnaryOp | ast.Compare | ast.BinOp | ast.Tuple)
        and event.operands
    ):
        for operand in event.operands:
            yield from leaves(operand)
    else:
        yield event


def _callers(call: Call | None) -> Iterator[Call]:
    for _ in range(3):
        if call:
            yield call
            call = call.caller
