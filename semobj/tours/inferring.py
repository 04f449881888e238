"""As much of jedi's inference as there is time for."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from semobj.source.navigation.inference import Meanings, Position, infer
from semobj.tracing.deadline import OutOfTime, stopped_after

SECONDS = 2.0


def inferred(positions: Iterable[Position], _variables: object = None) -> dict[Position, Meanings]:
    """Call this in the sandbox."""
    found: dict[Position, Meanings] = {}
    with contextlib.suppress(OutOfTime), stopped_after(SECONDS):
        found.update(infer(dict.fromkeys(positions)))
    return found
