"""The limits on one question's steps, time and cost."""

import dataclasses
import time

from semobj.config import Settings
from semobj.errors import BudgetExceeded
from semobj.models.protocol import Usage


class Budget:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._started = time.monotonic()
        self._spent = Usage()
        self._known_cost = 0.0

    @property
    def usage(self) -> Usage:
        """What the question has taken so far, with the time outside the model included."""
        return dataclasses.replace(self._spent, seconds=time.monotonic() - self._started)

    def spend(self, usage: Usage) -> None:
        self._spent += usage
        self._known_cost += usage.cost or 0

    def seconds_for_a_request(self) -> float:
        """Return the time that is left, or raise `BudgetExceeded` if no further request may be made."""
        limits = self._settings
        left = limits.max_seconds - self.usage.seconds
        for reached, limit, name in (
            (self._spent.requests >= limits.max_steps, f"{limits.max_steps} requests", "max_steps"),
            (left <= 0, f"{limits.max_seconds:g} s", "max_seconds"),
            (self._known_cost > limits.max_cost, f"${limits.max_cost:g}", "max_cost"),
        ):
            if reached:
                raise BudgetExceeded(
                    f"No answer within {limit}. Ask something narrower, or allow more with "
                    f"semobj.configure({name}=...)."
                )
        return left
