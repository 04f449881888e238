"""What the two hosted APIs have in common."""

from collections.abc import Collection, Generator, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from semobj.models.protocol import Delta, Message, Request, ToolCall

if TYPE_CHECKING:
    import openai


@dataclass
class Received:
    """The parts of a reply other than its text."""

    calls: list[ToolCall] = field(default_factory=list)
    replay: Any = None
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    logprobs: list[tuple[str, float]] = field(default_factory=list)
    cut_short: bool = False

    def count(self, input_tokens: int | None, details: Any, output_tokens: int | None) -> None:
        self.input_tokens, self.output_tokens = int(input_tokens or 0), int(output_tokens or 0)
        self.cached_tokens = int((details or {}).get("cached_tokens") or 0)
        self.cache_write_tokens = int((details or {}).get("cache_write_tokens") or 0)

    def add_logprobs(self, tokens: Any) -> None:
        self.logprobs += [(token["token"], token["logprob"]) for token in tokens or ()]


class Unfinished(Exception):
    """The reply broke off, or the server reported a failure within it."""


class Dialect(Protocol):
    """One API's wire format. The modules `chat` and `responses` are the two there are."""

    WISHES: tuple[str, ...]
    """The words in a refusal that `build` knows how to respond to."""

    def build(self, request: Request, refused: Collection[str]) -> dict[str, Any]:
        """Return the request's body, doing without the wishes that the server has refused."""

    def send(self, client: openai.OpenAI, **body: Any) -> AbstractContextManager[Any]:
        """Post the body, and return the response unread."""

    def read(self, events: Iterable[Any]) -> Generator[Delta, None, Received]:
        """Read the events of a stream, or the one JSON document of a server that does not stream."""


def granted(wishes: dict[str, Any], refused: Collection[str]) -> dict[str, Any]:
    """Leave out what is unset or refused. Servers reject a null where they accept a missing key."""
    return {name: value for name, value in wishes.items() if value is not None and name not in refused}


def role_of(message: Message, position: int) -> str:
    """Some servers move a later system message to the top, and others refuse it."""
    return "user" if message.role == "system" and position > 0 else message.role


def error_words(body: Any) -> str:
    """Return the message in an error body, whichever way the server wraps it."""
    if isinstance(body, list) and body:
        return error_words(body[0])
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        return error_words(body["message"] if isinstance(body.get("message"), str) else inner)
    return str(body)
