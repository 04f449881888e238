"""What every facet does, and the edits that it reports."""

import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

LINES = 30
"""A diff with more edits than this is summarised."""

ABSENT: Any = object()
LOST = "became missing"


class Step(NamedTuple):
    """One move along a path: a template such as `[{!r}]`, and the keys that fill it."""

    template: str
    keys: tuple[object, ...] = ()
    # The form that many like steps share in a summary.
    pattern: str = "[*]"
    # The attribute, key or column, which decides whether the value is a secret.
    name: object = None


def attribute(name: object) -> Step:
    return Step(".{}", (name,), f".{name}", name)


def item(key: object) -> Step:
    return Step("[{!r}]", (key,), name=key)


WHOLE = Step("", pattern="")


class Edit(NamedTuple):
    """One difference inside an object. It stands for `times` like ones, of which it is the first."""

    step: Step
    verb: str
    old: Any = ABSENT
    new: Any = ABSENT
    times: int = 1


class Irreversible(Exception):
    """The difference cannot be replayed or undone. The message says what it is."""


class Facet:
    """One kind of state that an object has, such as its attributes or its items.

    A state is a shallow record of the facet. Between processes only the `delta` of two states travels, so
    that whatever did not change, secrets included, is taken from the live object.
    """

    def read(self, target: Any) -> Any:
        raise NotImplementedError

    def read_all(self, targets: list[Any]) -> list[Any]:
        """Read instances of one class."""
        return list(map(self.read, targets))

    def parts_of_all(self, states: list[Any]) -> Iterable[object]:
        return chain.from_iterable(map(self.parts, states))

    def all_untouched(self, targets: list[Any], states: list[Any]) -> bool:
        """Tell quickly that none of the objects has changed. False may also mean that it is not known."""
        return False

    def size(self, state: Any) -> int:
        """Return about how many items a comparison goes through."""
        return len(state)

    def parts(self, state: Any) -> Iterable[object]:
        """Return the objects that the state refers to."""
        return ()

    def steps(self, state: Any) -> Iterable[Step]:
        """Return the step to each of `parts`."""
        return (Step(".<part>", pattern=".<part>") for _ in self.parts(state))

    def stepper(self, state: Any) -> Callable[[int], Step]:
        """Return a function that gives one of `steps`, for a state that may have millions."""
        return list(self.steps(state)).__getitem__

    def same(self, before: Any, after: Any) -> bool:
        return bool(before == after)

    def still_has(self, target: Any, state: Any) -> bool:
        """Tell whether the live object can still be said to be in this state."""
        return self.same(state, self.read(target))

    def edits(self, target: Any, before: Any, after: Any) -> Iterable[Edit]:
        """Describe how two states differ. Raises `Irreversible` if `write` could not follow."""
        raise Irreversible(f"the hidden state of the {type(target).__name__} changes")

    def delta(self, before: Any, after: Any) -> Any:
        return after

    def patched(self, before: Any, delta: Any) -> Any:
        """Return the state that `delta` leads to from the live state."""
        return delta

    def write(self, target: Any, state: Any) -> None:
        raise NotImplementedError

    def move(self, target: Any, before: Any, after: Any) -> None:
        """Take the live object from one state to the other."""
        self.write(target, after)


def hold_the_very_same(ones: Sequence[Collection[object]], others: Sequence[Collection[object]]) -> bool:
    return [*map(len, ones)] == [*map(len, others)] and all(
        map(operator.is_, chain.from_iterable(ones), chain.from_iterable(others))
    )


def sampled(positions: Sequence[Any]) -> Iterator[tuple[Any, int]]:
    """Yield as many positions as a diff can show, each with the number of them that it stands for."""
    for number, position in enumerate(positions[: LINES + 1]):
        yield position, 1 if number < LINES else len(positions) - LINES
