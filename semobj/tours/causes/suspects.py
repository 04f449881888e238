"""The lines that may be the cause, best first, each with what a recorded run showed there."""

import ast
import functools
import itertools
import linecache
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from semobj.config import Settings
from semobj.objects import words
from semobj.objects.kinds import is_code
from semobj.sandbox.policy import PROGRAM_FILE
from semobj.tours.causes.case import Case, Clue, Suspect
from semobj.tours.causes.clues import FINDERS
from semobj.tours.causes.slowness import is_about_speed, slow_lines
from semobj.tours.tour import Observed, Stop, Waypoint
from semobj.tracing.deadline import OutOfTime, stopped_after
from semobj.tracing.example import Example, error_text
from semobj.tracing.recording.events import Call, Event, Recording
from semobj.tracing.recording.sites import Site
from semobj.tracing.recording.studying import study
from semobj.tracing.trace import Line, Trace, trace

_MOST_SUSPECTS = 10
_MOST_CLUES = 3000
_MOST_VALUES = 4
_SECONDS_FOR_CLUES = 4
_COMPUTING = (ast.BinOp, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.IfExp, ast.Slice)


@dataclass(frozen=True)
class Findings:
    trace: Trace
    ending: str
    """How the run ended, with the secrets hidden that the run itself made."""
    suspects: tuple[Suspect, ...]
    remarks: tuple[str, ...]


def investigate(example: Example, question: str, settings: Settings) -> Findings:
    """Run the example to see what runs, and again to record it. Secrets are masked."""
    ran = trace(example, settings)
    if ran.outcome.timed_out:  # That may be the tracer's doing.
        ran = replace(ran, outcome=example.outcome(settings))
    if ran.outcome.timed_out or (is_about_speed(question) and not ran.outcome.error):
        return Findings(ran, str(ran.outcome), slow_lines(example, ran, settings), ())
    return Findings(
        ran, *study(example, ran, ran.own_functions(), functools.partial(_search, question), settings)
    )


def _search(question: str, recording: Recording) -> tuple[str, tuple[Suspect, ...], tuple[str, ...]]:
    remarks = recording.shortfalls
    case = Case(recording, question)
    clues, nearness = _clues(case, remarks), _nearness(case)
    ranked = []
    for line in dict.fromkeys([*clues, *nearness]):
        found = sorted(clues[line], key=lambda one: -one[0])
        near, plain = nearness.get(line) or (0.0, found[0][1])
        clue = found[0][1] if found else plain
        score = near + _wording(clue.site, question)
        score += sum(weight * share for (weight, _), share in zip(found, (1, 0.2), strict=False))
        ranked.append((score * (0.5 if line[0] == PROGRAM_FILE else 1), clue, plain))
    ranked.sort(key=lambda one: -one[0])
    suspects = (Suspect(_stop(case, clue, plain), score) for score, clue, plain in ranked[:_MOST_SUSPECTS])
    return recording.hidden(str(recording.ending.outcome)), tuple(suspects), tuple(remarks)


def _clues(case: Case, remarks: list[str]) -> defaultdict[Line, list[tuple[float, Clue]]]:
    """Return each finder's best clue for each line, with its score."""
    clues: defaultdict[Line, list[tuple[float, Clue]]] = defaultdict(list)
    until = time.monotonic() + _SECONDS_FOR_CLUES
    for finder in FINDERS:
        best: dict[Line, tuple[float, Clue]] = {}
        name = finder.__name__.replace("_", " ")
        try:
            with stopped_after(max((until - time.monotonic()) / 3, 0.05), inside=__file__):
                for clue in itertools.islice(finder(case), _MOST_CLUES):
                    line = clue.site.file, clue.site.line
                    score = clue.weight * case.relevance(clue.evidence, clue.is_dead_end)
                    if line not in best or score > best[line][0]:
                        best[line] = score, clue
        except OutOfTime:
            remarks.append(f"The search for {name} was cut short.")
        except Exception as error:  # A finder computes with the run's own values, which may do anything.
            remarks.append(f"The search for {name} met a {type(error).__name__}.")
        for line, scored in best.items():
            clues[line].append(scored)
    return clues


def _nearness(case: Case) -> dict[Line, tuple[float, Clue]]:
    """Score the lines that the symptom depends on. One that computes is likelier than one that passes on."""
    best: dict[Line, tuple[float, Event]] = {}
    # What happens inside a library is not recorded, so a call with an effect may matter in unseen ways.
    effects = (one for one in case.events(ast.Call)[-_MOST_CLUES:] if isinstance(one.site.above, ast.Expr))
    for event, distance in (dict.fromkeys(effects, 0.0) | case.distances).items():
        site = event.site
        if isinstance(site.node, _COMPUTING) or isinstance(site.above, ast.AugAssign) or event.kind == "fail":
            kind = 1.0
        else:
            kind = 0.7 if event.is_opaque or event.kind == "write" or site.is_test else 0.3
        line, score = (site.file, site.line), 0.3 * kind * case.relevance(event) / (1 + distance / 10)
        if line not in best or score > best[line][0]:
            best[line] = score, event
    return {
        line: (score, Clue.at(event, 0, _plain_note(case, event))) for line, (score, event) in best.items()
    }


def _plain_note(case: Case, event: Event) -> str:
    if event.kind == "fail":
        return f"This raises {case.recording.hidden(error_text(event.value))}."
    if isinstance(event.site.above, ast.Expr) and event.site.function != "<module>":
        return "This has an effect that the symptom may depend on."
    return f"{case.named(event)}, and the symptom depends on that."


def _wording(site: Site, question: str) -> float:
    shared = words.stems(question) & words.stems(f"{site.function} {linecache.getline(site.file, site.line)}")
    return 0.06 * min(len(shared), 3)


def _stop(case: Case, clue: Clue, plain: Clue) -> Stop:
    site = clue.site
    here = [one for one in clue.seen or plain.seen if one.site.statement is site.statement]
    values = {
        one.spelling: case.show(one)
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
