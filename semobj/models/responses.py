"""OpenAI's Responses API. Nothing is stored on the server, so each request carries the whole history."""

from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from semobj.models.dialect import Received, Unfinished, error_words, granted, role_of
from semobj.models.protocol import Delta, Message, Request, ToolCall
from semobj.models.text import arguments_text

if TYPE_CHECKING:
    import openai

WISHES: tuple[str, ...] = ("temperature", "max_output_tokens", "logprobs", "include", "stream")

_TEXT_EVENTS = ("response.output_text.delta", "response.refusal.delta")
_REASONING_EVENTS = ("response.reasoning_text.delta", "response.reasoning_summary_text.delta")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def build(request: Request, refused: Collection[str]) -> dict[str, Any]:
    logprobs = ["message.output_text.logprobs"] if request.logprobs and "logprobs" not in refused else []
    wishes = {
        "input": [item for at, message in enumerate(request.messages) for item in _items(message, at)],
        # Strict mode would make every optional parameter a required one.
        "tools": [{"type": "function", "strict": False, **asdict(tool)} for tool in request.tools] or None,
        "store": False,
        "include": ["reasoning.encrypted_content", *logprobs],
        "temperature": request.temperature,
        "max_output_tokens": request.max_tokens,
        "stream": True,
    }
    return granted(wishes, refused)


def send(client: openai.OpenAI, **body: Any) -> AbstractContextManager[Any]:
    return client.responses.with_streaming_response.create(**body)


def _items(message: Message, position: int) -> Iterator[Any]:
    output = (message.replay or {}).get("output")
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.call_id, "output": message.text}
    elif output and _calls(output) == list(message.calls):
        # The server's own items hold its reasoning and each message's phase.
        yield from output
    else:
        if message.text or not message.calls:
            yield {"role": role_of(message, position), "content": message.text}
        for call in message.calls:
            yield {
                "type": "function_call",
                "call_id": call.id,
                "name": call.name,
                "arguments": call.arguments,
            }


def _calls(output: list[Any]) -> list[ToolCall]:
    return [
        ToolCall(item["call_id"], item["name"], arguments_text(item.get("arguments")) or "{}")
        for item in output
        if item["type"] == "function_call"
    ]


def read(events: Iterable[Any]) -> Generator[Delta, None, Received]:
    items, streamed = [], False
    for event in events:
        kind = event.get("type")
        if kind == "error" or event.get("error"):
            raise Unfinished(error_words(event))
        if kind in _TEXT_EVENTS:
            streamed = True
            yield Delta(event["delta"])
        elif kind in _REASONING_EVENTS:
            yield Delta(event["delta"], reasoning=True)
        elif kind == "response.output_item.done":
            items.append(event["item"])
        elif kind in _LAST_EVENTS or "output" in event:
            response = event.get("response", event)
            break
    else:
        raise Unfinished("the stream was cut")

    limit = (response.get("incomplete_details") or {}).get("reason")
    if response.get("status") == "failed" or limit == "content_filter":
        raise Unfinished(error_words(response.get("error") or limit or "it failed"))
    output = items or response.get("output") or []
    received = Received(_calls(output), cut_short=response.get("status") == "incomplete")
    for part in (part for item in output if item["type"] == "message" for part in item["content"]):
        received.add_logprobs(part.get("logprobs"))
        if not streamed:
            yield Delta(part.get("text") or part.get("refusal") or "")
    # The server refuses reasoning that nothing follows.
    if output and output[-1]["type"] != "reasoning":
        received.replay = {"output": output}
    usage = response.get("usage") or {}
    received.count(usage.get("input_tokens"), usage.get("input_tokens_details"), usage.get("output_tokens"))
    return received
