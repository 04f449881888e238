"""What the agent says to a model and gets back, whichever server is behind it."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class ToolSpec:
    """A tool as the model is told of it. `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """One call by the model. `arguments` is JSON text as it was sent, and may be malformed."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Message:
    """One turn of the history. A `tool` message answers the call named by `call_id`."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    replay: Any = None
    """JSON that the back end which made this message needs to see again, such as reasoning items."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """One request. The fields after `tools` are wishes, which a back end that cannot grant them ignores."""

    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    max_tokens: int | None = None
    temperature: float | None = None
    seed: int | None = None
    stop: tuple[str, ...] = ()
    prefill: str = ""
    """How the reply must begin. Where it is granted, the reply's text includes it."""
    grammar: str = ""
    """A GBNF grammar for what follows the prefill."""
    logprobs: bool = False
    fixed: int = field(default=0, repr=False)
    """How many messages at the start are semobj's own words. A back end may keep those, with the tools, on
    disk, so they must hold nothing of a subject or a question."""


@dataclass(frozen=True)
class Usage:
    """What requests took, by the server's own figures. `cost` is in US dollars, or None when unknown."""

    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that the server did not have to read again."""
    output_tokens: int = 0
    seconds: float = 0.0
    cost: float | None = 0.0

    @classmethod
    def from_saved(cls, fields: Mapping[str, Any]) -> Usage:
        return cls() + cls(**fields)  # The sum fails unless each figure is a number.

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            self.seconds + other.seconds,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


@dataclass(frozen=True)
class Delta:
    """A piece of the reply, as it streams in."""

    text: str
    reasoning: bool = False


@dataclass(frozen=True)
class Reply:
    """A whole reply. Reasoning is never part of the message's text."""

    message: Message
    usage: Usage
    logprobs: tuple[tuple[str, float], ...] | None = None
    """Each token written after any reasoning and prefill, with its log-probability, if known."""
    cut_short: bool = False
    """The reply ended at a token limit."""


class Model(Protocol):
    """A language model."""

    @property
    def name(self) -> str:
        """The model's name, with its quantisation where that is known."""

    @property
    def embedded(self) -> bool:
        """Whether semobj runs this model itself."""

    def prepare(self) -> None:
        """Do the one-time work that no question's time limit should pay for, such as a download."""

    def complete(self, request: Request, seconds: float) -> Generator[Delta, None, Reply]:
        """Stream one reply within `seconds`, or raise `ModelError`. Closing the generator stops the work."""
