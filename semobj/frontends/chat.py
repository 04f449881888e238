"""One user's conversations, and the object that they are talking to. Every front end drives this."""

import re
import sys
from collections import deque
from collections.abc import Callable, Generator, MutableMapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semobj import config
from semobj.consent import consent
from semobj.errors import CannotAnswer
from semobj.frontends.shell import is_notebook, transcript_for
from semobj.generators import finish

if TYPE_CHECKING:
    from semobj.agent.events import Event
    from semobj.changes.change import Change
    from semobj.conversation import Answer, Conversation
    from semobj.display.passages import Passage, Tone

# A conversation keeps its subject alive, and an expression such as `df[mask]` makes a new one each time.
_KEPT = 16


@dataclass(frozen=True)
class Place:
    """An object under the name by which the user reached it."""

    name: str
    subject: object
    setup: str
    """Python that binds `obj` to the subject."""
    outer: Place | None = None
    """Where the conversation moved here from."""

    @property
    def whole(self) -> object:
        return self.outer.whole if self.outer else self.subject


@dataclass
class Thread:
    """A conversation, with what the commands need of it."""

    conversation: Conversation
    answer: Answer | None = None
    file: Path | None = None


class Chat:
    """`variables` is where an answer is bound. `offer_code` fills the next cell, where there is one."""

    def __init__(
        self,
        place: Place,
        shell: Any,
        variables: MutableMapping[str, Any],
        offer_code: Callable[[str], object] | None = None,
    ) -> None:
        self.place, self.shell, self.variables, self.offer_code = place, shell, variables, offer_code
        self.changes: deque[tuple[Change, Place]] = deque(maxlen=_KEPT)
        self._threads: dict[int, Thread] = {}

    @property
    def thread(self) -> Thread:
        """The conversation with the present subject. The first use imports the agent, which takes a while."""
        from semobj.conversation import Conversation

        self.thread = self._threads.get(id(self.place.subject)) or Thread(Conversation(self.place.subject))
        return self._threads[id(self.place.subject)]

    @thread.setter
    def thread(self, thread: Thread) -> None:
        self.forget()
        self._threads[id(self.place.subject)] = thread
        if len(self._threads) > _KEPT:
            del self._threads[next(iter(self._threads))]

    def forget(self) -> None:
        self._threads.pop(id(self.place.subject), None)

    def open(self, example: str) -> Answer | None:
        """Show the tree, and converse if there is a terminal. Return the last answer, if one was given."""
        self.show_tree(self.place)
        if is_notebook(self.shell):
            self.note(f"Ask in the next cell, as in: {example}")
        elif not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)):
            self.note(f"Conversation mode needs a terminal. Ask one question at a time, as in: {example}")
        else:
            from semobj.frontends.prompt import converse

            converse(self)
            return self.thread.answer
        return None

    def ask(self, question: str, *, with_value: bool = True) -> Answer:
        subject = self.place.subject
        is_why = issubclass(type(subject), BaseException) and re.match(r"why\b", question, re.IGNORECASE)
        if is_why and (diagnosis := self._diagnosis(subject, question)):
            return diagnosis

        def asking() -> Generator[Event, None, Answer]:
            from semobj.agent.question import Question

            return self.thread.conversation.asking(Question(question))

        return self.answer_by(asking, with_value=with_value)

    def _diagnosis(self, error: Any, question: str) -> Answer | None:
        """Search for the cause of a failure that can be made to happen again."""
        with transcript_for(self.shell):
            from semobj.agent.debugging.failures import diagnosing_failure
            from semobj.agent.loop import Outcome
            from semobj.agent.question import Question
            from semobj.frontends.tour_magics import present
            from semobj.models.choice import choose_model

            asked, settings = Question(question), config.current()
            search = diagnosing_failure(error, question, settings, choose_model(settings))
        if search is None:
            return None
        try:
            tour = present(search, self.shell, walking=False)
        except CannotAnswer:  # The run gave no lead, but the halted stack may.
            return None
        outcome = Outcome(tour, tour.summary, tour.summary, "", (), tour.usage, "explained")
        answer = self.thread.answer = self.thread.conversation.adopt(asked, outcome)
        return answer

    def answer_by(self, start: Callable[[], Generator[Event, None, Answer]], *, with_value: bool) -> Answer:
        """Show the work and its answer. `start` is called once there is something on the screen."""
        with transcript_for(self.shell) as transcript:
            answer = finish(start(), transcript.observe)
        if self.thread.conversation is not answer.conversation:
            answer = self.thread.conversation.include(answer)
        self.thread.answer = answer
        from semobj.tours.tour import Tour

        if with_value and type(answer.value) is Tour:
            from semobj.frontends.tour_magics import show

            show(answer.value, self.shell, walking=False)
        else:
            transcript.show_answer(answer, with_value=with_value)
        return answer

    def tell(self, command: str) -> Change:
        """Rehearse a command, show its diff, and apply it if the user agrees."""
        with transcript_for(self.shell) as transcript:
            conversation = self.thread.conversation
            change = finish(conversation.telling(command), transcript.observe)
        transcript.show_change(change, conversation.usage)
        self.changes.append((change, self.place))
        question = "Run this for real, with effects that cannot be undone?" if change.effects else "Apply?"
        if not change.empty and consent(question):
            change.apply(allow_effects=True)
        return change

    def show(self, shown: Sequence[Passage]) -> None:
        transcript_for(self.shell).show(shown)

    def note(self, text: str, tone: Tone = "faint") -> None:
        from semobj.display.passages import Passage

        self.show([Passage((text, tone))])

    def show_history(self) -> None:
        from semobj.display import answers, passages

        conversation = self.thread.conversation
        shown = []
        for exchange in conversation.exchanges:
            shown += [answers.of_question(exchange), *answers.of_outcome(exchange), passages.Passage()]
        self.show([*shown, passages.of_usage(conversation.usage, label="In all: ")])

    def show_tree(self, place: Place) -> None:
        with transcript_for(self.shell):
            from semobj.display.tree import of_tree

            tree = of_tree(place.name, place.subject, place.whole)
        self.show(tree)
