"""`%mcp`: serve a running shell's variables to a coding agent."""

import asyncio
import concurrent.futures
import json
import os
import re
import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from IPython.core.magic import Magics, line_magic, magics_class, no_var_expand

from semobj.errors import UsageError
from semobj.frontends.mcp_extra import require_sdk
from semobj.frontends.shell import evaluate, is_notebook

if TYPE_CHECKING:
    from semobj.frontends.mcp_http import HttpServer

_TOKEN_VARIABLE = "SEMOBJ_MCP_TOKEN"
_PATIENCE_SECONDS = 0.5
_SUBJECT = "The variables of a running IPython session go by their own names, and `obj` holds them all."


@magics_class
class McpMagics(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._server: HttpServer | None = None

    @no_var_expand
    @line_magic
    def mcp(self, line: str) -> None:
        """Let a coding agent examine this session's variables over MCP. It cannot change them.

        %mcp                 serve all variables, and print the client's settings
        %mcp shop orders     offer only these
        %mcp --port 8765     on this port; SEMOBJ_MCP_TOKEN fixes the token too
        %mcp --stop
        """
        line = line.partition("#")[0].strip()
        if line in ("--stop", "stop"):
            print("Stopped serving." if self._server else "Nothing is being served.")
            self.stop()
            return
        port, names = self._read(line)
        own_token = os.environ.get(_TOKEN_VARIABLE, "").strip()
        if own_token and not re.fullmatch(r"[!-~]{16,}", own_token):
            raise UsageError(f"{_TOKEN_VARIABLE} needs 16 or more ASCII characters, and no space.")
        require_sdk()
        from semobj.frontends.mcp_http import HttpServer
        from semobj.frontends.mcp_server import make_server

        token = own_token or secrets.token_urlsafe(32)
        server = make_server(_SUBJECT, lambda: self._variables(names), self._run)
        earlier = self._server
        if earlier and earlier.port == port:
            self.stop()
        started = HttpServer(server, port, token)  # If this fails, a server on another port goes on.
        self.stop()
        self._server = started
        header = f"Bearer {f'${{{_TOKEN_VARIABLE}}}' if own_token else token}"
        entry = {"type": "http", "url": started.url, "headers": {"Authorization": header}}
        print(
            f"Serving {', '.join(names) or 'all variables'}, read-only, until %mcp --stop. For your client:"
        )
        print(json.dumps({"mcpServers": {"semobj": entry}}, indent=2))

    def stop(self) -> None:
        if self._server:
            self._server.stop()
            self._server = None

    def _read(self, line: str) -> tuple[int, list[str]]:
        option = re.search(r"--port[= ]\s*([0-9]{1,5})\b", line)
        names = line.replace(option[0] if option else ",", " ").replace(",", " ").split()
        port = int(option[1]) if option else 0
        if port > 65535 or not all(name.isidentifier() for name in names):
            raise UsageError(
                "%mcp takes names of variables, and --port with a number up to 65535; or --stop."
            )
        for name in names:
            evaluate(self.shell, name, None)
        return port, names

    def _variables(self, names: list[str]) -> dict[str, object]:
        everything, hidden = dict(self.shell.user_ns), self.shell.user_ns_hidden
        if names:
            return {name: everything[name] for name in names if name in everything}
        return {
            name: value
            for name, value in everything.items()
            if not name.startswith("_") and not (name in hidden and hidden[name] is value)
        }

    def _run(self, job: Callable[[], str]) -> str:
        """Run the job on the shell's own thread, which SQLite insists on, unless a cell is running."""
        outcome: concurrent.futures.Future[str] = concurrent.futures.Future()

        def work() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(job())
                except Exception as error:
                    outcome.set_exception(error)

        if loop := self._idle_loop():
            loop.call_soon_threadsafe(work)
            concurrent.futures.wait([outcome], _PATIENCE_SECONDS)
        return job() if outcome.cancel() else outcome.result()

    def _idle_loop(self) -> asyncio.AbstractEventLoop | None:
        """Return the event loop in which the shell waits for input."""
        if is_notebook(self.shell):
            return self.shell.kernel.io_loop.asyncio_loop  # type: ignore[no-any-return]
        prompt = getattr(self.shell, "pt_app", None)
        return prompt.app.loop if prompt else None
