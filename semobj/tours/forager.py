"""The search for an answer: rank what can be reached, let the model choose, and judge the evidence."""

import dataclasses
import functools
import time
from collections.abc import Generator, Mapping
from typing import Literal

from semobj import config
from semobj.config import Settings
from semobj.errors import BudgetExceeded, ModelError, UsageError
from semobj.models import embedding
from semobj.models.choice import choose_model
from semobj.models.protocol import Model, Usage
from semobj.objects.collector import uncollected
from semobj.source.navigation.outline import Spot
from semobj.tours import itinerary, patches
from semobj.tours.digest import Digest, UnrankedDigest
from semobj.tours.driving import Search, drive
from semobj.tours.guide import Guide
from semobj.tours.patches import Patch
from semobj.tours.terrain import Terrain
from semobj.tours.tour import CONTEXT_LINES, Progress, Tour
from semobj.tracing.example import Example

_LONGEST_QUESTION = 2_000


def touring(
    start: object,
    question: str,
    settings: Settings,
    model: Model,
    example: object = None,
    namespace: Mapping[str, object] | None = None,
    *,
    ranked: bool = True,
) -> Search:
    """Answer a question about the code around `start`, and report the work as it goes on.

    With `ranked=False` the model steers alone, one move at a time, by the source only. That is the
    design of the Trailblazer paper, for comparison.
    """
    if not isinstance(question, str) or not question.strip():
        raise UsageError('A tour needs a question in words, as in tour(parse, "where is a key dropped?").')
    if len(question) > _LONGEST_QUESTION:
        raise UsageError(f"The question is over {_LONGEST_QUESTION:,} characters long. Shorten it.")
    namespace = namespace or {}
    started, question = time.monotonic(), " ".join(question.split())
    to_run = None if example is None else Example.of(example, namespace)
    yield "reading the source"
    terrain = Terrain(start, question, namespace, settings, is_static=not ranked)
    if to_run and ranked:
        yield "running the example"
        terrain.record(to_run)
        yield "following what ran"
    with uncollected():
        terrain.survey()
        digest = (Digest if ranked else UnrankedDigest)(terrain, question)
        digest.explore([terrain.start], "", embedding.embed)
    return (yield from _Forager(terrain, digest, question, settings, model).search(started))


