"""Sights in a run that often are faults. Each is about how Python behaves, and none about one program."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from semobj.tours.causes.case import Case, Clue
from semobj.tours.causes.clues import arithmetic, control, matching, origins, sharing, staleness

FINDERS: tuple[Callable[[Case], Iterator[Clue]], ...] = (
    *origins.FINDERS,
    *sharing.FINDERS,
    *staleness.FINDERS,
    *matching.FINDERS,
    *control.FINDERS,
    *arithmetic.FINDERS,
)
