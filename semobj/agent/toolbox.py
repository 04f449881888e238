"""The tools as a model is told of them, and reading its calls."""

import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from semobj.agent.question import Question
from semobj.errors import UsageError
from semobj.models.protocol import Message, ToolCall, ToolSpec
from semobj.models.text import new_call_id
from semobj.tools.probing import RUN_TOOLS
from semobj.tools.workbench import TOOLS, Workbench

_FENCED = re.compile(r"```(?:python|py)?[ \t]*\r?\n(.*?)(?:```|\Z)", re.DOTALL)
_DECLINING = re.compile(r"""^\s*(?:\w+ = |print\()?decline\(\s*f?(["'])(.*)\1""", re.MULTILINE)


@dataclass(frozen=True)
class Answer:
    """Give the final answer: the value of the last expression of `code` goes to the caller.

    `code` must stand alone and compute the value from `obj`. `text` is an optional brief remark.
    """

    code: str
    text: str = ""


@dataclass(frozen=True)
class Change:
    """Carry out the command: `code` changes `obj` in place. The user sees the diff and decides."""

    code: str
    text: str = ""


@dataclass(frozen=True)
class Explain:
    """Answer in words, as Markdown, when asked what something means, why, or how to do it. Never for data."""

    text: str


@dataclass(frozen=True)
class Judge:
    """Answer by meaning, where no field decides: each of `items` (Python) is read against `criterion`.

    The answer is the list `chosen`, or `then`, Python over it.
    """

    items: str
    criterion: str
    then: str = "chosen"


@dataclass(frozen=True)
class Summarise:
    """Answer with a summary in words of `items` (Python), which are read in batches."""

    items: str


@dataclass(frozen=True)
class Tour:
    """Answer where or how something happens in the source of `obj` with a guided tour of the key lines."""

    question: str


@dataclass(frozen=True)
class Decline:
    """Say that the object holds no data to answer with, and what is missing."""

    reason: str


Ending = Answer | Change | Explain | Judge | Summarise | Tour


def tools_on(bench: Workbench, question: Question) -> dict[str, Callable[..., Any]]:
    """Return the tools by name. Those that end the work only wrap their arguments, for the loop to act on."""
    tools: dict[str, Callable[..., Any]] = {name: getattr(bench, name) for name in TOOLS}
    tools |= {name: getattr(bench.run_tools, name) for name in RUN_TOOLS}
    tools |= {"change": Change} if question.is_command else {"answer": Answer}
    if question.takes_words:
        tools |= {"explain": Explain, "tour": Tour}
    if not (question.is_command or bench.structure_only):
        tools |= {"judge": Judge, "summarise": Summarise} if question.takes_words else {"judge": Judge}
    return tools | {"decline": Decline}


def spec_of(name: str, tool: Callable[..., Any]) -> ToolSpec:
    parameters = inspect.signature(tool).parameters.values()
    properties = {p.name: {"type": "integer" if p.annotation is int else "string"} for p in parameters}
    required = [p.name for p in parameters if p.default is p.empty]
    schema = {"type": "object", "properties": properties, "required": required}
    return ToolSpec(name, " ".join((tool.__doc__ or "").split()), schema)


def make_call(name: str, call_id: str = "", /, **arguments: str) -> ToolCall:
    return ToolCall(call_id or new_call_id(), name, json.dumps(arguments))


def calls_in(message: Message, final: str) -> tuple[ToolCall, ...]:
    """Return the message's tool calls. Without any, a block of Python counts as the final call."""
    if message.calls:
        return message.calls
    blocks = _FENCED.findall(message.text)
    if declined := _DECLINING.search(blocks[-1] if blocks else message.text):
        return (make_call("decline", reason=declined[2]),)
    return (make_call(final, code=blocks[-1]),) if blocks and blocks[-1].strip() else ()


def arguments_of(call: ToolCall, tools: dict[str, Callable[..., Any]]) -> dict[str, Any]:
    """Read a call's arguments, or raise a `UsageError` that tells the model how to call."""
    if call.name not in tools:
        raise UsageError(f"There is no tool {call.name!r}. The tools are {', '.join(tools)}.")
    parameters = inspect.signature(tools[call.name]).parameters
    try:
        given = json.loads(call.arguments or "{}", strict=False)
        arguments = {
            name: int(given[name]) if parameter.annotation is int else str(given[name])
            for name, parameter in parameters.items()
            if given.get(name) is not None
        }
        inspect.signature(tools[call.name]).bind(**arguments)
    except ValueError, TypeError, AttributeError:
        raise UsageError(f"{call.name} takes a JSON object with {', '.join(parameters)}.") from None
    return arguments
