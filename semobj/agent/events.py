"""What the agent reports while it works. Every text in an event is untrusted: show it as text."""

from __future__ import annotations

from dataclasses import dataclass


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
    """A tool is about to run. `input` is Python for evaluate, answer and change, and plain text otherwise."""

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
