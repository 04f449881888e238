"""The passages of a tour: its summary, its stops, and each step of a walkthrough."""

import textwrap
from collections.abc import Sequence

from semobj.display import passages
from semobj.display.passages import Passage, Span
from semobj.source.navigation.codebase import short_name
from semobj.tours.tour import CONTEXT_LINES, Place, Stop, Tour

_WIDEST_CODE = 200


def of_tour(tour: Tour) -> list[Passage]:
    stops = (of_stop(stop, number) for number, stop in enumerate(tour.stops, 1))
    spaced = [passage for stop in stops for passage in (Passage((" ", "plain")), *stop)]
    return [of_summary(tour), *spaced, Passage((" ", "plain")), *of_ending(tour)]


def of_summary(tour: Tour) -> Passage:
    return Passage((tour.summary, "strong"))


def of_finding(tour: Tour) -> str:
    """Say in a line what a search has so far."""
    first = f" ({where(tour.stops[0])})" if tour.stops else ""
    return f"So far: {tour.summary}{first}"


def of_stop(stop: Stop, number: int) -> list[Passage]:
    """Only the first stop comes with the lines around it, so that a whole tour fits on a screen."""
    code = _of_lines(stop, CONTEXT_LINES if number == 1 else 0)
    return [_of_heading(stop, f"{number}. "), Passage((stop.note, "plain")), code, *_of_values(stop)]


def of_ending(tour: Tour) -> list[Passage]:
    remarks = list(tour.remarks)
    if tour.resumer and not tour.complete and not any("resume()" in remark for remark in remarks):
        remarks.append("resume() goes on with the search.")
    return [*(Passage((remark, "plain")) for remark in remarks), passages.of_usage(tour.usage)]


def steps_to(stop: Stop) -> Sequence[Place]:
    return stop.path or [stop]


def of_step(stop: Stop, index: int) -> list[Passage]:
    """One step of a walkthrough. The last is the stop itself."""
    steps = steps_to(stop)
    how = [Passage((stop.path[index].how, "plain"))] if stop.path else []
    arrival = [Passage((stop.note, "strong")), *_of_values(stop)] * (index == len(steps) - 1)
    return [_of_heading(steps[index]), *how, _of_lines(steps[index], CONTEXT_LINES), *arrival]


def where(place: Place) -> str:
    name = short_name(place.file, place.module)
    return f"{name}, line {place.line}" if name.partition(" ")[0] == "cell" else f"{name}:{place.line}"


def _of_heading(place: Place, label: str = "") -> Passage:
    stale = "  stale: this line is no longer in the source" * place.stale
    return Passage((label + place.function, "strong"), (f"  {where(place)}", "faint"), (stale, "warning"))


def _of_lines(place: Place, context: int) -> Passage:
    before = place.before[-context:] if context else ()
    rows = [row.expandtabs(4)[:_WIDEST_CODE] for row in (*before, place.code, *place.after[:context])]
    width = len(str(place.line + context))
    numbered: list[list[Span]] = []
    for line, row in enumerate(textwrap.dedent("\n".join(rows)).split("\n"), place.line - len(before)):
        is_marked = line == place.line and context
        number: Span = (f"{'>' if is_marked else ' '} {line:{width}}  ", "strong" if is_marked else "faint")
        coloured = [span for passage in passages.of_code(row) for span in passage.spans]
        numbered.append([number, (row, "new")] if is_marked else [number, *coloured])
    return passages.of_rows(numbered)


def _of_values(stop: Stop) -> list[Passage]:
    values: dict[str, list[str]] = {}
    for one in stop.values:
        values.setdefault(one.expression, []).append(one.value)
    return [
        Passage((f"    {expression} = ", "faint"), (", then ".join(seen), "number"), clipped=True)
        for expression, seen in values.items()
    ]
