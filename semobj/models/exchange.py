"""One HTTP exchange that ends at its deadline, on Ctrl-C, or when its reader loses interest."""

import contextlib
import functools
import json
import os
import queue
import socket
import ssl
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

import httpx2

_END = object()


def exchange(
    talk: Callable[[httpx2.Client], Iterable[Any]], deadline: float, *, use_proxy: bool
) -> Generator[Any]:
    """Yield what `talk` yields, and raise `TimeoutError` once `time.monotonic()` passes `deadline`.

    A socket's time-out starts anew with every byte, so a trickling server would never meet it, and on
    Windows a blocked read ignores Ctrl-C. So a thread does the talking, and this side hangs up on it.
    """
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    sockets: list[socket.socket] = []
    over = threading.Event()

    def hang_up() -> None:
        for connection in sockets:
            with contextlib.suppress(OSError):
                # A TLS socket's own method drops the encryption first, while the worker may be writing.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def note_socket(event: str, details: Any) -> None:
        if over.is_set() and event.endswith("connect_tcp.started"):
            raise TimeoutError  # A retry that nobody waits for any more.
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            sockets.append(details["return_value"].get_extra_info("socket"))
            if over.is_set():
                hang_up()

    def work() -> None:
        try:
            with httpx2.Client(
                timeout=httpx2.Timeout(None, connect=10),
                limits=httpx2.Limits(max_keepalive_connections=0),
                trust_env=use_proxy,
                verify=_tls(use_proxy, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
                event_hooks={"request": [lambda request: request.extensions.update(trace=note_socket)]},
            ) as client:
                for item in talk(client):
                    inbox.put(item)
            inbox.put(_END)
        except Exception as error:
            inbox.put(error)

    worker = threading.Thread(target=work, name="semobj-model", daemon=True)
    try:
        worker.start()
        while (left := deadline - time.monotonic()) > 0:
            try:
                item = inbox.get(timeout=min(left, 0.2))
            except queue.Empty:
                continue
            if item is _END:
                return
            if isinstance(item, Exception):
                raise item
            yield item
        raise TimeoutError
    finally:
        over.set()
        hang_up()
        # The caller is likely to fork next, which is safest with no thread about.
        if worker.is_alive():
            worker.join(0.2)


@functools.cache
def _tls(trust_env: bool, *_: str | None) -> ssl.SSLContext:
    """Loading the certificates takes about 30 ms, so it is done once for each place that they come from."""
    return httpx2.create_ssl_context(trust_env=trust_env)


def events(response: httpx2.Response) -> Iterator[Any]:
    """Yield the JSON of each server-sent event."""
    for event in httpx2.EventSource(response, max_event_size=None):
        if event.data.strip() == "[DONE]":
            return
        if event.data.strip():
            yield json.loads(event.data)


def encodable(body: Any) -> Any:
    """Return a copy of a JSON body with lone surrogates, which UTF-8 cannot carry, spelt as escapes."""
    if isinstance(body, str):
        return body.encode(errors="backslashreplace").decode()
    if isinstance(body, dict):
        return {encodable(key): encodable(value) for key, value in body.items()}
    return [encodable(item) for item in body] if isinstance(body, list | tuple) else body
