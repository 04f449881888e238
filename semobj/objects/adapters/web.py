"""HTTP responses, whose content matters and whose connection does not."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from semobj.objects.adapters.registry import Column, Name, Part, Value, adapter


@adapter("requests.Response", "httpx.Response", "httpx2.Response")
def response(reply: Any, code: str) -> Iterator[Part]:
    yield "HTTP response"
    yield Column(f"{code}.status_code", [reply.status_code])
    for name in reply.headers:
        if type(name) is str:  # a secret header is masked together with its name
            yield Column(f"{code}.headers[{name!r}]", [reply.headers[name]])
    with contextlib.suppress(RuntimeError, AttributeError):  # one that was made by hand has no request
        yield Column(f"str({code}.url)", [str(reply.url)])
        yield Column(f"{code}.request.method", [reply.request.method])
        yield Column(f"{code}.elapsed", [reply.elapsed])
    try:
        body = reply.json()
    except ValueError:
        yield Column(f"{code}.text", [reply.text])
    else:
        yield Name("body", f"{code}.json()")
        yield Value("body", body)
