"""`semobj mcp module:object`: serve one object over standard input and output."""

import asyncio
import difflib
import importlib
import os
import re
import sys
from typing import Any, TextIO

import anyio
from mcp.server.stdio import stdio_server

from semobj.errors import UsageError
from semobj.frontends.mcp_server import make_server
from semobj.objects.secrets import redact


def serve(target: str) -> None:
    """Import the target from the current folder, and serve it until the client hangs up."""
    incoming, outgoing = _take_streams()
    subject = load(target)
    server = make_server(f"`obj` is the live Python object {target}.", lambda: {"obj": subject})

    async def run() -> None:
        async with stdio_server(anyio.wrap_file(incoming), anyio.wrap_file(outgoing)) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())


def _take_streams() -> tuple[TextIO, TextIO]:
    """Keep the client's streams for the protocol. The SDK would do so only after the import."""
    incoming = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    outgoing = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def load(target: str) -> object:
    """Return what `module:object` names. The module may be spelt as a file's path, and may stand alone."""
    parts = re.fullmatch(r"(?:\.[/\\])?(\w[\w./\\-]*?)(?:\.py)?(?::([\w.]+))?", target.strip())
    if not parts:
        raise UsageError(
            f"{target!r} does not name an object. Run semobj mcp module:object in the module's folder."
        )
    name = re.sub(r"[/\\]", ".", parts[1])
    found = _imported(name)
    for step in parts[2].split(".") if parts[2] else ():
        try:
            found = getattr(found, step)
        except Exception as error:
            public = [one for one in dir(found) if not one.startswith("_")]
            near = difflib.get_close_matches(step, public, 1)
            advice = (
                f"Did you mean {near[0]!r}?" if near else f"It has {', '.join(public[:12]) or 'no names'}."
            )
            if step in public or not isinstance(error, AttributeError):
                raise _failed(f"Reading {name}.{step}", error) from None
            raise UsageError(f"{name} has no {step!r}. {advice}") from None
        name += f".{step}"
    return found


def _imported(name: str) -> Any:
    sys.path.insert(0, os.getcwd())
    sys.argv = [name]  # A module that parses its arguments must not be given ours.
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise UsageError(
                f"There is no module {name!r} in {os.getcwd()}. Run semobj mcp module:object in its folder."
            ) from None
        raise _failed(f"Importing {name}", error) from None


def _failed(action: str, error: BaseException) -> UsageError:
    cause = " ".join(redact(f"{type(error).__name__}: {error}").split())[:300]
    return UsageError(f"{action} raised {cause}. Mend that, and start the server again.")
