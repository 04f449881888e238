"""The items of sequences, dicts and sets. Base-class methods are used, so no override runs twice."""

import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from semobj.changes.alignment import NEW, align, differences, same, same_items, token
from semobj.changes.facets.base import WHOLE, Edit, Facet, Step, hold_the_very_same, item

Items = tuple[Any, ...]
Splice = tuple[bytes, list[Any]]
Pairs = tuple[Items, Items]
_FEW_MOVES = 3
_RECORD_KEYS = 20


def _splice(after: Sequence[object], sources: Sequence[int]) -> Splice:
    fresh = [one for one, source in zip(after, sources, strict=True) if source == NEW]
    return array.array("q", sources).tobytes(), fresh


def _spliced(before: Items, splice: Splice) -> Items:
    fresh = iter(splice[1])
    return tuple(next(fresh) if at == NEW else before[at] for at in array.array("q", splice[0]))


class SequenceItems(Facet):
    def __init__(self, base: Any) -> None:
        self.base = base

    def read(self, target: Any) -> Items:
        return tuple(self.base.__iter__(target))

    def read_all(self, targets: list[Any]) -> list[Items]:
        return list(map(tuple, map(self.base.__iter__, targets)))

    def all_untouched(self, targets: list[Any], states: list[Items]) -> bool:
        return hold_the_very_same(states, self.read_all(targets))

    def parts(self, state: Items) -> Items:
        return state

    def steps(self, state: Items) -> Iterable[Step]:
        return map(item, range(len(state)))

    def stepper(self, state: Items) -> Callable[[int], Step]:
        return item

    def same(self, before: Items, after: Items) -> bool:
        return same_items(before, after)

    def edits(self, target: Any, before: Items, after: Items) -> Iterator[Edit]:
        moves = []
        for verb, old, new in differences(len(before), align(before, after)):
            if verb == "set":
                yield Edit(item(old), "changed", before[old], after[new])
            elif verb == "removed":
                yield Edit(item(old), verb, old=before[old])
            elif verb == "inserted":
                yield Edit(item(new), verb, new=after[new])
            else:
                moves.append(Edit(item(old), f"moved to [{new}]:", old=before[old]))
        yield from moves if len(moves) <= _FEW_MOVES else [Edit(WHOLE, "reordered")]

    def delta(self, before: Items, after: Items) -> Splice:
        return _splice(after, align(before, after))

    def patched(self, before: Items, delta: Splice) -> Items:
        return _spliced(before, delta)

    def write(self, target: Any, state: Items) -> None:
        if self.base is deque:
            deque.clear(target)
            deque.extend(target, state)
        else:
            # One slice assignment, which a buffer allows even while a view of it exists.
            items = array.array(target.typecode, state) if self.base is array.array else state
            self.base.__setitem__(target, slice(None), items)


class DictItems(Facet):
    def __init__(self, base: Any) -> None:
        self.base = base

    def read(self, target: Any) -> Pairs:
        return tuple(self.base.keys(target)), tuple(self.base.values(target))

    def read_all(self, targets: list[Any]) -> list[Pairs]:
        keys, values = (map(tuple, map(view, targets)) for view in (self.base.keys, self.base.values))
        return list(zip(keys, values, strict=True))

    def all_untouched(self, targets: list[Any], states: list[Pairs]) -> bool:
        return hold_the_very_same(*([*chain.from_iterable(one)] for one in (states, self.read_all(targets))))

    def size(self, state: Pairs) -> int:
        return len(state[0])

    def parts(self, state: Pairs) -> Items:
        return state[1] + state[0]

    def steps(self, state: Pairs) -> Iterator[Step]:
        return map(self.stepper(state), range(2 * len(state[0])))

    def stepper(self, state: Pairs) -> Callable[[int], Step]:
        keys, count = state[0], len(state[0])
        return lambda at: (
            self._step(keys[at], keys) if at < count else Step(".keys()[{!r}]", (at - count,), ".keys()[*]")
        )

    def _step(self, key: object, keys: Items) -> Step:
        is_field = len(keys) <= _RECORD_KEYS and type(key) is str
        return item(key)._replace(pattern=f"[{key!r}]") if is_field else item(key)

    def same(self, before: Pairs, after: Pairs) -> bool:
        return same_items(before[1], after[1]) and same_items(before[0], after[0])

    def _sources(self, before: Pairs, after: Pairs) -> list[int]:
        positions = {token(key): index for index, key in enumerate(before[0])}
        return [positions.get(token(key), NEW) for key in after[0]]

    def edits(self, target: Any, before: Pairs, after: Pairs) -> Iterator[Edit]:
        sources = self._sources(before, after)
        kept = [source for source in sources if source != NEW]
        for gone in sorted(set(range(len(before[0]))).difference(kept)):
            yield Edit(self._step(before[0][gone], before[0]), "removed", old=before[1][gone])
        for key, value, source in zip(*after, sources, strict=True):
            if source == NEW:
                yield Edit(self._step(key, after[0]), "added", new=value)
            elif not same(before[1][source], value):
                yield Edit(self._step(key, after[0]), "changed", before[1][source], value)
        if kept != sorted(kept):
            yield Edit(WHOLE, "reordered")

    def delta(self, before: Pairs, after: Pairs) -> tuple[Splice, Splice]:
        sources = self._sources(before, after)
        unchanged = [
            source if source != NEW and same(before[1][source], value) else NEW
            for source, value in zip(sources, after[1], strict=True)
        ]
        return _splice(after[0], sources), _splice(after[1], unchanged)

    def patched(self, before: Pairs, delta: tuple[Splice, Splice]) -> Pairs:
        return _spliced(before[0], delta[0]), _spliced(before[1], delta[1])

    def write(self, target: Any, state: Pairs) -> None:
        if not same_items(self.read(target)[0], state[0]):
            self.base.clear(target)
        for key, value in zip(*state, strict=True):
            self.base.__setitem__(target, key, value)


def _without(members: Items, others: Iterable[object]) -> list[Any]:
    unwanted = set(map(token, others))
    return [member for member in members if token(member) not in unwanted]


class SetItems(SequenceItems):
    """A copy of a set has another order, so members are told by themselves and not by position."""

    stepper = Facet.stepper

    def steps(self, state: Items) -> Iterable[Step]:
        return (Step("{{{!r}}}", (member,), "{*}") for member in state)

    def same(self, before: Items, after: Items) -> bool:
        return same_items(before, after) or (len(before) == len(after) and not _without(before, after))

    def edits(self, target: Any, before: Items, after: Items) -> Iterator[Edit]:
        yield from (Edit(WHOLE, "removed", old=member) for member in _without(before, after))
        yield from (Edit(WHOLE, "added", new=member) for member in _without(after, before))

    def delta(self, before: Items, after: Items) -> Any:
        return _without(before, after), _without(after, before)

    def patched(self, before: Items, delta: Any) -> Items:
        return (*_without(before, delta[0]), *delta[1])

    def write(self, target: Any, state: Items) -> None:
        now = self.read(target)
        set.difference_update(target, _without(now, state))
        set.update(target, _without(state, now))
