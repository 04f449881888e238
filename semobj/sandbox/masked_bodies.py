"""JSON bodies of HTTP responses. One token would mask the whole text, so they are masked as parsed data."""

import contextlib
import copy
import json
from collections.abc import Iterable
from typing import Any

from semobj.objects.adapters.web import RESPONSES
from semobj.objects.kinds import ancestry
from semobj.objects.secrets import secret_spans
from semobj.objects.state import fields_of
from semobj.sandbox.masks import address
from semobj.sandbox.survey import Batch


def parsed_bodies(batches: Iterable[Batch]) -> list[object]:
    """In a child, return the bodies that hold a secret. From now on `json()` gives copies of these."""
    found: list[object] = []
    for kind, responses, _ in batches:
        if not set(RESPONSES).isdisjoint(ancestry(kind)) and (bodies := _with_secrets(responses)):
            _answer_with(kind, bodies)
            found.append(bodies)
    return found


def _with_secrets(responses: list[Any]) -> dict[int, object]:
    bodies = {}
    for response in responses:
        content = fields_of(response).get("_content")
        if type(content) is bytes and any(secret_spans(content.decode("latin-1"))):
            with contextlib.suppress(ValueError):
                bodies[address(response)] = json.loads(content)
    return bodies


def _answer_with(kind: Any, bodies: dict[int, object]) -> None:
    parse = kind.json

    def parsed(response: object, **options: object) -> object:
        if options or address(response) not in bodies:
            return parse(response, **options)
        return copy.deepcopy(bodies[address(response)])

    kind.json = parsed
