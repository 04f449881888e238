"""The lines that may be the cause, best first, each with what a recorded run showed there."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import linecache
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from semobj.config import Settings
from semobj.objects import words
from semobj.objects.kinds import is_code
from semobj.sandbox.policy import PROGRAM_FILE
from semobj.tours.causes.case import Case, Clue, code, leaves
from semobj.tours.causes.clues import FINDERS
from semobj.tours.tour import Observed, Stop, Waypoint
from semobj.tracing.example import Example, Outcome, Runner
from semobj.tracing.profiling import timed
from semobj.tracing.recording.events import Call, Event
from semobj.tracing.recording.recorder import MOST_EVENTS, record
from semobj.tracing.recording.sites import Site
from semobj.tracing.showing import duration, times
from semobj.tracing.trace import Function, Line, Trace, trace

_MOST_SUSPECTS = 10
_MOST_CLUES = 3000
_MOST_VALUES = 4
_ABOUT_SPEED = re.compile(
    r"\b(slow\w*|sluggish|faster|speed up|bottleneck|quadratic|hangs?|(takes?|taking|took) (so |too |that )?(long|forever|ages)"
    r"|(takes?|taking|eats?|eating|spends?|spending) (up )?(all |most of |so much )?(the |its )?time|time (is )?(go|going|spent))\b",
    re.IGNORECASE,
)
_COMPUTING = (ast.BinOp, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.IfExp, ast.Slice)


@dataclass(frozen=True)
class Suspect:
    stop: Stop
    score: float


@dataclass(frozen=True)
class Findings:
    trace: Trace
    suspects: tuple[Suspect, ...]
    remarks: tuple[str, ...]


def investigate(example: Example, question: str, settings: Settings) -> Findings:
    """Run the example to see what runs, and again to record it. Secrets are masked."""
    ran = trace(example, settings)
    functions, remarks = ran.own_functions(), []
    if ran.outcome.timed_out or (_ABOUT_SPEED.search(question) and not ran.outcome.error):
        return Findings(ran, _slow_lines(example, ran, settings), ())
    outcome, is_whole, suspects = example.run(functools.partial(_suspects, functions, question), settings)
    if outcome.timed_out:
        remarks.append(
            "Recording ran out of time, so only the start of the run was searched. A smaller example helps."
        )
    elif not is_whole:
        remarks.append(f"The run is long, so only its last {MOST_EVENTS // 2:,} steps or so were searched.")
    return Findings(ran, suspects, tuple(remarks))


def _slow_lines(example: Example, ran: Trace, settings: Settings) -> tuple[Suspect, ...]:
    lines = example.run(timed, settings).lines
    whole, stopped = sum(lines.values()) or 1, ran.outcome.timed_out
    shares: defaultdict[tuple[str, int], float] = defaultdict(float)
    owners: dict[Line, Function] = {}
    for (function, line), seconds in lines.items():
        shares[function.file, line] += seconds / whole
        owners.setdefault((function.file, line), function)
    # A run that never ends is the fault of the loop that it is stuck in, whichever line is slowest.
    loops = [
        (file, line)
        for file, line in shares
        if stopped
        and linecache.getline(file, line).lstrip().startswith("while ")
        and any((one.file, one.function) == (file, owners[file, line].name) for one in ran.outcome.stack)
    ]
    chosen = list(dict.fromkeys([*loops[:2], *sorted(shares, key=lambda one: -shares[one])[:5]]))
    brief = replace(settings, timeout=min(settings.timeout, 2))
    values = trace(example, brief, chosen).values
    suspects = []
    for file, line in chosen:
        function, share = owners[file, line], shares[file, line]
        count = times(ran.lines_in(file)[line])
        note = f"This line takes {share:.0%} of the time ({duration(share * whole)}), and ran {count}."
        if (file, line) in loops:
            note = f"This loop had not ended at the time limit. Its test ran {count}."
        seen = tuple(itertools.starmap(Observed, values.get((file, line), [{}])[-1].items()))
        name = re.sub(r"(\.<locals>)?\.<(?!locals)\w+>", "", function.name)
        stop = Stop.at(name, file, line, module=function.module, note=note, values=seen[:_MOST_VALUES])
        suspects.append(Suspect(_in_example(stop, example), share + ((file, line) in loops)))
    return tuple(one for one in suspects if one.score >= 0.02)


def _in_example(stop: Stop, example: Example) -> Stop:
    return replace(stop, code=example.code.splitlines()[stop.line - 1]) if stop.file == PROGRAM_FILE else stop


def _suspects(
    functions: Sequence[Function], question: str, run: Runner
) -> tuple[Outcome, bool, tuple[Suspect, ...]]:
    recording = record(functions, run)
    case = Case(recording, question)
    clues: defaultdict[Line, list[tuple[float, Clue]]] = defaultdict(list)
    for finder in FINDERS:
        best: dict[Line, tuple[float, Clue]] = {}
        # A finder compares and computes with the run's own values, which may raise anything.
        with contextlib.suppress(ArithmeticError, RecursionError):
            for clue in itertools.islice(finder(case), _MOST_CLUES):
                line, score = (
                    (clue.site.file, clue.site.line),
                    clue.weight * case.relevance(clue.evidence, clue.is_dead_end),
                )
                if score > best.get(line, (0, None))[0]:
                    best[line] = score, clue
        for line, scored in best.items():
            clues[line].append(scored)
    nearness = _nearness(case)
    ranked = []
    for line in dict.fromkeys([*clues, *nearness]):
        found = sorted(clues[line], key=lambda one: -one[0])
        near, plain = nearness.get(line, (0.0, None))
        clue = found[0][1] if found else plain
        assert clue
        score = near + sum(weight * share for (weight, _), share in zip(found, (1, 0.2), strict=False))
        score += _wording(clue.site, question)
        ranked.append((score * (0.5 if line[0] == PROGRAM_FILE else 1), clue, plain))
    ranked.sort(key=lambda one: -one[0])
    suspects = tuple(
        Suspect(_stop(case, clue, plain), score) for score, clue, plain in ranked[:_MOST_SUSPECTS]
    )
    return recording.ending.outcome, recording.is_whole, suspects


def _nearness(case: Case) -> dict[Line, tuple[float, Clue]]:
    """Score the lines that the symptom depends on. One that computes is likelier than one that passes on."""
    best: dict[Line, tuple[float, Event]] = {}
    for event, distance in case.distances.items():
        if (
            isinstance(event.node, _COMPUTING)
            or isinstance(event.site.above, ast.AugAssign)
            or event.kind == "fail"
        ):
            kind = 1.0
        else:
            kind = 0.7 if event.is_opaque or event.kind == "write" or event.site.is_test else 0.3
        score = 0.3 * kind * case.relevance(event) / (1 + distance / 10)
        if score > best.get(line := (event.site.file, event.site.line), (0, None))[0]:
            best[line] = score, event
    return {line: (score, _plain_clue(case, event)) for line, (score, event) in best.items()}


def _plain_clue(case: Case, event: Event) -> Clue:
    given = [leaf for one in event.inputs for leaf in leaves(one)]
    if event.kind == "fail":
        return Clue(
            event.site, 0, f"{code(event)} raises {case.recording.ending.outcome.error}.", event, tuple(given)
        )
    if isinstance(event.site.above, ast.Expr) and event.site.function != "<module>":
        return Clue(event.site, 0, "This changes something that the symptom depends on.", event, tuple(given))
    return Clue(
        event.site, 0, f"{case.named(event)}, and the symptom depends on that.", event, (*given, event)
    )


def _wording(site: Site, question: str) -> float:
    shared = words.stems(question) & words.stems(f"{site.function} {linecache.getline(site.file, site.line)}")
    return 0.06 * min(len(shared), 3)


def _stop(case: Case, clue: Clue, plain: Clue | None) -> Stop:
    site = clue.site
    here = [
        one
        for one in (*clue.seen, *(plain.seen if plain and not clue.seen else ()))
        if one.site.statement is site.statement
    ]
    values = {
        str(one.key) if one.kind == "bind" else one.site.text: case.show(one)
        for one in here
        if not is_code(one.value) and one.kind != "fail" and one.site.text != "self"
    }
    seen = [Observed(text, value) for text, value in values.items() if text != value and len(text) < 70]
    at = next(
        iter(here or site.events[-1:] or [one for part in site.parts for one in part.events[-1:]]), None
    )
    path = (*_callers(at.call if at else None), _waypoint(site, "the line itself"))
    return Stop.at(
        site.function,
        site.file,
        site.line,
        module=site.module,
        note=clue.note,
        path=path,
        values=tuple(seen[:_MOST_VALUES]),
    )


def _callers(call: Call | None) -> Iterable[Waypoint]:
    steps: list[Waypoint] = []
    while call and call.asked_at and len(steps) < 8:
        if name := getattr(call.scope.node, "name", None):
            steps.append(_waypoint(call.asked_at, f"calls {name}"))
        call = call.caller
    return reversed(steps)


def _waypoint(site: Site, how: str) -> Waypoint:
    return Waypoint.at(site.function, site.file, site.line, module=site.module, how=how)
