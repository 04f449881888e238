"""A comparison or look-up that fails by a hair."""

import ast
import math
from collections.abc import Iterator, Sequence
from typing import Any

from semobj.objects.kinds import is_scalar
from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tours.causes.clues.origins import blame_origin
from semobj.tracing.recording.events import Event, identity
from semobj.tracing.recording.flow import are_equal

_MOST_MISSES = 40
_LONG = 48
_SEARCHING = frozenset({"get", "pop", "discard", "setdefault", "count"})
_NOT_IDENTICAL = "they are equal, but not the same object"
_ROUNDING = "they differ only by rounding"


def near_misses(case: Case) -> Iterator[Clue]:
    found = 0
    for test, sought, among in _misses(case):
        differences = ((one, _difference(sought.value, one)) for one in [among.value, *_members(among)])
        if near := next((pair for pair in differences if pair[1]), None):
            yield from _blame(case, test, sought, among, *near)
            if (found := found + 1) == _MOST_MISSES:
                return


def _members(among: Event) -> Sequence[Any]:
    return (among.state.keys or among.state.items) if among.state else ()


def _misses(case: Case) -> Iterator[tuple[Event, Event, Event]]:
    """Yield each failed match, with what was sought and what it was held against."""
    for failure in filter(None, [case.failure, *case.recording.caught]):
        if isinstance(failure.value, KeyError | ValueError) and len(failure.inputs) > 1:
            yield failure, failure.inputs[1], failure.inputs[0]
    for test in reversed(case.events(ast.Compare)):
        operator = test.node.ops[0]
        has_failed = (isinstance(operator, ast.Eq | ast.In | ast.Is) and test.value is False) or (
            isinstance(operator, ast.NotEq | ast.NotIn | ast.IsNot) and test.value is True
        )
        if has_failed and len(test.operands) == 2:
            yield test, test.operands[0], test.operands[1]
    for call in (one for one in case.events(ast.Call) if one.callee in _SEARCHING and len(one.inputs) > 1):
        among, sought, *_ = call.inputs
        if among.state and not any(are_equal(sought.value, one) for one in _members(among)):
            yield call, sought, among


def _difference(one: Any, other: Any) -> str:
    kinds = {type(one), type(other)}
    if (kinds == {str} or kinds <= {int, float}) and one == other:
        return _NOT_IDENTICAL * (one is not other)
    if kinds == {str}:
        return _spelling(*sorted((one, other), key=len))
    if float in kinds and kinds <= {int, float}:
        return _ROUNDING * (max(abs(one), abs(other)) < 1e300 and math.isclose(one, other))
    if kinds == {list, tuple}:
        return "one is a list and the other is a tuple" * are_equal(list(one), list(other))
    if str not in kinds:
        is_unlike = len(kinds) == 2 and is_scalar(one) and is_scalar(other) and not are_equal(one, other)
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        return f"their types are {names}" * (is_unlike and str(one).split()[:1] == str(other).split()[:1])
    text, value = (one, other) if type(one) is str else (other, one)
    kind = type(value)
    if kind is bytes:
        spelt = value.decode("latin-1")
    else:  # a member of an enumeration, or a standard value
        spelt = getattr(value, "_value_", str(value)) if identity(value) is None else None
    return f"one is text and the other is {kind.__name__}" * are_equal(text.strip(), spelt)


def _spelling(short: str, long: str) -> str:
    if short.split() == long.split():
        return "they differ only in white space"
    if short.casefold().strip() == long.casefold().strip():
        return "they differ only in letter case"
    if short and short in (long.strip("\ufeff\u200b'\""), long.lstrip("0")):
        return "they differ only in stray characters"
    has_tail = len(short) > 2 and long.startswith(short) and long[len(short)] in " \t\r\n;#,"
    return "one has more text after it" * has_tail


def _blame(case: Case, test: Event, sought: Event, among: Event, member: object, how: str) -> Iterator[Clue]:
    shown = [case.show(sought), case.show(among) if member is among.value else case.text(member)]
    if (
        type(member) is str
        and type(sought.value) is str
        and len(member) > _LONG
        and not _has_secret(case, member, sought.value)
    ):
        pairs = enumerate(zip(sought.value, member, strict=False))
        start = max(next((at for at, (a, b) in pairs if a != b), len(member)) - _LONG // 4, 0)
        shown = [f"...{case.text(one[start : start + _LONG // 2])}..." for one in (sought.value, member)]
    why = f"In {where(test)}, {shown[0]} does not match {shown[1]}: {how}."
    if how in (_NOT_IDENTICAL, _ROUNDING):
        yield Clue.at(test, 0.85, why)
        return
    yield Clue.at(test, 0.5, why)
    # Where a function has the value in both forms and passes on the raw one, it has most likely slipped.
    for step in (one for one in case.flow.chain(sought) if one.kind == "read" and one.call is not test.call):
        for other in (one for one in step.call.latest.values() if one.callee and one.inputs):
            if other.inputs[0].value is sought.value and are_equal(other.value, member):
                note = f"{code(step)} is passed on as {case.show(step)}, though {code(other)} is used nearby."
                yield Clue.at(step, 0.9, f"{note} {why}", test)
    for side in (sought, among):
        yield from blame_origin(case, side, 0.65, why, test)


def _has_secret(case: Case, *texts: str) -> bool:
    """A piece of a secret would no longer be known for one."""
    return any(case.recording.hidden(text) != text for text in texts)


FINDERS = (near_misses,)
