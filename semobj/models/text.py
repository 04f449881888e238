"""Read what a model writes as plain text: its reasoning, its prose and its tool calls."""

import json
import re
import secrets
from collections.abc import Collection, Iterator
from typing import Any

from semobj.models.protocol import Delta, ToolCall

_THINKING = re.compile(r"\s*<think>\s*(.*?)(?:\s*</think>\s*|\Z)", re.DOTALL)
# Some templates open the block in the prompt, so the reply only closes it.
_THINKING_UNOPENED = re.compile(r"(.*?)^</think>\s*", re.DOTALL | re.MULTILINE)
_CALL_START = re.compile(r'(?:(?P<tag><tool_call>)\s*)?(?:```\w*\s*)?(?P<json>(?:\[\s*)?\{\s*")|<tool_call>')
_CALL_END = re.compile(r"(?:\s*```(?!\w))?(?:\s*</tool_call>)?")
_UNDECIDED = re.compile(r"\s*(?:</?\w*|(?:`+\w*\s*)?(?:\[\s*)?(?:\{\s*)?)\Z")
# Small models put real line breaks into JSON strings.
_LENIENT = json.JSONDecoder(strict=False)


def new_call_id() -> str:
    """Return nine letters and digits, the one form of id that every server accepts."""
    return secrets.token_hex(5)[:9]


def arguments_text(arguments: object) -> str:
    """Return a call's arguments as JSON text, whether they came as text or as an object."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)


def arguments_object(call: ToolCall) -> dict[str, Any]:
    """Return a past call's arguments for the history, where servers refuse anything but an object."""
    try:
        arguments = _LENIENT.decode(call.arguments or "{}")
    except ValueError:
        arguments = None
    return arguments if isinstance(arguments, dict) else {"malformed": call.arguments}


def split_reasoning(written: str) -> tuple[str, str]:
    """Return the reasoning that opens a reply, and the rest."""
    match = _THINKING.match(written) or _THINKING_UNOPENED.match(written)
    return (match[1], written[match.end() :]) if match else ("", written)


def split_calls(text: str, tools: Collection[str]) -> tuple[str, tuple[ToolCall, ...]]:
    """Return the prose of `text` and the calls in it: tagged ones, and JSON that names one of `tools`."""
    prose, calls, kept, position = "", [], 0, 0
    while tools and (start := _CALL_START.search(text, position)):
        found, position = _read_calls(text, start, tools)
        if found:
            prose += text[kept : start.start()]
            calls += found
            kept = position
    return ((prose + text[kept:]).strip(), tuple(calls)) if calls else (text, ())


def _read_calls(text: str, start: re.Match[str], tools: Collection[str]) -> tuple[list[ToolCall], int]:
    tagged = start[0].startswith("<tool_call>")
    try:
        value, end = _LENIENT.raw_decode(text, start.start("json") if start["json"] else start.end())
    except ValueError:
        value, end = None, start.end()
    calls = [_as_call(item) for item in (value if isinstance(value, list) else [value])]
    if calls and all(call and (tagged or call.name in tools) for call in calls):
        closing = _CALL_END.match(text, end)
        return [call for call in calls if call], closing.end() if closing else end
    if not tagged:
        return [], end
    # A broken call still counts, so that the model gets to hear what was wrong with it.
    body, closer, _ = text[start.start() :].partition("</tool_call>")
    name = re.search(r"""["']name["']\s*:\s*["']([\w.-]+)""", body)
    if not name:
        return [], end
    broken = ToolCall(new_call_id(), name[1], body.removeprefix("<tool_call>").strip())
    return [broken], start.start() + len(body + closer)


def _as_call(value: Any) -> ToolCall | None:
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        return None
    arguments = value.get("arguments", value.get("parameters"))
    if arguments is None and len(value) > 1:
        return None
    return ToolCall(new_call_id(), value["name"], arguments_text(arguments))


class ReplyText:
    """A reply's text as it streams in. What may yet turn out to be a tag or a call is held back."""

    def __init__(self, tools: Collection[str]) -> None:
        self._tools = tools
        self._written = ""
        self._shown = {True: "", False: ""}

    def add(self, piece: str) -> Iterator[Delta]:
        self._written += piece
        reasoning, text = split_reasoning(self._written)
        if self._tools and (start := _CALL_START.search(text)):
            text = text[: start.start()]
        yield from self._show(_decided(reasoning), reasoning=True)
        yield from self._show(_decided(text), reasoning=False)

    def flush(self) -> Iterator[Delta]:
        yield from self._show(split_reasoning(self._written)[0], reasoning=True)
        yield from self._show(self.result()[0], reasoning=False)

    def result(self) -> tuple[str, tuple[ToolCall, ...]]:
        return split_calls(split_reasoning(self._written)[1], self._tools)

    def _show(self, text: str, *, reasoning: bool) -> Iterator[Delta]:
        shown = self._shown[reasoning]
        if not reasoning and shown and not text.startswith(shown) and not shown.startswith(text):
            shown = ""  # What was shown as prose turned out to be reasoning.
        if len(text) > len(shown):
            self._shown[reasoning] = text
            yield Delta(text[len(shown) :], reasoning)


def _decided(text: str) -> str:
    undecided = _UNDECIDED.search(text, max(0, len(text) - 40))
    return text[: undecided.start()] if undecided else text
