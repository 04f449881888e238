"""A stored result is used although its inputs are different now, or one entry takes another's place."""

import ast
from collections.abc import Iterator

from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tracing.recording.events import Event
from semobj.tracing.recording.flow import are_equal, key_of
from semobj.tracing.recording.sites import Site

_MOST_READS = 300
_MOST_INPUTS = 100


def stale_results(case: Case) -> Iterator[Clue]:
    reads = [one for one in case.events(ast.Attribute, ast.Subscript, ast.Call) if one in case.distances]
    for read in reads[-_MOST_READS:]:
        write = case.flow.source(read)
        if not write or write.kind != "write" or write.call is read.call or len(write.operands) < 2:
            continue
        began = min((one.order for one in write.call.bindings.values()), default=0)
        made = case.flow.origin(write)
        if made.order > began and made.operands and not isinstance(write.site.above, ast.AugAssign):
            inputs = [
                one for one in case.flow.slice(write.operands[-1:], most=_MOST_INPUTS) if one.order >= began
            ]
            yield from _outdated(case, read, write, inputs)
            yield from _key_too_narrow(case, read, write, inputs)


def _outdated(case: Case, read: Event, write: Event, inputs: list[Event]) -> Iterator[Clue]:
    for used in (one for one in inputs if one.kind == "read" and one.store != write.operands[0].store):
        for change in [one for one in _changes_to(case, used) if write.order < one.order < read.order][-1:]:
            later = f"{where(read)} later gives the stored {case.show(read)}, which was computed before"
            yield Clue.at(change, 0.8, f"This changes what a stored result was computed from. {later}.", read)
            note = f"{case.named(read)}, which was stored before {where(change)} changed {code(used)}."
            yield Clue.at(read, 0.5, note)
            yield Clue.at(write, 0.45, note, read)


def _changes_to(case: Case, used: Event) -> Iterator[Event]:
    """Yield the changes to the field or item that was read, and to its value if all of that was used."""
    changes = case.recording.changes
    if used.store is not None and (used.site.is_iterated or (used.parent and used.parent.is_opaque)):
        yield from changes.get(used.store, ())
    if isinstance(used.node, ast.Attribute | ast.Subscript) and used.operands:
        writes = (
            one for one in changes.get(used.operands[0].store, [])[-_MOST_READS:] if one.kind == "write"
        )
        yield from (one for one in writes if are_equal(key_of(one), key_of(used)))


def _key_too_narrow(case: Case, read: Event, write: Event, inputs: list[Event]) -> Iterator[Clue]:
    if write.call.scope is not read.call.scope or not isinstance(write.node, ast.Subscript):
        return
    for then in (one for one in inputs if isinstance(one.node, ast.arg) and one.call is write.call):
        now = read.call.bindings.get(then.key)
        if now and now.site is then.site and now.store is None and not are_equal(now.value, then.value):
            note = (
                f"The result is stored when {case.named(then)}, and reused when it is {case.show(now)}, "
                "because the key is the same for both."
            )
            key = case.flow.origin(write.operands[1])
            yield Clue.at(key if key.call is write.call and key.kind == "read" else write, 0.85, note, read)
            yield from (Clue.at(test, 0.7, note, read) for test in read.call.tests[:1])


def overwritten_entries(case: Case) -> Iterator[Clue]:
    """An entry is replaced by one that owes nothing to it."""
    for write in case.events(ast.Subscript, kinds=("write",))[-_MOST_READS:]:
        old = case.flow.last_write(write)
        if not old or old.site is not write.site or len(write.operands) < 3:
            continue
        holder, key, *_, value = write.operands
        inputs = case.flow.slice([value], most=_MOST_INPUTS)
        is_derived = any(one.store == holder.store and one.order > old.order for one in inputs)
        if not (
            is_derived or isinstance(write.site.above, ast.AugAssign) or are_equal(old.value, write.value)
        ):
            note = (
                f"The key {case.show(key)} comes up again, so {case.show(write)} replaces {case.show(old)}."
            )
            yield Clue.at(write, 0.6, note)
            if (origin := case.flow.origin(key)).operands and origin.kind == "read":
                yield Clue.at(origin, 0.55, note, write)
    for made in case.events(ast.DictComp):
        keys = [one for one in made.received if one.node is made.node.key]
        if len(keys) > made.size:
            note = f"{len(keys)} entries go in and {made.size} come out, because {code(keys[0])} repeats."
            yield Clue.at(made, 0.6, note)


def repeated_numbers(case: Case) -> Iterator[Clue]:
    """A number that is made from the size of a container repeats once the container has shrunk."""
    first: dict[tuple[Site, int | None, int], Event] = {}
    for size in (one for one in case.events(ast.Call) if one.callee == "len" and one.inputs):
        counted = size.inputs[0]
        earlier = first.setdefault((size.site, counted.store, size.value), size)
        number = size.parent if size.parent and isinstance(size.parent.node, ast.BinOp) else size
        is_kept = number.site.is_result or (number.parent and number.parent.kind in ("bind", "write"))
        since = [one for one in case.recording.changes_before(counted)[-2:] if one.order > earlier.order]
        if is_kept and len(since) == 2:
            note = f"{case.named(number)} a second time, because {code(counted)} has both grown and shrunk."
            yield Clue.at(number, 0.65, note)


FINDERS = (stale_results, overwritten_entries, repeated_numbers)
