"""The hooks that turn a run into a `Recording`."""

import ast
import functools
import itertools
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from types import CoroutineType, FrameType, GeneratorType, TracebackType
from typing import Any

from semobj.objects.kinds import is_code, is_iterator, is_library_class
from semobj.objects.preview import preview
from semobj.sandbox.masks import address
from semobj.source.syntax import Comprehension, span_of
from semobj.tracing.recording.calls import Calls
from semobj.tracing.recording.events import (
    Call,
    Event,
    Kind,
    Recording,
    is_plain_class,
    state_of,
    store_of,
)
from semobj.tracing.recording.sites import Site
from semobj.tracing.rewriting import Holder, publish
from semobj.tracing.showing import ROOM, without_addresses

_MOST_EVENTS = 200_000
_PREVIEWS_PER_SITE = 60
_SECONDS_FOR_PREVIEWS = 1.5
_BINDINGS_SEARCHED = 50


class Recorder:
    def __init__(self, recording: Recording, sites: list[Site], skips: Sequence[int]) -> None:
        """`skips` says how many of the first visits to each site go unrecorded."""
        self._recording, self._sites = recording, sites
        self._skips = list(skips) or [0] * len(sites)
        self._calls = Calls()
        self._bindings: defaultdict[str, list[Event]] = defaultdict(list)
        self._failures: dict[int, Event] = {}
        self._order = itertools.count(1)
        self._previewing = 0.0
        self._lock = threading.RLock()
        self._is_busy = self._is_over = False
        publish("read", functools.partial(self._hook, self._read))
        publish("bound", lambda *given: (self._hook(self._bound, *given, depth=2),))
        publish("caught", lambda number: self._hook(self._caught, number, sys.exception(), depth=2))
        publish("holder", self._holder)

    def stop(self) -> None:
        with self._lock:
            self._is_over = True

    def _hook(self, note: Callable[..., None], number: int, *given: Any, depth: int = 1) -> Any:
        if self._skips[number] > 0:
            self._skips[number] -= 1
            return given[-1]
        with self._lock:
            if not (self._is_busy or self._is_over):
                try:
                    self._is_busy = True
                    frame, site = sys._getframe(depth), self._sites[number]
                    if call := self._calls.by_frame.get(frame) or self._calls.enter(frame, site):
                        note(site, call, frame, *given)
                except RecursionError:  # The example is about to raise its own.
                    pass
                finally:
                    self._is_busy = False
        return given[-1]

    def _holder(self, number: int, held: object) -> Holder:
        return Holder(lambda *given: self._hook(self._stored, number, *given, depth=3), held)

    def _note(self, site: Site, kind: Kind, value: object, call: Call, operands: list[Event]) -> Event:
        if len(self._recording.log) >= _MOST_EVENTS:  # The run does not go as it did when it was counted.
            self._is_over, self._recording.is_whole = True, False
        event = Event(site, kind, value, call, next(self._order), operands)
        for operand in operands:
            operand.parent = event
        if call.inbox:
            event.received = tuple(one for one in call.inbox if isinstance(one, Event))
            event.calls = tuple(one for one in call.inbox if isinstance(one, Call))
            call.inbox.clear()
        if not is_plain_class(type(value)):
            event.store, event.state = address(store := store_of(value)), state_of(store)
            if len(site.events) < _PREVIEWS_PER_SITE and self._previewing < _SECONDS_FOR_PREVIEWS:
                started = time.perf_counter()
                event.text = without_addresses(preview(value, ROOM))
                self._previewing += time.perf_counter() - started
        call.latest[site] = call.last = event
        site.events.append(event)
        self._recording.log.append(event)
        return event

    def _read(self, site: Site, call: Call, frame: FrameType, value: Any) -> None:
        node = site.node
        event = self._note(site, "read", value, call, call.operands_of(site))
        if type(node) is ast.Name:
            event.source = self._binding(node.id, event)
        elif type(node) is ast.Call:
            self._note_effects(event)
        elif isinstance(node, Comprehension):
            event.received += tuple(call.gathered.pop(site, ()))
        if isinstance(site.above, Comprehension):
            call.gathered.setdefault(site.parent, []).append(event)
        elif site.is_result:
            call.results.append(event)
            if receiver := self._calls.caller_of(frame):
                receiver.inbox.append(event)
        elif site.is_test or site.is_iterated:
            call.tests.append(event)
            if site.is_iterated and is_iterator(value):
                self._recording.changes[event.store].append(event)

    def _binding(self, name: str, read: Event) -> Event | None:
        if (own := read.call.bindings.get(name)) and own.value is read.value:
            return own
        for binding in self._bindings.get(name, [])[: -_BINDINGS_SEARCHED - 1 : -1]:
            if binding.value is read.value and _is_visible(binding.site.scope, read.site.scope, name):
                return binding
        return None

    def _note_effects(self, event: Event) -> None:
        value = event.value
        if type(value) is GeneratorType or type(value) is CoroutineType:
            self._calls.expect(value.gi_frame if type(value) is GeneratorType else value.cr_frame, event)
        elif event.is_opaque:
            for given in event.inputs:
                if given.store is not None and not is_code(given.value) and _was_changed(given, event):
                    self._recording.changes[given.store].append(event)

    def _bound(self, site: Site, call: Call, _: FrameType, name: str, value: object) -> None:
        source = None
        if type(site.node) is ast.arg:
            taken = [one.source for one in call.bindings.values()]
            alike = [one for one in call.arguments if one.value is value and one not in taken]
            source = next((one for one in alike if getattr(one.site.above, "arg", None) == name), None)
            source = source or next(iter(alike), None)
            operands = []
        else:
            old = [call.latest[site]] if type(site.above) is ast.AugAssign and site in call.latest else []
            operands = old + call.feeding(site)
        event = self._note(site, "bind", value, call, operands)
        event.key, event.source = name, source
        if (
            type(site.above) is ast.AugAssign
            and event.store is not None
            and operands
            and operands[0].value is value
        ):
            self._recording.changes[event.store].append(event)
        call.bindings[name] = event
        self._bindings[name].append(event)

    def _stored(
        self, site: Site, call: Call, _: FrameType, kind: Kind, held: Any, key: Any, value: Any
    ) -> None:
        if kind == "write" and type(site.above) is ast.AugAssign and (old := call.latest.get(site)):
            operands = [*old.operands, old]
        else:
            operands = call.operands_of(site)
        event = self._note(
            site, kind, value, call, operands + (call.feeding(site) if kind == "write" else [])
        )
        event.key = key
        if kind != "read":
            self._recording.changes[address(store_of(held))].append(event)

    def _caught(self, site: Site, _call: Call, _: FrameType, error: BaseException) -> None:
        if failure := self.failure(error):
            self._recording.caught[failure] = site

    def failure(self, error: BaseException) -> Event | None:
        """Note the recorded expression or statement that raised, unless that is known."""
        innermost: TracebackType | None = None
        step = error.__traceback__
        while step:
            innermost = step if step.tb_frame in self._calls.by_frame else innermost
            step = step.tb_next
        if address(error) in self._failures or innermost is None:
            return self._failures.get(address(error))
        call = self._calls.by_frame[innermost.tb_frame]
        span = next(itertools.islice(innermost.tb_frame.f_code.co_positions(), innermost.tb_lasti // 2, None))
        site = _site_at(call.scope, span)
        operands = call.operands_of(site) or call.feeding(site) or call.operands_of(site.statement)
        earlier = error.__cause__ or error.__context__
        if cause := earlier and self._failures.get(address(earlier)):
            operands.append(cause)
        return self._failures.setdefault(address(error), self._note(site, "fail", error, call, operands))


@functools.cache
def _is_visible(owner: Site, reader: Site, name: str) -> bool:
    declared = (one.node for one in owner.walk() if isinstance(one.node, ast.Global | ast.Nonlocal))
    return owner in reader.ancestors() or any(name in one.names for one in declared)


def _was_changed(given: Event, call: Event) -> bool:
    if is_iterator(given.value):
        return True
    state = state_of(store_of(given.value))
    if state and given.state and not state.is_same(given.state):
        return True
    # A library's object may change deep inside, and a call whose result is not used can have no other aim.
    is_library = is_library_class(type(given.value)) and type(given.value).__module__ != "builtins"
    return is_library and given is call.inputs[0] and isinstance(call.site.above, ast.Expr)


@functools.cache
def _site_at(scope: Site, span: tuple[int | None, ...]) -> Site:
    def fit(site: Site) -> tuple[bool, ...]:
        own = span_of(site.node)
        # In a chain that spans lines, Python reports only the last link as the start.
        is_statement = isinstance(site.node, ast.stmt)
        return (
            own == span,
            own[1::2] == span[1::2],
            site.has_value and own == span,
            is_statement and own[0] == span[0],
        )

    return max(scope.walk(), key=fit)
