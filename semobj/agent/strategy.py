"""What the loop needs from a way of driving a model, and the data that tunes one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from semobj.agent.events import Basis
from semobj.agent.question import Question, Turn, remembered
from semobj.agent.trial import Trial
from semobj.errors import Candidate, CannotAnswer
from semobj.models.protocol import Reply, Request, ToolCall
from semobj.tools.workbench import Workbench


@dataclass(frozen=True)
class Attempt:
    """One way of getting a program from a small model."""

    style: Literal["line", "loop", "change", "free"]
    seed: int = 0
    temperature: float = 0.0
    is_second_opinion: bool = False
    """Whether only a very sure program may be accepted before this attempt is heard."""
    only_if_blind: bool = False
    """Whether it is made only for a server that tells no log-probabilities, for which samples stand in."""
    sees_failures: bool = False
    """Whether the model is shown its last failed program, with the hint."""


@dataclass(frozen=True)
class Reading:
    """How much of a collection a model reads for one question of judgement."""

    batches: int
    summary_batches: int
    batch_items: int
    batch_characters: int
    item_characters: int
    one_by_one: bool
    """Whether each item of a batch is judged in a request of its own."""
    prose_only: bool
    """Whether an item's other fields are left out where some hold phrases."""


@dataclass(frozen=True)
class Profile:
    """How to drive a model."""

    strategy: type[Strategy]
    sketch_room: int
    """How many characters the sketch may take."""
    history_room: int
    """How many characters earlier turns may take."""
    reading: Reading
    is_guided: bool
    """Whether semobj tells the kind of question from its words, and does the browsing."""
    mends: bool
    """Whether mechanical fixes are made at once, rather than suggested."""
    attempts: tuple[Attempt, ...] = ()
    command_attempts: tuple[Attempt, ...] = ()


@dataclass(frozen=True)
class Proposal:
    """A tried program, with what the model said of it."""

    trial: Trial
    text: str = ""
    basis: Basis = "computed"


class Strategy(ABC):
    """Decides what the model is asked next, and which of its programs to accept."""

    def __init__(self, profile: Profile, bench: Workbench, question: Question, turns: Sequence[Turn]) -> None:
        self.profile, self.bench, self.question = profile, bench, question
        self.turns = remembered([turn for turn in turns if not turn.is_prose], profile.history_room)
        self.final_tool = "change" if question.is_command else "answer"
        self.held_back: list[Trial] = []
        self.accepted: Proposal | None = None

    @abstractmethod
    def next_request(self) -> Request:
        """Return the next request, or raise `CannotAnswer` when there is nothing left to try."""

    @abstractmethod
    def read(self, reply: Reply) -> Sequence[ToolCall]:
        """Take in a reply, and return the calls to run."""

    @abstractmethod
    def observed(self, call: ToolCall, output: str) -> None:
        """Take in the result of an experiment."""

    @abstractmethod
    def proposed(self, call: ToolCall, proposal: Proposal) -> None:
        """Take in a tried answer, and set `accepted` if that settles it."""

    @abstractmethod
    def declined(self, reason: str) -> None:
        """Take in the model's word that there is no answer, and raise `CannotAnswer` if that settles it."""

    def giving_up(self, reason: str) -> CannotAnswer:
        trials = {trial.code: trial for trial in self.held_back if trial.code}.values()
        unsure = "The model was not sure of it, and no other program gave the same result."
        return CannotAnswer(reason, [Candidate(t.code, t.preview, t.objections or unsure) for t in trials])
