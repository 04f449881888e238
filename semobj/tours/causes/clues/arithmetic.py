"""A bound is off by one, or a step loses part of its input."""

from __future__ import annotations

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
            if (
                not isinstance(operator, _ORDERINGS)
                or left.store is not None
                or not are_equal(left.value, right.value)
            ):
                continue
            # Counting up to a length is how most loops end.
            bound = case.flow.origin(right)
            is_routine = (
                isinstance(test.site.above, ast.While)
                and (bound.callee == "len" or right.value == 0)
                and test.value is False
            )
            note = f"Both sides are {case.show(left)}, right on the boundary, so {code(test)} is {case.show(test)}."
            yield Clue(
                test.site,
                0.2 if is_routine else 0.6 + 0.15 * case.is_mentioned(left.value),
                note,
                test,
                (left, right),
            )
            if _is_off_by_one(bound):
                yield Clue(bound.site, 0.5, f"{case.named(bound)}. {note}", test, (bound,))


def _is_off_by_one(event: Event) -> bool:
    node = event.node
    return (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Add | ast.Sub)
        and ast.unparse(node.right) == "1"
    )


def short_ranges(case: Case) -> Iterator[Clue]:
    for event in case.events(ast.Call):
        if type(event.value) is range and event.callee == "range":
            given = [case.flow.origin(one) for one in event.inputs[:2]]
            is_from_one = len(given) == 2 and event.value.start == 1 and not _is_off_by_one(given[1])
            is_shortened = _is_off_by_one(given[-1]) and isinstance(given[-1].node.op, ast.Sub)
            if is_from_one or is_shortened or (len(given) == 2 and case.is_mentioned(event.value.stop)):
                note = f"{case.named(event)}, which stops before {event.value.stop}."
                is_literal = isinstance(event.inputs[-1].node, ast.Constant) and not case.is_mentioned(
                    event.value.stop
                )
                yield Clue(event.site, 0.15 if is_literal else 0.45, note, event, (event,))
    for event in case.events(ast.Subscript):
        if isinstance(event.node.slice, ast.Slice) and any(
            map(_is_off_by_one, map(case.flow.origin, event.operands[1:]))
        ):
            yield Clue(event.site, 0.3, f"{case.named(event)}.", event, tuple(event.operands))
        elif (
            len(event.operands) == 2
            and _is_off_by_one(index := event.operands[1])
            and are_equal(index.value, -1)
        ):
            yield Clue(
                event.site,
                0.75,
                f"{case.named(index)}, which wraps round to the last item.",
                event,
                (index, event),
            )
    failure = case.failure
    if (
        failure
        and isinstance(failure.value, IndexError)
        and len(failure.operands) > 1
        and (state := failure.operands[0].state)
    ):
        index = failure.operands[1]
        if are_equal(index.value, state.size) and state.size:
            note = f"{case.named(index)}, which is one past the last item of {code(failure.operands[0])}."
            deciding = [*list(case.flow.guards(failure))[:1], case.flow.origin(index), failure]
            yield from (Clue(one.site, 0.6, note, index, tuple(one.inputs)) for one in deciding)


