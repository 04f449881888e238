"""What a recording says about one variable, field or value. These jobs run in the sandbox."""

import ast
import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from semobj.errors import UsageError
from semobj.source.locate import resolve, steps_of
from semobj.tracing.probes import normal
from semobj.tracing.recording.events import Event, Recording, identity
from semobj.tracing.recording.flow import Flow, are_equal, key_of
from semobj.tracing.showing import times

_MOST_FACTS = 20


@dataclass(frozen=True)
class Fact:
    """Something that happened at a line."""

    function: str
    file: str
    line: int
    text: str


class History:
    """Answers about `expression`, in `function` if one is named."""

    def __init__(self, recording: Recording, expression: str, function: str, structure_only: bool) -> None:
        self._recording, self._flow, self._variables = recording, Flow(recording), recording.variables
        self._expression, self._function = normal(expression) or expression, function
        self._structure_only = structure_only

    def types(self) -> list[Fact]:
        by_type: defaultdict[tuple[str, str], list[Event]] = defaultdict(list)
        events = self._events()
        for event in [one for one in events if one.kind == "bind"] or events:
            by_type[event.site.function, type(event.value).__name__].append(event)
        return [
            _fact(found[0], f"{name} {times(len(found))}, first {self._show(found[0])}")
            for (_, name), found in by_type.items()
        ][:_MOST_FACTS]

    def origin(self) -> list[Fact]:
        """Trace the last value of the expression. A literal stands for the last value that equals it."""
        events = self._events()
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            literal = ast.literal_eval(self._expression)
            events = [
                one
                for one in self._recording.log
                if type(one.value) is type(literal) and are_equal(one.value, literal)
            ]
        if not events:
            return []
        chain = self._flow.chain(events[-1])[::-1]
        made, facts = chain[0], {}
        is_older = (
            isinstance(made.node, ast.Name | ast.Attribute | ast.Subscript | ast.arg) and made.kind != "write"
        )
        how = "is first seen" if is_older else "is made"
        facts[made.site.frame] = _fact(made, f"{self._show(made)} {how} here, as {self._quoted(made)}")
        for step in chain[1:]:
            verb = (
                "stored in" if step.kind == "write" else "bound to" if step.kind == "bind" else "passed on as"
            )
            facts.setdefault(step.site.frame, _fact(step, f"{verb} {self._quoted(step)}"))
        return _bounded(list(facts.values()))

    def changes(self) -> list[Fact]:
        """List the writes to a field or item, and the calls that changed what it holds."""
        try:
            *path, last = steps_of(self._expression)
        except UsageError:
            path, last = [], self._expression
        key = last[0] if isinstance(last, list) else last
        holder = self._holder() if path else None
        found = [one for one in self._changes(key) if holder is None or holder == one[0]]
        previous: dict[int | None, str] = {}
        facts = []
        for store, event in sorted(found, key=lambda one: one[1].order):
            asker = event.call.asked_at
            by = (
                f", called from {asker.function} line {asker.line}"
                if asker and asker.function != "<module>"
                else ""
            )
            if event.kind in ("write", "bind") and are_equal(event.key, key):
                old, previous[store] = previous.get(store), self._show(event)
                text = f"{self._quoted(event)} = {previous[store]}" + f" (was {old})" * bool(old)
            elif event.kind == "delete":
                text = f"{self._quoted(event)} is deleted"
            else:
                given = ", ".join(self._show(one) for one in event.inputs[1:])
                text = f"changed by {self._quoted(event)}" + f" with {given}" * bool(given)
            facts.append(_fact(event, text + by))
        return _bounded(facts)

    def _changes(self, key: object) -> Iterator[tuple[int | None, Event]]:
        """Yield each change with the store of the object that has the field."""
        held: dict[int | None, int | None] = {}
        for event in self._recording.log:
            is_part = isinstance(event.node, ast.Attribute | ast.Subscript) and event.operands
            if is_part and event.kind != "fail" and are_equal(key_of(event), key):
                held[event.store] = event.operands[0].store
                if event.kind != "read":
                    yield event.operands[0].store, event
            elif self._is_meant(event) and isinstance(event.node, ast.Name | ast.arg):
                held[event.store] = None
                if event.kind == "bind":
                    yield None, event
        for store, holder in held.items():
            yield from (
                (holder, one)
                for one in self._recording.changes.get(store, ())
                if store is not None and not one.site.is_iterated
            )

    def _holder(self) -> int | None:
        """If the path starts at one of the example's variables, only that object's field is meant."""
        node = ast.parse(self._expression, mode="eval").body
        if steps_of(self._expression)[0] in self._variables and isinstance(
            node, ast.Attribute | ast.Subscript
        ):
            with contextlib.suppress(UsageError):
                return identity(resolve(ast.unparse(node.value), self._variables.get("obj"), self._variables))
        return None

    def _events(self) -> list[Event]:
        return [one for one in self._recording.log if self._is_meant(one)]

    def _is_meant(self, event: Event) -> bool:
        is_there = self._function in ("", event.site.function)
        return is_there and event.spelling == self._expression and event.kind != "fail"

    def _show(self, event: Event) -> str:
        return type(event.value).__name__ if self._structure_only else self._recording.shown(event)

    def _quoted(self, event: Event) -> str:
        text = event.spelling
        is_safe = not self._structure_only or text.replace(".", "_").isidentifier()
        return f"`{self._recording.hidden(text)[:80]}`" if is_safe else "an expression"


def histories(
    expression: str, function: str, structure_only: bool, recording: Recording
) -> dict[str, list[Fact]]:
    """Return the `types`, `changes` and `origin` of an expression."""
    history = History(recording, expression, function, structure_only)
    remarks = [Fact("", "", 0, text) for text in recording.shortfalls]
    found = {"types": history.types(), "changes": history.changes(), "origin": history.origin()}
    return {aspect: facts + remarks for aspect, facts in found.items()}


def _fact(event: Event, text: str) -> Fact:
    return Fact(*event.site.frame, text)


def _bounded(facts: list[Fact]) -> list[Fact]:
    if len(facts) <= _MOST_FACTS:
        return facts
    half = _MOST_FACTS // 2
    return [*facts[:half], Fact("", "", 0, f"... {len(facts) - _MOST_FACTS:,} more"), *facts[-half:]]
