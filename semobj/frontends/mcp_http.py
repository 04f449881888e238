"""An MCP server on loopback, in a thread of its own, that answers only those who have its token."""

import secrets
import socket
import threading
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from semobj.errors import UsageError


class HttpServer:
    """Serves from the moment it is made. Port 0 stands for any free one."""

    def __init__(self, server: Server[Any], port: int, token: str) -> None:
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError:
            raise UsageError(
                f"Port {port} is in use, or closed to you. Choose another, or leave out --port."
            ) from None
        self.port = port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/mcp"
        self._authorization = f"Bearer {token}".encode()
        hosts = [f"127.0.0.1:{port}", f"localhost:{port}"]
        self._app = server.streamable_http_app(
            json_response=True,
            stateless_http=True,
            transport_security=TransportSecuritySettings(
                allowed_hosts=hosts, allowed_origins=[f"http://{host}" for host in hosts]
            ),
        )
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(
                self._guarded,
                interface="asgi3",
                ws="none",
                log_config=None,  # The user's logging stays as it is.
                timeout_graceful_shutdown=1,
            )
        )
        self._thread = threading.Thread(
            target=self._uvicorn.run, args=([listener],), name="semobj-mcp", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or secrets.compare_digest(
            Headers(scope=scope).get("authorization", "").encode(), self._authorization
        ):
            await self._app(scope, receive, send)
        else:
            advice = "Send the header that %mcp printed: Authorization: Bearer <token>"
            await PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
