"""`isolation="none"`: the job runs on the real objects, once a person has approved its code."""

import contextlib
import ctypes
import textwrap
import threading
from collections.abc import Iterator
from typing import Any

from semobj.consent import consent
from semobj.errors import EvaluationError, SemobjError, UsageError
from semobj.plaintext import visible
from semobj.sandbox.child import Task
from semobj.sandbox.limits import timed_out
from semobj.sandbox.program import describe


class _Deadline(BaseException):
    """Not an `Exception`, so that the code does not catch it by accident."""


def run_unisolated(task: Task, code: str | None) -> Any:
    """Run the task in this thread."""
    if code is not None:
        _get_approval(code)
    try:
        with _deadline(task.timeout):
            return task.job(task.variables)
    except _Deadline:
        raise timed_out(task.timeout) from None
    except SemobjError:
        raise
    except (Exception, SystemExit) as error:
        raise EvaluationError(describe(error)) from error


def _get_approval(code: str) -> None:
    nobody = UsageError(
        'With isolation="none" a person must approve each snippet, and there is no one to ask here. '
        "Run this in a terminal or a notebook, or choose another isolation=."
    )
    # A control character could hide a part of the code.
    shown = textwrap.indent(visible(code), "    ")
    print(f"semobj wants to run this on your real objects, with no isolation:\n\n{shown}\n")
    approved = consent("Run it?")
    if approved is None:
        raise nobody
    if not approved:
        raise EvaluationError("Refused: the code was not approved, so it did not run.")


@contextlib.contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """Raise `_Deadline` in this thread when the time is up. A call into C has to return first."""
    thread, ended, deciding = ctypes.c_ulong(threading.get_ident()), threading.Event(), threading.Lock()

    def interrupt() -> None:
        pause = min(seconds, threading.TIMEOUT_MAX)
        while not ended.wait(pause):
            with deciding:
                if not ended.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Deadline))
            pause = 0.5  # A bare `except` may have swallowed it.

    threading.Thread(target=interrupt, name="semobj deadline", daemon=True).start()
    try:
        yield
    finally:
        try:
            with deciding:
                ended.set()
        finally:
            ended.set()  # The interruption can land in the block above.
