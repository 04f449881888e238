"""Questions about a run that need no guess at where to put a probe."""

import functools
import linecache
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import CodeType

from semobj import config
from semobj.config import Settings
from semobj.errors import UsageError
from semobj.sandbox.policy import PROGRAM_FILE
from semobj.source.syntax import FunctionNode
from semobj.tracing.branches import branches, obstacle
from semobj.tracing.example import Example, names_in_force
from semobj.tracing.functions import functions_of, live_functions, place_of
from semobj.tracing.probes import normal
from semobj.tracing.probing import function_named
from semobj.tracing.recording.histories import Fact, histories
from semobj.tracing.recording.studying import study
from semobj.tracing.showing import place_name, times
from semobj.tracing.sources import SourceFile, lines_with_code
from semobj.tracing.trace import Function, trace

_MOST_FUNCTIONS = 40


@dataclass(frozen=True, repr=False)
class Report:
    """An answer: a headline, and the facts behind it."""

    headline: str
    facts: tuple[Fact, ...] = ()

    def __repr__(self) -> str:
        lines = (
            f"  {one.function} ({place_name(one.file, one.line)}): {one.text}"
            if one.file
            else f"  {one.text}"
            for one in self.facts
        )
        return "\n".join([self.headline, *lines])


def record(example: object, namespace: Mapping[str, object] | None = None) -> Record:
    """Run an example in isolation, to ask what happened in it. Secrets are masked.

    run = record("total(cart)")
    run.functions(); run.branches(total); run.why_not(total, 14)
    run.types("qty"); run.changes("cart.discount"); run.origin("price", line_price)
    """
    names = names_in_force(namespace)
    return Record(Example.of(example, names), names, config.current())


