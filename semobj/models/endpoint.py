"""Where a hosted model is, and the key that may be sent there."""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from semobj.errors import UsageError

OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)  # It may hold a password.
    model: str
    key: str = field(default="", repr=False)
    openai_environment: bool = False
    """This is the server that the OPENAI_* variables are meant for."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[!-~]*", self.key):
            raise UsageError("The API key holds a space or an unusual character. Copy it again.")

    @property
    def host(self) -> str:
        """The host and port, which are safe to show."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def is_openai(self) -> bool:
        return f".{origin(self.url)[1]}".endswith(".api.openai.com")

    @property
    def is_loopback(self) -> bool:
        name = origin(self.url)[1]
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return name == "localhost"
        return address.is_loopback or address.is_unspecified

    def quote(self, text: object) -> str:
        """Return a server's words fit for an error message: one short line, and no key."""
        line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text)).split())
        # Servers echo a wrong key, whole or with stars for its middle.
        secret = re.escape(self.key) if len(self.key) >= 8 else rf"\b{re.escape(self.key or 'sk-')}\b"
        return re.sub(rf"\bsk-[\w*-]+|{secret}", "<key>", line)[:300].rstrip(".")


def origin(url: str) -> tuple[str, str, int]:
    """Return the scheme, host and port."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        pass
    raise UsageError("The base URL (base_url or OPENAI_BASE_URL) must look like http://localhost:11434/v1.")