def lost_remainders(case: Case) -> Iterator[Clue]:
    for event in case.events(ast.BinOp, ast.Call):
        values = [one.value for one in event.inputs]
        if not values or not all(type(one) in (int, float) for one in values):
            continue
        if (
            isinstance(getattr(event.node, "op", None), ast.FloorDiv)
            and len(values) == 2
            and values[0] % values[1]
        ):
            if isinstance(event.node.left, ast.BinOp | ast.UnaryOp) and event.value:
                continue  # rounding up, or a midpoint
            note = f"{code(event)} drops the remainder: {case.text(values[0])} by {case.text(values[1])} gives {case.show(event)}."
            yield Clue(event.site, 0.6 if event.value == 0 else 0.5, note, event, (*event.inputs, event))
        elif event.callee == "int" and event.value != values[0]:
            is_a_hair = abs(values[0] - round(values[0])) < 1e-6 and event.value != round(values[0])
            yield Clue(
                event.site,
                0.85 if is_a_hair else 0.45,
                f"`int` cuts {case.text(values[0])} down to {case.show(event)}.",
                event,
                (*event.inputs, event),
            )
        elif (
            event.callee == "round" and len(values) == 1 and values[0] % 1 == 0.5 and event.value < values[0]
        ):
            yield Clue(
                event.site,
                0.7,
                f"`round` takes a half to the even number: {case.text(values[0])} gives {case.show(event)}.",
                event,
                (event,),
            )
    for read in case.events(ast.Attribute):
        if (
            read.node.attr == "seconds"
            and read.operands
            and type(span := read.operands[0].value).__name__ == "timedelta"
            and span.days
        ):
            yield Clue(
                read.site,
                0.85,
                f"{case.named(read)}, which leaves out the days of {case.show(read.operands[0])}.",
                read,
                (read,),
            )


def lost_items(case: Case) -> Iterator[Clue]:
    for event in case.events(ast.Call):
        sizes = [one.state.size for one in event.inputs if one.state]
        if event.callee == "zip" and len(set(sizes)) > 1:
            is_pairing = any(isinstance(getattr(one.node, "slice", None), ast.Slice) for one in event.inputs)
            note = f"`zip` stops at the shorter side: they have {' and '.join(map(str, sizes))} items."
            yield Clue(event.site, 0.1 if is_pairing else 0.75, note, event, tuple(event.inputs))
        elif event.callee in ("set", "dict") and sizes and event.state and event.state.size < sizes[0]:
            note = f"{sizes[0]} items go into {code(event)} and {event.state.size} come out."
            yield Clue(event.site, 0.45, note, event, (event,))
        elif (
            event.callee in ("extend", "update", "set", "list", "join")
            and event.inputs
            and type(text := event.inputs[-1].value) is str
            and len(text) > 1
            and event.is_opaque
        ):
            if event.callee != "join" or (type(event.inputs[0].value) is str and len(event.inputs) == 2):
                yield Clue(
                    event.site,
                    0.65,
                    f"{case.named(event.inputs[-1])}, which is taken letter by letter.",
                    event,
                    (event.inputs[-1],),
                )
    for event in case.recording.log:
        if (
            event.site.is_iterated
            and type(event.value) is str
            and len(event.value) > 1
            and event.site.text.endswith("s")
        ):
            yield Clue(
                event.site,
                0.5,
                why := f"{case.named(event)}, which is taken letter by letter.",
                event,
                (event,),
            )
            yield Clue(case.flow.origin(event).site, 0.6, why, event)


def unsorted_inputs(case: Case) -> Iterator[Clue]:
    """`groupby` and `bisect` count on an order that their input does not have."""
    for call in case.events(ast.Call):
        if not call.inputs or not (state := (given := call.inputs[0]).state):
            continue
        makers = [case.flow.origin(given), *case.recording.changes_before(given)]
        if call.callee == "groupby":
            sorting = [one for one in makers if one.callee in ("sort", "sorted")][-1:]
            if not sorting or _key_of(sorting[0]) != _key_of(call):
                note = f"`groupby` joins only neighbours, and {code(given)} is not sorted by its key."
                yield from (
                    Clue(one.site, 0.8, note, call, tuple(one.inputs[:1])) for one in [call, *sorting]
                )
        elif (
            call.callee.startswith(("bisect", "insort"))
            and {type(one) for one in state.items} in ({int}, {float}, {str})
            and list(state.items) != sorted(state.items)
        ):
            note = f"`{call.callee}` needs a sorted list, but {case.named(given)}."
            yield from (Clue(one.site, 0.75, note, call, (given,)) for one in [call, makers[-1]])


def _key_of(call: Event) -> list[str]:
    keys = [*call.node.args[1:], *(one.value for one in call.node.keywords if one.arg == "key")]
    return [ast.unparse(one) for one in keys]


FINDERS = (unsorted_inputs, boundaries, short_ranges, lost_remainders, lost_items)
