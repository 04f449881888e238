"""Ranking the definitions that were reached, before any model has seen them."""

import ast
import keyword
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from semobj.objects import words
from semobj.source.navigation.links import Link
from semobj.source.navigation.outline import Definition, Spot
from semobj.source.ownership import file_of
from semobj.source.ranking import Embed
from semobj.tours.currents import Currents
from semobj.tours.graph import BACKWARD
from semobj.tours.scent import Scent, terms
from semobj.tours.terrain import Terrain

# Rounded from a regression on the development cases of benchmarks/tours.py.
_WEIGHTS = {
    "question": 2.6,
    "hints": 1.8,
    "named_by_example": 2.0,
    "quoted_values": 2.0,
    "ran_under_start": 2.2,
    "called_from_start": 0.9,
    "feeds_start": 5.0,
    "distance": -0.3,
    "function": 2.0,
    "decides": 2.0,
    "outside": -2.8,
    "start": -1.5,
    "initializer": -1.8,
    "used_everywhere": -1.4,
    "meaning": 2.0,
    "downstream": 0.7,
}
_MOST_RANKED, _MOST_EMBEDDED = 1_200, 60
_DOCSTRING_LINES, _USUAL_TERMS = 12, 60
_LOGIC = (ast.If, ast.IfExp, ast.Compare, ast.BinOp, ast.For, ast.While, ast.Try)
_ROUTINE_NAMES = ("self", "cls", "none", "true", "false", "str", "int", "len", "isinstance")
_NO_MEANING = {*keyword.kwlist, *words.FILLER, *_ROUTINE_NAMES}
_ASKS_FOR_CALLERS = re.compile(
    r"\b(?:(?:gets?|got) here|(?:who|what) calls|callers?|called (?:from|by))\b", re.I
)


class _Text:
    """The words of one definition, with those of the constants that it reads."""

    def __init__(self, definition: Definition, links: Iterable[Link]) -> None:
        self._definition = definition
        used = dict.fromkeys(link.target.definition for link in links if link.move == "definition")
        self._constants = " ".join(_code(one)[:600] for one in used if one.kind == "value")
        lines = definition.source.lines
        self._docstring = " ".join(lines[line - 1] for line in definition.docstring_lines[:_DOCSTRING_LINES])
        self.title = terms(f"{definition.source.module.rpartition('.')[2]} {definition.qualname}")
        self.whole = terms(f"{_code(definition)} {self._docstring}")
        self.whole.update([*self.title, *terms(self._constants)])

    def scent_of(self, scent: Scent) -> float:
        return scent.of(self.whole, 0.3 + 0.7 * self.whole.total() / _USUAL_TERMS)

    def in_words(self) -> tuple[str, str]:
        """Say what it claims to do, and what its code speaks of."""
        claim = (
            words.split(self._definition.qualname.replace("<locals>", "")) + words.split(self._docstring)[:20]
        )
        used = dict.fromkeys(
            words.split(f"{self._definition.name} {_code(self._definition)} {self._constants}")
        )
        return " ".join(claim), " ".join([word for word in used if word not in _NO_MEANING][:40])


def _code(definition: Definition) -> str:
    return "\n".join(definition.source.lines[line - 1] for line in definition.own_lines)


