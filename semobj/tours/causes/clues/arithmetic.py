"""A bound is off by one, or a number loses a part."""

import ast
from collections.abc import Iterator

from semobj.tours.causes.case import Case, Clue, code
from semobj.tracing.recording.events import Event
from semobj.tracing.recording.flow import are_equal

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def boundaries(case: Case) -> Iterator[Clue]:
    """Both sides of `<` or the like are equal, so that the choice between `<` and `<=` decides."""
    for test in case.events(ast.Compare):
        for operator, left, right in zip(test.node.ops, test.operands, test.operands[1:], strict=False):
            if not (
                isinstance(operator, _ORDERINGS) and left.store is None and are_equal(left.value, right.value)
            ):
                continue
            if (bound := case.flow.origin(right)) is case.flow.origin(left):
                continue  # A value is compared with itself.
            # Counting up to a length, or down to nothing, is how most loops end.
            is_end = isinstance(test.site.above, ast.While) and test.value is False
            is_routine = is_end and (bound.callee == "len" or are_equal(right.value, 0))
            note = f"Both sides are {case.show(left)}, right on the boundary, so {case.named(test)}."
            yield Clue.at(test, 0.2 if is_routine else 0.6 + 0.15 * case.is_mentioned(left.value), note)
            if _is_off_by_one(bound):
                yield Clue.at(bound, 0.5, f"{case.named(bound)}. {note}", test)


def _is_off_by_one(event: Event) -> bool:
    match event.node:
        case ast.BinOp(_, ast.Add() | ast.Sub(), ast.Constant(1)):
            return True
    return False


def short_ranges(case: Case) -> Iterator[Clue]:
    for call in (one for one in case.events(ast.Call) if one.callee == "range" and type(one.value) is range):
        has_start, stop = len(call.inputs) > 1, call.inputs[:2][-1]
        made = case.flow.origin(stop)
        is_named = has_start and case.is_mentioned(stop.value)
        is_shortened = isinstance(getattr(made.node, "op", None), ast.Sub)
        if is_named or is_shortened or (call.value.start == 1 and not _is_off_by_one(made)):
            weight = 0.15 if isinstance(stop.node, ast.Constant) and not is_named else 0.45
            yield Clue.at(call, weight, f"{case.named(call)}, which stops before {call.value.stop}.")


def shifted_indexes(case: Case) -> Iterator[Clue]:
    for read in case.events(ast.Subscript):
        shifted = [one for one in read.operands[1:] if _is_off_by_one(case.flow.origin(one))]
        if shifted and isinstance(read.node.slice, ast.Slice):
            yield Clue.at(read, 0.3, f"{case.named(read)}.")
        elif shifted and are_equal(shifted[0].value, -1):
            yield Clue.at(read, 0.75, f"{case.named(shifted[0])}, which wraps round to the last item.")
    failure = case.failure
    if failure and isinstance(failure.value, IndexError) and len(failure.operands) > 1:
        items, index, *_ = failure.operands
        if items.size and are_equal(index.value, items.size):
            note = f"{case.named(index)}, which is one past the last item of {code(items)}."
            deciding = [*list(case.flow.guards(failure))[:1], case.flow.origin(index), failure]
            yield from (Clue.at(one, 0.6, note, index) for one in deciding)


def lost_remainders(case: Case) -> Iterator[Clue]:
    for event in case.events(ast.BinOp, ast.Call):
        numbers = [one.value for one in event.inputs]
        if not numbers or not all(type(one) in (int, float) and abs(one) < 1e300 for one in numbers):
            continue
        first, result = case.text(numbers[0]), case.show(event)
        if isinstance(getattr(event.node, "op", None), ast.FloorDiv) and numbers[0] % numbers[-1]:
            is_meant = isinstance(event.node.left, ast.BinOp | ast.UnaryOp)  # rounding up, or a midpoint
            if not (is_meant and event.value):
                note = (
                    f"{code(event)} drops the remainder: {first} by {case.text(numbers[-1])} gives {result}."
                )
                yield Clue.at(event, 0.5 if event.value else 0.6, note)
        elif event.callee == "int" and event.value != numbers[0]:
            is_a_hair = abs(numbers[0] - event.value) > 1 - 1e-6
            yield Clue.at(event, 0.85 if is_a_hair else 0.45, f"`int` cuts {first} down to {result}.")
        elif event.callee == "round" and numbers == [event.value + 0.5]:
            yield Clue.at(event, 0.7, f"`round` takes a half to the even number: {first} gives {result}.")


def lost_days(case: Case) -> Iterator[Clue]:
    for read in (one for one in case.events(ast.Attribute) if one.node.attr == "seconds" and one.operands):
        if type((span := read.operands[0]).value).__name__ == "timedelta" and span.value.days:
            yield Clue.at(read, 0.85, f"{case.named(read)}, which leaves out the days of {case.show(span)}.")


FINDERS = (boundaries, short_ranges, shifted_indexes, lost_remainders, lost_days)
