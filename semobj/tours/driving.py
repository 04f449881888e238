"""Running a search to its end, or as far as it got."""

from collections.abc import Callable, Generator
from dataclasses import replace

from semobj.generators import finish
from semobj.tours.tour import Progress, Tour

Search = Generator[Progress, None, Tour]


def drive(search: Search, observe: Callable[[Progress], object] | None = None) -> Tour:
    """Hand each step of a search to `observe`. Ctrl-C ends it with the last tour that it yielded, if any."""
    so_far: Tour | None = None

    def note(progress: Progress) -> None:
        nonlocal so_far
        so_far = progress if isinstance(progress, Tour) else so_far
        if observe:
            observe(progress)

    try:
        return finish(search, note)
    except KeyboardInterrupt:
        if so_far is None:
            raise
    return replace(so_far, complete=False, remarks=(*so_far.remarks, "Interrupted. This is what was found."))
