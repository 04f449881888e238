"""Telling which items of a sequence were kept, in time that grows no faster than sorting."""

import functools
import operator
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

NEW = -1
_PLAIN = frozenset({type(None), bool, int, str, bytes})
_VALUE_MODULES = frozenset(
    {"datetime", "decimal", "fractions", "ipaddress", "pathlib", "re", "uuid", "zoneinfo"}
)


@functools.lru_cache(maxsize=1024)
def is_value(cls: type) -> bool:
    """Tell whether instances are immutable and known by their `repr`, whatever they cache inside."""
    if cls in _PLAIN or cls in (float, complex, range):
        return True
    package = str(cls.__module__).partition(".")[0]
    bases = {base.__name__ for base in cls.__mro__}
    if package == "numpy":
        return "void" not in bases and bool(bases & {"generic", "dtype"})
    return package in _VALUE_MODULES or (package == "pandas" and bool(bases & {"datetime", "timedelta"}))


def token(item: Any) -> Hashable:
    """Return what two items share if one can stand for the other. 1, 1.0 and True cannot; two NaNs can."""
    cls: Any = type(item)
    if cls in _PLAIN:
        return cls, item
    if cls is tuple:
        return cls, *map(token, item)
    return (cls, repr(item)) if is_value(cls) else id(item)


def same(old: object, new: object) -> bool:
    return old is new or (type(old) is type(new) and token(old) == token(new))


def same_items(old: Sequence[object], new: Sequence[object]) -> bool:
    return len(old) == len(new) and (all(map(operator.is_, old, new)) or all(map(same, old, new)))


def align(before: Sequence[object], after: Sequence[object]) -> list[int]:
    """Return, for each item of `after`, its position in `before` or `NEW`."""
    old, new = list(map(token, before)), list(map(token, after))
    sources = _match(old, new)
    if len(old) == len(new):
        # Among repeated values, a few assignments can look like many shifts.
        in_place = [index if old[index] == new[index] else NEW for index in range(len(old))]
        if in_place.count(NEW) <= len(list(differences(len(old), sources))):
            return in_place
    return sources


def _match(old: list[Hashable], new: list[Hashable]) -> list[int]:
    surplus = Counter(old)
    surplus.subtract(new)
    sources: list[int] = []
    index = 0
    while index < len(old) and len(sources) < len(new):
        ours, theirs = old[index], new[len(sources)]
        if ours == theirs:
            sources.append(index)
            index += 1
        elif surplus[ours] > 0:
            surplus[ours] -= 1
            index += 1
        elif surplus[theirs] < 0:
            surplus[theirs] += 1
            sources.append(NEW)
        else:
            break
    # What is left was reordered.
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for position in range(index, len(old)):
        waiting[old[position]].append(position)
    return sources + [waiting[one].popleft() if waiting[one] else NEW for one in new[len(sources) :]]


def differences(length: int, sources: Sequence[int]) -> Iterator[tuple[str, int, int]]:
    """Yield ("set" | "removed" | "inserted" | "moved", old position, new position) for an alignment."""
    kept = set(sources)
    last_old = last_new = -1
    for new, old in [*_unmoved(sources), (len(sources), length)]:
        if new - last_new > 1 or old - last_old > 1:
            gap = range(last_new + 1, new)
            gone = [index for index in range(last_old + 1, old) if index not in kept]
            come = [index for index in gap if sources[index] == NEW]
            yield from (("set", *pair) for pair in zip(gone, come, strict=False))
            yield from (("removed", index, NEW) for index in gone[len(come) :])
            yield from (("inserted", NEW, index) for index in come[len(gone) :])
            yield from (("moved", sources[index], index) for index in gap if sources[index] != NEW)
        last_old, last_new = old, new


def _unmoved(sources: Sequence[int]) -> list[tuple[int, int]]:
    """Return (new position, old position) for a longest run of items that kept their order."""
    tails: list[int] = []
    ranks = []
    for position, source in enumerate(sources):
        if source != NEW:
            rank = bisect_left(tails, source)
            tails[rank : rank + 1] = [source]
            ranks.append((rank, position))
    run: list[tuple[int, int]] = []
    for rank, position in reversed(ranks):
        if rank == len(tails) - len(run) - 1:
            run.append((position, sources[position]))
    return run[::-1]
