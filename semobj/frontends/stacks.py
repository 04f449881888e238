"""A halted stack as a subject, without the frames of whatever ran the user's code."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Iterator, Sequence
from types import FrameType, TracebackType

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
def without_runners(subject: object) -> Iterator[None]:
    """Shorten an exception's traceback for a while. A runner's locals lead to the whole of its process."""
    if not issubclass(type(subject), BaseException):
        yield
        return
    assert isinstance(subject, BaseException)
    whole = subject.__traceback__
    subject.with_traceback(as_traceback(list(traceback.walk_tb(whole))))
    try:
        yield
    finally:
        subject.with_traceback(whole)
