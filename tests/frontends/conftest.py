import queue

import pytest

from tests.loopback import Loopback, refuse


@pytest.fixture
def model(monkeypatch, tmp_path):
    """A server that this process and its children use. `model.script(...)` queues its replies."""
    replies = queue.SimpleQueue()

    def next_reply(request):
        reply = refuse(418, "The script has no more replies.") if replies.empty() else replies.get()
        return reply(request) if callable(reply) else reply

    with Loopback(next_reply) as server:
        server.script = lambda *script: [replies.put(reply) for reply in script]
        monkeypatch.setenv("SEMOBJ_BASE_URL", server.url)
        monkeypatch.setenv("SEMOBJ_MODEL", "scripted")
        monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
        for name in ("NO_COLOR", "FORCE_COLOR", "CLICOLOR_FORCE"):
            monkeypatch.delenv(name, raising=False)
        yield server
