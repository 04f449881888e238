"""Stopping an example from inside its sandbox, so that what it did until then can still be reported."""

import _thread
import contextlib
import functools
import signal
import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any, NoReturn

from semobj.sandbox.policy import PROGRAM_FILE

_AGAIN_AFTER = 0.05


class OutOfTime(BaseException):
    """Not an `Exception`, so that the example does not catch it by accident."""


@contextlib.contextmanager
def stopped_after(seconds: float, inside: str = PROGRAM_FILE) -> Iterator[None]:
    """When the time is up, raise `OutOfTime` in what a file's code runs, even if it sleeps. For a child."""
    seconds = min(seconds, 1e6)
    ended, stop = threading.Event(), functools.partial(_stop, inside)
    if sys.platform == "win32":

        def interrupt() -> None:
            pause = seconds
            while not ended.wait(pause):
                _thread.interrupt_main()
                pause = _AGAIN_AFTER

        signal.signal(signal.SIGINT, stop)
        threading.Thread(target=interrupt, daemon=True).start()
    else:
        signal.signal(signal.SIGALRM, stop)
        signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_AFTER)
    try:
        yield
    finally:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)
        ended.set()
        sys.settrace(None)


def _stop(file: str, _: int, frame: FrameType | None) -> None:
    inside = []
    while frame and frame.f_code.co_filename != file:
        inside.append(frame)
        frame = frame.f_back
    if frame:
        # A bare `except` swallows the first one. The second is raised on the first line of that handler.
        for one in inside:
            one.f_trace = _stop_at_next_line
        sys.settrace(lambda *_: None)
        _raise()


def _stop_at_next_line(_frame: FrameType, event: str, _argument: object) -> Any:
    return _raise() if event == "line" else _stop_at_next_line


def _raise() -> NoReturn:
    raise OutOfTime
