"""The exploration graph: every line that was reached, and the cheapest way there from the start."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable

from semobj.source.navigation.codebase import Codebase
from semobj.source.navigation.links import Link, Move, Navigator
from semobj.source.navigation.outline import Definition, Spot
from semobj.tours.runs import ExampleRun

# A move costs more the less sure it is that execution, or a value, really goes that way.
_COSTS: dict[Move, float] = {
    "ran": 0.4,
    "live": 0.8,
    "definition": 1.0,
    "override": 1.2,
    "guess": 1.3,
    "member": 1.0,
    "enclosing": 1.0,
    "assignment": 1.0,
    "use": 1.5,
    "reference": 1.5,
}
_COST_OF_RIVALS = 0.5
_COST_OF_LEAVING = 2.5
_COST_OF_WIDENING = 2.0
BACKWARD = ("enclosing", "reference", "assignment")
_FARTHEST_OUTSIDE = 6.0
_SHARE_WIDENED = 0.1


class Graph:
    def __init__(self, start: Spot, codebase: Codebase, navigator: Navigator, run: ExampleRun) -> None:
        self.start, self._codebase, self._navigator, self._run = start, codebase, navigator, run
        self.links: dict[Spot, list[Link]] = {}
        """The moves from each place that was entered."""
        self.distances: dict[Spot, float] = {start: 0.0}
        self._arrivals: dict[Spot, tuple[Spot, Link]] = {}
        self._widened: set[Spot] = set()
        self._refuted: set[Link] = set()

    def enter(self, spot: Spot, *, widely: bool) -> list[Spot]:
        """Find the moves from a place, and return where they lead. `widely` adds callers and fields."""
        if spot not in self.links:
            self.links[spot] = [*self._run.calls_from(spot), *self._navigator.onward(spot)]
        if widely and spot not in self._widened:
            self._widened.add(spot)
            self.links[spot] += [*self._navigator.back(spot), *self._navigator.fields(spot)]
        for link in self.links[spot]:
            self._relax(spot, link)
        return list(dict.fromkeys(link.target for link in self.links[spot]))

    def spread(self, origins: Iterable[Spot], most: int, lure: Callable[[Definition], float]) -> None:
        """Enter up to `most` new places around the origins: the nearest first, and sooner if they lure."""
        order, done = itertools.count(), set()
        queue = [(0.0, next(order), spot, True) for spot in origins]
        limit, widening_limit = len(self.links) + most, len(self._widened) + most * _SHARE_WIDENED
        while queue and len(self.links) < limit:
            distance, _, spot, looks_back = heapq.heappop(queue)
            if spot in done:
                continue
            done.add(spot)
            self.enter(spot, widely=looks_back and len(self._widened) < widening_limit)
            for link in self.links[spot]:
                further = distance + self._cost(link) * (1 - lure(link.target.definition))
                is_inside = self._codebase.includes(link.target.definition.source)
                if link.target not in done and (is_inside or further < _FARTHEST_OUTSIDE):
                    back = looks_back and link.move in BACKWARD
                    heapq.heappush(queue, (further, next(order), link.target, back))
        self._reroute()

    def refute(self, links: Iterable[Link]) -> None:
        """Take away moves that turned out to be false."""
        self._refuted.update(links)
        self._reroute()

    def path_to(self, spot: Spot) -> list[Link]:
        """Return the moves of the shortest way from the start, which never passes a place twice."""
        path = []
        while spot != self.start:
            spot, link = self._arrivals[spot]
            path.append(link)
        return path[::-1]

    def reachable(self, follows: Callable[[Link], bool]) -> set[Spot]:
        """Return the places that some kinds of move lead to, from the start."""
        queue, found = [self.start], {self.start}
        for spot in queue:
            new = {link.target for link in self.links.get(spot, ()) if follows(link)} - found
            found |= new
            queue += new
        return found & self.distances.keys()

    def _cost(self, link: Link) -> float:
        origin, target = link.origin.definition, link.target.definition
        cost = _COSTS[link.move] + _COST_OF_RIVALS * math.log(link.rivals)
        if link.move == "enclosing" and target is not origin:
            cost += _COST_OF_WIDENING
        return cost + _COST_OF_LEAVING * (
            link.move not in ("ran", "live") and not self._codebase.includes(target.source)
        )

    def _relax(self, spot: Spot, link: Link) -> bool:
        distance = self.distances.get(spot, math.inf) + self._cost(link)
        if link in self._refuted or distance >= self.distances.get(link.target, math.inf):
            return False
        self.distances[link.target], self._arrivals[link.target] = distance, (spot, link)
        return True

    def _reroute(self) -> None:
        self.distances, self._arrivals = {self.start: 0.0}, {}
        order = itertools.count()
        queue = [(0.0, next(order), self.start)]
        while queue:
            distance, _, spot = heapq.heappop(queue)
            for link in self.links.get(spot, ()) if distance == self.distances[spot] else ():
                if self._relax(spot, link):
                    heapq.heappush(queue, (self.distances[link.target], next(order), link.target))
