"""Tours in files. A loaded tour looks for its lines again, since source moves."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from semobj.models.protocol import Usage
from semobj.objects.secrets import scrubbed
from semobj.source.navigation.codebase import Codebase, short_name
from semobj.source.navigation.parsing import Source
from semobj.storage.documents import Format, checked, checked_texts
from semobj.tours.tour import Observed, Place, Stop, Tour, Waypoint

_FORMAT = Format("tour", 1)


def save(tour: Tour, path: str | os.PathLike[str]) -> Path:
    fields = dataclasses.asdict(dataclasses.replace(tour, resumer=None))
    del fields["resumer"]
    return _FORMAT.save(path, scrubbed(fields))  # a tour is made to be passed on, and quotes source


def load(path: str | os.PathLike[str]) -> Tour:
    tour = _FORMAT.load(path, _tour)
    finder = _Finder(Path(path).expanduser().absolute().parent)
    stops = (
        dataclasses.replace(finder.find(stop), path=tuple(map(finder.find, stop.path))) for stop in tour.stops
    )
    return dataclasses.replace(tour, stops=tuple(stops))


def _tour(fields: dict[str, Any]) -> Tour:
    return Tour(
        question=checked(fields["question"], str),
        summary=checked(fields["summary"], str),
        stops=tuple(map(_stop, fields["stops"])),
        remarks=checked_texts(fields["remarks"]),
        complete=checked(fields["complete"], bool),
        usage=Usage.from_saved(fields["usage"]),
    )


def _stop(fields: dict[str, Any]) -> Stop:
    return Stop(
        **_place(fields),
        note=checked(fields["note"], str),
        path=tuple(Waypoint(**_place(one), how=checked(one["how"], str)) for one in fields["path"]),
        values=tuple(Observed(*checked_texts([one["expression"], one["value"]])) for one in fields["values"]),
    )


def _place(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        **{name: checked(fields[name], str) for name in ("function", "file", "module", "code")},
        **{name: checked_texts(fields[name]) for name in ("before", "after")},
        "line": checked(fields["line"], int),
    }


class _Finder:
    def __init__(self, folder: Path) -> None:
        self._folder, self._codebase = folder, Codebase()

    def find[P: Place](self, place: P) -> P:
        """Return the place where it is now: the same text in the same function, among the same neighbours."""
        for file in self._files(place):
            if (source := self._codebase.open(file)) and (line := _line_in(source, place)):
                now = Place.at(source.spot_at(line).definition.scope, file, line, module=source.module)
                return dataclasses.replace(place, **vars(now))
        return dataclasses.replace(place, stale=True)

    def _files(self, place: Place) -> list[str]:
        """The file itself, its module wherever that is installed, or its like in a project that has moved."""
        tail = short_name(place.file, place.module)
        moved = [str(folder / tail) for folder in (self._folder, self._folder.parent, Path.cwd())]
        files = [place.file, self._codebase.module_path(place.module), *moved]
        on_disk = [file for file in files if file.endswith((".py", ".pyw")) and os.path.isfile(file)]
        return on_disk + self._codebase.cells[::-1] * (place.module == "__main__")


def _line_in(source: Source, place: Place) -> int | None:
    lines = [line.strip() for line in source.redacted]
    around = {line.strip() for line in (*place.before, *place.after)} - {""}
    ranked = []
    for number, line in enumerate(lines, 1):
        if line == place.code.strip():
            shared = len(around.intersection(lines[max(number - 4, 0) : number + 3]))
            # The `def` of an inner function is a line of the outer one too.
            scope = source.spot_at(number).definition.scope
            is_home = scope == place.function or scope.startswith(f"{place.function}.<locals>.")
            if is_home or shared >= max(len(around) - 1, 2):  # else its function was renamed or moved
                ranked.append((is_home, shared, -abs(number - place.line), number))
    return max(ranked)[-1] if ranked else None
