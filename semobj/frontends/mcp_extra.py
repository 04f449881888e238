"""The MCP SDK is an optional extra."""

from semobj.errors import UsageError


def require_sdk() -> None:
    try:
        from mcp.server import ServerRequestContext  # noqa: F401  The SDK's first major release lacks it.
    except ImportError:
        raise UsageError(
            'The MCP server needs an extra. Install it with: pip install "semobj[mcp]"'
        ) from None
