"""A model behind an OpenAI-compatible server."""

import contextlib
import json
import time
from collections.abc import Generator, Iterator
from typing import Any

import httpx2

from semobj.consent import consent
from semobj.errors import ModelError
from semobj.generators import relay
from semobj.models import refusals
from semobj.models.dialect import Dialect, Unfinished
from semobj.models.endpoint import Endpoint
from semobj.models.exchange import encodable, events, exchange
from semobj.models.notice import announce
from semobj.models.pricing import cost_of
from semobj.models.protocol import Delta, Message, Reply, Request, Usage
from semobj.models.text import ReplyText
from semobj.models.tokens import count_tokens, fewest_tokens

_RETRIES = 2
_SMALL_WINDOWS = (2048, 4096, 8192)
_NEUTRAL_HEADERS = ("accept", "content-type", "user-agent", "authorization")


class HostedModel:
    """With `ask_first`, an interactive user must agree before anything is sent."""

    embedded = False

    def __init__(self, endpoint: Endpoint, dialect: Dialect, *, ask_first: bool = False) -> None:
        self.endpoint = endpoint
        self.dialect = dialect
        self._ask_first = ask_first
        self._allowed: bool | None = None
        self._refused: set[str] = set()

    @property
    def name(self) -> str:
        return self.endpoint.model

    def prepare(self) -> None:
        host = self.endpoint.host
        if self._allowed is None:
            announce(
                f"using {self.name} at {host}{', since OPENAI_API_KEY is set' if self._ask_first else ''}. "
                "Your questions, a sketch of each object and the results of experiments go to "
                + ("that server, on this machine." if self.endpoint.is_loopback else "that server.")
            )
            self._allowed = not self._ask_first or consent(f"Send them to {host}?") is not False
        if not self._allowed:
            raise ModelError(
                f"Nothing was sent to {host}. To use the embedded model, which runs on this machine, "
                f'call semobj.configure(model="local"). To use {host} after all, choose model="{self.name}".'
            )

    def complete(self, request: Request, seconds: float) -> Generator[Delta, None, Reply]:
        self.prepare()
        started = time.monotonic()
        text = ReplyText([tool.name for tool in request.tools])
        incoming = exchange(
            lambda http: self._talk(http, request, started + seconds),
            started + seconds,
            use_proxy=not self.endpoint.is_loopback,
        )
        with self._plain_errors(seconds), contextlib.closing(incoming):
            received = yield from relay(
                self.dialect.read(incoming),
                lambda delta: [delta] if delta.reasoning else text.add(delta.text),
            )
        self._check_prompt_was_read(request, received.input_tokens)
        yield from text.flush()
        prose, written_calls = text.result()
        return Reply(
            # Some servers leave a call in the text as well as parsing it.
            Message("assistant", prose, tuple(received.calls) or written_calls, replay=received.replay),
            Usage(
                requests=1,
                input_tokens=received.input_tokens,
                cached_tokens=received.cached_tokens,
                output_tokens=received.output_tokens,
                seconds=time.monotonic() - started,
                cost=cost_of(received, self.endpoint),
            ),
            tuple(received.logprobs) or None,
            received.cut_short,
        )

    def _talk(self, http: httpx2.Client, request: Request, deadline: float) -> Iterator[Any]:
        """Yield the reply's JSON, after adapting to the server's refusals and waiting out its hiccups."""
        import openai

        key = self.endpoint.key or "none"  # The client insists on a key, even for a server that has none.
        client = openai.OpenAI(
            base_url=self.endpoint.url, api_key=key, http_client=http, timeout=http.timeout, max_retries=0
        )
        headers: dict[str, Any] = {}
        if not self.endpoint.openai_environment:
            # The client fills headers from OPENAI_* variables, which are no business of another server.
            headers = {
                name: openai.omit for name in client.default_headers if name.lower() not in _NEUTRAL_HEADERS
            }
        headers["Authorization"] = f"Bearer {key}"
        retries = 0
        while True:
            body = self.dialect.build(request, self._refused)
            try:
                with self.dialect.send(
                    client, model=self.name, extra_headers=headers, **encodable(body)
                ) as reply:
                    yield from self._documents(reply.http_response)
                return
            except openai.APIConnectionError as error:
                raise ModelError(
                    f"Cannot reach {self.endpoint.host} ({self.endpoint.quote(error.__cause__ or error)}). "
                    "Check that the server is running, the network is up and base_url is right."
                ) from None
            except openai.APIStatusError as error:
                response = error.response
            if wish := refusals.refused_wish(response, self._wishes_in(request, body)):
                self._refused.add(wish)
                continue
            delay = refusals.retry_delay(response, retries)
            if delay is None or retries == _RETRIES or time.monotonic() + delay >= deadline:
                raise refusals.explain(response, self.endpoint)
            retries += 1
            time.sleep(delay)

    def _wishes_in(self, request: Request, body: dict[str, Any]) -> list[str]:
        """Return the wishes whose refusal would change the body. Any other would only repeat the request."""
        return [
            wish
            for wish in self.dialect.WISHES
            if self.dialect.build(request, {*self._refused, wish}) != body
        ]

    def _documents(self, response: httpx2.Response) -> Iterator[Any]:
        if "text/event-stream" in response.headers.get("Content-Type", "").lower():
            yield from events(response)
        elif response.read().lstrip().startswith(b"<"):
            raise ModelError(
                f"{self.endpoint.host} replied with an HTML page, not as a model server. "
                "Check base_url, which usually ends in /v1, and whether a proxy wants you to log in."
            )
        else:
            yield json.loads(response.content)

    @contextlib.contextmanager
    def _plain_errors(self, seconds: float) -> Iterator[None]:
        host, quote = self.endpoint.host, self.endpoint.quote
        try:
            yield
        except TimeoutError:
            raise ModelError(
                f"{host} did not finish its reply within {seconds:.3g} s. "
                "Check the server, or allow it longer with semobj.configure(max_seconds=...)."
            ) from None
        except (Unfinished, httpx2.HTTPError) as error:
            raise ModelError(f"The reply from {host} broke off ({quote(error)}). Ask again.") from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(
                f"The reply from {host} is not in the expected format ({quote(error)}). "
                "Check the settings base_url and api."
            ) from None

    def _check_prompt_was_read(self, request: Request, tokens_read: int) -> None:
        """Ollama drops what does not fit its window, and only its usage tells."""
        parts = [message.text for message in request.messages]
        parts += [call.arguments for message in request.messages for call in message.calls]
        prompt = "\n".join(parts)
        least = fewest_tokens(prompt)
        is_too_few = least > 2048 and 1024 <= tokens_read < 0.9 * least
        fills_a_window = tokens_read in _SMALL_WINDOWS and count_tokens(prompt) > 1.1 * tokens_read
        if is_too_few or fills_a_window:
            raise ModelError(
                f"{self.endpoint.host} cut the prompt: it read {tokens_read:,} tokens of about "
                f"{count_tokens(prompt):,}. Enlarge the model's context; for Ollama, start it with "
                "OLLAMA_CONTEXT_LENGTH=16384."
            )