class Ranking:
    def __init__(self, terrain: Terrain, question: str) -> None:
        self._terrain, self._question = terrain, question
        self._texts: dict[Definition, _Text] = {}
        self.scent = Scent((), ())
        """That of the question and the hints together, as of the last ranking."""
        self.is_blind = False
        """Nothing ran, and no word of the question stands in any code that was reached."""
        self.feeding: set[Spot] = set()
        """The lines from which values or control come to the start, if the question is about that."""

    def scores(self, hints: str, chosen: Mapping[Definition, float], embed: Embed) -> dict[Definition, float]:
        """Return the scores, best first. `hints` are more words to look for, and `chosen` has a worth."""
        graph = self._terrain.graph
        distances: dict[Definition, float] = {}
        for spot in sorted(graph.distances, key=lambda one: (one not in graph.links, graph.distances[one])):
            if (spot.definition.kind != "module" or not spot.is_head) and len(distances) < _MOST_RANKED:
                distances.setdefault(spot.definition, graph.distances[spot])
        if not (definitions := list(distances)):
            return {}
        for one in definitions:
            if one not in self._texts:
                self._texts[one] = _Text(one, graph.links.get(one.head, ()))
        signs = self._signs_in_words(definitions, hints) | self._signs_in_graph(definitions)
        signs["distance"] = np.array(list(distances.values()))
        links = (link for links in graph.links.values() for link in links)
        numbers = {one: number for number, one in enumerate(definitions)}
        currents = Currents(links, numbers, 1 - 0.85 * signs["outside"])
        signs["used_everywhere"] = np.log1p(currents.downstream_of(np.ones(len(numbers))) * len(numbers))

        def total() -> Any:
            return sum(_WEIGHTS[name] * values for name, values in signs.items())

        def add_downstream() -> None:
            # Code that matches a question often only calls the code that does the thing.
            signs.pop("downstream", None)
            appeal = total() + [chosen.get(one, 0) / 2 for one in definitions]
            appeal -= _WEIGHTS["start"] * signs["start"] + _WEIGHTS["decides"] * signs["decides"] / 2
            signs["downstream"] = np.log(currents.downstream_of(np.exp(appeal - appeal.max())) + 1e-4)

        add_downstream()
        signs["meaning"] = self._meaning(
            definitions, np.argsort(-total(), kind="stable")[:_MOST_EMBEDDED], embed
        )
        add_downstream()
        return dict(sorted(zip(definitions, map(float, total()), strict=True), key=lambda pair: -pair[1]))

    def _signs_in_words(self, definitions: list[Definition], hints: str) -> dict[str, Any]:
        texts = [self._texts[one] for one in definitions]
        documents, asked = [text.whole for text in texts], terms(self._question)
        question = Scent(asked, documents)
        hinted = Scent(terms(hints).keys() - asked.keys(), documents)
        example = Scent(terms(self._terrain.run.code).keys() - asked.keys(), documents)
        self.scent = Scent(asked + terms(hints), documents)
        signs = {
            "question": [text.scent_of(question) for text in texts],
            "hints": [text.scent_of(hinted) for text in texts],
            "named_by_example": [example.of(text.title) for text in texts],
        }
        self.is_blind = bool(asked) and not any(signs["question"]) and not self._terrain.run.lines
        # The floor keeps the best of some poor matches from looking like a good one.
        return {name: np.array(values) / max(*values, 4) for name, values in signs.items()}

    def _signs_in_graph(self, definitions: list[Definition]) -> dict[str, Any]:
        terrain = self._terrain
        graph, start = terrain.graph, terrain.start
        lines = {spot for spot in graph.reachable(_leads_back) if not spot.is_head}
        calls = (link for spot in lines for link in graph.links.get(spot, ()) if link.rivals == 1)
        makers = {link.target for link in calls if _is_call(link, start)}
        self.feeding = (lines | makers) - {start} if self._asks_what_feeds() else set()
        self.is_blind &= not self.feeding
        groups = {
            "ran_under_start": graph.reachable(lambda link: link.move == "ran")
            if terrain.run.lines
            else set(),
            "called_from_start": graph.reachable(lambda link: _is_call(link, start)),
            "feeds_start": self.feeding,
            "start": {start} if start.is_head else set(),
        }
        members = {name: {spot.definition for spot in spots} for name, spots in groups.items()}
        signs: dict[str, list[float]] = {
            name: [one in group for one in definitions] for name, group in members.items()
        }
        quoted = self._holders_of_quoted_values()
        signs["quoted_values"] = [quoted.get(one, 0.0) for one in definitions]
        signs["function"] = [one.kind == "function" for one in definitions]
        signs["initializer"] = [one.name == "__init__" for one in definitions]
        signs["outside"] = [not terrain.codebase.includes(one.source) for one in definitions]
        signs["decides"] = list(map(_amount_of_logic, definitions))
        return {name: np.array(values, dtype=float) for name, values in signs.items()}

    def _asks_what_feeds(self) -> bool:
        start = self._terrain.start
        origin = re.search(r"(\w+)\W* (?:argument |parameter )?comes? from", self._question)
        names_a_parameter = origin and origin[1] in start.definition.parameters
        return bool(not start.is_head or names_a_parameter or _ASKS_FOR_CALLERS.search(self._question))

    def _holders_of_quoted_values(self) -> dict[Definition, float]:
        """A value says more of a function the fewer had it, and most of the one where it began."""
        holders: dict[tuple[str, bool], set[Definition]] = {}
        for seen in self._terrain.run.sightings:
            if source := self._terrain.codebase.opened.get(file_of(seen.file)):
                for is_origin in {False, seen.is_origin}:
                    holders.setdefault((seen.quoted, is_origin), set()).add(
                        source.spot_at(seen.line).definition
                    )
        shares: Counter[Definition] = Counter()
        for (_, is_origin), group in holders.items():
            shares.update(dict.fromkeys(group, (0.3 if is_origin else 0.8) / math.sqrt(len(group))))
        return dict(shares)

    def _meaning(self, definitions: list[Definition], best: Any, embed: Embed) -> Any:
        meaning = np.zeros(len(definitions))
        vectors = embed(
            [self._question, *(text for one in best for text in self._texts[definitions[one]].in_words())]
        )
        if vectors is not None:
            nearness = 2 * (vectors[1:] @ vectors[0]).reshape(-1, 2).sum(axis=1)
            meaning[best] = nearness - nearness.mean()
            meaning[np.setdiff1d(range(len(definitions)), best)] = np.percentile(meaning[best], 25)
        return meaning


def _amount_of_logic(definition: Definition) -> float:
    count = sum(isinstance(node, _LOGIC) for node in definition.nodes) if definition.kind == "function" else 0
    return min(1, math.log1p(count) / 1.5)


def _is_call(link: Link, start: Spot) -> bool:
    if link.move == "member":
        return (
            link.origin.definition.kind in ("function", start.definition.kind)
            or start.definition.kind == "module"
        )
    return link.move in ("ran", "live", "definition", "override", "guess") and link.rivals < 30


def _leads_back(link: Link) -> bool:
    if link.move == "enclosing":
        return link.origin.definition is link.target.definition
    return link.move in BACKWARD and link.rivals <= 5
