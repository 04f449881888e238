"""What the agent reports while it works. Every text in an event is untrusted: show it as text."""

from dataclasses import dataclass
from typing import Literal

Basis = Literal["computed", "judged", "explained", "drawn"]
"""What an answer rests on: a checked program, the model's reading of items, its own words, or a plot."""


@dataclass(frozen=True)
class Status:
    """What the agent is busy with. The next event replaces it."""

    text: str


@dataclass(frozen=True)
class Text:
    """A piece of what the model says, as it streams in."""

    text: str


@dataclass(frozen=True)
class Experiment:
    """A tool is about to run. `input` is Python for a tool that takes code, and plain text otherwise."""

    tool: str
    input: str


@dataclass(frozen=True)
class Step:
    """An experiment with its result. `doubts` are what the checks held against it."""

    tool: str
    input: str
    output: str
    failed: bool = False
    doubts: tuple[str, ...] = ()


Event = Status | Text | Experiment | Step
