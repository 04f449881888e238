"""Sights in a run that often are faults. Each is about how Python behaves, and none about one program."""

from collections.abc import Callable, Iterator

from semobj.tours.causes.case import Case, Clue
from semobj.tours.causes.clues import (
    arithmetic,
    decisions,
    lifetimes,
    loops,
    losses,
    matching,
    origins,
    sharing,
    staleness,
    texts,
)

_KINDS = (origins, lifetimes, sharing, staleness, matching, texts, losses, loops, decisions, arithmetic)
FINDERS: tuple[Callable[[Case], Iterator[Clue]], ...] = tuple(one for kind in _KINDS for one in kind.FINDERS)
