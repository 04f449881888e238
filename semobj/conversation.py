"""Conversations: questions and commands to one subject, and their answers."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from semobj import config
from semobj.agent.events import Event, Step
from semobj.agent.loop import Agent, Outcome
from semobj.agent.question import Question, Turn
from semobj.changes.change import Change
from semobj.errors import CannotAnswer
from semobj.models.choice import choose_model
from semobj.models.protocol import Model, Usage
from semobj.proxy import unwrap

T = TypeVar("T")


@dataclass(frozen=True, repr=False, eq=False)
class Answer:
    """A checked answer: the live value, and the code that anyone can rerun to get it."""

    value: Any
    text: str
    """The answer in words, or a preview of the value."""
    code: str
    steps: tuple[Step, ...]
    usage: Usage
    conversation: Conversation = field(repr=False)

    def ask(self, question: str, *, returns: object = None) -> Answer:
        """Ask a follow-up in the same conversation."""
        return self.conversation.ask(question, returns=returns)

    def __repr__(self) -> str:
        return f"<Answer {self.text!r}>"


class Conversation:
    """Questions and commands to one subject, each of which sees those before it."""

    def __init__(self, subject: object, *, model: Model | None = None) -> None:
        self.subject = unwrap(subject)
        self._model = model
        self._arguments: dict[str, object] = {}
        self._turns: list[Turn] = []

    def ask(self, question: str, *, returns: object = None) -> Answer:
        return finish(self.asking(Question(question, returns=returns)))

    def asking(self, question: Question) -> Generator[Event, None, Answer]:
        """Answer a question, and report the work as it goes on. Closing the generator stops it."""
        outcome = yield from self._working_on(question)
        return Answer(outcome.value, outcome.text, outcome.code, outcome.steps, outcome.usage, self)

    def telling(self, command: str) -> Generator[Event, None, Change]:
        """Rehearse a command, and report the work as it goes on."""
        outcome = yield from self._working_on(Question(command, is_command=True))
        change: Change = outcome.value
        change.steps, change.usage = outcome.steps, outcome.usage
        return change

    def _working_on(self, question: Question) -> Generator[Event, None, Outcome]:
        settings = config.current()
        if self._turns:
            question = replace(question, earlier_code=self._turns[-1].code)
        self._arguments |= question.arguments
        variables = {"obj": self.subject, **self._arguments}
        agent = Agent(self._model or choose_model(settings), settings, variables, question, self._turns)
        try:
            outcome = yield from agent.work()
        except CannotAnswer as error:
            self._turns.append(Turn(question.text, None, ""))
            raise CannotAnswer(error.reason, error.candidates, self.ask) from None
        if not question.is_command:
            self._turns.append(Turn(question.text, outcome.code, outcome.preview))
        return outcome


def finish(work: Generator[Event, None, T], observe: Callable[[Event], object] = lambda event: None) -> T:
    """Run the work to its end, handing each event to `observe`."""
    try:
        while True:
            observe(next(work))
    except StopIteration as end:
        result: T = end.value
        return result
    finally:
        work.close()
