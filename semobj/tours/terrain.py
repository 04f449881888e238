"""Everything that a search knows without a model: the code, the live objects, and what an example ran."""

import functools
import re
from collections.abc import Iterable, Mapping

from semobj.config import Settings
from semobj.errors import EvaluationError
from semobj.objects.kinds import is_code
from semobj.sandbox.isolation import run_isolated
from semobj.source.navigation.codebase import Codebase
from semobj.source.navigation.inference import inferred, position_of
from semobj.source.navigation.links import Link, Navigator
from semobj.source.navigation.live import LiveTypes, definition_of
from semobj.source.navigation.outline import Definition, Spot
from semobj.source.navigation.starts import locate
from semobj.source.ownership import file_of, is_user_file
from semobj.tours.graph import Graph
from semobj.tours.runs import ExampleRun
from semobj.tours.scent import terms
from semobj.tracing.example import Example

_PLACES_AT_FIRST, _PLACES_LATER = 700, 150


class Terrain:
    """With `is_static`, live objects are not looked at."""

    def __init__(
        self,
        start: object,
        question: str,
        namespace: Mapping[str, object],
        settings: Settings,
        *,
        is_static: bool,
    ) -> None:
        self.codebase, self._settings = Codebase(), settings
        self.start, subject = locate(start, namespace, self.codebase)
        self.codebase.include(self.start.definition.source.file)
        named = [namespace[word] for word in re.findall(r"\w{3,}", question) if word in namespace]
        self._named = [] if is_static else [subject, *named]
        self.navigator = Navigator(self.codebase, LiveTypes(self._named))
        self.run = ExampleRun(self.codebase)
        self.graph = Graph(self.start, self.codebase, self.navigator, self.run)
        self._question = question
        self._checked: set[Link] = set()
        self.confirmed: set[Link] = set()
        """The moves by name alone that inference has borne out."""

    def record(self, example: Example) -> None:
        self.run.record(example, self._question, self._settings)

    def survey(self) -> None:
        """Take in the packages that the question touches, and parse the most promising files."""
        related = [definition_of(one, self.codebase) for one in self._named if is_code(one)]
        if is_user_file(self.start.definition.source.file):
            related += [link.target.definition for link in self.navigator.onward(self.start)]
        installed = (
            file for file in map(file_of, self.run.lines) if "-packages" in file or is_user_file(file)
        )
        for file in [*(one.source.file for one in related if one), *installed]:
            if self.codebase.is_python(file):
                self.codebase.include(file)
        self.codebase.survey(terms(self._question))

    def spread(self, origins: Iterable[Spot], wanted: str) -> None:
        """Explore around some places, going further where names are like the wanted words."""
        alluring = terms(wanted).keys()

        @functools.cache
        def lure(definition: Definition) -> float:
            return 0.0 if alluring.isdisjoint(terms(definition.qualname)) else 0.5

        most = _PLACES_LATER if self.graph.links else _PLACES_AT_FIRST
        # In a large package, most moves open another file.
        self.graph.spread(origins, most // 2 if self.codebase.is_large else most, lure)

    def check_ways_to(self, spots: Iterable[Spot]) -> None:
        """Have jedi look at the calls on these paths that were matched by name, and drop the false ones."""
        ways = (link for spot in spots for link in self.graph.path_to(spot))
        guesses = {
            link: position_of(link) for link in ways if link.move == "guess" and link not in self._checked
        }
        if not guesses or self.codebase.is_large:  # There, a single answer can take jedi ten seconds.
            return
        self._checked.update(guesses)
        settings = self._settings.always_isolated()
        try:
            meanings = run_isolated(
                functools.partial(inferred, list(guesses.values())), {}, settings, masked=False
            )
        except EvaluationError:  # The guesses stay, and are shown as guesses.
            return
        verdicts = {
            link: self.navigator.agrees(link, meanings.get(place, [])) for link, place in guesses.items()
        }
        self.confirmed.update(link for link, verdict in verdicts.items() if verdict)
        self.graph.refute(link for link, verdict in verdicts.items() if verdict is False)
