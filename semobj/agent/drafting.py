"""Driving a small model: it writes whole programs, one way after another, until one can be trusted."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from semobj.agent import briefing, shapes, toolbox
from semobj.agent.jury import Jury
from semobj.agent.question import Question, Turn
from semobj.agent.strategy import Attempt, Profile, Proposal, Strategy
from semobj.models.protocol import Message, Reply, Request, ToolCall
from semobj.objects.secrets import redact
from semobj.tools.workbench import Workbench

_FENCE = "```python\n"
_MOST_TOKENS = 200
_WARM = 0.8


class Drafting(Strategy):
    def __init__(self, profile: Profile, bench: Workbench, question: Question, turns: Sequence[Turn]) -> None:
        super().__init__(profile, bench, question, turns)
        self._attempts = enumerate(profile.attempts)
        self._jury = Jury()
        self._shape = shapes.FREE
        self._logprob: float | None = None

    def _conversation(self, *, examples: bool) -> tuple[Message, ...]:
        policy = "small-changes" if self.question.is_command else "small"
        messages = [
            Message("system", briefing.system_text([policy], self.bench.settings.instructions)),
            *(briefing.worked_examples(self.question, self.bench.sketch) if examples else ()),
        ]
        heading = f"{self.bench.sketch.text}\n\n"
        for turn in self.turns:
            code = turn.code or 'decline("no answer")'
            messages += [Message("user", f"{heading}Q: {redact(turn.question)}"), _program(code)]
            heading = ""
        label = "Do" if self.question.is_command else "Q"
        return (
            *messages,
            Message("user", heading + briefing.task_text(label, self.question, self.bench.sketch)),
        )

    def next_request(self) -> Request:
        seed, attempt = next(self._attempts, (0, None))
        if attempt is None:
            raise self.giving_up(self._jury.reason())
        self._shape = self._shape_of(attempt)
        # Examples keep a quick program in shape, but only distract from thinking.
        messages = self._conversation(examples=not attempt.think_tokens)
        failed = [trial for trial in self.held_back if trial.findings]
        if attempt.sees_failures and failed:
            messages += (
                _program(failed[-1].code),
                Message("user", f"{redact(failed[-1].objections)} Write it again."),
            )
        return Request(
            messages=messages,
            max_tokens=_MOST_TOKENS,
            # With no shape to tell it from the first attempt, only chance makes a second one differ.
            temperature=_WARM
            if attempt.style == "loop" and self._shape is shapes.FREE
            else attempt.temperature,
            seed=seed,
            think_tokens=attempt.think_tokens,
            prefill=_FENCE + self._shape.opening,
            grammar=self._shape.grammar,
            stop=("\n```\n",),
            logprobs=True,
        )

    def _shape_of(self, attempt: Attempt) -> shapes.Shape:
        if self.question.is_command or attempt.style == "free":
            return shapes.FREE
        if attempt.style == "line":
            return shapes.line_for(self.bench.sketch, self.bench.variables)
        return shapes.loop_for(self.question.text, self.bench.sketch)

    def read(self, reply: Reply) -> Sequence[ToolCall]:
        self._logprob = _likelihood(reply, self._shape)
        return () if reply.cut_short else toolbox.calls_in(reply.message, self.final_tool)

    def observed(self, call: ToolCall, output: str) -> None:
        """A small model is offered no experiments, so there is no place to put a result."""

    def proposed(self, call: ToolCall, proposal: Proposal) -> Proposal | None:
        self.held_back.append(proposal.trial)
        trusted = self._jury.hear(proposal.trial, self._logprob)
        return Proposal(trusted) if trusted else None

    def declined(self, reason: str) -> None:
        if self._jury.hear_decline(reason, self._logprob):
            raise self.giving_up(reason)


def _program(code: str) -> Message:
    return Message("assistant", f"{_FENCE}{redact(code)}\n```")


def _likelihood(reply: Reply, shape: shapes.Shape) -> float | None:
    """Add up the log-probabilities of the tokens that the model was free to choose."""
    if not reply.logprobs:
        return None
    lines = itertools.accumulate((token.count("\n") for token, _ in reply.logprobs), initial=0)
    return sum(
        logprob
        for line, (token, logprob) in zip(lines, reply.logprobs, strict=False)
        if line >= shape.free_choices_from and token and "`" not in token
    )
