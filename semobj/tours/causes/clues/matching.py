"""A comparison or look-up that fails by a hair."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator, Sequence
from typing import Any

from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tours.causes.clues.origins import blame_origin
from semobj.tracing.recording.events import Event
from semobj.tracing.recording.flow import are_equal

_MOST_MISSES = 40


def near_misses(case: Case) -> Iterator[Clue]:
    found = 0
    for test, sought, among in _misses(case):
        members: Sequence[Any] = (
            [among.value] if among.state is None else among.state.keys or among.state.items
        )
        for member in members:
            if difference := _difference(sought.value, member):
                yield from _blame(case, test, sought, among, member, difference)
                found += 1
                break
        if found == _MOST_MISSES:
            return


def _misses(case: Case) -> Iterator[tuple[Event, Event, Event]]:
    """Yield each failed match, latest first, with what was sought and what it was held against."""
    for failure in filter(None, [case.failure, *case.recording.caught]):
        if isinstance(failure.value, KeyError | ValueError) and len(failure.inputs) > 1:
            yield failure, failure.inputs[1], failure.inputs[0]
    for test in reversed(list(case.events(ast.Compare))):
        if len(test.operands) == 2 and type(test.value) is bool:
            operator = test.node.ops[0]
            is_negated = isinstance(operator, ast.NotEq | ast.NotIn | ast.IsNot)
            if test.value is is_negated and (is_negated or isinstance(operator, ast.Eq | ast.In | ast.Is)):
                yield test, test.operands[0], test.operands[1]
    for call in case.events(ast.Call):
        if (
            call.callee in ("get", "pop", "discard", "setdefault", "count")
            and len(call.inputs) > 1
            and (state := call.inputs[0].state)
        ):
            if not any(are_equal(call.inputs[1].value, one) for one in state.keys or state.items):
                yield call, call.inputs[1], call.inputs[0]


def _difference(one: Any, other: Any) -> str:
    kinds = {type(one), type(other)}
    if kinds == {str}:
        short, long = sorted((one, other), key=len)
        if one == other:
            return "they are equal, but not the same object" if one is not other else ""
        if one.strip() == other.strip():
            return "they differ only in white space"
        if one.casefold().strip() == other.casefold().strip():
            return "they differ only in letter case"
        if short and long.strip("\ufeff\u200b'\"") == short:
            return "they differ only in stray characters"
        has_tail = len(short) > 2 and long.startswith(short) and long[len(short)] in " \t\r\n;#,"
        return "one has more text after it" if has_tail else ""
    if kinds <= {int, float}:
        if one == other:
            return "they are equal, but not the same object" if one is not other else ""
        return (
            "they differ only by rounding"
            if float in kinds and max(abs(one), abs(other)) < 1e300 and math.isclose(one, other)
            else ""
        )
    if len(kinds) == 2 and str in kinds:
        text, value = (one, other) if type(one) is str else (other, one)
        spellings = [value.decode("latin-1")] if type(value) is bytes else [getattr(value, "_value_", None)]
        if type(value).__module__ in ("builtins", "datetime", "decimal", "uuid") and not hasattr(
            value, "__len__"
        ):
            spellings.append(str(value))
        return f"one is text and the other is {type(value).__name__}" if text.strip() in spellings else ""
    return ""


def _blame(
    case: Case, test: Event, sought: Event, among: Event, member: object, difference: str
) -> Iterator[Clue]:
    why = f"In {where(test)}, {case.show(sought)} does not match {case.text(member)}: {difference}."
    is_the_test = "same object" in difference or "rounding" in difference
    yield Clue(test.site, 0.85 if is_the_test else 0.5, why, test, (sought, among))
    if is_the_test:
        return
    # Where a function has the value in both forms and passes on the raw one, it has most likely slipped.
    chain = case.flow.chain(sought)
    for step in chain:
        mended = (
            one for one in step.call.latest.values() if one.kind == "read" and one.callee and one.inputs
        )
        for other in mended if step.kind == "read" and step.call is not test.call else ():
            if other.inputs[0].value is sought.value and are_equal(other.value, member):
                note = f"{code(step)} is passed on as {case.show(step)}, though {code(other)} is used beside it. {why}"
                yield Clue(step.site, 0.9, note, test, (step,))
    for side in (sought, among):
        yield from blame_origin(case, side, 0.65, why, test)


def text_for_numbers(case: Case) -> Iterator[Clue]:
    """Digits that are still text are ordered, repeated or joined as text."""
    for event in case.events(ast.Compare, ast.BinOp, ast.Call):
        given = event.inputs
        if isinstance(event.node, ast.Call):
            is_ordering = event.callee in ("sorted", "sort", "min", "max") and given
            keys = [one.value for one in event.received] if event.node.keywords else []
            texts = keys or (
                list(given[0].state.items) if is_ordering and given[0].state else [one.value for one in given]
            )
        else:
            operator = event.node.op if isinstance(event.node, ast.BinOp) else event.node.ops[0]
            is_ordering = isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            texts = [one.value for one in given]
            digits = [
                one for one in given if _is_digits(one.value) and not isinstance(one.node, ast.Constant)
            ]
            if (
                isinstance(operator, ast.Mult | ast.Add)
                and digits
                and (len(digits) == 2 or isinstance(operator, ast.Mult))
            ):
                why = f"{case.named(digits[0])}, which is text, so {code(event)} gives {case.show(event)}."
                yield Clue(event.site, 0.6, why, event, tuple(given))
                yield from blame_origin(case, digits[0], 0.65, why, event)
        if is_ordering and len(texts) > 1 and all(map(_is_digits, texts)):
            by_text, by_number = (
                sorted(texts),
                sorted(texts, key=lambda one: [int(part) for part in one.split(".")]),
            )
            if pair := next(((a, b) for a, b in zip(by_text, by_number, strict=True) if a != b), None):
                why = f"These are ordered as text, so {case.text(pair[0])} comes before {case.text(pair[1])}."
                yield Clue(event.site, 0.8, why, event, tuple(given[:2]))
                yield from blame_origin(case, given[0], 0.6, why, event)


def _is_digits(value: object) -> bool:
    return (
        type(value) is str and len(value) < 40 and all(part.isdecimal() for part in value.strip().split("."))
    )


def stripped_letters(case: Case) -> Iterator[Clue]:
    for call in case.events(ast.Call):
        if call.callee in ("strip", "lstrip", "rstrip") and [type(one.value) for one in call.inputs] == [
            str,
            str,
        ]:
            text, letters = (one.value for one in call.inputs)
            if (
                len(letters) > 1
                and letters in text
                and any(map(str.isalpha, letters))
                and len(call.value) < len(text) - len(letters)
            ):
                note = f"`{call.callee}` takes a set of characters, so {case.text(text)} becomes {case.show(call)}."
                yield Clue(call.site, 0.9, note, call, (call,))


FINDERS = (near_misses, text_for_numbers, stripped_letters)
