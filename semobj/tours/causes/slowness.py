"""The lines that take the time, or that keep a run from ending."""

import itertools
import linecache
import re
from collections import defaultdict
from dataclasses import replace

from semobj.config import Settings
from semobj.sandbox.policy import PROGRAM_FILE
from semobj.tours.causes.case import Suspect
from semobj.tours.tour import Observed, Stop
from semobj.tracing.example import Example
from semobj.tracing.profiling import timed
from semobj.tracing.showing import duration, times
from semobj.tracing.trace import Function, Line, Trace, trace

_ABOUT_SPEED = re.compile(
    r"""\b(?:slow\w*|sluggish|faster|speed\ up|bottleneck|quadratic|hangs?|crawls?|performance
    | (?:takes?|taking|took)\ (?:so\ |too\ |that\ |much\ )*(?:long|longer|forever|ages)
    | (?:tak|eat|spend|burn|wast)\w*\ (?:up\ |all\ |most\ of\ |so\ much\ |the\ |its\ )*(?:time|cpu)
    | time\ (?:is\ |being\ )*(?:go|going|spent))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_MOST_LINES = 5
_LEAST_SHARE = 0.02
_SECONDS_FOR_VALUES = 2


def is_about_speed(question: str) -> bool:
    return bool(_ABOUT_SPEED.search(question))


def slow_lines(example: Example, ran: Trace, settings: Settings) -> tuple[Suspect, ...]:
    brief = replace(settings, timeout=min(settings.timeout, _SECONDS_FOR_VALUES))
    seconds: defaultdict[Line, float] = defaultdict(float)
    owners: dict[Line, Function] = {}
    for (function, line), spent in example.run(
        timed, brief if ran.outcome.timed_out else settings
    ).lines.items():
        seconds[function.file, line] += spent
        owners.setdefault((function.file, line), function)
    whole = sum(seconds.values()) or 1
    # A run that never ends is the fault of the loop that it is stuck in, whichever line is slowest.
    stuck = {(one.file, one.function) for one in ran.outcome.stack if ran.outcome.timed_out}
    loops = [
        place
        for place, function in owners.items()
        if (function.file, function.name) in stuck and linecache.getline(*place).lstrip().startswith("while ")
    ]
    slowest = sorted(
        (one for one in seconds if seconds[one] >= _LEAST_SHARE * whole), key=lambda one: -seconds[one]
    )
    chosen = list(dict.fromkeys([*loops, *slowest]))[:_MOST_LINES]
    values = trace(example, brief, chosen).values
    suspects = []
    for file, line in chosen:
        function, spent, count = owners[file, line], seconds[file, line], times(ran.lines_in(file)[line])
        note = f"This line takes {spent / whole:.0%} of the time ({duration(spent)}), and ran {count}."
        if is_stuck := (file, line) in loops:
            note = f"This loop had not ended at the time limit. Its test ran {count}."
        seen = tuple(itertools.starmap(Observed, values.get((file, line), [{}])[-1].items()))
        name = re.sub(r"(\.<locals>)?\.<(?!locals)\w+>", "", function.name)
        stop = Stop.at(name, file, line, module=function.module, note=note, values=seen)
        if file == PROGRAM_FILE:
            stop = replace(stop, code="".join(example.code.splitlines()[line - 1 : line]))
        suspects.append(Suspect(stop, spent / whole + is_stuck))
    return tuple(suspects)
