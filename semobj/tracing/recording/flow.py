"""Following data backwards through a recording."""

import ast
import bisect
import functools
import heapq
import time
from collections.abc import Iterable, Iterator
from itertools import islice

from semobj.tracing.recording.events import Event, Recording, by_order

# Calls that hand out a part of their first argument. Any `None` or small number is identical to any other,
# so for these values identity alone proves nothing.
_PICKING = frozenset(
    {
        "get",
        "pop",
        "popleft",
        "setdefault",
        "getattr",
        "next",
        "min",
        "max",
        "heappop",
        "choice",
        "get_nowait",
    }
)
_MOST_SEARCHED = 200
_SECONDS_FOR_A_SLICE = 2
_MOST_SLICED = 60_000
_LONGEST_CHAIN = 300


class Flow:
    """Questions about where the values of a recording came from."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.source = functools.cache(self._source)

    def chain(self, event: Event) -> list[Event]:
        """Return the events through which this very value came, back to the one that made it."""
        chain = [event]
        while (source := self.source(chain[-1])) and len(chain) < _LONGEST_CHAIN:
            chain.append(source)
        return chain

    def origin(self, event: Event) -> Event:
        return self.chain(event)[-1]

    def last_write(self, event: Event) -> Event | None:
        """Return the write before this to the field or item that an event reads or writes."""
        if not isinstance(event.node, ast.Attribute | ast.Subscript) or not event.operands:
            return None
        key = key_of(event)
        store = event.operands[0].store
        earlier = self.recording.changes_before(event, store) if store else []
        writes = (one for one in reversed(earlier) if one.kind == "write" and are_equal(key_of(one), key))
        return next(writes, None)

    def guards(self, event: Event) -> Iterator[Event]:
        """Yield the tests that let an event happen."""
        for site in event.site.guards:
            end = bisect.bisect_left(site.events, event.order, key=by_order)
            yield from islice(
                (one for one in site.events[max(end - 20, 0) : end][::-1] if one.call is event.call), 1
            )

    def slice(self, starts: Iterable[Event], most: int = _MOST_SLICED) -> dict[Event, float]:
        """Return what the events depend on, each with its distance. Passing a value on adds little."""
        until = time.monotonic() + _SECONDS_FOR_A_SLICE
        found: dict[Event, float] = {}
        queue = [(0.0, -one.order, number, one) for number, one in enumerate(starts)]
        heapq.heapify(queue)
        pushed, expanded = len(queue), set[object]()
        while queue and len(found) < most and time.monotonic() < until:
            distance, _, _, event = heapq.heappop(queue)
            if event in found:
                continue
            found[event] = distance
            for step, others in self._dependencies(event, expanded):
                for one in others:
                    if one not in found:
                        pushed += 1
                        heapq.heappush(queue, (distance + step, -one.order, pushed, one))
        return found

    def _dependencies(self, event: Event, expanded: set[object]) -> Iterator[tuple[float, Iterable[Event]]]:
        if source := self.source(event):
            yield 0.05, [source]
            yield 1.5, [*event.operands, *event.received]
        else:
            yield 0.5, [*event.operands, *event.received, *self._unmatched(event)]
        # Many reads of one list would each walk all its changes again.
        yield 0.7, _until_known(reversed(self.recording.changes_before(event)), expanded)
        yield 1.0, self.guards(event)
        for call in (event.call, *event.calls):
            if call not in expanded:  # A test also decides what did not happen.
                expanded.add(call)
                yield 2.0, call.tests

    def _source(self, event: Event) -> Event | None:
        value, node = event.value, event.node
        if event.source or event.kind in ("fail", "delete"):
            return event.source
        if isinstance(node, ast.Name) and event.kind == "read":
            if not (site := self.recording.constants.get((event.site.file, node.id))):
                return None
            return Event(
                site, "bind", value, event.call, 0, [], key=node.id, text=event.text, store=event.store
            )
        if returned := [one for one in event.received if one.value is value]:
            return returned[-1] if not event.is_opaque or not _is_common(value) else None
        if event.kind != "read":
            if isinstance(event.site.above, ast.AugAssign):
                return event.operands[0] if event.operands and event.operands[0].value is value else None
            given = event.operands[-1:] or self._unmatched(event)
            return next((one for one in given if one.value is value), None) or self._within(given, event)
        if isinstance(node, ast.BoolOp | ast.IfExp | ast.NamedExpr | ast.Await):
            return next((one for one in reversed(event.operands) if one.value is value), None)
        if isinstance(node, ast.Attribute | ast.Subscript):
            write = self.last_write(event)
            return write if write and write.value is value else self._within(event.operands[:1], event)
        if event.is_opaque and event.callee in _PICKING:
            # What was not inside the first argument is a default, or another thing to choose from.
            others = (one for one in reversed(event.inputs) if one.value is value)
            return self._within(event.inputs[:1], event) or next(others, None)
        return None

    def _unmatched(self, event: Event) -> list[Event]:
        """For a parameter that came from no argument as such, return those that may have held it."""
        if not isinstance(event.node, ast.arg) or event.source:
            return []
        taken = [one.source for one in event.call.bindings.values()]
        return [one for one in event.call.arguments if one.store is not None and one not in taken]

    def _within(self, containers: list[Event], part: Event) -> Event | None:
        """Find the event that put a value into a container, or the call that made both."""
        queue = [one for one in containers if one.store is not None]
        state = queue[0].state if queue and part.callee == "get" else None
        if state and state.size == len(state.items) and not any(one is part.value for one in state.items):
            return None
        seen = set(queue)
        for holder in islice(queue, _MOST_SEARCHED):
            changes = self.recording.changes_before(holder)[-_MOST_SEARCHED:][::-1]
            given = [
                one for change in changes for one in ([change] if change.kind == "write" else change.operands)
            ]
            is_part = isinstance(holder.node, ast.Attribute | ast.Subscript)
            if (source := self.source(holder)) is None and not (is_part and _is_common(part.value)):
                given += [*holder.received[::-1][:_MOST_SEARCHED], *holder.inputs, *self._unmatched(holder)]
            for one in [*given, *[source] * bool(source)]:
                if one is None or one.order >= part.order:
                    continue
                if one.value is part.value and not _is_index(one):
                    return one
                if one.store is not None and one not in seen:
                    seen.add(one)
                    queue.append(one)
        return None


def key_of(event: Event) -> object:
    """Return the field or key that an event reads or writes."""
    if isinstance(event.node, ast.Attribute):
        return event.node.attr
    if event.kind in ("write", "delete") or event.key is not None:
        return event.key
    is_slice = isinstance(event.node.slice, ast.Slice)
    return event.operands[1].value if len(event.operands) > 1 and not is_slice else ...


def are_equal(one: object, other: object) -> bool:
    """Compare two values. One that cannot say, such as an array, is not equal."""
    try:
        return one is other or (one == other) is True
    except Exception:
        return False


def _until_known(events: Iterable[Event], known: set[object]) -> Iterator[Event]:
    for event in events:
        if event in known:
            return
        known.add(event)
        yield event


def _is_common(value: object) -> bool:
    return value is None or type(value) is bool or (type(value) is int and -6 < value < 257)


def _is_index(event: Event) -> bool:
    return getattr(event.site.above, "slice", None) is event.node and _is_common(event.value)
