"""The record of a conversation, and its saved form. It holds text only, and a file holds no secret."""

from __future__ import annotations

import base64
import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from semobj.agent.events import Basis, Step
from semobj.agent.question import Turn
from semobj.models.protocol import Usage
from semobj.objects.secrets import scrubbed
from semobj.storage.documents import Format
from semobj.tools.tabulation import Table

_FORMAT = Format("conversation", 1)

Ending = Literal["answered", "declined", "stopped", "pending", "applied", "undone"]


@dataclass(frozen=True)
class Exchange:
    """A question or command, and what came of it. `text` is the answer, the diff, or why there is neither."""

    question: str
    ending: Ending
    text: str
    code: str = ""
    steps: tuple[Step, ...] = ()
    usage: Usage = field(default_factory=Usage)
    turn: Turn | None = None
    """What the model is told of it in later questions."""
    basis: Basis = "computed"
    preview: str = ""
    """The value, for a person to read."""
    table: Table | None = None
    png: bytes = b""
    shared_values: bool = True
    """Whether the model could see values, which the turn may then hold."""


def without_secrets(exchange: Exchange) -> Exchange:
    return _exchange(_record(exchange))


def save(path: str | os.PathLike[str], subject_class: str, exchanges: Sequence[Exchange]) -> Path:
    if os.path.exists(os.path.expanduser(path)):
        load(path)  # Whatever is not a sound conversation is refused, and stays as it is.
    return _FORMAT.save(path, {"subject": subject_class, "exchanges": [*map(_record, exchanges)]})


def load(path: str | os.PathLike[str]) -> tuple[str, list[Exchange]]:
    """Return the name of the subject's class, and the exchanges."""
    return _FORMAT.load(
        path, lambda saved: (_text(saved["subject"]), [_exchange(one) for one in _list(saved["exchanges"])])
    )


def _record(exchange: Exchange) -> dict[str, Any]:
    return {**scrubbed(dataclasses.asdict(exchange)), "png": base64.b64encode(exchange.png).decode()}


def _exchange(saved: dict[str, Any]) -> Exchange:
    return Exchange(
        _text(saved["question"]),
        _one_of(Ending, saved["ending"]),
        _text(saved["text"]),
        _text(saved["code"]),
        tuple(map(_step, _list(saved["steps"]))),
        Usage() + Usage(**saved["usage"]),  # the sum fails unless each figure is a number
        None if saved["turn"] is None else _turn(saved["turn"]),
        _one_of(Basis, saved["basis"]),
        _text(saved["preview"]),
        None if saved["table"] is None else _table(saved["table"]),
        base64.b64decode(saved["png"], validate=True),
        bool(saved["shared_values"]),
    )


def _step(saved: dict[str, Any]) -> Step:
    tool, given, output = (_text(saved[name]) for name in ("tool", "input", "output"))
    return Step(tool, given, output, bool(saved["failed"]), tuple(_texts(saved["doubts"])))


def _turn(saved: dict[str, Any]) -> Turn:
    code = None if saved["code"] is None else _text(saved["code"])
    return Turn(_text(saved["question"]), code, _text(saved["preview"]), bool(saved["is_prose"]))


def _table(saved: dict[str, Any]) -> Table:
    header, rows = _texts(saved["header"]), [_texts(row) for row in _list(saved["rows"])]
    if any(len(row) != len(header) for row in rows):
        raise ValueError("a table's rows differ in length")
    height, width = saved["size"]
    return Table(header, rows, (int(height), int(width)))


def _one_of(choices: object, saved: object) -> Any:
    if saved not in get_args(choices):
        raise ValueError(f"one of {get_args(choices)} was expected")
    return saved


def _texts(saved: object) -> list[str]:
    return [_text(one) for one in _list(saved)]


def _text(saved: object) -> str:
    if not isinstance(saved, str):
        raise TypeError(f"text was expected, not {type(saved).__name__}")
    return saved


def _list(saved: object) -> list[Any]:
    if not isinstance(saved, list):
        raise TypeError(f"a list was expected, not {type(saved).__name__}")
    return saved
