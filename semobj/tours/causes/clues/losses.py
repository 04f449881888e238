"""An error, a result or an item is lost on the way."""

import ast
import inspect
from collections import defaultdict
from collections.abc import Iterator

from semobj.tours.causes.case import Case, Clue, code
from semobj.tracing.example import error_text
from semobj.tracing.recording.events import Event, container_base
from semobj.tracing.recording.flow import are_equal, key_of
from semobj.tracing.recording.sites import Site

_MEANT_FOR_EFFECT = frozenset(
    {"pop", "popleft", "setdefault", "write", "next", "heappop", "execute", "print"}
)


def swallowed_errors(case: Case) -> Iterator[Clue]:
    for failure, handler in case.recording.caught.items():
        raises = (isinstance(one.node, ast.Raise) for one in handler.walk())
        if failure is case.failure or (isinstance(handler.node, ast.ExceptHandler) and any(raises)):
            continue
        is_routine = isinstance(failure.value, StopIteration | ImportError)
        error = case.recording.hidden(error_text(failure.value))
        note = f"{code(failure)} raises {error}, and the handler in {handler.function} hides that."
        yield Clue.at(failure, 0.3 if is_routine else 0.75, note, is_dead_end=True)
        yield Clue(handler, 0.2 if is_routine else 0.55, note, failure, is_dead_end=True)


def dropped_results(case: Case) -> Iterator[Clue]:
    for call in case.events(ast.Call):
        value = call.value
        if not isinstance(call.site.above, ast.Expr) or value is None or call.site.function == "<module>":
            continue
        if inspect.iscoroutine(value) or inspect.isgenerator(value) or type(value) in (map, filter):
            note = f"{code(call)} only makes a {type(value).__name__}, and nothing ever runs it."
            yield Clue(call.site, 0.9, note, call, is_dead_end=True)
        elif _is_new_version(call) and not case.has_changed(call, _containers(call.inputs)):
            note = f"{code(call)} gives a new value, {case.show(call)}, which is thrown away."
            yield Clue.at(call, 0.9 if call.is_opaque else 0.55, note, is_dead_end=True)


def _is_new_version(call: Event) -> bool:
    if call.callee in _MEANT_FOR_EFFECT or any(call.value is one.value for one in call.inputs):
        return False
    return call.callee == "sorted" or any(type(call.value) is type(one.value) for one in call.inputs)


def _containers(events: list[Event]) -> list[Event]:
    return [one for one in events if container_base(type(one.value))]


def unread_bindings(case: Case) -> Iterator[Clue]:
    """A variable gets values that nothing reads, as with `=` for `+=`, or a local for a field."""
    read = {one.source for one in case.events(ast.Name)}
    for site in dict.fromkeys(one.site for one in case.events(ast.Name, kinds=("bind",))):
        unread = [one for one in site.events if one.kind == "bind" and one not in read]
        if not unread or not _is_own_result(site):
            continue
        last = unread[-1]
        uses = [one for one in site.scope.walk() if one.has_value and getattr(one.node, "id", "") == last.key]
        rounds = [one for one in site.events if one.kind == "bind" and one.call is last.call]
        if not any(one in read for one in site.events) and all(one.line <= site.line for one in uses):
            note = f"{code(last)} gets {case.show(last)}, but nothing reads it afterwards."
            yield Clue.at(last, 0.65, note, is_dead_end=True)
        elif len(rounds) > 1 and not read.intersection(rounds[:-1]):
            note = f"{code(last)} is replaced in each round, so {case.show(last)} is lost before it is read."
            yield Clue.at(last, 0.45 if any(one.is_test for one in site.guards) else 0.7, note, rounds[-1])


def _is_own_result(target: Site) -> bool:
    if not isinstance(target.above, ast.Assign | ast.AugAssign) or target.function == "<module>":
        return False
    is_shared = any(isinstance(one.node, ast.Global | ast.Nonlocal) for one in target.scope.walk())
    return not (is_shared or target.node.id.startswith("_") or isinstance(target.above.value, ast.Constant))


def lost_items(case: Case) -> Iterator[Clue]:
    for call in case.events(ast.Call):
        sizes = [one.size for one in call.inputs if one.state]
        is_pairing = any(isinstance(getattr(one.node, "slice", None), ast.Slice) for one in call.inputs)
        if call.callee == "zip" and len(set(sizes)) > 1 and not is_pairing:
            note = f"`zip` stops at the shorter side: they have {' and '.join(map(str, sizes))} items."
            yield Clue.at(call, 0.75, note)
        elif call.callee in ("set", "dict") and sizes and call.size < sizes[0]:
            yield Clue.at(call, 0.45, f"{sizes[0]} items go into {code(call)} and {call.size} come out.")


def accidental_entries(case: Case) -> Iterator[Clue]:
    for read in case.events(ast.Subscript):
        if len(read.operands) != 2 or type((holder := read.operands[0]).value) is not defaultdict:
            continue
        keys = holder.state.keys if holder.state else ()
        is_new = len(keys) == holder.size and not any(are_equal(key_of(read), one) for one in keys)
        if is_new and not isinstance(
            read.site.above, ast.Attribute | ast.AugAssign | ast.Subscript | ast.Assign | ast.BinOp
        ):
            yield Clue.at(
                read, 0.6, f"Reading {code(read)} adds that key to the defaultdict.", is_dead_end=True
            )


def unsorted_inputs(case: Case) -> Iterator[Clue]:
    """`groupby` and `bisect` count on an order that their input does not have."""
    for call in case.events(ast.Call):
        if not call.callee.startswith(("groupby", "bisect", "insort")) or not _containers(call.inputs[:1]):
            continue
        given = call.inputs[0]
        makers = [case.flow.origin(given), *case.recording.changes_before(given)]
        items = list(given.state.items if given.state else ())
        if call.callee == "groupby":
            sorting = [one for one in makers if one.callee in ("sort", "sorted")][-1:]
            if not sorting or _key_of(sorting[0]) != _key_of(call):
                note = f"`groupby` joins only neighbours, and {code(given)} is not sorted by its key."
                yield from (Clue.at(one, 0.8, note, call) for one in [call, *sorting])
        elif set(map(type, items)) in ({int}, {float}, {str}) and items != sorted(items):
            note = f"`{call.callee}` needs a sorted list, but {case.named(given)}."
            yield from (Clue.at(one, 0.75, note, call) for one in [call, makers[-1]])


def _key_of(call: Event) -> list[str]:
    keys = [*call.node.args[1:], *(one.value for one in call.node.keywords if one.arg == "key")]
    return [ast.unparse(one) for one in keys]


FINDERS = (
    swallowed_errors,
    dropped_results,
    unread_bindings,
    lost_items,
    accidental_entries,
    unsorted_inputs,
)
