"""A tour: a summary, the key lines with their notes, and the way from the start to each of them."""

import linecache
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from semobj.errors import UsageError
from semobj.models.protocol import Usage

CONTEXT_LINES = 3


@dataclass(frozen=True)
class Observed:
    """A value that a run really had at a line. `value` is its preview."""

    expression: str
    value: str


@dataclass(frozen=True, kw_only=True)
class Place:
    """A line of source. It keeps the lines around it, so that it can be shown when its file has changed."""

    function: str
    """The `__qualname__` of the function or class around the line, or `<module>`."""
    file: str
    line: int
    module: str = ""
    before: tuple[str, ...] = field(default=(), repr=False)
    code: str = ""
    after: tuple[str, ...] = field(default=(), repr=False)
    stale: bool = False
    """The line was not found again when the tour was loaded."""

    @classmethod
    def at(cls, function: str, file: str, line: int, **fields: Any) -> Self:
        """Make one with the text that stands at this line of a file or notebook cell."""
        lines = linecache.getlines(file)
        return cls(
            function=function,
            file=file,
            line=line,
            before=tuple(map(str.rstrip, lines[max(line - 1 - CONTEXT_LINES, 0) : line - 1])),
            code="".join(lines[line - 1 : line]).rstrip(),
            after=tuple(map(str.rstrip, lines[line : line + CONTEXT_LINES])),
            **fields,
        )


@dataclass(frozen=True, kw_only=True)
class Waypoint(Place):
    """One step of a walkthrough."""

    how: str
    """How it was reached from the step before, in a few words."""


@dataclass(frozen=True, kw_only=True)
class Stop(Place):
    """A key line. Its `path` leads from the start of the search to this very line."""

    note: str
    path: tuple[Waypoint, ...] = field(default=(), repr=False)
    values: tuple[Observed, ...] = ()


@dataclass(frozen=True, kw_only=True, repr=False)
class Tour:
    """The answer to a question about code. The most important stop comes first."""

    question: str
    summary: str
    stops: tuple[Stop, ...] = ()
    remarks: tuple[str, ...] = ()
    """What the reader should know about the search, such as a file that was skipped."""
    complete: bool = True
    """False while the search goes on, and if it was interrupted or ran out of budget."""
    usage: Usage = field(default_factory=Usage, compare=False)
    resumer: Callable[[], Tour] | None = field(default=None, compare=False)

    def resume(self) -> Tour:
        """Go on searching with a fresh budget, and return the new tour."""
        if self.resumer is None:
            raise UsageError("This tour's search is over. Ask again, with a sharper question or an example.")
        return self.resumer()

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the tour to a file, which `Tour.load` opens."""
        from semobj.tours.saving import save

        return save(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Tour:
        """Open a saved tour. Lines that have moved are found again, and those that are gone are `stale`."""
        from semobj.tours.saving import load

        return load(path)

    def export(self, path: str | os.PathLike[str]) -> Path:
        """Write the tour for VS Code's CodeTour, which looks for `.tours/NAME.tour` in a workspace."""
        from semobj.tours.codetour import export

        return export(self, path)

    def __getstate__(self) -> dict[str, object]:
        # The search holds live objects, which must not travel with a pickled tour.
        return {**vars(self), "resumer": None}

    def __str__(self) -> str:
        lines = [self.summary]
        for number, stop in enumerate(self.stops, 1):
            lines += [
                f"{number}. {stop.function} at {stop.file}:{stop.line}: {stop.note}",
                f"    {stop.code.strip()}",
            ]
            lines += [f"    {one.expression} = {one.value}" for one in stop.values]
        return "\n".join([*lines, *self.remarks])

    def __repr__(self) -> str:
        return f"<Tour of {len(self.stops)} stop{'s' * (len(self.stops) != 1)}: {self.summary!r}>"


Progress = str | Tour
"""What a search yields while it works: a status that the next one replaces, or the tour so far."""
