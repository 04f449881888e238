"""Tools that run an example and report what happened inside. A docstring is a manual for the model."""

import dataclasses
from collections.abc import Mapping

from semobj.config import Settings
from semobj.errors import UsageError
from semobj.objects.preview import clip, structure
from semobj.objects.secrets import redact
from semobj.tracing.example import Example, Outcome
from semobj.tracing.placing import place
from semobj.tracing.probes import Probe, normal, split
from semobj.tracing.probing import function_named, run_probes
from semobj.tracing.profiling import measure
from semobj.tracing.questions import Record
from semobj.tracing.run import Hit, Run
from semobj.tracing.summary import detail, summary

RUN_TOOLS = ("probe", "hits", "ran", "history", "profile")
NOT_PROBED = "Not probed: "

_LONGEST = 3000
_HITS_PER_PAGE = 20


class RunTools:
    """Examples are Python over `variables`. Secrets are masked, and `share="structure"` is obeyed."""

    def __init__(self, variables: Mapping[str, object], settings: Settings) -> None:
        self._variables, self._settings = variables, settings
        self._structure_only = settings.share == "structure"
        self.runs: list[Run] = []

    def probe(self, example: str, function: str, expressions: str) -> str:
        """Run `example` (Python) and record expressions inside `function`, as they stand in its source.

        Separate them with `;`. A variable is recorded at every read and binding. Variants: `total:12` (one
        line), `qty when qty < 0`, `stack: x`, `thread: x`, `time: f(x)`, `count: x`.
        """
        if not (texts := split(expressions)):
            raise UsageError("Name at least one expression, such as a variable of the function.")
        try:
            target = function_named(function, self._variables)
        except UsageError:
            target = self._record(example).function(function)
        probes, problems = [], []
        for text in texts:
            try:
                place([(target, probe := Probe.of(text))])
                probes.append(probe)
            except UsageError as error:
                problems.append(self._shareable(error))
        if not probes:
            raise UsageError("\n".join(dict.fromkeys(problems)))
        self.runs.append(run := self._run(example, {target: probes}))
        left_out = (NOT_PROBED + " ".join(problem.split()) for problem in problems)
        return self._report(run.outcome, *left_out, *summary(run, self._show))

    def hits(self, expression: str = "", where: str = "", page: int = 1) -> str:
        """List the hits of the last `probe` in order of execution: all, or one expression's.

        `where` is a condition over the function's variables and `value`, and searches the whole run.
        """
        if not self.runs:
            raise UsageError("There are no hits yet. Call probe first.")
        run, wanted = self.runs[-1], normal(Probe.of(expression).expression) if expression else None
        probes = {
            target: [one for one in listed if wanted in (None, normal(one.expression))]
            for target, listed in run.probes.items()
        }
        if not any(probes.values()):
            raise UsageError(f"{expression} was not probed. The last run has: {'; '.join(run.counts)}")
        if where:
            narrowed = {
                key: [dataclasses.replace(one, when=where) for one in listed]
                for key, listed in probes.items()
            }
            run = self._run(run.example, narrowed)
            self.runs.insert(-1, run)  # The next query is about the whole run again.
        log = [hit for hit in run.log if wanted in (None, normal(hit.expression))]
        start = (max(page, 1) - 1) * _HITS_PER_PAGE
        lines = [self._line(hit) for hit in log[start : start + _HITS_PER_PAGE]]
        pages = (
            f"{len(log):,} hits are kept; page {max(page, 1)} of {max(-(-len(log) // _HITS_PER_PAGE), 1)}."
        )
        return self._report(None, *lines, pages, *run.remarks)

    def ran(self, example: str, function: str = "", line: int = 0) -> str:
        """Run `example` and see which functions ran.

        With `function`, see its branches. With `line` too, see why that line was not reached.
        """
        record = self._record(example)
        if not function:
            return self._report(record.outcome, record.functions())
        return self._report(
            record.outcome, record.why_not(function, line) if line else record.branches(function)
        )

    def history(self, example: str, of: str, function: str = "") -> str:
        """Run `example` and follow a variable, field, item or literal: types, who changed it, its origin."""
        record = self._record(example)
        reports = [ask(of, function) for ask in (record.types, record.changes, record.origin)]
        found = [str(one) for one in reports if one.facts]
        return self._report(record.outcome, *(found or [f"The run never has {of}."]))

    def profile(self, example: str) -> str:
        """Run `example` and see its time and memory by function, and its slowest lines."""
        found = measure(self._example(example), self._settings, masked=True)
        return self._report(found.outcome, found.table())

    def _example(self, code: str) -> Example:
        return Example.of(code, self._variables)

    def _record(self, code: str) -> Record:
        return Record(
            self._example(code), self._variables, self._settings, structure_only=self._structure_only
        )

    def _run(self, code: str, probes: Mapping[object, list[Probe]]) -> Run:
        try:
            run = run_probes(self._example(code), probes, self._variables, self._settings, masked=True)
        except UsageError as error:
            raise UsageError(self._shareable(error)) from None
        if self._structure_only:
            run = dataclasses.replace(
                run, remarks=("A condition raised, which counted as false.",) * bool(run.remarks)
            )
        run.hand_over()
        return run

    def _shareable(self, error: UsageError) -> str:
        problem, _, nearest = redact(str(error)).partition(" The nearest ones are: ")
        if self._structure_only:  # Source may hold values.
            nearest = "; ".join(one for one in nearest.split("; ") if one.isidentifier())
        return problem + f" The nearest ones are: {nearest}" * bool(nearest)

    def _line(self, hit: Hit) -> str:
        place = f"#{hit.order} {hit.function}:{hit.line}"
        return f"{place} {hit.expression} = {self._show(hit)} {detail(hit)}".rstrip()

    def _show(self, hit: Hit) -> str:
        return structure(hit.value) if self._structure_only else hit.text

    def _report(self, outcome: Outcome | None, *parts: object) -> str:
        lines = [str(one) for one in parts]
        if outcome and self._structure_only and not outcome.timed_out:
            kind = outcome.error.partition(":")[0]
            lines.insert(0, f"The example raised {kind}." if kind else "The example returned.")
        elif outcome:
            where = (
                f" in {outcome.stack[-1].function}, line {outcome.stack[-1].line}" if outcome.stack else ""
            )
            lines.insert(0, f"The example {outcome}{where}.")
        return clip(redact("\n".join(lines)), _LONGEST)
