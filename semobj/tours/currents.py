"""How attention flows along the graph: from code to what it calls, and most along the surest moves."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from semobj.source.navigation.links import Link, Move
from semobj.source.navigation.outline import Definition

_WIDTHS: dict[Move, float] = {
    "ran": 3.0,
    "live": 1.5,
    "definition": 1.0,
    "override": 1.0,
    "guess": 1.0,
    "member": 1.0,
    "assignment": 0.3,
    "use": 0.2,
    "enclosing": 0.1,
    "reference": 0.1,
}
_KEPT_AT_EACH_MOVE = 0.8
_MOVES = 10


class Currents:
    """`numbers` gives each definition its place in the arrays, and `welcome` says how much flows into it."""

    def __init__(self, links: Iterable[Link], numbers: Mapping[Definition, int], welcome: Any) -> None:
        widths: dict[tuple[int, int], float] = {}
        for link in links:
            ends = numbers.get(link.origin.definition, -1), numbers.get(link.target.definition, -1)
            if ends[0] != ends[1] and -1 not in ends:
                # Any override or member may matter, but only one namesake is the right one.
                width = _WIDTHS[link.move] / link.rivals ** (
                    0.5 if link.move in ("override", "member") else 1
                )
                widths[ends] = max(width, widths.get(ends, 0.0))
        self._count = len(numbers)
        self._origins, self._targets = np.array(list(widths), dtype=int).reshape(-1, 2).T
        shares = np.array(list(widths.values())) * welcome[self._targets]
        self._shares = shares / (1 + np.bincount(self._origins, shares, self._count)[self._origins])

    def downstream_of(self, sources: Any) -> Any:
        """Pour one unit in, shared out like `sources`, and return how much reaches each definition."""
        moving, arrived = sources / sources.sum(), np.zeros(self._count)
        for _ in range(_MOVES):
            carried = moving[self._origins] * self._shares
            moving = _KEPT_AT_EACH_MOVE * np.bincount(self._targets, carried, self._count)
            arrived += moving
        return arrived
