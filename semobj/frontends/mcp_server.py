"""The agent's exploring tools as an MCP server, whichever transport carries it."""

import functools
import importlib.metadata
import json
import re
from collections.abc import Callable, Mapping
from types import MethodType, SimpleNamespace
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext

from semobj import config
from semobj.agent import toolbox
from semobj.errors import SemobjError
from semobj.models.embedding import embed
from semobj.models.exchange import encodable
from semobj.models.protocol import ToolCall
from semobj.objects.secrets import redact
from semobj.proxy import unwrap
from semobj.tools.probing import RUN_TOOLS, RunTools
from semobj.tools.workbench import TOOLS, Workbench

Variables = Callable[[], Mapping[str, object]]
"""Gives what is served, as it is now."""
Runner = Callable[[Callable[[], str]], str]
"""Chooses the thread that a call runs on."""

# Each tool as it looks once bound, without the cost of making what it is bound to.
_SIGNATURES: dict[str, Callable[..., Any]] = {
    name: MethodType(getattr(owner, name), owner)
    for owner, names in ((Workbench, TOOLS), (RunTools, RUN_TOOLS))
    for name in names
}
_SKETCH_ROOM = 3000
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_METHOD = (
    'Start with inspect(path="obj"). Each call sees the objects as they are now, and runs on a private copy, '
    "so it changes nothing. Secrets are masked."
)


def make_server(subject: str, variables: Variables, run: Runner = lambda job: job()) -> Server[Any]:
    """Return a server of the tools. `subject` is a sentence that tells the client what it can examine."""
    desk = _Desk(variables)

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name) for name in _SIGNATURES])

    async def call_tool(
        _: ServerRequestContext[Any], asked: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # This blocks the event loop on purpose: calls take turns, since jedi and sqlite3 need that.
        call = ToolCall("", asked.name, json.dumps(asked.arguments or {}))
        try:
            text, failed = run(functools.partial(desk.result, call)), False
        except SemobjError as error:
            text, failed = str(error), True
        return types.CallToolResult(
            content=[types.TextContent(text=encodable(redact(text)))], is_error=failed
        )

    return Server(
        "semobj",
        version=importlib.metadata.version("semobj"),
        instructions=f"{subject} {_METHOD}",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(name: str) -> types.Tool:
    spec = toolbox.spec_of(name, _SIGNATURES[name])
    return types.Tool(
        name=name, description=spec.description, input_schema=dict(spec.parameters), annotations=_READ_ONLY
    )


class _Desk:
    """Runs each call on the variables as they are now. Only the last probe's hits outlast their call."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._probed: RunTools | None = None

    def result(self, call: ToolCall) -> str:
        arguments = toolbox.arguments_of(call, _SIGNATURES)
        # Nobody is there to approve a snippet, so isolation cannot be switched off.
        settings = config.current().always_isolated()
        words = set(re.findall(r"\w+", " ".join(map(str, arguments.values()))))
        variables = _needed(self._variables(), words)
        tools: Workbench | RunTools
        if call.name in TOOLS:
            tools = Workbench(variables, settings, "", _SKETCH_ROOM, embed)
        elif call.name == "hits" and self._probed:
            tools = self._probed
        else:
            tools = RunTools(variables, settings)
        text: str = getattr(tools, call.name)(**arguments)
        if isinstance(tools, RunTools) and tools.runs:
            self._probed = tools
        return text


def _needed(variables: Mapping[str, object], words: set[str]) -> dict[str, object]:
    """Keep the variables that a call names, so that it pays for no other, and give them an `obj`."""
    named = {name: unwrap(value) for name, value in variables.items() if name in words}
    if "obj" in variables:
        return named | {"obj": unwrap(variables["obj"])}
    if "obj" in words or not named:
        return named | {"obj": SimpleNamespace(**{name: unwrap(value) for name, value in variables.items()})}
    return named | {"obj": SimpleNamespace(**named)}
