"""The Chat Completions API, as Ollama, LM Studio, vLLM, llama.cpp, Gemini and Anthropic speak it."""

import json
from collections.abc import Collection, Generator, Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from semobj.models.dialect import Received, Unfinished, error_words, granted, role_of
from semobj.models.protocol import Delta, Message, Request, ToolCall
from semobj.models.text import arguments_object, arguments_text, new_call_id

if TYPE_CHECKING:
    import openai

WISHES: tuple[str, ...] = (
    *("temperature", "seed", "stop", "logprobs", "max_tokens", "max_completion_tokens"),
    *("stream", "stream_options", "thought_signature"),
)

# Gemini wants a signature on every past call, and provides this one for calls that it did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def build(request: Request, refused: Collection[str]) -> dict[str, Any]:
    default_extra = _UNSIGNED if "thought_signature" in refused else None
    wishes = {
        "messages": [_message(message, at, default_extra) for at, message in enumerate(request.messages)],
        "tools": [{"type": "function", "function": asdict(tool)} for tool in request.tools] or None,
        "temperature": request.temperature,
        "seed": request.seed,
        "stop": list(request.stop) or None,
        "logprobs": request.logprobs or None,
        "max_completion_tokens" if "max_tokens" in refused else "max_tokens": request.max_tokens,
        "stream": True,
        "stream_options": None if "stream" in refused else {"include_usage": True},
    }
    return granted(wishes, refused)


def send(client: openai.OpenAI, **body: Any) -> AbstractContextManager[Any]:
    return client.chat.completions.with_streaming_response.create(**body)


def _message(message: Message, position: int, default_extra: object) -> dict[str, Any]:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    if not message.calls:
        return {"role": role_of(message, position), "content": message.text}
    extras = (message.replay or {}).get("extra_content", {})
    calls = []
    for call in message.calls:
        function = {"name": call.name, "arguments": arguments_text(arguments_object(call))}
        extra = extras.get(call.id, default_extra)
        calls.append(
            granted({"id": call.id, "type": "function", "function": function, "extra_content": extra}, ())
        )
    return granted({"role": "assistant", "content": message.text or None, "tool_calls": calls}, ())


def read(events: Iterable[Any]) -> Generator[Delta, None, Received]:
    received, ending = Received(), None
    drafts: list[_Draft] = []
    for event in events:
        if isinstance(event, list) or event.get("error"):
            raise Unfinished(error_words(event))
        if usage := event.get("usage"):
            details = usage.get("prompt_tokens_details")
            received.count(usage.get("prompt_tokens"), details, usage.get("completion_tokens"))
        for choice in event.get("choices") or ():
            part = choice.get("delta") or choice.get("message") or {}
            if reasoning := part.get("reasoning_content") or part.get("reasoning"):
                yield Delta(reasoning, reasoning=True)
            if text := part.get("content") or part.get("refusal"):
                yield Delta(text if isinstance(text, str) else "".join(one.get("text", "") for one in text))
            for piece in part.get("tool_calls") or ():
                _merge(drafts, piece)
            received.add_logprobs((choice.get("logprobs") or {}).get("content"))
            ending = choice.get("finish_reason") or ending or (None if "delta" in choice else "stop")
    if ending in (None, "error", "content_filter"):
        raise Unfinished(f"finish_reason is {ending}" if ending else "the stream was cut")
    received.cut_short = ending == "length"
    received.calls = [ToolCall(draft.id, draft.name, draft.arguments or "{}") for draft in drafts]
    if extras := {draft.id: draft.extra for draft in drafts if draft.extra}:
        received.replay = {"extra_content": extras}
    return received


@dataclass
class _Draft:
    """A tool call whose pieces are still arriving."""

    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    extra: Any = None

    def is_whole(self) -> bool:
        try:
            json.loads(self.arguments)
        except ValueError:
            return False
        return True


def _merge(drafts: list[_Draft], piece: Any) -> None:
    """Add a piece to its call. Servers omit indexes and ids, or give all calls the same."""
    index, call_id, function = piece.get("index"), piece.get("id"), piece.get("function") or {}
    name, arguments = function.get("name"), function.get("arguments")
    draft = next((draft for draft in reversed(drafts) if index in (None, draft.index)), None)
    if draft is None or (name and ((call_id and call_id != draft.id) or (arguments and draft.is_whole()))):
        is_usable = call_id and all(call_id != earlier.id for earlier in drafts)
        draft = _Draft(index, call_id if is_usable else new_call_id())
        drafts.append(draft)
    draft.name = name or draft.name
    draft.arguments += "" if arguments is None else arguments_text(arguments)
    draft.extra = piece.get("extra_content") or draft.extra
