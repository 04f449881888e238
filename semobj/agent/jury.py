"""Deciding when a small model's programs can be trusted.

Each program that passes the checks votes for its result, with a weight that grows with how likely the model
found it. Unless the model is sure, the weight also depends on how well the program fits the question's words.
A decline votes against all results.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from semobj.agent.agreement import agree, names
from semobj.agent.trial import Trial

SURE = 0.8
"""The lead with which a result needs no second opinion."""
ENOUGH = 0.3
"""The lead with which a result is accepted once a second opinion has been heard, or none can be had."""
_FOR_AGREEMENT = 1.3
"""Two programs with one result say more than the sum of their votes."""
_UNKNOWN_WEIGHT = 0.2
_ABSENCE_WEIGHT = 0.3
_USUAL_TOKENS = 30


def likelihood(logprobs: Sequence[float]) -> float:
    """Add up a program's log-probabilities. A long one has more harmless choices, so it is scaled down."""
    return sum(logprobs) * _USUAL_TOKENS / max(len(logprobs), _USUAL_TOKENS)


def weight_of(logprob: float | None) -> float:
    """Without log-probabilities, it takes two programs to reach `ENOUGH`."""
    return _UNKNOWN_WEIGHT if logprob is None else math.exp(logprob / 2)


@dataclass
class _Result:
    trial: Trial
    weight: float = 0.0
    fitted_weight: float = 0.0
    programs: list[str] = field(default_factory=list)

    @property
    def is_seconded(self) -> bool:
        return len(self.programs) > 1

    def support(self) -> float:
        return self.fitted_weight * (_FOR_AGREEMENT if self.is_seconded else 1)


class Jury:
    """Hears the programs for one question in turn."""

    def __init__(self) -> None:
        self._results: list[_Result] = []
        self._against = self._absence = 0.0
        self._missing = ""

    def hear(self, trial: Trial, weight: float, fit: float, *, may_repeat: bool) -> None:
        """Count a program's vote. Unless it `may_repeat`, one that was heard before has none."""
        if trial.findings:
            return
        result = next((one for one in self._results if agree(one.trial.value, trial.value)), None)
        if result is None:
            self._results.append(result := _Result(trial))
        elif names(result.trial.value, trial.value):
            result.trial = trial  # the object says more than its name
        if may_repeat or trial.code not in result.programs:
            result.programs.append(trial.code)
            result.weight += weight
            result.fitted_weight += weight * fit

    def hear_decline(self, reason: str, weight: float) -> None:
        self._against += weight
        self._missing = self._missing or reason

    def hear_absence(self, name: str) -> None:
        """The model reached for a field that the question names and the subject lacks."""
        if not self._missing:
            self.hear_decline(f"no field holds {name!r}", _ABSENCE_WEIGHT)
            self._absence = _ABSENCE_WEIGHT

    def other_than(self, winner: Trial) -> Trial | None:
        """Return a program that passed the checks too, with another result."""
        return next((result.trial for result in self._results if result.trial is not winner), None)

    def is_seconded(self, winner: Trial) -> bool:
        return any(result.trial is winner and result.is_seconded for result in self._results)

    def finalists(self) -> tuple[Trial, Trial] | None:
        """Return the two leading programs, if one of them might win without the other."""
        ranked = sorted(self._results, key=_Result.support, reverse=True)
        is_open = len(ranked) > 1 and ranked[0].support() >= ENOUGH
        return (ranked[0].trial, ranked[1].trial) if is_open else None

    def overrule(self, loser: Trial | None) -> None:
        for result in self._results:
            if result.trial is loser:
                result.fitted_weight = 0

    def sure_winner(self) -> Trial | None:
        return self._ahead(SURE, lambda result: result.weight)

    def winner(self) -> Trial | None:
        return self._ahead(ENOUGH, _Result.support)

    def _ahead(self, lead: float, weigh: Callable[[_Result], float]) -> Trial | None:
        """Return the program whose result is this far ahead of every other, and of declining."""
        if not self._results:
            return None
        best, *others = sorted(self._results, key=weigh, reverse=True)
        # A mistaken filter also gives nothing, so nothing takes a second program to confirm.
        is_confirmed = not best.trial.is_empty or best.is_seconded or best.weight >= SURE
        rivals = max(map(weigh, others), default=0) + self._against
        return best.trial if is_confirmed and weigh(best) - rivals >= lead else None

    def is_sure_of_no_answer(self) -> bool:
        return (
            self._against - self._absence - max((result.weight for result in self._results), default=0)
            >= ENOUGH
        )

    def reason(self) -> str:
        if self._missing and all(result.weight < self._against for result in self._results):
            return f"The model found no data for this: {self._missing}"
        if len(self._results) > 1:
            return "The model's programs gave different results. Say more exactly what you mean."
        if self._results:
            return "The model was not sure of its program. Read the candidate, or name the fields to use."
        return "No program passed the checks. Name the fields to use, or ask in smaller steps."