class Record:
    """What ran. A question about values runs the example again."""

    def __init__(
        self,
        example: Example,
        namespace: Mapping[str, object],
        settings: Settings,
        *,
        structure_only: bool = False,
    ) -> None:
        self._example, self._namespace, self._settings = example, namespace, settings
        self._structure_only = structure_only
        self._trace = trace(example, settings)
        self.outcome = self._trace.outcome
        self._history = functools.cache(self._recorded)

    def __repr__(self) -> str:
        return f"<Record of {self._example.code!r}, which {self.outcome}>"

    def functions(self) -> Report:
        """Which functions ran, in the order of their first calls? Those of libraries are only counted."""
        own = [one for one in self._trace.own_functions() if not re.search(r"<(\w+comp|genexpr)>$", one.name)]
        facts = [Fact(one.name, one.file, one.line, times(self._trace.functions[one])) for one in own]
        others = {one.module.partition(".")[0] for one in self._trace.functions if one.file != PROGRAM_FILE}
        others -= {one.module.partition(".")[0] for one in own}
        more = [f"... and {len(facts) - _MOST_FUNCTIONS:,} more"] * (len(facts) > _MOST_FUNCTIONS)
        more += [f"and code of {', '.join(sorted(others)[:12])}"] * bool(others)
        shown = (*facts[:_MOST_FUNCTIONS], *(Fact("", "", 0, text) for text in more))
        return Report("These functions ran:" if own else "No Python function ran.", shown)

    def branches(self, function: object) -> Report:
        """Which ways did each `if`, loop, handler and `case` of a function go?"""
        found, definition, _ = self._definition(function)
        if found not in self._trace.functions:
            return Report(f"{found.name} was never called.")
        ways = branches(definition, self._trace.lines_in(found.file))
        facts = (
            Fact(found.name, found.file, line, self._with_code(found, line, text)) for line, text in ways
        )
        return Report(
            f"{found.name} ran {times(self._trace.functions[found])}.", tuple(facts)[:_MOST_FUNCTIONS]
        )

    def why_not(self, function: object, line: int) -> Report:
        """Why was this line of the file or cell not reached?"""
        if type(line) is not int:
            raise UsageError(f"A line is a number, as in why_not(total, 14), not {line!r:.60}.")
        found, definition, code = self._definition(function)
        counts, opening = self._trace.lines_in(found.file), ""
        if not counts[line]:
            if found not in self._trace.functions:
                return Report(f"{found.name} was never called.", self._obstacles(self._missed_calls(found)))
            # No run ever reports a comment, an `else:` or the `def` itself, whichever way it went.
            later = [one for one in lines_with_code(code) if one >= line and one != found.line]
            if later and found.line <= line < min(later):
                opening, line = f"Line {line} has no code of its own. ", min(later)
        if counts[line]:
            return Report(f"{opening}Line {line} was reached {times(counts[line])}.")
        return Report(f"{opening}Line {line} was not reached.", self._obstacles([(found, definition, line)]))

    def types(self, variable: str, function: object = None) -> Report:
        """Which types did a variable or expression have?"""
        return self._about("types", variable, function, f"The types of {variable}:")

    def changes(self, field: str, function: object = None) -> Report:
        """When did a field, item or variable change, and who changed it?"""
        return self._about("changes", field, function, f"The changes to {field}:")

    def origin(self, expression: str, function: object = None) -> Report:
        """Where was the last value of an expression first made? A literal such as `500` stands for itself."""
        return self._about("origin", expression, function, f"The way of {expression}, from its start:")

    def function(self, given: object) -> object:
        """Look up a function by name, first among those that ran."""
        ran = self._trace.named(given) if isinstance(given, str) else None
        return (ran and live_functions([ran]).get(ran)) or function_named(given, self._namespace)

    def _about(self, aspect: str, expression: str, function: object, headline: str) -> Report:
        if not isinstance(expression, str) or not normal(expression := expression.strip().strip("`")):
            raise UsageError(
                'Name a variable, field or expression as text, such as "qty" or "cart.discount".'
            )
        found = self._definition(function)[0] if function else None
        facts = self._history(expression, found)[aspect]
        return Report(headline if facts else f"The run shows no {aspect} of {expression}.", tuple(facts))

    def _recorded(self, expression: str, function: Function | None) -> dict[str, list[Fact]]:
        # Library code is recorded where it may matter: if it is asked about, or names the field.
        names = set(re.findall(r"\w+", expression)[-1:])
        others = [one for one in self._trace.functions if one.file != PROGRAM_FILE]
        naming = {
            one
            for one, line in self._trace.lines
            if any(f".{name}" in linecache.getline(one.file, line) for name in names)
        }
        chosen = [*self._trace.own_functions(), *(one for one in others if one in naming or one == function)]
        job = functools.partial(
            histories, expression, function.name if function else "", self._structure_only
        )
        return study(self._example, self._trace, chosen, job, self._settings)

    def _definition(self, given: object) -> tuple[Function, FunctionNode, CodeType]:
        target = self.function(given)
        functions = [one for group in functions_of(target) for one in group]
        if not functions or isinstance(target, type):
            raise UsageError(f"{getattr(given, '__name__', given)!s:.60} is no function with Python source.")
        code, module = functions[0].__code__, str(functions[0].__globals__.get("__name__"))
        place = place_of(code)
        found = next((one for one in self._trace.functions if one[:3] == place), Function(*place, module))
        return found, SourceFile(code.co_filename, module).definition_of(code), code

    def _missed_calls(self, missed: Function) -> Iterable[tuple[Function, FunctionNode, int]]:
        """Yield the lines that name a function and did not run, in the functions that did."""
        mention = re.compile(rf"\b{re.escape(missed.name.rpartition('.')[2])}\b")
        own = (one for one in self._trace.own_functions() if not one.name.endswith(">"))
        for caller, live in live_functions(own).items():
            counts = self._trace.lines_in(caller.file)
            lines = sorted({line for *_, line in live.__code__.co_lines() if line and not counts[line]})
            for line in (one for one in lines if mention.search(linecache.getline(caller.file, one))):
                yield caller, self._definition(live)[1], line

    def _obstacles(self, lines: Iterable[tuple[Function, FunctionNode, int]]) -> tuple[Fact, ...]:
        found = [(one, obstacle(node, line, self._trace.lines_in(one.file))) for one, node, line in lines][:5]
        watched = [(one.file, reason.line) for one, reason in found]
        values = (
            trace(self._example, self._settings, watched).values if found and not self._structure_only else {}
        )
        facts = []
        for one, reason in found:
            visits = values.get((one.file, reason.line), [])
            seen = "; ".join(
                dict.fromkeys(
                    ", ".join(f"{name} = {text}" for name, text in visit.items()) for visit in visits
                )
            )
            text = self._with_code(one, reason.line, reason.why) + f" ({seen})" * bool(seen)
            facts.append(Fact(one.name, one.file, reason.line, text))
        if self.outcome.error and self.outcome.stack:
            how = "an exception" if self._structure_only else self.outcome.error
            facts.append(Fact(*self.outcome.stack[-1], f"the run ended here with {how}"))
        return tuple(facts)

    def _with_code(self, function: Function, line: int, text: str) -> str:
        source = linecache.getline(function.file, line).strip().removesuffix(":")
        return f"`{source:.100}`: {text}" if source and not self._structure_only else text
