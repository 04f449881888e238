"""A tour in the format of CodeTour, the extension for VS Code."""

import json
import os
import re
from pathlib import Path
from typing import Any

from semobj.objects.secrets import redact
from semobj.storage.documents import write_atomically
from semobj.tours.tour import Place, Stop, Tour

SCHEMA = "https://aka.ms/codetour-schema"

_TOUR_FOLDERS = (".tours", "tours", ".vscode", ".github")


def export(tour: Tour, path: str | os.PathLike[str]) -> Path:
    file = Path(path).expanduser().resolve()
    workspace = file.parent
    while workspace.name in _TOUR_FOLDERS:
        workspace = workspace.parent
    opening = "".join(f"{_prose(text)}\n\n" for text in (tour.summary, *tour.remarks))
    steps: list[dict[str, Any]] = []
    for number, stop in enumerate(tour.stops, 1):
        for waypoint in stop.path[:-1] if number == 1 else ():
            title = f"To stop 1: {waypoint.function}"
            steps.append(_step(waypoint, title, _prose(waypoint.how), workspace))
        steps.append(_step(stop, f"Stop {number}: {stop.function}", _description(stop), workspace))
    steps = steps or [{"description": ""}]
    steps[0]["description"] = opening + steps[0]["description"]
    document = {
        "$schema": SCHEMA,
        "title": redact(tour.question),
        "description": redact(tour.summary),
        "steps": steps,
    }
    return write_atomically(file, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def _description(stop: Stop) -> str:
    route = " > ".join(dict.fromkeys(waypoint.function for waypoint in stop.path))
    values = [f"{one.expression} = {one.value}" for one in stop.values]
    return "\n\n".join(map(_prose, [stop.note, *values, *[f"Reached by {route}"] * bool(route)]))


def _step(place: Place, title: str, description: str, workspace: Path) -> dict[str, object]:
    file = Path(place.file)
    if place.stale or not file.is_file():  # A notebook cell has no file to open.
        return {"title": title, "description": f"{description}\n\n{_prose(place.code)}"}
    file = file.resolve()
    step: dict[str, object] = {"title": title, "description": description, "line": place.line}
    if file.is_relative_to(workspace):
        return {**step, "file": file.relative_to(workspace).as_posix()}
    return {**step, "uri": file.as_uri()}


def _prose(text: str) -> str:
    """Keep text as text. In CodeTour's Markdown a link can run a command, and so can a line after `>>`."""
    return re.sub(r"([\\`*_{}\[\]()<>#!|~&:])", r"\\\1", " ".join(redact(text).split()))
