"""The running account of one question or command."""

import dataclasses
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from semobj.agent.events import Event, Experiment, Status, Step, Text
from semobj.display import answers, passages
from semobj.display.passages import Passage
from semobj.plaintext import visible

if TYPE_CHECKING:
    from semobj.changes.change import Change
    from semobj.conversation import Answer
    from semobj.models.protocol import Usage

_CONCLUDING_TOOLS = ("answer", "change", "decline", "recipe", "explain")
_TOOLS_AFTER_A_DRAFT = ("explain", "snippet", "read")


class Transcript(ABC):
    """Decides what to show of the agent's events. A subclass draws it in one medium.

    Do the work inside `with transcript:`, handing events to `observe`, and show its outcome afterwards.
    """

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._said = ""
        self._is_speaking = False
        self._running: set[str] = set()

    def __enter__(self) -> Self:
        self.observe(Status("starting"))
        return self

    def __exit__(self, *error: object) -> None:
        self._end_work()

    def observe(self, event: Event) -> None:
        match event:
            case Status(text):
                self._set_status(" ".join(visible(text).split()).rstrip(".…") + "...")
            case Text(text):
                if text := text if self._is_speaking else text.lstrip():
                    self._said = self._said * self._is_speaking + text
                    self._is_speaking = True
                    self._add_words(visible(text))
            case Experiment(tool) if tool in _CONCLUDING_TOOLS:
                self._withdraw_draft(tool)
                self._set_status("checking...")
            case Experiment():
                self._withdraw_draft(event.tool)
                self._is_speaking = False
                self._running.add(event.tool)
                self._add_work(passages.of_experiment(event))
                self._set_status("running...")
            case Step(tool) if tool in _CONCLUDING_TOOLS and not (event.failed or event.doubts):
                pass  # The outcome shows it, and once is enough.
            case Step():
                self._withdraw_draft(event.tool)
                opening = [] if event.tool in self._running else passages.of_experiment(event)
                self._is_speaking = False
                self._running.discard(event.tool)
                self._add_work([*opening, *passages.of_result(event)])

    def show_answer(self, answer: Answer, *, with_value: bool = True) -> None:
        exchange = answer.exchange
        is_repeated = exchange.text.strip() == self._said.strip()
        is_taken_back = (is_repeated or exchange.basis == "explained") and self._take_back_words()
        if is_repeated and not is_taken_back:
            exchange = dataclasses.replace(exchange, text="")
        outcome = answers.of_outcome(exchange, with_value=with_value)
        self.show([*outcome, self._costs(answer.usage, answer.conversation.usage)])

    def show_change(self, change: Change, total: Usage) -> None:
        self.show(
            [*passages.of_diff(change.diff), *passages.of_code(change.code), self._costs(change.usage, total)]
        )

    def _costs(self, usage: Usage, total: Usage) -> Passage:
        waited = time.monotonic() - self._started
        spans = passages.of_usage(usage, waited).spans
        if total.requests > usage.requests:
            seconds = total.seconds - usage.seconds + waited
            spans += passages.of_usage(total, seconds, label="; in all ").spans
        return Passage(*spans)

    def _withdraw_draft(self, tool: str) -> None:
        """Prose streams in before it is checked, and the checked text is to stand in its place."""
        if tool in _TOOLS_AFTER_A_DRAFT and self._take_back_words():
            self._said, self._is_speaking = "", False

    @abstractmethod
    def show(self, shown: Sequence[Passage]) -> None:
        """Show something that stays in view."""

    @abstractmethod
    def _set_status(self, status: str) -> None:
        """Show one line until anything else is shown."""

    @abstractmethod
    def _add_words(self, words: str) -> None:
        """Continue the model's paragraph."""

    @abstractmethod
    def _take_back_words(self) -> bool:
        """Remove the model's paragraph if it was the last thing shown, and tell whether it is gone."""

    @abstractmethod
    def _add_work(self, work: Sequence[Passage]) -> None:
        """Show an experiment or its result."""

    @abstractmethod
    def _end_work(self) -> None:
        """Leave nothing that looks as if it were still running."""
