"""HTTP responses and Flask apps, whose content matters and whose machinery does not."""

import contextlib
from collections.abc import Iterator
from typing import Any

from semobj.objects.adapters.records import named, readings, records
from semobj.objects.adapters.registry import Column, Part, Value, adapter

RESPONSES = ("requests.Response", "httpx.Response", "httpx2.Response")
_EXCHANGE = (
    "str(@.url)",
    "@.request.method",
    "@.elapsed",
    "[(hop.status_code, str(hop.url)) for hop in @.history]  # the redirects that led here",
    "list(@.cookies.keys())  # the names of the cookies that it sets",
)
_ROUTE = ("@.rule  # its URL", "sorted(@.methods)", "@.endpoint", "sorted(@.arguments)")
_APP = (
    "@.name",
    "@.debug",
    "list(@.blueprints)",
    "list(@.extensions)",
    "[code for codes in @.error_handler_spec.values() for code in codes if code]  # errors with a handler",
    "[hook.__name__ for hooks in @.before_request_funcs.values() for hook in hooks]",
    "[hook.__name__ for hooks in @.after_request_funcs.values() for hook in hooks]",
    "list(@.cli.commands)",
)


@adapter(*RESPONSES)
def response(reply: Any, code: str) -> Iterator[Part]:
    yield "HTTP response"
    yield Column(f"{code}.status_code", [reply.status_code])
    yield Column(f"{code}.headers", (), note="all headers")
    for name in reply.headers:
        with contextlib.suppress(TypeError):  # httpx cannot read a header that is masked
            yield Column(f"{code}.headers[{name!r}]", [reply.headers[name]])
    yield from readings(_EXCHANGE, reply, code)
    try:
        body = reply.json()
    except ValueError:
        yield Column(f"{code}.text", [reply.text])
    else:
        name = yield from named("body", f"{code}.json()", code)
        yield Value(name, body)


@adapter("flask.Flask")
def flask_app(app: Any, code: str) -> Iterator[Part]:
    yield "Flask app"
    yield from readings(_APP, app, code)
    yield from records("route", "list(@.url_map.iter_rules())", app, code, _ROUTE)
    yield Column(f"{code}.view_functions", (), note="dict from endpoint to function")
    yield Column(f"{code}.url_map.bind('').match(path, 'GET')[0]", (), note="the endpoint for a path")
    yield Column(f"{code}.test_client().get(path)", (), note="a response, with .status_code and .text")
    for name, value in app.config.items():
        is_default = name in app.default_config and value == app.default_config[name]
        yield Column(f"{code}.config[{name!r}]", [value], minor=is_default or value is False)
    for name in ("root_path", "static_folder", "template_folder", "instance_path"):
        yield Column(f"{code}.{name}", [getattr(app, name)], minor=True)
