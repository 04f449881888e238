"""Conversations: questions and commands to one subject, and their answers."""

import contextlib
import os
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from semobj import config, exchanges
from semobj.agent.events import Basis, Event, Step
from semobj.agent.loop import Agent, Outcome
from semobj.agent.question import Question, Turn
from semobj.agent.warming import reading_ahead
from semobj.changes.change import Change
from semobj.errors import CannotAnswer, SemobjError, UsageError
from semobj.exchanges import Exchange
from semobj.generators import finish
from semobj.models.choice import choose_model
from semobj.models.protocol import Model, Usage
from semobj.proxy import unwrap
from semobj.recipes import corrections
from semobj.tools.tabulation import preview_of, table_of
from semobj.tours.tour import Tour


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
    exchange: Exchange
    """The answer as the conversation records and shows it."""

    @property
    def basis(self) -> Basis:
        """What the answer rests on: "computed", "judged", "explained" or "drawn"."""
        return self.exchange.basis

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
        self.arguments: dict[str, object] = {}
        """What messages have passed, by the variable that their code knows it as."""
        self._exchanges: list[Exchange] = []
        self._changes: dict[int, Change] = {}

    @classmethod
    def resume(cls, path: str | os.PathLike[str], subject: object) -> Conversation:
        """Go on with a saved conversation. The file holds no objects, so give it the subject again."""
        conversation = cls(subject)
        saved_class, conversation._exchanges = exchanges.load(path)
        if saved_class != (given_class := type(conversation.subject).__name__):
            raise UsageError(
                f"{path} is a conversation with a {saved_class}, not with a {given_class}. "
                "Resume it with the object that it was about."
            )
        return conversation

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the conversation to a JSON file, without secrets. Only another conversation is replaced."""
        return exchanges.save(path, type(self.subject).__name__, self.exchanges)

    @property
    def exchanges(self) -> list[Exchange]:
        """All that was asked, and what came of it."""
        return [
            replace(exchange, ending=self._changes[index].state) if index in self._changes else exchange
            for index, exchange in enumerate(self._exchanges)
        ]

    @property
    def usage(self) -> Usage:
        """The total, including questions that got no answer."""
        return sum((exchange.usage for exchange in self._exchanges), Usage())

    def ask(self, question: str, *, returns: object = None) -> Answer:
        return finish(self.asking(Question(question, returns=returns)))

    def asking(self, question: Question) -> Generator[Event, None, Answer]:
        """Answer a question, and report the work as it goes on. Closing the generator stops it."""
        if not question.is_message:
            corrections.hear(self.subject, question.text)
        outcome = yield from self._working_on(question)
        return self.adopt(question, outcome)

    def adopt(self, question: Question, outcome: Outcome) -> Answer:
        """Make an answer part of the conversation, wherever it was found."""
        self.arguments |= question.arguments
        shown = self._record(_exchange(question, outcome, self.subject))
        return Answer(outcome.value, outcome.text, outcome.code, outcome.steps, outcome.usage, self, shown)

    def include(self, answer: Answer) -> Answer:
        """Go on from an answer that the subject gave in a conversation of its own, as to a message."""
        self.arguments |= answer.conversation.arguments
        self._exchanges.append(answer.exchange)
        return replace(answer, conversation=self)

    def telling(self, command: str) -> Generator[Event, None, Change]:
        """Rehearse a command, and report the work as it goes on."""
        outcome = yield from self._working_on(Question(command, is_command=True))
        change: Change = outcome.value
        change.steps, change.usage = outcome.steps, outcome.usage
        self._changes[len(self._exchanges)] = change
        self._record(Exchange(command, "pending", change.diff, change.code, outcome.steps, outcome.usage))
        return change

    @contextlib.contextmanager
    def expecting(self) -> Iterator[None]:
        """Let the embedded model read the subject and the turns so far, while the user types."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(SemobjError):  # the question will meet the same fault, and report it
                settings = config.current()
                model = self._model or choose_model(settings)
                stack.enter_context(reading_ahead(model, settings, self._variables, self._turns(settings)))
            yield

    @property
    def _variables(self) -> dict[str, object]:
        return {"obj": self.subject, **self.arguments}

    def _working_on(self, question: Question) -> Generator[Event, None, Outcome]:
        settings = config.current()
        turns = self._turns(settings)
        if programs := [turn.code for turn in turns if not turn.is_prose]:
            question = replace(question, earlier_code=programs[-1])
        self.arguments |= question.arguments
        agent = Agent(self._model or choose_model(settings), settings, self._variables, question, turns)
        try:
            return (yield from agent.work())
        except CannotAnswer as error:
            turn = Turn(question.text, None, "")
            self._record(Exchange(question.text, "declined", error.reason, usage=agent.usage, turn=turn))
            raise CannotAnswer(error.reason, error.candidates, self.ask) from None
        except (SemobjError, KeyboardInterrupt, GeneratorExit) as error:
            self._record(Exchange(question.text, "stopped", str(error) or "Interrupted.", usage=agent.usage))
            raise

    def _turns(self, settings: config.Settings) -> list[Turn]:
        """Return what the model is told of the conversation so far."""
        return [
            exchange.turn
            for exchange in self._exchanges
            if exchange.turn and not (exchange.shared_values and settings.share == "structure")
        ]

    def _record(self, exchange: Exchange) -> Exchange:
        self._exchanges.append(replace(exchange, shared_values=config.current().share == "values"))
        return self._exchanges[-1]


def _exchange(question: Question, outcome: Outcome, subject: object) -> Exchange:
    settings, basis = config.current(), outcome.basis
    turn = Turn(question.text, outcome.code, outcome.preview)
    exchange = Exchange(
        question.text, "answered", outcome.text, outcome.code, outcome.steps, outcome.usage, turn, basis
    )
    if type(outcome.value) is Tour and settings.share == "structure":
        return replace(exchange, turn=None)  # its summary quotes source and values
    if basis == "explained":
        return replace(exchange, turn=Turn(question.text, None, outcome.text, is_prose=True))
    if basis == "drawn":
        return replace(exchange, preview=outcome.preview, png=outcome.value.png)
    if question.is_message:  # a program sent it, and waits for the value alone
        return replace(exchange, preview=outcome.preview)
    # What is kept from the model need not be kept from the user.
    preview = (
        settings.share == "structure" and preview_of(outcome.value, subject, settings)
    ) or outcome.preview
    text = preview if outcome.text == outcome.preview else outcome.text
    return replace(exchange, text=text, preview=preview, table=table_of(outcome.value, subject, settings))
