"""The limits on an evaluation, and the errors for one that ends without a reply."""

import functools
import signal

import psutil

from semobj.errors import EvaluationError

_MEMORY_FLOOR = 2 << 30


def memory_allowance(resident: int) -> int:
    """Return how many bytes an evaluation may add: enough to copy the data twice, and at most half of all."""
    return min(max(_MEMORY_FLOOR, 2 * resident), total_memory() // 2)


@functools.cache
def total_memory() -> int:
    """Return the size of the machine's memory."""
    return int(psutil.virtual_memory().total)


def timed_out(seconds: float) -> EvaluationError:
    """Return the error for a missed deadline."""
    return EvaluationError(
        f"The code ran out of time after {seconds:g} s and was stopped. configure(timeout=...) allows more."
    )


def crashed(exit_code: int | None) -> EvaluationError:
    """Return the error for a child that ended early. A negative code is a signal."""
    how = signal.strsignal(-exit_code) if exit_code and exit_code < 0 else f"exit code {exit_code}"
    return EvaluationError(f"The code crashed its process ({how}). Your own process is unharmed.")


class Deadlocked(EvaluationError):
    """A forked child waits for a thread of its parent."""

    def __init__(self) -> None:
        super().__init__(
            "The code waits for a lock or a thread pool that belongs to another thread, and a forked "
            'process has no other threads. Use configure(isolation="copy") for this object.'
        )
