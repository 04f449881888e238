"""Where a wrong value was made or stored, and where its way differs from that of values that were right."""

import ast
import io
import re
import statistics
from collections import Counter
from collections.abc import Iterator

from semobj.objects.kinds import is_iterator, is_library_class
from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tracing.recording.events import Event, container_base, identity
from semobj.tracing.recording.flow import are_equal

_MOST_SIBLINGS = 200
_ODD_RATIO = 25
_MOST_HOLDERS = 6
_LONG = 60
_TAKING = frozenset({"items", "keys", "values", "enumerate", "reversed", "pop"})
_ASKS_FOR_ORIGIN = re.compile(r"\bwhere\b.*\b(from|made|created|computed|produced)\b", re.IGNORECASE)
_ASKS_FOR_CHANGE = re.compile(r"\b(who|what|where|when)\b.*\b(chang|set|overwr|modif|reset)", re.IGNORECASE)
_AS_WRITTEN = ast.Constant | ast.arg | ast.stmt | ast.Dict | ast.List | ast.Tuple


def blame_origin(case: Case, value: Event, weight: float, why: str, evidence: Event) -> Iterator[Clue]:
    """Suspect the line that made a value, and the one that set up a library's object which made it."""
    origin = case.flow.origin(value)
    for _ in range(_MOST_HOLDERS):
        if not (holder := _holder_of(origin)):
            break
        if origin.value is value.value and origin.kind == "read" and value.store is None:
            yield Clue.at(origin, weight * 0.75, f"{case.named(origin)}. {why}", evidence)
        changes = [] if is_iterator(holder.value) else case.recording.changes_before(holder)
        fillers = [one for one in changes if one.is_opaque and one.callee not in _TAKING]
        origin = fillers[-1] if fillers else case.flow.origin(holder)
    if isinstance(origin.node, ast.Name) and origin.kind == "read":
        return  # It was there before the run.
    is_itself = origin.value is value.value and not isinstance(origin.node, ast.Constant)
    made = case.named(origin) if is_itself else f"{case.show(value)} comes from here"
    if len(case.show(value)) > _LONG:
        made = f"{code(origin)} gives this value"
    share = 0.6 if isinstance(origin.node, _AS_WRITTEN) else 1
    yield Clue.at(origin, weight * share, f"{made}. {why}", evidence)
    if maker := _library_object_behind(case, origin):
        note = f"The {maker.callee} is set up here, and later gives {case.show(value)}. {why}"
        yield Clue(maker.site, weight * 1.2, note, evidence)


def _holder_of(part: Event) -> Event | None:
    """Return the container that a value was merely taken out of."""
    if part.kind == "bind":
        return part.operands[-1] if part.operands and not isinstance(part.site.above, ast.AugAssign) else None
    is_taken = isinstance(part.node, ast.Attribute | ast.Subscript) or part.callee in _TAKING
    if not (is_taken and part.inputs and (holder := part.inputs[0]).state):
        return None
    kind = type(holder.value)
    return holder if container_base(kind) or not is_library_class(kind) else None


def _library_object_behind(case: Case, event: Event) -> Event | None:
    while event.inputs and isinstance(event.node, ast.Call | ast.Subscript | ast.Attribute):
        event = case.flow.origin(event.inputs[0])
        kind = type(event.value)
        is_configurable = not (
            kind.__module__ == "builtins" or container_base(kind) or issubclass(kind, io.IOBase)
        )
        if event.callee == kind.__name__ and is_library_class(kind) and is_configurable:
            return event
    return None


def made_or_stored(case: Case) -> Iterator[Clue]:
    for culprit in case.culprits:
        if case.failure or case.is_mentioned(culprit.value):
            weight = 0.5 if culprit.value is None else 0.25 if case.failure else 0.12
            weight = 0.6 if _ASKS_FOR_ORIGIN.search(case.question) else weight
            use = f"It reaches {where(culprit)} as {code(culprit)}."
            yield from blame_origin(case, culprit, weight, use, culprit)
        for write in [one for one in case.flow.chain(culprit) if one.kind == "write"][:1]:
            old = _overwritten(write)
            is_telling = any(one is not write.value and case.is_mentioned(one) for one in old)
            over = "".join(f", over {case.text(one)}" for one in old if identity(one) is None)
            note = f"This is the last write to that place: {code(write)} gets {case.show(write)}{over}."
            yield Clue.at(
                write, 0.85 if is_telling or (old and _ASKS_FOR_CHANGE.search(case.question)) else 0.35, note
            )
        for change in case.recording.changes_before(culprit)[-1:] if case.failure else ():
            kind = type(culprit.value).__name__
            yield Clue.at(
                change, 0.3, f"This is the last change to the {kind} before {where(culprit)} fails."
            )


