"""Driving a capable model: it calls tools freely, under the same checks as any other."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from semobj.agent import briefing, toolbox
from semobj.agent.question import Question, Turn
from semobj.agent.strategy import Profile, Proposal, Strategy
from semobj.models.protocol import Message, Reply, Request, ToolCall
from semobj.models.tokens import count_tokens
from semobj.objects.secrets import redact
from semobj.tools.workbench import Workbench

_MOST_RESULT_TOKENS = 12_000
_DROPPED = "(This result was dropped to save room.)"


class Exploring(Strategy):
    def __init__(self, profile: Profile, bench: Workbench, question: Question, turns: Sequence[Turn]) -> None:
        super().__init__(profile, bench, question, turns)
        tools = toolbox.tools_on(bench, is_command=question.is_command)
        self._specs = tuple(toolbox.spec_of(name, tool) for name, tool in tools.items())
        self._opening = (*self._bootstrap(), Message("user", self._task()))
        self._history: list[Message] = []
        self._was_reminded = False

    def _bootstrap(self) -> list[Message]:
        """Open with calls that are already resolved, which spares a request and shows how to work."""
        policies = ["identity", "method", "command" if self.question.is_command else "output"]
        policies += ["structure"] * self.bench.structure_only
        messages = [
            Message("system", briefing.system_text(policies, self.bench.settings.instructions)),
            Message("user", "Get to know `obj`."),
            *_resolved(
                toolbox.make_call("inspect", "sketch001", path="obj"), self.bench.sketch.text, "Ready."
            ),
        ]
        for number, turn in enumerate(self.turns):
            messages.append(Message("user", redact(turn.question)))
            if turn.code is None:
                messages.append(Message("assistant", "I could not answer that."))
            else:
                call = toolbox.make_call("answer", f"answer{number:03}", code=redact(turn.code))
                messages += _resolved(call, turn.preview, "Answered.")
        return messages

    def _task(self) -> str:
        kind = (
            "Command" if self.question.is_command else "Message" if self.question.is_message else "Question"
        )
        return briefing.task_text(kind, self.question, self.bench.sketch)

    def next_request(self) -> Request:
        room = _MOST_RESULT_TOKENS
        for index, message in reversed(list(enumerate(self._history))):
            if message.role == "tool" and (room := room - count_tokens(message.text)) < 0:
                self._history[index] = dataclasses.replace(message, text=_DROPPED)
        return Request(messages=(*self._opening, *self._history), tools=self._specs)

    def read(self, reply: Reply) -> Sequence[ToolCall]:
        message = reply.message
        calls = toolbox.calls_in(message, self.final_tool)
        if calls and not message.calls:
            message = Message("assistant", message.text, calls)
        if message.text or calls:
            self._history.append(message)
        if not calls:
            if self._was_reminded:
                said = message.text.strip()[:500] or "nothing"
                raise self.giving_up(f"The model gave no program that could be checked. It said: {said}")
            self._was_reminded = True
            self._history.append(Message("user", f"Call `{self.final_tool}` with code, or call `decline`."))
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
        else:
            advice = "Mend the code, or send it again unchanged if it is right."
            self.observed(call, f"Result: {trial.preview}\nHeld back: {trial.objections}\n{advice}")

    def declined(self, reason: str) -> None:
        raise self.giving_up(reason)


def _resolved(call: ToolCall, result: str, remark: str) -> list[Message]:
    # Some servers refuse a user's turn straight after a tool's.
    return [
        Message("assistant", calls=(call,)),
        Message("tool", result, call_id=call.id),
        Message("assistant", remark),
    ]
