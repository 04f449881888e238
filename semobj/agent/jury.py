"""Deciding when a small model's program can be trusted."""

from __future__ import annotations

from semobj.agent.agreement import agree, names
from semobj.agent.trial import Trial

_SURE = -0.7
"""A program whose tokens have this log-probability in all is taken at once."""


class Jury:
    """Hears the programs for one question in turn."""

    def __init__(self) -> None:
        self._clean: list[Trial] = []
        self._declines: list[str] = []

    def hear(self, trial: Trial, logprob: float | None) -> Trial | None:
        if trial.findings:
            return None
        if logprob is not None and logprob > _SURE and not trial.is_empty and not self._declines:
            return trial
        for other in self._clean:
            if agree(other.value, trial.value):
                return trial if names(other.value, trial.value) else other
        self._clean.append(trial)
        return None

    def hear_decline(self, reason: str, logprob: float | None) -> bool:
        self._declines.append(reason)
        return len(self._declines) > 1

    def reason(self) -> str:
        return self._declines[0] if self._declines else "No program passed the checks."
