"""A stored result is used although what it was computed from is different now."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tracing.recording.events import Event, identity
from semobj.tracing.recording.flow import are_equal, key_of

_MOST_READS = 300
_MOST_INPUTS = 60


def stale_results(case: Case) -> Iterator[Clue]:
    seen: set[tuple[object, object]] = set()
    reads = [one for one in case.events(ast.Attribute, ast.Subscript, ast.Call) if one in case.distances]
    for read in reads[-_MOST_READS:]:
        write = case.flow.source(read)
        if not write or write.kind != "write" or (write, read.call) in seen or not write.operands:
            continue
        seen.add((write, read.call))
        if isinstance(write.site.above, ast.AugAssign) or write.call is read.call:
            continue
        inputs = case.flow.slice(write.operands[-1:], data_only=True, most=_MOST_INPUTS)
        if len(inputs) > 2 and case.flow.origin(write).order > _start(write):
            yield from _outdated(case, read, write, list(inputs))
            yield from _key_too_narrow(case, read, write, list(inputs))


def _start(event: Event) -> int:
    return min((one.order for one in event.call.bindings.values()), default=0)


def _outdated(case: Case, read: Event, write: Event, inputs: list[Event]) -> Iterator[Clue]:
    own = identity(write.operands[0].value)
    for used in (one for one in inputs if one.order > _start(write) and one.kind == "read"):
        is_whole = used.site.is_iterated or (used.parent and used.parent.is_opaque)
        is_part = isinstance(used.node, ast.Attribute | ast.Subscript) and used.operands
        changes = (
            [*case.recording.changes.get(used.store, ())]
            if is_whole and used.store not in (None, own)
            else []
        )
        if is_part:
            held = case.recording.changes.get(used.operands[0].store, ())
            changes += [one for one in held if one.kind == "write" and are_equal(key_of(one), key_of(used))]
        for change in [one for one in changes if write.order < one.order < read.order][-1:]:
            later = f"{where(read)} later gives the stored {case.show(read)}, which was computed before"
            yield Clue(
                change.site,
                0.8,
                f"This changes what a stored result was computed from. {later}.",
                read,
                (change, *change.inputs[1:]),
            )
            note = f"{case.named(read)}, which was stored before {where(change)} changed {code(used)}."
            yield Clue(read.site, 0.5, note, read, (read,))
            yield Clue(write.site, 0.45, note, read, (write,))


def _key_too_narrow(case: Case, read: Event, write: Event, inputs: list[Event]) -> Iterator[Clue]:
    if write.call.scope is not read.call.scope or not isinstance(write.node, ast.Subscript):
        return
    for then in inputs:
        now = (
            read.call.bindings.get(then.key)
            if isinstance(then.node, ast.arg) and then.call is write.call
            else None
        )
        if now and now.store is None and now.site is then.site and not are_equal(now.value, then.value):
            note = (
                f"The result was stored when {case.named(then)}, and is reused when it is {case.show(now)}, "
                f"because the key leaves {code(then)} out."
            )
            key = case.flow.origin(write.operands[1])
            yield Clue(
                key.site if key.call is write.call and key.kind == "read" else write.site,
                0.85,
                note,
                read,
                (key,),
            )
            for test in read.call.tests[:1]:
                yield Clue(test.site, 0.7, note, read, tuple(test.operands))


def overwritten_entries(case: Case) -> Iterator[Clue]:
    """An entry is replaced by one that owes nothing to it, or something meant to be unique repeats."""
    for write in list(case.events(ast.Subscript, kind="write"))[-_MOST_READS:]:
        earlier = case.flow.writes_to(write)
        if not earlier or earlier[-1].site is not write.site or isinstance(write.site.above, ast.AugAssign):
            continue
        old = earlier[-1]
        inputs = case.flow.slice(write.operands[-1:], most=_MOST_INPUTS)
        is_derived = any(one.store == write.operands[0].store and one.order > old.order for one in inputs)
        if not is_derived and not are_equal(old.value, write.value) and len(write.operands) > 2:
            key = write.operands[1]
            note = (
                f"The key {case.show(key)} comes up again, so {case.show(write)} replaces {case.show(old)}."
            )
            yield Clue(write.site, 0.6, note, write, (key, write))
            if isinstance(
                (origin := case.flow.origin(key)).node, ast.BinOp | ast.Call | ast.JoinedStr | ast.Subscript
            ):
                yield Clue(origin.site, 0.55, note, write, (origin,))
    for made in case.events(ast.DictComp):
        keys = [one for one in made.received if one.node is made.node.key]
        if made.state and len(keys) > made.state.size:
            note = (
                f"{len(keys)} entries go in and {made.state.size} come out, because {code(keys[0])} repeats."
            )
            yield Clue(made.site, 0.6, note, made, (made,))


def repeated_numbers(case: Case) -> Iterator[Clue]:
    """A number that is computed from the size of a container repeats once the container has shrunk."""
    for site in {one.site: None for one in case.events(ast.Call) if one.callee == "len"}:
        sizes = [one for one in site.events[-_MOST_READS:] if one.kind == "read" and one.inputs]
        for index, now in enumerate(sizes):
            top = now.parent if now.parent and isinstance(now.parent.node, ast.BinOp) else now
            is_kept = top.site.is_result or (top.parent and top.parent.kind in ("bind", "write"))
            same = [
                one
                for one in sizes[:index]
                if one.value == now.value and one.inputs[0].store == now.inputs[0].store
            ]
            if (
                is_kept
                and same
                and len(
                    [
                        one
                        for one in case.recording.changes_before(now.inputs[0])
                        if one.order > same[-1].order
                    ]
                )
                > 1
            ):
                note = f"{code(top)} gives {case.show(top)} a second time, because {code(now.inputs[0])} has both grown and shrunk since."
                yield Clue(site, 0.65, note, now, (top,))


FINDERS = (stale_results, overwritten_entries, repeated_numbers)
