"""Running a generator that reports its progress and then returns a result."""

import contextlib
from collections.abc import Callable, Generator, Iterable


def finish[Item, Result](
    work: Generator[Item, None, Result], observe: Callable[[Item], object] | None = None
) -> Result:
    """Run the work to its end, handing each item to `observe`. If that raises, the work is closed."""
    with contextlib.closing(work):
        while True:
            try:
                item = next(work)
            except StopIteration as end:
                result: Result = end.value
                return result
            if observe:
                observe(item)


def relay[Item, Result, Other](
    work: Generator[Item, None, Result], convert: Callable[[Item], Iterable[Other]]
) -> Generator[Other, None, Result]:
    """Like `yield from work`, but yield what `convert` makes of each item."""
    with contextlib.closing(work):
        while True:
            try:
                item = next(work)
            except StopIteration as end:
                result: Result = end.value
                return result
            yield from convert(item)
