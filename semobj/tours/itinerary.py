"""From the patches that were found to stops that can be walked."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from semobj.source.navigation.links import Link, Move
from semobj.source.navigation.outline import Spot
from semobj.tours.patches import title
from semobj.tours.terrain import Terrain
from semobj.tours.tour import Stop, Waypoint

_MOST_NAMED = 5
_RELATIONS: dict[Move, str] = {
    "ran": "called",
    "live": "uses",
    "definition": "uses",
    "override": "may use",
    "guess": "may use",
    "member": "defines",
    "enclosing": "is defined in",
    "reference": "is used by",
    "assignment": "reads a field that is set in",
    "use": "sets a field that is read in",
}


def entrance(spot: Spot, terrain: Terrain) -> Spot | None:
    """Return the place in the graph from which a patch is best reached: itself, or its definition's head."""
    distances = terrain.graph.distances
    return min(
        filter(distances.__contains__, (spot, spot.definition.head)), key=distances.__getitem__, default=None
    )


def stop_at(spot: Spot, note: str, terrain: Terrain) -> Stop:
    path = tuple(Waypoint.at(**_place(step), how=how) for step, how in walkthrough(spot, terrain))
    if terrain.run.lines and spot.definition.kind == "function" and not terrain.run.reached(spot):
        note += " The example did not run this line."
    return Stop.at(**_place(spot), note=note, path=path, values=terrain.run.values_at(spot))


def walkthrough(spot: Spot, terrain: Terrain) -> list[tuple[Spot, str]]:
    """Return each line on the shortest way from the start, with how it was reached."""
    steps = [(terrain.start, "The start.")]

    def go(target: Spot, how: str) -> None:
        visited = [step for step, _ in steps]
        if target in visited:  # A move can begin at a line that an earlier one passed.
            del steps[visited.index(target) + 1 :]
        else:
            steps.append((target, how))

    for link in _moves_to(spot, terrain):
        if link.origin != steps[-1][0]:
            # A function that is only passed through is shown at the line that leads on, as in a stack.
            arrival = steps.pop()[1] if len(steps) > 1 and steps[-1][0].is_head else ""
            go(link.origin, f"{arrival} This line {_role_of_origin(link)}.".strip())
        go(link.target, _how(link, link in terrain.confirmed))
    if steps[-1][0] != spot:
        controls = spot.definition.controls_around(spot.line)
        for line in controls:
            go(Spot(spot.definition, line), "The way leads through this block.")
        go(spot, "Inside that block." if controls else f"In the body of {title(spot)}.")
    return steps


def relations_to(spot: Spot, terrain: Terrain) -> list[str]:
    """Say how each definition on the way is tied to the next. Names alone would read as a chain of calls."""
    return [
        f"{title(link.origin)} {_RELATIONS[link.move]} {title(link.target)}"
        for link in _moves_to(spot, terrain)
        if link.origin.definition is not link.target.definition
    ]


def _moves_to(spot: Spot, terrain: Terrain) -> list[Link]:
    return terrain.graph.path_to(entrance(spot, terrain) or terrain.start)


def remarks_on(spots: Sequence[Spot], terrain: Terrain) -> Iterator[str]:
    yield from terrain.run.remarks
    start = terrain.start.definition
    if terrain.run.lines and start.kind == "function" and not terrain.run.lines_in(start):
        yield f"The example never ran {title(terrain.start)}, where the search began."
    for spot in spots:
        if natives := _natives_at(spot, terrain):
            place = f"{os.path.basename(spot.definition.source.file)}:{spot.line}"
            yield f"In {title(spot)} ({place}) the path leaves Python for C code: {', '.join(natives[:3])}."
    skipped = terrain.codebase.broken
    for file, reason in skipped[:_MOST_NAMED]:
        yield f"Skipped {file}: {reason}."
    if others := [os.path.basename(file) for file, _ in skipped[_MOST_NAMED:]]:
        yield f"Also skipped: {_some(others)}."


def where_it_looked(terrain: Terrain) -> str:
    reached = dict.fromkeys(spot.definition for spot in terrain.graph.distances)
    modules = list(dict.fromkeys(one.source.module for one in reached))
    count = f"{len(reached):,} definition{'s' * (len(reached) != 1)}"
    return f"The search began at {title(terrain.start)}, and looked at {count} in {_some(modules)}."


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more} more" * (more > 0)


def _natives_at(spot: Spot, terrain: Terrain) -> list[str]:
    """Name the C code that a stop hands its work to, but not what any line uses, such as `len`."""
    named = terrain.navigator.native_calls(spot)
    goes_on = any(link.move != "enclosing" for link in terrain.navigator.onward(spot) if not spot.is_head)
    if named or goes_on or not spot.code.startswith("return "):
        return named
    return [name for name in terrain.run.natives_at(spot) if name not in ("len", "isinstance")]


def _place(spot: Spot) -> dict[str, Any]:
    source = spot.definition.source
    return {
        "function": spot.definition.scope,
        "file": source.file,
        "line": spot.line,
        "module": source.module,
    }


def _role_of_origin(link: Link) -> str:
    if link.move == "ran":
        return f"went on to {title(link.target)}"
    return f"{'sets' if link.move == 'use' else 'uses'} {link.name}"


def _how(link: Link, is_confirmed: bool) -> str:
    name, target = link.name, title(link.target)
    match link.move:
        case "ran":
            return f"In the example, {title(link.origin)} called this."
        case "live":
            return (
                f"This is {name} of the live {link.holder}."
                if link.holder
                else f"The live {name} is this function."
            )
        case "override":
            return f"One of the methods that {name} can stand for, depending on the object."
        case "guess" if not is_confirmed:
            return f"Matched to {name} by name alone: the type there is not known without an example."
        case "member":
            return f"Defined inside {title(link.origin)}."
        case "enclosing":
            return f"{target} holds that line."
        case "reference":
            return f"{target} refers to {name} here."
        case "assignment":
            return f"{name} is assigned here."
        case "use":
            return f"{name} is read here."
    return f"The definition of {name}."
