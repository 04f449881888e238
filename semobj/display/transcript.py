"""The running account of one question or command."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from semobj.agent.events import Event, Experiment, Status, Step, Text
from semobj.display import passages
from semobj.display.passages import Passage

if TYPE_CHECKING:
    from semobj.changes.change import Change
    from semobj.conversation import Answer

_CONCLUDING_TOOLS = ("answer", "change", "decline")


class Transcript(ABC):
    """Decides what to show of the agent's events. A subclass draws it in one medium.

    Do the work inside `with transcript:`, handing events to `observe`, and show its outcome afterwards.
    """

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._said = ""
        self._running: Experiment | None = None

    def __enter__(self) -> Self:
        self.observe(Status("starting"))
        return self

    def __exit__(self, *error: object) -> None:
        self._end_work()

    def observe(self, event: Event) -> None:
        match event:
            case Status(text):
                self._set_status(" ".join(passages.visible(text).split()).rstrip(".…") + "...")
            case Text(text):
                if text := text if self._said else text.lstrip():
                    self._said += text
                    self._add_words(passages.visible(text))
            case Experiment(tool) if tool in _CONCLUDING_TOOLS:
                self._set_status("checking...")
            case Experiment():
                self._said, self._running = "", event
                self._add_work(passages.of_experiment(event))
                self._set_status("running...")
            case Step(tool) if tool in _CONCLUDING_TOOLS and not (event.failed or event.doubts):
                pass  # The outcome shows it, and once is enough.
            case Step():
                opening = [] if self._running else passages.of_experiment(event)
                self._said, self._running = "", None
                self._add_work([*opening, *passages.of_result(event)])

    def show_answer(self, answer: Answer, *, with_text: bool = True) -> None:
        with_text = with_text and answer.text.strip() != self._said.strip()
        self.show(passages.of_answer(answer, time.monotonic() - self._started, with_text=with_text))

    def show_change(self, change: Change) -> None:
        self.show(passages.of_change(change, time.monotonic() - self._started))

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
    def _add_work(self, work: Sequence[Passage]) -> None:
        """Show an experiment or its result."""

    @abstractmethod
    def _end_work(self) -> None:
        """Leave nothing that looks as if it were still running."""
