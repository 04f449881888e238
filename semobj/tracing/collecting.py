"""The sandbox's half of probing: the hooks that instrumented code calls, and the hits that they keep."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

from semobj.objects.preview import preview
from semobj.objects.secrets import HIDDEN
from semobj.sandbox.masks import callers
from semobj.sandbox.policy import PROGRAM_FILE
from semobj.tracing.example import Frame, Outcome, Runner, error_text, is_machinery
from semobj.tracing.placing import Spot
from semobj.tracing.rewriting import Holder, publish
from semobj.tracing.showing import ROOM, names_secret
from semobj.tracing.snapshots import MOST_ITEMS, Copier, Preview
from semobj.tracing.sources import Patch, install

FIRST_KEPT, LAST_KEPT = 1000, 100
_ITEMS_PER_RUN = 2_000_000
_SMALL = frozenset({type(None), bool, int, float})
_DEEPEST_STACK = 30

Row = tuple[int, Any, str | None, Any]
"""A hit: its place among all hits, its value, a preview if that takes user code, and what its kind adds."""


@dataclass(frozen=True)
class Tally:
    """What happened at one spot."""

    count: int
    columns: list[tuple[Any, ...]]
    """The rows, transposed. A few long tuples leave the sandbox much faster than many short ones."""
    seconds: float
    problem: str


@dataclass(frozen=True)
class Collected:
    value: Any
    error: Any
    outcome: Outcome
    tallies: list[Tally]


def collect(
    spots: Sequence[Spot], patches: Sequence[Patch], modules: Container[str], masked: bool, run: Runner
) -> Collected:
    """Run the example with the patched code."""
    session = _Session(Copier(modules))
    hooks = [_Hook(spot, session, masked and names_secret(spot.probe.expression)) for spot in spots]
    for index, hook in enumerate(hooks):
        for name in ("hit", "timed", "bound", "holder"):
            publish(f"{name} {index}", getattr(hook, name))
    publish("now", time.perf_counter)
    publish("once", _Once.of)
    install(patches)

    def stop_listening() -> None:
        for hook in hooks:
            hook.closed = True

    ending = run(stop_listening)
    value, error = (session.copier.copy(one, 5 * MOST_ITEMS) for one in (ending.value, ending.error))
    return Collected(value, error, ending.outcome, [hook.tally() for hook in hooks])


class _Session:
    def __init__(self, copier: Copier) -> None:
        self.copier = copier
        self.order = itertools.count(1)
        self.lock = threading.RLock()
        self.busy = False
        """A hook is at work, so probed code that a condition or a `repr` calls is not the example's doing."""


class _Once:
    """A value that is asked for its truth only once."""

    __slots__ = ("truth", "value")

    def __init__(self, value: object) -> None:
        self.value = value
        self.truth: bool | None = None

    @classmethod
    def of(cls, value: object) -> _Once:
        return value if type(value) is _Once else cls(value)

    def __bool__(self) -> bool:
        if self.truth is None:
            self.truth = bool(self.value)
        return self.truth


class _Hook:
    def __init__(self, spot: Spot, session: _Session, is_secret: bool) -> None:
        self.closed = False
        self._session, self._kind, self._is_secret = session, spot.probe.kind, is_secret
        self._when = spot.probe.when and compile(f"({spot.probe.when}\n)", "<condition>", "eval")
        self._count, self._seconds, self._problem = 0, 0.0, ""
        self._first: list[Row] = []
        self._last: deque[Row] = deque(maxlen=LAST_KEPT)

    def hit(self, value: Any, seconds: float = 0.0) -> Any:
        session = self._session
        with session.lock:
            if not (session.busy or self.closed):
                try:
                    session.busy = True
                    self._record(value.value if type(value) is _Once else value, seconds)
                except RecursionError:  # The example is about to raise its own.
                    pass
                finally:
                    session.busy = False
        return value

    def timed(self, started: float, value: Any) -> Any:
        return self.hit(value, time.perf_counter() - started)

    def bound(self, value: object) -> bool:
        self.hit(value)
        return True

    def holder(self, held: object) -> Holder:
        return Holder(lambda action, _held, _key, value: action == "delete" or self.hit(value), held)

    def tally(self) -> Tally:
        with self._session.lock:
            columns = list(zip(*self._first, *self._last, strict=True))
        return Tally(self._count, columns, self._seconds, self._problem)

    def _record(self, value: Any, seconds: float) -> None:
        if self._when and not self._holds(value):
            return
        self._count = count = self._count + 1
        self._seconds += seconds
        order = next(self._session.order)
        if self._kind == "count":
            return
        text = None
        if self._is_secret:
            value = Preview(HIDDEN)
        elif type(value) not in _SMALL and not (type(value) is str and len(value) < 200):
            copier = self._session.copier
            is_spent = copier.spent > _ITEMS_PER_RUN
            # Once copying has taken its share, later hits are sampled ever more thinly.
            if is_spent and count > FIRST_KEPT and count % (1 << count.bit_length() - 5):
                return
            value = copier.copy(value, 200 if is_spent else MOST_ITEMS)
            text = preview(value, ROOM) if copier.has_own_repr else None
        detail = None if self._kind == "value" else self._detail(seconds)
        (self._first if count <= FIRST_KEPT else self._last).append((order, value, text, detail))

    def _detail(self, seconds: float) -> object:
        if self._kind == "time":
            return seconds
        if self._kind == "thread":
            return threading.current_thread().name, threading.get_ident()
        frames = itertools.islice(_own_frames(), _DEEPEST_STACK)
        return [tuple(Frame(one.f_code.co_qualname, one.f_code.co_filename, one.f_lineno)) for one in frames]

    def _holds(self, value: object) -> bool:
        frame = next(_own_frames())
        try:
            return bool(eval(self._when or "", {**frame.f_globals, "value": value, **frame.f_locals}))
        except Exception as error:
            self._problem = self._problem or error_text(error)
            return False


def _own_frames() -> Iterator[FrameType]:
    """Yield the example's frames, innermost first."""
    for frame in callers():
        if not is_machinery(frame.f_code.co_filename):
            yield frame
        if frame.f_code.co_filename == PROGRAM_FILE and frame.f_code.co_name == "<module>":
            return
