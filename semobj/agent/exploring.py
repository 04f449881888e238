"""Driving a capable model: it calls tools freely, under the same checks as any other."""

import contextlib
import dataclasses
from collections.abc import Sequence

from semobj.agent import briefing, toolbox
from semobj.agent.question import Question, Turn, remembered
from semobj.agent.routing import route_of
from semobj.agent.strategy import Profile, Proposal, Strategy
from semobj.errors import EvaluationError, UsageError
from semobj.models.protocol import Message, Reply, Request, ToolCall, ToolSpec
from semobj.models.tokens import count_tokens
from semobj.objects.kinds import is_code
from semobj.objects.secrets import redact
from semobj.source.dossier import is_code_subject
from semobj.tools.probing import RUN_TOOLS
from semobj.tools.snippets import function_of
from semobj.tools.workbench import Workbench

_MOST_RESULT_TOKENS = 12_000
_DROPPED = "(This result was dropped to save room.)"
_GUIDANCE = {"meaning": ["words"], "ways": ["words"], "rewrite": ["words"], "plot": ["plot"]}
"""The policies that only one kind of question pays for. The tools for the other kinds explain themselves."""
_FOR_CODE = {"follow", "tour", *RUN_TOOLS}
_ON_CODE = {"browse", "usages", *_FOR_CODE}


class Exploring(Strategy):
    def __init__(self, profile: Profile, bench: Workbench, question: Question, turns: Sequence[Turn]) -> None:
        super().__init__(profile, bench, question, turns)
        self.turns = remembered(turns, profile.history_room)
        self._route = route_of(question, bench.variables["obj"], bench.sketch)
        self._tools = toolbox.tools_on(bench, question)
        self._opening = (*self._bootstrap(), *self._source(), *self._earlier(), self._task())
        self._history: list[Message] = []
        self._was_reminded = False

    def _bootstrap(self) -> list[Message]:
        """Open with calls that are already resolved, which spares a request and shows how to work."""
        policies = ["identity", "method", "command" if self.question.is_command else "output"]
        policies += ["structure"] * self.bench.structure_only
        seen = "\n".join([self.bench.sketch.text, *briefing.date_notes(self.bench.sketch)])
        return [
            Message("system", briefing.system_text(policies, self.bench.settings.instructions)),
            *_resolved("Get to know `obj`.", "inspect", "sketch001", {"path": "obj"}, seen),
        ]

    def _earlier(self) -> list[Message]:
        messages = []
        for number, turn in enumerate(self.turns):
            asked, preview = redact(turn.question), redact(turn.preview)
            if turn.code is None:
                said = preview if turn.is_prose else "I could not answer that."
                messages += [Message("user", asked), Message("assistant", said)]
            else:
                messages += _resolved(
                    asked, "answer", f"answer{number:03}", {"code": redact(turn.code)}, preview
                )
        return messages

    def _source(self) -> list[Message]:
        """Show a subject that is code before it is asked to explain itself, which spares a request."""
        if self._route.is_in_words and is_code_subject(self.bench.variables["obj"]):
            with contextlib.suppress(EvaluationError, UsageError):
                return _resolved(
                    "Read `obj`.", "browse", "source001", {"name": "obj"}, self.bench.browse("obj")
                )
        return []

    def _task(self) -> Message:
        question = self.question
        kind = "Command" if question.is_command else "Message" if question.is_message else "Question"
        policies = [*_GUIDANCE.get(self._route.kind, ())]
        if "words" in policies and function_of(self.bench.variables["obj"]):
            policies.append("refactor")
        spelled = ", ".join(name for name in question.arguments if not question.names(name))
        note = f"# The values are in {spelled}. Use these names: the code is kept for other values."
        task = briefing.task_text(
            kind, question, self.bench.sketch, note * bool(spelled and question.is_message)
        )
        return Message("user", f"{briefing.system_text(policies, None)}\n\n{task}".lstrip())

    def _specs(self) -> tuple[ToolSpec, ...]:
        """Most questions are about data, and do without the tools for code until the model turns to it."""
        called = {call.name for message in self._history for call in message.calls}
        is_about_code = self._route.is_in_words or is_code(self.bench.variables["obj"]) or called & _ON_CODE
        left_out = set() if is_about_code else _FOR_CODE | (set() if self._history else {"summarise"})
        return tuple(
            toolbox.spec_of(name, tool) for name, tool in self._tools.items() if name not in left_out
        )

    def next_request(self) -> Request:
        room = _MOST_RESULT_TOKENS
        for index, message in reversed(list(enumerate(self._history))):
            if message.role == "tool" and (room := room - count_tokens(message.text)) < 0:
                self._history[index] = dataclasses.replace(message, text=_DROPPED)
        return Request(messages=(*self._opening, *self._history), tools=self._specs())

    def read(self, reply: Reply) -> Sequence[ToolCall]:
        message = reply.message
        calls = toolbox.calls_in(message, self.final_tool)
        if self._route.is_in_words and message.text.strip() and not message.calls:
            # Words are what was asked for, and a block of Python among them is an example.
            calls = (toolbox.make_call("explain", text=message.text),)
            message = Message("assistant")
        if calls and not message.calls:
            message = Message("assistant", message.text, calls)
        if message.text or calls:
            self._history.append(message)
        if not calls:
            if self._was_reminded:
                said = message.text.strip()[:500] or "nothing"
                raise self.giving_up(f"The model gave no program that could be checked. It said: {said}")
            self._was_reminded = True
            in_words = "or `explain` if no value is asked for, " * self.question.takes_words
            self._history.append(
                Message("user", f"Call `{self.final_tool}` with code, {in_words}or call `decline`.")
            )
        return calls

    def observed(self, call: ToolCall, output: str) -> None:
        self._history.append(Message("tool", redact(output), call_id=call.id))

    def proposed(self, call: ToolCall, proposal: Proposal) -> None:
        trial = proposal.trial
        # A doubt goes back once. A model that has heard it and does the same again stands by its program.
        heard = {finding.text for earlier in self.held_back for finding in earlier.findings}
        if not trial.blocked and all(finding.text in heard for finding in trial.findings):
            self.accepted = proposal
            return
        self.held_back.append(trial)
        if trial.blocked:
            self.observed(call, trial.objections)
        elif proposal.basis == "explained":
            advice = "Compute it with `answer`, or decline. If only free text holds it, send the same again."
            self.observed(call, f"Held back: {trial.objections}\n{advice}")
        else:
            advice = "Mend the code, or send it again unchanged if it is right."
            self.observed(call, f"Result: {trial.preview}\nHeld back: {trial.objections}\n{advice}")

    def declined(self, reason: str) -> None:
        raise self.giving_up(reason)


def _resolved(asked: str, tool: str, call_id: str, arguments: dict[str, str], result: str) -> list[Message]:
    return [
        Message("user", asked),
        Message("assistant", calls=(toolbox.make_call(tool, call_id, **arguments),)),
        Message("tool", result, call_id=call_id),
        Message("assistant", "Done."),  # Some servers refuse a user's turn straight after a tool's.
    ]
