"""A capable model's part: to form hypotheses, and to test them with probes until one stands."""

from collections.abc import Callable, Generator
from typing import Any

from semobj.agent import briefing
from semobj.agent.debugging.choosing import Ask, Verdict
from semobj.agent.debugging.evidence import Evidence, described, likeliest, without_repeats
from semobj.agent.toolbox import arguments_of, spec_of
from semobj.errors import EvaluationError, UsageError
from semobj.models.protocol import Message, Request, ToolCall
from semobj.objects.preview import clip
from semobj.objects.secrets import redact
from semobj.source.syntax import first_line
from semobj.tools.probing import NOT_PROBED, RUN_TOOLS, RunTools
from semobj.tours.tour import Observed, Stop
from semobj.tracing.functions import live_functions
from semobj.tracing.sources import SourceFile
from semobj.tracing.trace import Function

_MOST_OFFERED = 6
_MOST_LISTED = 4
_GO_ON = "Go on without asking: test your hypothesis with a tool, or call conclude."


class Experimenting:
    """The history is kept, so that a search that ran out of budget goes on where it was."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._bench = RunTools(evidence.namespace, evidence.settings)
        self._tools: dict[str, Callable[..., Any]] = {name: getattr(self._bench, name) for name in RUN_TOOLS}
        self._tools |= {"source": self.source, "conclude": self.conclude}
        self._verdict: Verdict | None = None
        policy = briefing.system_text(["why"], evidence.settings.instructions)
        self._history = [Message("system", policy), Message("user", redact(self._briefing()))]

    def work(self, ask: Ask) -> Generator[str, None, Verdict]:
        specs = tuple(spec_of(name, tool) for name, tool in self._tools.items())
        while self._verdict is None:
            yield "thinking"
            message = ask(Request(messages=tuple(self._history), tools=specs)).message
            turn = [message] if message.calls else [message, Message("user", _GO_ON)]
            for call in message.calls:
                yield f"{call.name}: {call.arguments}"
                turn.append(Message("tool", self._carry_out(call), call_id=call.id))
            self._history += turn
        return self._verdict

    def source(self, function: str) -> str:
        """Show a function that ran, with its line numbers."""
        found = self._function(function)
        source = SourceFile(found.file, found.module)
        live = live_functions([found]).get(found)
        node: Any = source.definition_of(live.__code__) if live else source.statement_at(found.line)
        numbers = range(first_line(node), node.end_lineno + 1) if node else ()
        return clip(redact("".join(f"{number} {source.lines[number - 1]}" for number in numbers)), 3000)

    def conclude(self, function: str, line: int, explanation: str, proposal: str = "") -> str:
        """Name the line that should be changed, and explain briefly with values that a run showed.

        `proposal` is for what no run showed: a fix, or the value that was expected.
        """
        evidence, name = self._evidence, function.strip()
        stops = [one.stop for one in evidence.suspects]
        cause = next(
            (
                one
                for one in stops[:_MOST_OFFERED]
                if one.line == line and f".{one.function}".endswith(f".{name}")
            ),
            None,
        )
        cause = cause or self._probed(self._function(name), line)
        if missing := evidence.unobserved(explanation):
            raise UsageError(
                f"No run has shown {', '.join(missing)}. Probe for it, or leave it out. "
                "If it belongs to a fix or an expected value, move that to `proposal`."
            )
        summary = explanation.strip() or likeliest(cause)
        if proposal.strip():
            summary += f" The model's proposal, not tested: {proposal.strip()}"
        self._verdict = Verdict([cause, *(one for one in stops if one is not cause)], summary)
        return "Accepted."

    def _probed(self, function: Function, line: int) -> Stop:
        hits = [
            hit
            for run in self._bench.runs
            for hit in run.log
            if (hit.spot.listing.file, hit.line) == (function.file, line)
        ]
        if not hits:
            raise UsageError(
                f"That hypothesis is untested: no probe has seen line {line} of {function.name}. Probe an "
                "expression on it. If the line never runs, name the test that keeps it from running."
            )
        values = tuple({hit.expression: Observed(hit.expression, hit.text) for hit in hits}.values())
        note = "Probes showed these values here."
        return Stop.at(function.name, function.file, line, module=function.module, note=note, values=values)

    def _carry_out(self, call: ToolCall) -> str:
        try:
            arguments = arguments_of(call, self._tools)
            result: str = self._tools[call.name](**arguments)
        except (UsageError, EvaluationError) as error:
            return redact(f"Error: {error}")
        # An example of the model's own could return any value that it likes.
        if call.name in RUN_TOOLS:
            is_own = arguments.get("example", "").strip() not in ("", self._evidence.example.code)
            # What could not be probed is the model's own text too.
            self._evidence.seen += [
                one for one in result.split("\n")[is_own:] if not one.startswith(NOT_PROBED)
            ]
        return result

    def _function(self, name: str) -> Function:
        trace = self._evidence.trace
        if found := trace.named(name):
            return found
        raise UsageError(
            f"No function {name} ran. These did: {', '.join(one.name for one in trace.own_functions()[:30])}"
        )

    def _briefing(self) -> str:
        evidence = self._evidence
        stops = without_repeats(one.stop for one in evidence.suspects[:_MOST_OFFERED])
        ran = dict.fromkeys(one.name for one in evidence.trace.own_functions() if not one.name.endswith(">"))
        lines = [f"Example: {evidence.example.code}", f"It {evidence.ending}."]
        lines += [f"  in {one.function}, line {one.line}" for one in evidence.trace.outcome.stack[1:][-6:]]
        lines += [f"Functions that ran: {', '.join(list(ran)[:30])}", "", "Suspects, from a recorded run:"]
        lines += [f"{stop.function}, line {stop.line}: {described(stop)}" for stop in stops]
        shown = [name for name in dict.fromkeys(stop.function for stop in stops) if name in ran]
        lines += [f"\n{self.source(name)}" for name in shown[:_MOST_LISTED]]
        return "\n".join([*lines, f"Question: {evidence.question}"])
