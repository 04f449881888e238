"""Trying a proposed answer: run it in isolation, check it, and mend what is mechanical."""

import dataclasses
import textwrap
from dataclasses import dataclass
from typing import Any

from semobj.agent.checks.comparisons import Watch
from semobj.agent.checks.follow_ups import check_follow_up
from semobj.agent.checks.form import check_form
from semobj.agent.checks.naming import check_naming
from semobj.agent.checks.ranking import check_ranking
from semobj.agent.checks.spellings import check_spellings
from semobj.agent.checks.ties import Ties
from semobj.agent.checks.typed import as_type, fits, type_name
from semobj.agent.checks.units import check_units
from semobj.agent.checks.wording import check_copies, check_reading, check_wording
from semobj.agent.question import Question
from semobj.agent.tidy_view import with_tidying
from semobj.changes.rehearsal import rehearse
from semobj.errors import EvaluationError, SecretUsed
from semobj.objects.kinds import is_a
from semobj.objects.preview import preview
from semobj.objects.sketch import Sketch
from semobj.sandbox.program import run_program
from semobj.tools.code import Code, Finding
from semobj.tools.hints import explain
from semobj.tools.workbench import Workbench

_MOST_MENDS = 5


@dataclass(frozen=True)
class Trial:
    """A program with its result, and what the checks hold against it."""

    code: str
    findings: tuple[Finding, ...] = ()
    value: Any = None
    preview: str = ""
    is_empty: bool = False
    """The result is zero, false or empty, which is also what a mistaken filter gives."""

    @property
    def blocked(self) -> bool:
        return any(finding.blocks for finding in self.findings)

    @property
    def objections(self) -> str:
        return " ".join(finding.text for finding in self.findings)


def try_program(code: str, question: Question, bench: Workbench, *, mend: bool) -> Trial:
    """Run and check a program. With `mend`, apply each mechanical fix and try again."""
    if mend and not question.is_command:
        code = with_tidying(textwrap.dedent(code).strip(), bench.sketch)
    trial = _try(bench.complete(code), question, bench)
    for _ in range(_MOST_MENDS * mend):
        # An improvement must not hide a doubt about the program that it improves.
        due = [finding for finding in trial.findings if not finding.optional] or trial.findings
        fix = next((finding.fix for finding in due if finding.fix), None)
        if fix is None or fix == trial.code:
            break
        trial = _try(bench.complete(fix), question, bench)
    return dataclasses.replace(trial, findings=tuple(one for one in trial.findings if not one.optional))


def _try(code: str, question: Question, bench: Workbench) -> Trial:
    try:
        trial = _rehearsed(code, bench) if question.is_command else _answered(code, question, bench)
    except SecretUsed:
        raise
    except EvaluationError as error:
        return Trial(code, (Finding(bench.shareable(error), blocks=True),))
    if trial.blocked:
        return trial
    parsed = Code(code)
    findings = [*trial.findings, *check_wording(parsed, question, bench.sketch)]
    if question.is_command:
        findings += check_copies(parsed, bench.sketch)
    else:
        findings += [
            *check_reading(parsed, bench.variables),
            *check_follow_up(parsed, question),
            *check_ranking(parsed, question.text, bench.sketch),
            *check_spellings(parsed, bench.sketch),
            *check_units(parsed, question.text, bench.sketch),
        ]
    return dataclasses.replace(trial, findings=tuple(findings))


def _answered(code: str, question: Question, bench: Workbench) -> Trial:
    return bench.run(_run_and_check, code, question.text, question.returns, code=code, live=True)


def _rehearsed(code: str, bench: Workbench) -> Trial:
    """Rehearse a command. A watched run finds the fix for an error, or a filter that never holds."""
    guarded = bench.settings.isolation != "none"
    findings = bench.run(_run_and_check, code, None, None, code=code).findings if guarded else ()
    try:
        change = rehearse(code, bench.variables, bench.settings)
    except EvaluationError:
        if any(finding.blocks for finding in findings):
            return Trial(code, findings)
        raise
    # What the sandbox refused in the watched run is one of the change's named effects.
    doubts = [finding for finding in findings if not finding.blocks]
    shown = "Rehearsed." if bench.structure_only else change.diff
    return Trial(code, tuple(doubts), change, shown, is_empty=change.empty)


def _run_and_check(
    code: str,
    question: str | None,
    returns: object,
    sketch: Sketch,
    structure_only: bool,
    variables: dict[str, Any],
) -> Trial:
    try:
        watch = Watch(parsed := Code(code))
    except (SyntaxError, ValueError) as error:
        return Trial(code, (Finding(f"{type(error).__name__}: {error}", blocks=True),))
    ties = Ties()
    ties.watch(watch.tree)
    try:
        value = run_program(watch.tree, ties.variables | variables | watch.variables).value
    except SecretUsed:
        raise
    except EvaluationError as error:
        # A search that found nothing has its cause in a comparison.
        searched = isinstance(error.__cause__, StopIteration | IndexError | ValueError | ZeroDivisionError)
        causes = watch.findings(sketch, structure_only=structure_only) if searched else ()
        return Trial(code, (explain(error, code, sketch, structure_only=structure_only), *causes))
    findings = list(watch.findings(sketch, structure_only=structure_only))
    if question is None:
        return Trial(code, tuple(findings))
    findings += ties.findings(parsed)
    if returns is None:
        findings += check_form(value, parsed, question, sketch)
        findings += check_naming(value, parsed, question, sketch, variables)
    elif not fits(value := as_type(value, returns), returns):
        findings.append(
            Finding(f"The result is a {type(value).__name__}, not {type_name(returns)}.", blocks=True)
        )
    return Trial(
        code, tuple(findings), value, preview(value, structure_only=structure_only), _is_empty(value)
    )


def _is_empty(value: Any) -> bool:
    if is_a(value, "pandas.NDFrame", "numpy.ndarray"):
        return bool(value.size == 0)
    plain = isinstance(value, int | float | str | list | tuple | set | dict | None) or is_a(
        value, "numpy.generic"
    )
    return plain and not value
