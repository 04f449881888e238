"""A scripted OpenAI-compatible server on loopback, for /chat/completions and /responses alike.

    with Loopback([call("evaluate", code="len(obj)"), say("Three.")]) as server:
        semobj.configure(base_url=server.url, model="scripted")
        ...
    assert server.requests[0]["messages"]

A reply is `say(...)`, `call(...)`, several of those joined with `+`, a `Raw` response, or a function from
the request's body to one of these. `replies` may be endless, or one function that answers every request.
"""

import itertools
import json
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Turn:
    """What the model says, whichever API carries it."""

    text: str = ""
    calls: tuple = ()

    def __add__(self, other):
        return Turn(self.text + other.text, self.calls + other.calls)


@dataclass(frozen=True)
class Raw:
    """An HTTP response as given. `body` is text, bytes, or an iterable of pieces that are sent one by one."""

    body: str | bytes | Iterable
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)


def say(text):
    return Turn(text)


def call(tool, /, **arguments):
    return Turn(calls=((tool, json.dumps(arguments)),))


def stream(*events):
    """Server-sent events: each is JSON, or text to send as it is."""
    lines = [f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events]
    return Raw(lines, content_type="text/event-stream")


def refuse(status, message, headers=None, **details):
    return Raw(json.dumps({"error": {"message": message, **details}}), status, headers=headers or {})


def chunk(finish_reason=None, **delta):
    """One event of a Chat Completions stream."""
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


class Loopback:
    """`requests` holds the parsed bodies; `paths` and `headers` hold the rest of each request."""

    def __init__(self, replies=()):
        self._replies = itertools.repeat(replies) if callable(replies) else iter(replies)
        self._lock = threading.Lock()
        self._ids = itertools.count(1)
        self.requests, self.paths, self.headers = [], [], []
        self.closing = threading.Event()
        """A reply that waits for this imitates a hanging server."""
        self.hung_up = threading.Event()
        """Set when a client leaves before its reply is over."""

    def __enter__(self):
        loopback = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                loopback._handle(self)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _handle(self, handler):
        body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        with self._lock:
            self.requests.append(body)
            self.paths.append(handler.path)
            self.headers.append(handler.headers)
            reply = next(self._replies, refuse(418, "The script has no more replies."))
        if callable(reply):
            reply = reply(body)
        if isinstance(reply, Turn):
            calls = [(f"call_{next(self._ids)}", *one) for one in reply.calls]
            render = _as_response if handler.path.endswith("/responses") else _as_chat
            reply = render(reply.text, calls, len(json.dumps(body)) // 4)
        try:
            handler.send_response(reply.status)
            for name, value in {"Content-Type": reply.content_type, **reply.headers}.items():
                handler.send_header(name, value)
            handler.end_headers()
            for piece in [reply.body] if isinstance(reply.body, str | bytes) else reply.body:
                handler.wfile.write(piece.encode() if isinstance(piece, str) else piece)
        except OSError:
            self.hung_up.set()


def _words(text):
    return re.findall(r"\s*\S+|\s+", text)


def _as_chat(text, calls, input_tokens):
    events = [chunk(role="assistant"), *(chunk(content=word) for word in _words(text))]
    for index, (call_id, name, arguments) in enumerate(calls):
        opening = {"index": index, "id": call_id, "function": {"name": name, "arguments": ""}}
        events.append(chunk(tool_calls=[opening]))
        for word in _words(arguments):
            events.append(chunk(tool_calls=[{"index": index, "function": {"arguments": word}}]))
    usage = {"prompt_tokens": input_tokens, "completion_tokens": len(events)}
    return stream(
        *events, chunk("tool_calls" if calls else "stop"), {"choices": [], "usage": usage}, "[DONE]"
    )


def _as_response(text, calls, input_tokens):
    events = [{"type": "response.output_text.delta", "delta": word} for word in _words(text)]
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    output = [message] if text else []
    for call_id, name, arguments in calls:
        output.append({"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments})
    events += [{"type": "response.output_item.done", "item": item} for item in output]
    usage = {"input_tokens": input_tokens, "output_tokens": len(events)}
    response = {"status": "completed", "output": output, "usage": usage}
    return stream(*events, {"type": "response.completed", "response": response})
