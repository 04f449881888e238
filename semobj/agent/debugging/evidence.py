"""The suspects of one question, and everything that runs have shown about them."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from semobj.config import Settings
from semobj.errors import EvaluationError, UsageError
from semobj.objects.secrets import HIDDEN, redact
from semobj.tours.causes.suspects import Findings
from semobj.tours.tour import Stop
from semobj.tracing.example import Example
from semobj.tracing.functions import live_functions
from semobj.tracing.placing import place
from semobj.tracing.probes import Probe
from semobj.tracing.probing import run_probes

_RETESTED = 5
_LITERAL = re.compile(
    r"""(?<!\w)'([^']*)'(?!\w)|"([^"]*)"|\u2018(.*?)\u2019|\u201c(.*?)\u201d|\b(None|True|False)\b|(?<![\w.])(-?\d+(?:\.\d+)?)"""
)
_CIRCULAR = re.compile(r"\A((`[^`]+`) (?:is|gives) .*\.) It reaches [^`]+ as \2\.")
_LINE_NUMBER = re.compile(r"\b(?:lines?|suspects?|option) \d+(?:(?:, | and | to |-)\d+)*", re.IGNORECASE)


class Evidence:
    def __init__(
        self,
        example: Example,
        question: str,
        namespace: Mapping[str, object],
        findings: Findings,
        settings: Settings,
    ) -> None:
        self.example, self.question, self.namespace, self.settings = example, question, namespace, settings
        self.trace, self.suspects = findings.trace, list(findings.suspects)
        self.ending, self.remarks = findings.ending, list(findings.remarks)
        self.seen = [self.ending, example.code, *(described(one.stop) for one in self.suspects)]
        """What runs have shown, as text. An explanation may quote nothing else."""

    def retest(self) -> None:
        """Put probes on the best suspects. One whose values do not come again loses its place."""
        live = {(one.file, one.name): found for one, found in live_functions(self.trace.functions).items()}
        probes: defaultdict[object, list[Probe]] = defaultdict(list)
        for stop in (one.stop for one in self.suspects[:_RETESTED]):
            outermost = stop.function.partition(".<locals>")[0]
            function = live.get((stop.file, stop.function)) or live.get((stop.file, outermost))
            for seen in stop.values if function else ():
                with contextlib.suppress(UsageError):  # The value may be from another line of the statement.
                    place([(function, probe := Probe(seen.expression, stop.line))])
                    probes[function] += [probe] * (probe not in probes[function])
        if not any(probes.values()) or self.trace.outcome.timed_out:
            return
        try:
            run = run_probes(self.example, probes, self.namespace, self.settings, masked=True)
        except EvaluationError as error:
            self.remarks.append(f"The suspects could not be probed: {error}")
            return
        run.hand_over()
        again: defaultdict[tuple[str, int | None, str], set[str]] = defaultdict(set)
        for hit in run.log:
            again[hit.spot.listing.file, hit.spot.probe.line, hit.expression].add(hit.text)
        is_whole = len(run.log) == sum(run.counts.values())
        for index, suspect in enumerate(self.suspects):
            stop = suspect.stop
            simple = [one for one in stop.values if _LITERAL.fullmatch(one.value) and HIDDEN not in one.value]
            if is_whole and any(
                one.value not in again.get((stop.file, stop.line, one.expression), [one.value])
                for one in simple
            ):
                note = f"{stop.note} A second run had other values here."
                self.suspects[index] = replace(
                    suspect, stop=replace(stop, note=note), score=suspect.score * 0.8
                )
        self.suspects.sort(key=lambda one: -one.score)

    def unobserved(self, explanation: str) -> list[str]:
        """Return the values that an explanation quotes and that no run has shown."""
        seen = _without_separators("\n".join(self.seen))
        numbers = {float(one) for one in re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?", seen)}
        missing = []
        for found in _LITERAL.finditer(_without_separators(_LINE_NUMBER.sub("", explanation))):
            text = next(one for one in found.groups() if one is not None)
            is_seen = (
                float(text) in numbers if found[6] else re.search(rf"(?<!\w){re.escape(text)}(?!\w)", seen)
            )
            missing += [found[0]] * (not is_seen)
        return missing


def likeliest(stop: Stop) -> str:
    return f"The likeliest cause is in {stop.function}. {without_repeats([stop])[0].note}"


def without_repeats(stops: Iterable[Stop]) -> list[Stop]:
    """Word the notes for reading in this order: none repeats itself, or one before it."""
    first_with: dict[str, Stop] = {}
    worded = []
    for stop in stops:
        note = _CIRCULAR.sub(r"\1", stop.note)
        if (first := first_with.setdefault(note, stop)) is not stop:
            note = f"This line has a part in what was seen at line {first.line} of {first.function}."
        worded.append(replace(stop, note=note))
    return worded


def described(stop: Stop) -> str:
    """Give a suspect's code and what was seen there, for a model."""
    values = [f"{one.expression} = {one.value}" for one in stop.values if one.value not in stop.note]
    return redact(f"{stop.code.strip():.160}\n   {stop.note} {', '.join(values)}".rstrip())


def _without_separators(text: str) -> str:
    return re.sub(r"(?<=\d)[,_](?=\d{3}\b)", "", text)
