"""The record of a conversation, and its saved form. It holds text only, and a file holds no secret."""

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
from semobj.storage.documents import Format, checked, checked_texts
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

    def build(saved: dict[str, Any]) -> tuple[str, list[Exchange]]:
        return checked(saved["subject"], str), [_exchange(one) for one in checked(saved["exchanges"], list)]

    return _FORMAT.load(path, build)


def _record(exchange: Exchange) -> dict[str, Any]:
    return {**scrubbed(dataclasses.asdict(exchange)), "png": base64.b64encode(exchange.png).decode()}


def _exchange(saved: dict[str, Any]) -> Exchange:
    return Exchange(
        checked(saved["question"], str),
        _one_of(Ending, saved["ending"]),
        checked(saved["text"], str),
        checked(saved["code"], str),
        tuple(map(_step, checked(saved["steps"], list))),
        Usage.from_saved(saved["usage"]),
        None if saved["turn"] is None else _turn(saved["turn"]),
        _one_of(Basis, saved["basis"]),
        checked(saved["preview"], str),
        None if saved["table"] is None else _table(saved["table"]),
        base64.b64decode(saved["png"], validate=True),
        bool(saved["shared_values"]),
    )


def _step(saved: dict[str, Any]) -> Step:
    tool, given, output = (checked(saved[name], str) for name in ("tool", "input", "output"))
    return Step(tool, given, output, bool(saved["failed"]), checked_texts(saved["doubts"]))


def _turn(saved: dict[str, Any]) -> Turn:
    code = None if saved["code"] is None else checked(saved["code"], str)
    return Turn(
        checked(saved["question"], str), code, checked(saved["preview"], str), bool(saved["is_prose"])
    )


def _table(saved: dict[str, Any]) -> Table:
    header = list(checked_texts(saved["header"]))
    rows = [list(checked_texts(row)) for row in checked(saved["rows"], list)]
    if any(len(row) != len(header) for row in rows):
        raise ValueError("a table's rows differ in length")
    height, width = saved["size"]
    return Table(header, rows, (int(height), int(width)))


def _one_of(choices: object, saved: object) -> Any:
    if saved not in get_args(choices):
        raise ValueError(f"one of {get_args(choices)} was expected")
    return saved