class _Forager:
    def __init__(
        self, terrain: Terrain, digest: Digest, question: str, settings: Settings, model: Model
    ) -> None:
        self._terrain, self._digest, self._question = terrain, digest, question
        self._settings, self._model = settings, model
        self._structure_only = settings.share == "structure"
        self._embed = functools.partial(embedding.embed, download=model.embedded)
        self._summary = self._sharper = ""
        self._next: Literal["refine", "choose", "conclude", "end"] = "refine"
        """Kept here, so that a search that was cut short goes on where it was."""
        self._earlier = Usage()
        self._rejected: set[Patch] = set()
        """The code that the model has weighed and made no stop of."""

    def search(self, started: float) -> Search:
        explorer = self._model
        if name := self._settings.explore_model:
            explorer = choose_model(dataclasses.replace(self._settings, model=name))
        self._guide, self._started = Guide(self._model, explorer, self._settings), started
        guide, remarks = self._guide, []
        yield self._tour()
        try:
            guide.prepare()
            is_enough = yield from self._rounds()
        except (BudgetExceeded, ModelError) as error:
            spent = guide.budget.usage
            if (
                isinstance(error, ModelError)
                and not spent.requests
                and spent.seconds < self._settings.max_seconds
            ):
                raise  # The model is not set up, which a tour must not hide.
            is_enough, remarks = False, [f"The search stopped early. {error}"]
        yield "checking the paths"
        entrances = (itinerary.entrance(spot, self._terrain) for spot in self._digest.stops())
        self._terrain.check_ways_to([spot for spot in entrances if spot])
        self._terrain.run.watch(self._digest.stops())
        if not is_enough and self._sharper:
            remarks.append(f"Still open: {self._sharper} {itinerary.where_it_looked(self._terrain)}")
        return self._tour(*remarks, complete=is_enough)

    def _rounds(self) -> Generator[Progress, None, bool]:
        """Search until the evidence is enough, and tell whether it is."""
        digest, pace = self._digest, self._guide.pace
        if digest.is_blind and pace.is_terse:
            return True  # A small model picks something from any list.
        if self._next == "refine":
            yield "refining the question"
            start = self._terrain.start
            name = f"{start.definition.source.module}.{patches.title(start)}"
            self._explore([], self._guide.refine(name, self._question))
            self._next = "choose"
        for _ in range(digest.rounds(pace)):
            if self._next == "end":
                break
            if self._next == "choose":
                if not (offered := digest.offer(pace.patches)):
                    break
                yield f"choosing among {len(offered)} places" + f" for: {self._sharper}" * bool(self._sharper)
                self._choose(offered)
                yield self._tour()
            if self._next == "conclude":
                yield "weighing the evidence"
                self._conclude()
                # It keeps its resumer, for a Ctrl-C while the paths are checked.
                yield dataclasses.replace(self._tour(), complete=not self._sharper)
        return not self._sharper

    def _choose(self, offered: list[Spot]) -> None:
        picks = self._guide.choose(
            f"{self._question} {self._sharper}".strip(), list(map(self._label, offered))
        )
        chosen = [offered[position] for position in picks]
        self._digest.note_choice(offered, chosen, self._guide.pace.trust)
        self._explore(chosen, "")
        self._next = "conclude" if self._digest.stops() else "choose"

    def _conclude(self) -> None:
        pace = self._guide.pace
        candidates = self._digest.evidence(pace.excerpts + len(self._rejected))
        evidence = [spot for spot in candidates if self._code(spot) not in self._rejected][: pace.excerpts]
        if not evidence:
            self._next = "choose"
            return
        self._terrain.run.watch([*evidence, *self._digest.stops()])
        excerpts = list(map(self._excerpt, evidence))
        verdict = self._guide.conclude(self._question, excerpts, is_settled=self._digest.is_settled)
        self._digest.note_verdict(evidence, verdict.notes)
        # A small model names no stops, so its silence rejects nothing. Nor does any in the paper's design.
        if self._digest.is_ranked and not pace.is_terse:
            noted = {self._code(evidence[note.excerpt]) for note in verdict.notes}
            self._rejected |= set(map(self._code, evidence)) - noted
        self._summary, self._sharper = verdict.summary or self._summary, verdict.sharper_question
        self._next = "choose" if self._sharper else "end"
        if self._sharper:
            self._explore([], self._sharper)

    def _explore(self, origins: list[Spot], hints: str) -> None:
        with uncollected():
            self._digest.explore(origins, hints, self._embed)

    def _label(self, spot: Spot) -> Patch:
        if self._structure_only:
            return patches.signature(spot)
        if self._guide.pace.is_terse and self._digest.is_ranked:
            return patches.headline(spot)
        return patches.excerpt(spot, 2 * CONTEXT_LINES + 1)

    def _code(self, spot: Spot) -> Patch:
        pace = self._guide.pace
        if self._structure_only:
            return patches.signature(spot)
        return patches.excerpt(spot, pace.excerpt_lines, numbered=not pace.is_terse)

    def _excerpt(self, spot: Spot) -> Patch:
        patch = self._code(spot)
        if self._structure_only or self._guide.pace.is_terse:
            return patch
        lines = [patch.text]
        if relations := itinerary.relations_to(spot, self._terrain):
            lines.append(f"How the search came here: {'; '.join(relations)}.")
        values = self._terrain.run.values_at(spot)
        lines += [f"Seen at line {spot.line}: {one.expression} = {one.value}" for one in values]
        return patch._replace(text="\n".join(lines))

    def _tour(self, *remarks: str, complete: bool = False) -> Tour:
        terrain, spots = self._terrain, self._digest.stops()
        if not spots:
            summary = f"Nothing was found that bears on the question. {itinerary.where_it_looked(terrain)}"
        else:
            summary = self._summary or f"The likeliest place is {patches.title(spots[0])}."
        usage = self._earlier + dataclasses.replace(
            self._guide.budget.usage, seconds=time.monotonic() - self._started
        )
        return Tour(
            question=self._question,
            summary=summary,
            stops=tuple(itinerary.stop_at(spot, self._digest.note_on(spot), terrain) for spot in spots),
            remarks=(*itinerary.remarks_on(spots, terrain), *remarks),
            complete=complete,
            usage=usage,
            resumer=None if complete else functools.partial(self._resume, usage),
        )

    def _resume(self, spent: Usage) -> Tour:
        # Whoever ran out of budget has probably allowed more since.
        limits = {name: getattr(config.current(), name) for name in ("max_steps", "max_seconds", "max_cost")}
        self._settings, self._earlier = dataclasses.replace(self._settings, **limits), spent
        return drive(self.search(time.monotonic()))
