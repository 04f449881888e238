"""The forager's memory: which patches it has seen, how they scored, and what was said of them."""

import sys
from collections.abc import Iterator, Sequence
from itertools import islice

from semobj.source.navigation.outline import Definition, Spot
from semobj.source.ranking import Embed, by_words
from semobj.tours import itinerary, patches
from semobj.tours.guide import Note, Pace
from semobj.tours.key_lines import key_line
from semobj.tours.ranking import Ranking
from semobj.tours.terrain import Terrain

_STOPS = 5
_KEPT = 3
_MOST_READ_CLOSELY = 12


class Digest:
    is_ranked = True

    def __init__(self, terrain: Terrain, question: str) -> None:
        self._terrain = terrain
        self._embed: Embed = by_words
        self._ranking, self._wanted, self._hints = Ranking(terrain, question), question, ""
        self._scores: dict[Definition, float] = {}
        self._offered: set[Definition] = set()
        self._chosen: dict[Spot, float] = {}
        """What each of the model's choices adds to its score."""
        self._newly_chosen: list[Spot] = []
        self._kept: list[Definition] = []
        """The best of the first ranking, which stay among the stops wherever later rounds wander."""
        self._was_weighed = False
        self._notes: dict[Spot, str] = {}
        self._key_lines: dict[Definition, int] = {}

    @property
    def is_blind(self) -> bool:
        return self._ranking.is_blind

    @property
    def is_settled(self) -> bool:
        """Whether the model has chosen what the ranking, on other grounds, put near the top."""
        return self.is_ranked and any(spot.definition in self._kept for spot in self._newly_chosen)

    def rounds(self, pace: Pace) -> int:
        return pace.rounds

    def explore(self, origins: Sequence[Spot], hints: str, embed: Embed) -> None:
        """Go on from some patches, with more words to look for, and rank everything anew."""
        self._hints, self._embed = f"{self._hints} {hints}".strip(), embed
        if origins or hints:
            entrances = [itinerary.entrance(spot, self._terrain) for spot in origins or [self._terrain.start]]
            self._terrain.spread(filter(None, entrances), f"{self._wanted} {self._hints}")
        if hints:
            self._key_lines = {spot.definition: spot.line for spot in self._chosen}
        self._scores = self._ranking.scores(self._hints, self._worth, embed)

    def offer(self, most: int) -> list[Spot]:
        """Return the best patches that the model has not seen yet."""
        return list(islice(self._patches([one for one in self._scores if one not in self._offered]), most))

    def note_choice(self, offered: Sequence[Spot], chosen: Sequence[Spot], trust: float) -> None:
        self._offered.update(spot.definition for spot in offered)
        self._newly_chosen = list(chosen)
        self._kept = self._kept or [spot.definition for spot in offered[:_KEPT]]
        self._chosen |= {spot: trust / place for place, spot in enumerate(chosen, 1)}

    def evidence(self, most: int) -> list[Spot]:
        """Return what to conclude from: the best so far. Once that was not enough, the new choices too."""
        stops = self.stops()
        sooner = self._newly_chosen if self._was_weighed else []
        return list(dict.fromkeys([*stops[:1], *sooner, *stops, *self._newly_chosen, *self._best(most)]))[
            :most
        ]

    def note_verdict(self, evidence: Sequence[Spot], notes: Sequence[Note]) -> None:
        noted: dict[Spot, str] = {}
        for note in notes:
            spot = evidence[note.excerpt]
            meant = Spot(spot.definition, note.line)
            is_real = note.line in spot.definition.own_lines and itinerary.entrance(meant, self._terrain)
            noted.setdefault(meant if is_real else spot, note.text)
        self._notes, self._was_weighed = noted or self._notes, True

    def stops(self) -> list[Spot]:
        """Return the stops that the model named, or else the best by ranking and choice together."""
        named = [spot for spot in self._notes if itinerary.entrance(spot, self._terrain)]
        return (named or self._best(_STOPS))[:_STOPS]

    def note_on(self, spot: Spot) -> str:
        return self._notes.get(spot) or patches.plain_note(spot)

    @property
    def _worth(self) -> dict[Definition, float]:
        return {spot.definition: worth for spot, worth in self._chosen.items()}

    def _best(self, most: int) -> list[Spot]:
        worth = self._worth
        candidates = [one for one in self._scores if one in worth or not self.is_blind]
        candidates.sort(key=lambda one: -self._scores[one] - worth.get(one, 0))
        due = [one for one in candidates if one in self._kept][:most]
        due += [one for one in candidates if one not in due][: most - len(due)]
        return list(islice(self._patches(sorted(due, key=candidates.index)), most))

    def _patches(self, definitions: Sequence[Definition]) -> Iterator[Spot]:
        """Yield one line of each definition, or those of its lines that feed the start."""
        terrain, distances = self._terrain, self._terrain.graph.distances
        lines: dict[Definition, list[Spot]] = {}
        for spot in sorted(distances, key=distances.__getitem__):
            if not spot.is_head:
                lines.setdefault(spot.definition, []).append(spot)
        for place, one in enumerate(definitions):
            reached = lines.get(one, [])
            if feeding := [spot for spot in reached if spot in self._ranking.feeding]:
                yield from feeding[:2]
            elif one.head in distances:
                if one not in self._key_lines:
                    wanted, ran = f"{self._wanted} {self._hints}", terrain.run.lines_in(one)
                    embed = self._embed if place < _MOST_READ_CLOSELY else by_words
                    self._key_lines[one] = key_line(one, wanted, self._ranking.scent, ran, embed)
                yield Spot(one, self._key_lines[one])
            else:
                yield from reached[:1]


class UnrankedDigest(Digest):
    """Offers every patch that is one move from those chosen, and knows only the model's opinion of them."""

    is_ranked = False

    def __init__(self, terrain: Terrain, question: str) -> None:
        super().__init__(terrain, question)
        self._frontier: dict[Spot, bool] = {terrain.start: False}
        """Whether each patch has yet to be offered."""

    def rounds(self, pace: Pace) -> int:
        return sys.maxsize

    def explore(self, origins: Sequence[Spot], hints: str, embed: Embed) -> None:
        for origin in origins:
            for spot in self._terrain.graph.enter(origin, widely=True):
                self._frontier.setdefault(spot, spot.definition.kind != "module")

    def offer(self, most: int) -> list[Spot]:
        return [spot for spot, is_new in self._frontier.items() if is_new]

    def note_choice(self, offered: Sequence[Spot], chosen: Sequence[Spot], trust: float) -> None:
        super().note_choice(offered, chosen, trust)
        self._frontier |= dict.fromkeys(offered, False)

    def _best(self, most: int) -> list[Spot]:
        return list(dict.fromkeys([*self._newly_chosen, *reversed(self._chosen)]))[:most]
