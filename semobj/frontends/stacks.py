"""A halted stack as a subject, without the frames of whatever ran the user's code."""

import contextlib
import traceback
from collections.abc import Iterator, Sequence
from types import FrameType, TracebackType
from typing import Any

_RUNNERS = ("IPython", "_pytest", "pluggy", "bdb", "pdb", "runpy", "doctest")


def as_traceback(stack: Sequence[tuple[FrameType, int]]) -> TracebackType | None:
    """Link the frames, given outermost first. Unlike a frame's callers, these links survive a copy."""
    linked = None
    for frame, line in reversed(stack):
        if linked and str(frame.f_globals.get("__name__")).partition(".")[0] in _RUNNERS:
            break
        linked = TracebackType(linked, frame, frame.f_lasti, line)
    return linked


@contextlib.contextmanager
def without_runners(subject: Any, last: FrameType | None = None) -> Iterator[None]:
    """Shorten an exception's traceback for a while. A runner's locals lead to the whole of its process.

    With `last`, the traceback also ends at that frame.
    """
    if not issubclass(type(subject), BaseException):
        yield
        return
    whole = subject.__traceback__
    stack = list(traceback.walk_tb(whole))
    end = next((index + 1 for index, (frame, _) in enumerate(stack) if frame is last), len(stack))
    subject.with_traceback(as_traceback(stack[:end]))
    try:
        yield
    finally:
        subject.with_traceback(whole)
