"""Every error that semobj raises on purpose. A message names the cause and the next step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


class SemobjError(Exception):
    """The base of all semobj errors."""


class UsageError(SemobjError, ValueError):
    """A setting, question or argument cannot be used as given."""


class ModelError(SemobjError):
    """The model could not be fetched, started or reached, or its reply was unusable."""


class BudgetExceeded(SemobjError):
    """A question reached its limit on steps, time or cost."""


class EvaluationError(SemobjError):
    """The code raised, was refused, crashed or ran out of time."""


class SecretUsed(EvaluationError):
    """The result depends on a masked secret, so it would be false."""


class ChangeError(SemobjError):
    """A change cannot be applied or undone. Nothing was changed."""


class StorageError(SemobjError):
    """A saved file cannot be read or written. It was left as it is."""


@dataclass(frozen=True)
class Candidate:
    """A program that was held back, with a preview of its result and the reason."""

    code: str
    preview: str
    reason: str


class CannotAnswer(SemobjError):
    """The object holds no such data, or no answer passed the checks."""

    def __init__(
        self,
        reason: str,
        candidates: Sequence[Candidate] = (),
        follow_up: Callable[..., Any] | None = None,
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.candidates = tuple(candidates)
        self._follow_up = follow_up

    def ask(self, question: str, *, returns: object = None) -> Any:
        """Go on in the same conversation, for example with a hint."""
        if self._follow_up is None:
            raise UsageError("This conversation is over. Start another with semobj.ask(obj, question).")
        return self._follow_up(question, returns=returns)

    def __reduce__(self) -> tuple[object, ...]:
        # The conversation holds live objects, which must not travel with a pickled error.
        return CannotAnswer, (self.reason, self.candidates)