def _overwritten(write: Event) -> list[object]:
    state = write.operands[0].state if write.operands else None
    pairs = zip(state.keys, state.items, strict=False) if state else ()
    return [item for key, item in pairs if are_equal(key, write.key)]


def nothing_returned(case: Case) -> Iterator[Clue]:
    """The `None` of a call is used as if it were a result."""
    origins = [case.flow.origin(one) for one in case.culprits]
    for call in case.events(ast.Call):
        is_used = not isinstance(call.site.above, ast.Expr | ast.Lambda) and call.site.function != "<module>"
        if call.value is not None or call.received or not (is_used or call in case.symptoms):
            continue
        if call.is_opaque:
            if call.callee not in ("next", "pop", "setdefault") and case.has_changed(call, call.inputs[:1]):
                yield Clue.at(call, 0.85, f"{code(call)} works in place and gives None.")
        elif call.calls and (last := call.calls[-1].last):
            note = f"{where(last)} ends after this line without a return, so {code(call)} gives None."
            yield Clue.at(last, 0.75 if call in origins else 0.3, note, call)


def odd_ones_out(case: Case) -> Iterator[Clue]:
    """One value is unlike the others that pass the same place, in its type or its size."""
    for site in (one for one in case.recording.sites() if 3 <= len(one.events) <= _MOST_SIBLINGS):
        events = [one for one in site.events if one.kind == site.events[-1].kind != "fail"]
        is_arrival = isinstance(site.node, ast.Attribute | ast.Subscript) or any(
            one in case.culprits or one.kind == "bind" for one in events
        )
        if not is_arrival or not (odd := _odd_one(events)):
            continue
        usual = [one for one in events if one is not odd]
        weight = 0.75 if odd in case.culprits else 0.45
        why = f"In {where(odd)}, {case.named(odd)}, where otherwise it is like {case.show(usual[0])}."
        shared = {step.site for one in usual[:20] for step in case.flow.chain(one)}
        own = [step for step in case.flow.chain(odd) if step.site not in shared and step.kind == "read"]
        if first := next((step for step in reversed(own) if not isinstance(step.node, ast.Constant)), None):
            yield Clue.at(first, weight, f"Only this value comes this way: {case.named(first)}. {why}", odd)
        elif odd.value is not None:
            yield from blame_origin(case, odd, weight * 0.7, why, odd)


def _odd_one(events: list[Event]) -> Event | None:
    def family(event: Event) -> type:
        kind = type(event.value)
        # Instances of several classes in one place are ordinary.
        return (
            float if kind in (int, float) else kind if event.store is None else container_base(kind) or object
        )

    families = Counter(map(family, events)).most_common()
    if len(families) == 2 and families[1][1] == 1 and families[0][1] > 1:
        return next(one for one in events if family(one) is families[1][0])
    if [kind for kind, _ in families] != [float] or not all(0 < abs(one.value) < 1e300 for one in events):
        return None
    middle = statistics.median_low(abs(one.value) for one in events)
    far = [one for one in events if not 1 / _ODD_RATIO < abs(one.value) / middle < _ODD_RATIO]
    return far[0] if len(far) == 1 and len(events) > 2 else None


def changed_shapes(case: Case) -> Iterator[Clue]:
    """A field holds another type than before, or its keys do."""
    before: dict[tuple[int | None, str], Event] = {}
    for event in case.events(ast.Attribute, kinds=("read", "write")):
        if not event.operands or (holder := event.operands[0]).store is None:
            continue
        field = holder.store, event.node.attr
        old, before[field] = before.get(field), event
        if old and (was := _shape(old)) and (now := _shape(event)) and was != now:
            note = f"{code(event)} changes here from {was} to {now}, and becomes {case.show(event)}."
            changes = [event] if event.kind == "write" else case.recording.changes_before(holder)[-1:]
            yield from (Clue(one.site, 0.7, note, event) for one in changes)


def _shape(event: Event) -> str:
    kind = type(event.value)
    if container_base(kind) is dict and event.state:
        keys = {type(key).__name__ for key in event.state.keys}
        return f"a dict with {keys.pop()} keys" if len(keys) == 1 else ""
    return {int: "a number", float: "a number", str: "text", list: "a list"}.get(kind, "")


FINDERS = (made_or_stored, nothing_returned, odd_ones_out, changed_shapes)
