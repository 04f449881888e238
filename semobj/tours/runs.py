"""What an example really ran: as moves of the exploration graph, and as values at its lines."""

import contextlib
import re
from collections.abc import Iterable, Iterator

from semobj.config import Settings
from semobj.errors import EvaluationError
from semobj.source.navigation.codebase import Codebase
from semobj.source.navigation.links import Link
from semobj.source.navigation.outline import Definition, Spot
from semobj.source.ownership import file_of
from semobj.tours.scent import verbatim
from semobj.tours.sightings import Sighting, sightings
from semobj.tours.tour import Observed
from semobj.tracing.example import Example
from semobj.tracing.trace import Call, Function, Line, trace

_MOST_VALUES = 8


class ExampleRun:
    """Until an example is recorded, nothing ran."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self.lines: dict[str, set[int]] = {}
        """The lines that ran, by file."""
        self.sightings: set[Sighting] = set()
        self.remarks: list[str] = []
        self.code = ""
        self._calls: dict[str, list[Call]] = {}
        self._natives: dict[Line, set[str]] = {}
        self._values: dict[Line, list[dict[str, str]]] = {}
        self._repeatable: tuple[Example, Settings] | None = None

    def record(self, example: Example, question: str, settings: Settings) -> None:
        self.code = example.code
        try:
            ran = trace(example, settings)
        except EvaluationError as error:
            self.remarks.append(f"The example could not be recorded, so only the source was read. {error}")
            return
        for function, line in ran.lines:
            self.lines.setdefault(file_of(function.file), set()).add(line)
        for call in ran.calls:
            self._calls.setdefault(file_of(call.caller.file), []).append(call)
        self._natives = ran.natives
        if ran.outcome.error:
            self.remarks.append(f"The example {ran.outcome}. What ran until then was searched.")
        if not ran.outcome.timed_out:
            self._repeatable = example, settings
            if quoted := [*verbatim(question), *re.findall(r"\b(?:\d+|true|false)\b", question.lower())]:
                with contextlib.suppress(EvaluationError):
                    self.sightings = sightings(example, quoted, settings)

    def watch(self, spots: Iterable[Spot]) -> None:
        """Run the example again, if that is needed to know the values at these places."""
        lines = {line for spot in spots for line in self._lines_of(spot)} - self._values.keys()
        if lines and self._repeatable:
            self._values |= {line: [] for line in lines}
            with contextlib.suppress(EvaluationError):
                self._values |= trace(*self._repeatable, watch=lines).values

    def values_at(self, spot: Spot) -> tuple[Observed, ...]:
        """Return the distinct values of the first few visits to a watched place."""
        visits = (visit for line in self._lines_of(spot) for visit in self._values.get(line, ()))
        seen = dict.fromkeys(Observed(*pair) for visit in visits for pair in visit.items())
        return tuple(seen)[:_MOST_VALUES]

    def natives_at(self, spot: Spot) -> list[str]:
        """Name the functions in C that a statement called."""
        return sorted({name for line in self._lines_of(spot) for name in self._natives.get(line, ())})

    def reached(self, spot: Spot) -> bool:
        return bool(self.lines_in(spot.definition) if spot.is_head else self._lines_of(spot))

    def lines_in(self, definition: Definition) -> set[int]:
        """Return the lines of a function's body that ran. Its `def` runs earlier, and says nothing."""
        ran = self.lines.get(definition.source.file)
        if not ran or definition.kind != "function":
            return set()
        return {line for line in definition.own_lines if line >= definition.body_line and line in ran}

    def calls_from(self, spot: Spot) -> Iterator[Link]:
        here = spot.definition
        if calls := self._calls.get(here.source.file):
            lines = self.lines_in(here) if spot.is_head else here.statement_at(spot.line)
            for call in calls:
                for target in self._entered(call.callee, set()) if call.line in lines else ():
                    if target is not here:
                        yield Link(Spot(here, call.line), target.head, "ran", target.name)

    def _lines_of(self, spot: Spot) -> list[Line]:
        file = spot.definition.source.file
        return [
            (file, line)
            for line in spot.definition.statement_at(spot.line)
            if line in self.lines.get(file, ())
        ]

    def _entered(self, function: Function, passed: set[Function]) -> Iterator[Definition]:
        file = file_of(function.file)
        if self._codebase.is_python(file):
            source = self._codebase.open(file)
            if source and (found := source.spot_at(function.line).definition).kind == "function":
                yield found
        elif function not in passed:  # Generated code, such as a compiled template, is passed through.
            passed.add(function)
            for call in self._calls.get(file, ()):
                if call.caller == function:
                    yield from self._entered(call.callee, passed)
