"""Time and memory, by function and by line."""

import functools
import sys
import time
import tracemalloc
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import FrameType
from typing import Any

from semobj import config
from semobj.config import Settings
from semobj.sandbox.policy import PROGRAM_FILE
from semobj.source.ownership import is_user_file
from semobj.tracing.example import Example, Outcome, Runner, names_in_force
from semobj.tracing.showing import duration, place_name, size
from semobj.tracing.trace import Function, follows, function_of

_ROWS_SHOWN = 12


@dataclass(frozen=True)
class Cost:
    """What one function took."""

    function: Function
    calls: int
    seconds: float
    """With the functions that it called."""
    own_seconds: float
    peak_bytes: int
    """The most that one call held above what was in use when it began."""


@dataclass(frozen=True)
class Timing:
    """One timed run. A line of the user's is also charged for the library code that it calls."""

    outcome: Outcome
    calls: dict[Function, int]
    seconds: dict[Function, float]
    own_seconds: dict[Function, float]
    lines: dict[tuple[Function, int], float]


@dataclass(frozen=True, repr=False)
class Profile:
    """What `profile` returns. The function with the most time of its own comes first."""

    outcome: Outcome
    functions: tuple[Cost, ...]
    lines: dict[tuple[Function, int], float]
    """Seconds by line, the slowest first."""

    def table(self) -> str:
        rows = [f"{'calls':>9} {'own':>9} {'total':>9} {'memory':>9}  function"]
        rows += [
            f"{one.calls:>9,} {duration(one.own_seconds):>9} {duration(one.seconds):>9} "
            f"{size(one.peak_bytes):>9}  {one.function.name} "
            f"({place_name(one.function.file, one.function.line)})"
            for one in self.functions[:_ROWS_SHOWN]
        ]
        if (more := len(self.functions) - _ROWS_SHOWN) > 0:
            rows.append(f"... and {more:,} functions that took less")
        whole = sum(self.lines.values()) or 1
        slowest = [
            f"{function.name} line {line} ({seconds / whole:.0%})"
            for (function, line), seconds in list(self.lines.items())[:3]
        ]
        return "\n".join([*rows, f"Slowest lines: {', '.join(slowest)}"])

    def __repr__(self) -> str:
        return f"The example {self.outcome}\n{self.table()}"


@dataclass(slots=True)
class _TimedCall:
    function: Function
    payer: Function
    """Whose line is charged. It is the function itself, or the user's code that called into a library."""
    line: int
    began: float


@dataclass(slots=True)
class _WeighedCall:
    function: Function
    bytes_at_start: int
    most_bytes: int


def profile(example: object, namespace: Mapping[str, object] | None = None) -> Profile:
    """Report an example's time and memory by function. It runs twice in isolation, once for each."""
    return measure(Example.of(example, names_in_force(namespace)), config.current(), masked=False)


def measure(example: Example, settings: Settings, *, masked: bool) -> Profile:
    """The work of `profile`. Tracking memory would distort the times, so it has a run of its own."""
    timing = example.run(timed, settings, masked=masked)
    peaks = example.run(_peaks, settings, masked=masked)
    costs = (
        Cost(one, calls, timing.seconds.get(one, 0), timing.own_seconds.get(one, 0), peaks.get(one, 0))
        for one, calls in timing.calls.items()
        if one.file != PROGRAM_FILE or one.name != "<module>"
    )
    return Profile(timing.outcome, tuple(sorted(costs, key=lambda one: -one.own_seconds)), timing.lines)


def timed(run: Runner) -> Timing:
    """Time the example's own thread. The clock stands still while the tracer works."""
    calls: Counter[Function] = Counter()
    seconds: defaultdict[Function, float] = defaultdict(float)
    own: defaultdict[Function, float] = defaultdict(float)
    lines: defaultdict[tuple[Function, int], float] = defaultdict(float)
    is_users = functools.cache(lambda file: is_user_file(file) and file != "<string>")
    stack: list[_TimedCall] = []
    depths: Counter[Function] = Counter()
    clock, resumed = 0.0, time.perf_counter()

    def charge() -> None:
        nonlocal clock
        if stack:
            clock += (spent := time.perf_counter() - resumed)
            own[stack[-1].function] += spent
            lines[stack[-1].payer, stack[-1].line] += spent

    def leave() -> None:
        call = stack.pop()
        depths[call.function] -= 1
        seconds[call.function] += 0 if depths[call.function] else clock - call.began

    def step(frame: FrameType, event: str, _: object) -> Any:
        nonlocal resumed
        charge()
        is_followed = event != "call" or follows(frame)[0]
        if event == "call" and is_followed:
            calls[function := function_of(frame)] += 1
            depths[function] += 1
            pays = (
                not stack
                or is_users(function.file)
                or stack[-1].payer.file == PROGRAM_FILE
                or not is_users(stack[-1].payer.file)
            )
            payer, line = (function, function.line) if pays else (stack[-1].payer, stack[-1].line)
            stack.append(_TimedCall(function, payer, line, clock))
        elif event == "line" and stack[-1].payer is stack[-1].function:
            stack[-1].line = frame.f_lineno
        elif event == "return":
            leave()
        resumed = time.perf_counter()
        return step if is_followed else None

    def finish() -> None:
        charge()
        while stack:  # At the deadline, no frame reports its end.
            leave()

    sys.settrace(step)
    outcome = run(finish).outcome
    return Timing(
        outcome, dict(calls), dict(seconds), dict(own), dict(sorted(lines.items(), key=lambda one: -one[1]))
    )


def _peaks(run: Runner) -> dict[Function, int]:
    peaks: Counter[Function] = Counter()
    stack: list[_WeighedCall] = []

    def look() -> int:
        now, peak = tracemalloc.get_traced_memory()
        tracemalloc.reset_peak()
        if stack:
            stack[-1].most_bytes = max(stack[-1].most_bytes, peak)
        return now

    def leave() -> None:
        call = stack.pop()
        peaks[call.function] = max(peaks[call.function], call.most_bytes - call.bytes_at_start)
        if stack:
            stack[-1].most_bytes = max(stack[-1].most_bytes, call.most_bytes)

    def step(frame: FrameType, event: str, _: object) -> Callable[..., Any] | None:
        if event == "call" and not follows(frame)[0]:
            return None
        frame.f_trace_lines, now = False, look()
        if event == "call":
            stack.append(_WeighedCall(function_of(frame), now, now))
        elif event == "return":
            leave()
        return step

    def finish() -> None:
        look()
        while stack:
            leave()
        tracemalloc.stop()

    tracemalloc.start()
    sys.settrace(step)
    run(finish)
    return dict(peaks)
