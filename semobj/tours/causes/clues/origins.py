"""Where a wrong value was made or stored, and where its way differs from that of values that were right."""

from __future__ import annotations

import ast
import statistics
from collections import Counter
from collections.abc import Iterator

from semobj.objects.kinds import is_iterator, is_library_class
from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tracing.recording.events import Event, container_base
from semobj.tracing.recording.flow import are_equal

_MOST_SIBLINGS = 200
_ODD_RATIO = 50
_MOST_HOLDERS = 6
_VIEWS = frozenset({"items", "keys", "values", "enumerate", "reversed"})


def blame_origin(case: Case, value: Event, weight: float, why: str, evidence: Event) -> Iterator[Clue]:
    """Suspect the line that made a value, and the one that set up a library's object which made it."""
    origin = case.flow.origin(value)
    for _ in range(_MOST_HOLDERS):
        if not (holder := _holder_of(origin)):
            break
        if origin.value is value.value and origin.kind == "read" and value.store is None:
            yield Clue(origin.site, weight * 0.8, f"{case.named(origin)}. {why}", evidence, (origin,))
        changes = [
            one
            for one in case.recording.changes_before(holder)
            if one.is_opaque and not is_iterator(holder.value)
        ]
        origin = changes[-1] if changes else case.flow.origin(holder)
    if isinstance(origin.node, ast.Name) and origin.kind == "read":
        return  # It was there before the run.
    is_given = isinstance(origin.node, ast.Constant | ast.arg | ast.stmt | ast.Dict | ast.List | ast.Tuple)
    is_itself = origin.value is value.value and not isinstance(origin.node, ast.Constant)
    made = case.named(origin) if is_itself else f"{case.show(value)} comes from here"
    yield Clue(origin.site, weight * (0.6 if is_given else 1), f"{made}. {why}", evidence, (origin,))
    maker = origin
    while maker.inputs and isinstance(maker.node, ast.Call | ast.Subscript | ast.Attribute):
        maker = case.flow.origin(maker.inputs[0])
        kind = type(maker.value)
        if (
            maker.is_opaque
            and maker.callee == kind.__name__
            and is_library_class(kind)
            and kind.__module__ != "builtins"
        ):
            note = f"The {kind.__name__} is set up here, and later gives {case.show(value)}. {why}"
            yield Clue(maker.site, weight * 1.2, note, evidence)
            return


def _holder_of(part: Event) -> Event | None:
    """Return the container that a value was merely taken out of."""
    if part.kind == "bind":
        return part.operands[-1] if part.operands and not isinstance(part.site.above, ast.AugAssign) else None
    is_taken = isinstance(part.node, ast.Attribute | ast.Subscript) or part.callee in _VIEWS
    holder = part.inputs[0] if is_taken and part.inputs else None
    is_plain = (
        holder
        and holder.state
        and (container_base(type(holder.value)) or not is_library_class(type(holder.value)))
    )
    return holder if is_plain else None


def made_or_stored(case: Case) -> Iterator[Clue]:
    for culprit in case.culprits:
        chain = case.flow.chain(culprit)
        use = f"It reaches {where(culprit)} as {code(culprit)}."
        if case.failure or case.is_mentioned(culprit.value):
            yield from blame_origin(
                case, culprit, 0.5 if culprit.value is None else 0.25 if case.failure else 0.12, use, culprit
            )
        for write in [one for one in chain if one.kind == "write"][:1]:
            old = _overwritten(case, write)
            is_telling = old is not _NOTHING and old is not write.value and case.is_mentioned(old)
            over = f", over {case.text(old)}" if old is not _NOTHING and _is_simple(old) else ""
            note = f"This is the last write to that place: {code(write)} gets {case.show(write)}{over}."
            yield Clue(write.site, 0.85 if is_telling else 0.35, note, write, (write, *write.operands[1:2]))
        if case.failure and (changes := case.recording.changes_before(culprit)):
            note = f"This is the last change to the {type(culprit.value).__name__} before it fails in {where(culprit)}."
            yield Clue(changes[-1].site, 0.3, note, changes[-1], tuple(changes[-1].inputs))


_NOTHING = object()


def _overwritten(case: Case, write: Event) -> object:
    state = write.operands[0].state if write.operands else None
    pairs = zip(state.keys, state.items, strict=False) if state else ()
    return next((item for key, item in pairs if are_equal(key, write.key)), _NOTHING)


