"""A run of an example with probes: its hits, and the means to change it and run it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from semobj.errors import UsageError
from semobj.objects.preview import preview
from semobj.tracing.example import Frame, Outcome
from semobj.tracing.functions import functions_of
from semobj.tracing.placing import Spot
from semobj.tracing.probes import Probe, normal
from semobj.tracing.showing import ROOM
from semobj.tracing.snapshots import Preview

agent_runs: list[Run] = []
"""The latest runs that a model made, oldest first."""
_AGENT_RUNS_KEPT = 10


@dataclass(frozen=True)
class Hit:
    """One evaluation of a probed expression."""

    value: Any
    """A copy from that moment, or a `Preview`."""
    expression: str
    function: str
    line: int
    order: int
    """Its place among the hits of all probes, from 1."""
    spot: Spot = field(repr=False)
    stack: tuple[Frame, ...] = field(default=(), repr=False)
    """For a `stack` probe, the callers and then the function itself."""
    thread: str | None = field(default=None, repr=False)
    thread_id: int | None = field(default=None, repr=False)
    seconds: float | None = field(default=None, repr=False)
    described: str | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        """The value in a few words."""
        return self.described or (
            str(self.value) if type(self.value) is Preview else preview(self.value, ROOM)
        )


@dataclass(frozen=True)
class Total:
    """All the hits of one spot, kept or not."""

    count: int
    seconds: float


class ByProbe[T](dict[str, T]):
    """Keyed by each probe's text. A `Probe`, or an expression in any spacing, finds its entry too."""

    def __missing__(self, key: object) -> T:
        wanted = Probe.of(key)
        alike = {
            text: probe
            for text in self
            if normal((probe := Probe.of(text)).expression) == normal(wanted.expression)
        }
        detail = (wanted.line, wanted.kind, wanted.when)
        exact = [text for text, probe in alike.items() if (probe.line, probe.kind, probe.when) == detail]
        if len(found := exact or list(alike)) != 1:
            raise KeyError(f"{key} is not one of this run's probes: {'; '.join(self)}")
        return self[found[0]]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Run:
    """What `probe` returns."""

    example: str
    probes: dict[Any, list[Probe]]
    namespace: Mapping[str, object]
    value: Any
    error: BaseException | None
    """A copy of what the example raised, or an `EvaluationError` if it ran out of time."""
    outcome: Outcome
    log: list[Hit]
    """The kept hits of all probes, in the order of execution."""
    totals: dict[Spot, Total]
    remarks: tuple[str, ...]

    @property
    def hits(self) -> ByProbe[list[Hit]]:
        """Each probe's hits. Of a long run, the first 1,000 and the last 100 on each line are kept."""
        hits: ByProbe[list[Hit]] = ByProbe({str(spot.probe): [] for spot in self.totals})
        for hit in self.log:
            hits[str(hit.spot.probe)].append(hit)
        return hits

    @property
    def counts(self) -> ByProbe[int]:
        """How often each probe was hit."""
        counts: ByProbe[int] = ByProbe()
        for spot, total in self.totals.items():
            counts[str(spot.probe)] = counts.get(str(spot.probe), 0) + total.count
        return counts

    @property
    def targets(self) -> dict[Any, Any]:
        """The keys of `probes` by name. `again` takes these names, even those of local functions."""
        return {_name_of(one): one for one in self.probes}

    def again(
        self, example: object = None, probes: Mapping[Any, Sequence[object] | str] | None = None
    ) -> Run:
        """Run it again, with another example or with other probes if they are given."""
        from semobj.tracing.probing import probe

        given = self.probes if probes is None else probes
        return probe(
            example or self.example, {self.targets.get(key, key): given[key] for key in given}, self.namespace
        )

    @staticmethod
    def latest(back: int = 0) -> Run:
        """Take over the last run that a model made, or the one `back` runs before it."""
        if not 0 <= back < len(agent_runs):
            raise UsageError(
                f"There is no such run: {len(agent_runs)} of the agent's are kept. It makes them when it "
                "answers semobj.why(...) or calls its probe tool."
            )
        return agent_runs[-1 - back]

    def hand_over(self) -> None:
        """Keep a model's run for `latest`."""
        agent_runs[:] = [*agent_runs, self][-_AGENT_RUNS_KEPT:]

    def __repr__(self) -> str:
        counts = ", ".join(f"{text}: {count:,}" for text, count in self.counts.items())
        return f"<Run of {self.example!r}, which {self.outcome}; hits: {counts or 'none'}>"


def _name_of(target: object) -> str:
    inner = next((one.__qualname__ for group in functions_of(target) for one in group), "")
    return target if isinstance(target, str) else getattr(target, "__qualname__", inner)
