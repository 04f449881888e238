"""Driving a small model: it writes whole programs, one way after another, until one can be trusted."""

import dataclasses
import itertools
from collections.abc import Sequence

from semobj.agent import briefing, jury, review, shapes, toolbox
from semobj.agent.checks.follow_ups import points_back
from semobj.agent.fit import fit_of
from semobj.agent.question import Question, Turn
from semobj.agent.runoff import Runoff
from semobj.agent.strategy import Attempt, Profile, Proposal, Strategy
from semobj.agent.thread import Thread
from semobj.agent.tidy_view import tidy_text
from semobj.agent.trial import Trial
from semobj.models.protocol import Message, Reply, Request, ToolCall
from semobj.objects import words
from semobj.objects.preview import clip
from semobj.objects.secrets import redact
from semobj.tools.completion import as_written
from semobj.tools.workbench import Workbench

_FENCE = "```python\n"
_MOST_TOKENS = 200
_LOOP_ALLOWANCE = 0.65
"""A loop is forced on the model, which makes it look less likely than it is."""
_COPYING_DISCOUNT = 2.0
"""A repair mostly copies the failed program, which makes it look likelier than it is."""


class Drafting(Strategy):
    def __init__(self, profile: Profile, bench: Workbench, question: Question, turns: Sequence[Turn]) -> None:
        super().__init__(profile, bench, question, turns)
        attempts = profile.command_attempts if question.is_command else profile.attempts
        self._thread = Thread(self.turns, question.text, bench.sketch)
        self._plan = [(attempt, shape) for attempt in attempts if (shape := self._shape_of(attempt))]
        self._attempt, self._shape = self._plan[0]
        self._jury = jury.Jury()
        self._logprob: float | None = None
        self._under_review: Trial | None = None
        self._runoff: Runoff | None = None
        # A follow-up or a command makes no sense to one who sees it alone.
        self._stands_alone = not self.turns and not question.is_command

    def _fixed(self) -> tuple[Message, ...]:
        policy = "small-changes" if self.question.is_command else "small"
        return (
            Message("system", briefing.system_text([policy], self.bench.settings.instructions)),
            *briefing.worked_examples(self.question, self.bench.sketch),
        )

    def _conversation(self) -> tuple[Message, ...]:
        messages = []
        heading = f"{self.bench.sketch.text}\n\n"
        for turn, code in zip(self.turns, self._thread.programs, strict=True):
            messages += [Message("user", f"{heading}Q: {redact(turn.question)}"), _program(code)]
            heading = ""
        label, note = ("Do", "") if self.question.is_command else ("Q", self._thread.note)
        task = briefing.task_text(label, self.question, self.bench.sketch, note)
        messages.append(Message("user", heading + task))
        if self.question.is_command:
            return tuple(messages)
        return tuple(Message(one.role, tidy_text(one.text, self.bench.sketch)) for one in messages)

    def next_request(self) -> Request:
        if self.turns and not self.turns[-1].code and points_back(self.question.text):
            raise self.giving_up(
                "This builds on the last question, which got no answer. Ask it all in one sentence."
            )
        if self._under_review:
            return review.request_for(self.question.text, self._under_review.code, self.bench.sketch)
        if self._runoff and not self._runoff.is_over:
            return self._runoff.request()
        failed = [trial for trial in self.held_back if any(one.repairable for one in trial.findings)]
        while self._plan:
            self._attempt, self._shape = self._plan.pop(0)
            if self._attempt.only_if_blind and self._logprob is not None:
                continue
            if not self._attempt.sees_failures:
                return self._request()
            if failed:
                advice = Message("user", f"{redact(failed[-1].objections)} Write it again.")
                return self._request(_program(as_written(failed[-1].code, self.bench.sketch)), advice)
        raise self.giving_up(self._jury.reason())

    def _request(self, *afterwards: Message) -> Request:
        attempt, fixed = self._attempt, self._fixed()
        messages = (*fixed, *self._conversation(), *afterwards)
        return Request(
            messages=messages,
            fixed=0 if self.bench.settings.instructions else len(fixed),
            max_tokens=_MOST_TOKENS,
            temperature=attempt.temperature,
            seed=attempt.seed,
            prefill=_FENCE + self._shape.opening,
            grammar=self._shape.grammar,
            stop=("\n```\n",),
            logprobs=True,
        )

    def _shape_of(self, attempt: Attempt) -> shapes.Shape | None:
        if attempt.style == "free":
            return shapes.FREE
        if attempt.style == "change":
            return shapes.change_for(self.question.text, self.bench.sketch)
        if attempt.style == "line":
            if self._thread.is_amended:
                return shapes.Shape(self._thread.opening)
            return shapes.line_for(self.bench.sketch, [*self.bench.variables, *self._thread.names])
        return shapes.loop_for(self._thread.whole_question, self.bench.sketch)

    def read(self, reply: Reply) -> Sequence[ToolCall]:
        if trial := self._under_review:
            if review.objects(reply):
                self.held_back.append(dataclasses.replace(trial, findings=(review.OBJECTION,)))
                raise self.giving_up(
                    "No field seems to hold what was asked about. Name the field, if one does."
                )
            self._accept(trial)
            return ()
        if self._runoff and not self._runoff.is_over:
            self._runoff.read(reply)
            self._jury.overrule(self._runoff.loser())
            self._settle()
            return ()
        self._logprob = _likelihood(reply, self._shape)
        written = reply.message.text.partition(_FENCE)[2]
        text = reply.message.text.replace(written, self._thread.completed(written), 1)
        message = dataclasses.replace(reply.message, text=text)
        return () if reply.cut_short else toolbox.calls_in(message, self.final_tool)

    def observed(self, call: ToolCall, output: str) -> None:
        """A small model is offered no experiments, so there is no place to put a result."""

    def proposed(self, call: ToolCall, proposal: Proposal) -> None:
        trial = proposal.trial
        self.held_back.append(trial)
        if self.question.is_command and not trial.findings and not trial.is_empty:
            self.accepted = proposal  # the user reads the diff before anything happens
            return
        # Without log-probabilities, a sample that repeats a program is the only sign of confidence.
        logprob = None if self.question.is_command else self._logprob
        may_repeat = logprob is None and self._attempt.temperature > 0
        if logprob is not None:
            logprob += _LOOP_ALLOWANCE * (self._attempt.style == "loop")
            logprob -= _COPYING_DISCOUNT * self._attempt.sees_failures
        for name in (finding.absent for finding in trial.findings):
            if name and set() < words.stems(name) <= words.stems(self.question.text):
                self._jury.hear_absence(name)
        is_fitted = logprob is not None and self._stands_alone and not trial.findings
        fit = fit_of(trial.code, self.question.text, self.bench.sketch) if is_fitted else 1
        self._jury.hear(trial, jury.weight_of(logprob), fit, may_repeat=may_repeat)
        self._decide()

    def declined(self, reason: str) -> None:
        self._jury.hear_decline(reason, jury.weight_of(self._logprob))
        self._decide()

    def _decide(self) -> None:
        if self._jury.is_sure_of_no_answer():
            raise self.giving_up(self._jury.reason())
        if sure := self._jury.sure_winner():
            self._accept(sure)
        elif not any(attempt.is_second_opinion for attempt, _ in self._plan):
            self._settle()

    def _settle(self) -> None:
        asked, sketch, winner = self.question.text, self.bench.sketch, self._jury.winner()
        may_be_reviewed = winner and self._stands_alone and not self._jury.is_seconded(winner)
        if winner and may_be_reviewed and review.is_needed(asked, winner.code, sketch):
            self._under_review = winner
        elif winner:
            self._accept(winner)
        elif self._stands_alone and self._logprob is not None and not self._runoff:
            finalists = self._jury.finalists()
            self._runoff = finalists and Runoff(asked, finalists, sketch)

    def _accept(self, winner: Trial) -> None:
        """Where the programs differed, the question had two readings: say which one was taken."""
        text = ""
        if not self.question.is_command and (other := self._jury.other_than(winner)):
            fields = ", ".join(review.fields_read(winner.code, self.bench.sketch)) or "the code shown"
            rival = clip(other.preview, 60)
            text = f"{winner.preview}\nGoing by {fields}. A less likely reading gives {rival}."
        self.accepted = Proposal(winner, text)


def _program(code: str) -> Message:
    return Message("assistant", f"{_FENCE}{redact(code)}\n```")


def _likelihood(reply: Reply, shape: shapes.Shape) -> float | None:
    """Weigh the tokens that the model was free to choose."""
    if not reply.logprobs:
        return None
    lines = itertools.accumulate((token.count("\n") for token, _ in reply.logprobs), initial=0)
    chosen = [
        logprob
        for line, (token, logprob) in zip(lines, reply.logprobs, strict=False)
        if line >= shape.free_choices_from and token and "`" not in token
    ]
    return jury.likelihood(chosen)