def _is_simple(value: object) -> bool:
    return type(value) in (int, float, str, bool, type(None))


def nothing_returned(case: Case) -> Iterator[Clue]:
    """The `None` of a call is used as if it were a result."""
    for call in case.events(ast.Call):
        is_used = not isinstance(call.site.above, ast.Expr | ast.Lambda) and call.site.function != "<module>"
        if call.value is not None or call.received or not (is_used or call in case.symptoms):
            continue
        if call.is_opaque:
            changed = [one for one in call.inputs[:1] if call in case.recording.changes.get(one.store, ())]
            if changed and call.callee not in ("next", "pop", "setdefault"):
                yield Clue(call.site, 0.85, f"{code(call)} works in place and gives None.", call, (call,))
        elif call.calls and (last := call.calls[-1].last):
            reaches = any(case.flow.origin(one) is call for one in case.culprits)
            note = f"{last.site.function} ends after this line without a return, so {code(call)} gives None."
            yield Clue(last.site, 0.75 if reaches else 0.3, note, call, tuple(last.inputs))


def odd_ones_out(case: Case) -> Iterator[Clue]:
    """One value is unlike the others that pass the same place, in its type or its size."""
    arrivals = (site for site in case.recording.sites() if 3 <= len(site.events) <= _MOST_SIBLINGS)
    for site in arrivals:
        events = [one for one in site.events if one.kind != "fail"]
        is_culprit = any(one in case.culprits for one in events)
        if not (is_culprit or events[0].kind in ("bind", "write")) or not (odd := _odd_one(events)):
            continue
        usual = [one for one in events if one is not odd]
        weight = 0.75 if odd in case.culprits else 0.45
        why = f"In {where(odd)}, {case.named(odd)}, where otherwise it is like {case.show(usual[0])}."
        shared = {step.site for one in usual[:20] for step in case.flow.chain(one)}
        own = [step for step in case.flow.chain(odd) if step.site not in shared and step.kind == "read"]
        if own and not isinstance(own[-1].node, ast.Constant):
            yield Clue(
                own[-1].site,
                weight,
                f"Only this value comes this way: {case.named(own[-1])}. {why}",
                odd,
                (own[-1],),
            )
        elif odd.value is not None or odd not in case.culprits:
            yield from blame_origin(case, odd, weight * 0.7, why, odd)


def _odd_one(events: list[Event]) -> Event | None:
    def family(event: Event) -> type:
        return float if type(event.value) in (int, float) else type(event.value)

    families = Counter(map(family, events)).most_common()
    if len(families) == 2 and families[1][1] == 1 and families[0][1] > 1:
        return next(one for one in events if family(one) is families[1][0])
    if [kind for kind, _ in families] != [float] or not all(0 < abs(one.value) < 1e300 for one in events):
        return None
    middle = statistics.median_low(abs(one.value) for one in events)
    far = [one for one in events if not 1 / _ODD_RATIO < abs(one.value) / middle < _ODD_RATIO]
    return far[0] if len(far) == 1 else None


def changed_shapes(case: Case) -> Iterator[Clue]:
    """A field holds another type than before, or its keys do."""
    before: dict[tuple[int | None, str], Event] = {}
    for event in sorted(
        [*case.events(ast.Attribute), *case.events(ast.Attribute, kind="write")], key=lambda one: one.order
    ):
        if not event.operands or event.operands[0].store is None:
            continue
        holder = event.operands[0]
        old, before[holder.store, event.node.attr] = before.get((holder.store, event.node.attr)), event
        if old and (was := _shape(old)) and (now := _shape(event)) and was != now:
            changes = [event] if event.kind == "write" else case.recording.changes_before(holder)[-1:]
            note = f"{code(event)} changes here from {was} to {now}: it was {case.show(old)} and becomes {case.show(event)}."
            yield from (Clue(one.site, 0.7, note, one) for one in changes)


def _shape(event: Event) -> str:
    kind = type(event.value)
    if container_base(kind) is dict and event.state:
        keys = {type(key).__name__ for key in event.state.keys}
        return f"a dict with {keys.pop()} keys" if len(keys) == 1 else ""
    return {int: "a number", float: "a number", str: "text", list: "a list"}.get(kind, "")


FINDERS = (made_or_stored, nothing_returned, odd_ones_out, changed_shapes)
