"""The attributes of instances and classes, and state that is reached through accessors."""

import contextlib
import functools
import operator
import random
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from types import FunctionType
from typing import Any

from semobj.changes.alignment import same, same_items
from semobj.changes.facets.base import ABSENT, WHOLE, Edit, Facet, Step, attribute, hold_the_very_same
from semobj.objects.state import fields_of, instance_dict, slots_of
from semobj.sandbox.instances import instance_dicts

Fields = dict[str, Any]


def _differences(before: Fields, after: Fields) -> tuple[list[str], Fields]:
    assigned = {name: value for name, value in after.items() if not same(before.get(name, ABSENT), value)}
    return [name for name in before if name not in after], assigned


class Named(Facet):
    """State that is a dict from names to values."""

    def parts(self, state: Fields) -> Iterable[object]:
        return state.values()

    def steps(self, state: Fields) -> Iterable[Step]:
        return map(attribute, state)

    def same(self, before: Fields, after: Fields) -> bool:
        return before.keys() == after.keys() and same_items([*before.values()], [*map(after.get, before)])

    def edits(self, target: Any, before: Fields, after: Fields) -> Iterator[Edit]:
        removed, assigned = _differences(before, after)
        yield from (Edit(attribute(name), "removed", old=before[name]) for name in removed)
        for name, value in assigned.items():
            yield Edit(
                attribute(name), "changed" if name in before else "added", before.get(name, ABSENT), value
            )

    def delta(self, before: Fields, after: Fields) -> list[Any]:
        # One flat list, because each container costs as much to send as dozens of names and numbers.
        removed, assigned = _differences(before, after)
        return [len(removed), *removed, *chain.from_iterable(assigned.items())]

    def patched(self, before: Fields, delta: list[Any]) -> Fields:
        removed, assigned = delta[1 : delta[0] + 1], delta[delta[0] + 1 :]
        after = before | dict(zip(assigned[::2], assigned[1::2], strict=True))
        for name in removed:
            del after[name]
        return after


class Attributes(Named):
    """The `__dict__` and slots of an instance, written past any `__setattr__` or property."""

    def __init__(self, cls: Any) -> None:
        self.slots = slots_of(cls)
        self.cached = {
            name: member
            for base in reversed(cls.__mro__)
            for name, member in vars(base).items()
            if issubclass(type(member), functools.cached_property)
        }

    def read(self, target: Any) -> Fields:
        return fields_of(target)

    def read_all(self, targets: list[Any]) -> list[Fields]:
        dicts = [] if self.slots else instance_dicts(targets)
        return list(map(dict.copy, dicts)) if dicts else super().read_all(targets)

    def parts_of_all(self, states: list[Fields]) -> Iterable[object]:
        return chain.from_iterable(map(dict.values, states))

    def all_untouched(self, targets: list[Any], states: list[Fields]) -> bool:
        now = self.read_all(targets)
        return hold_the_very_same(states, now) and all(
            map(operator.is_, *(Attributes.parts_of_all(self, one) for one in (states, now)))
        )

    def still_has(self, target: Any, state: Fields) -> bool:
        now = self.read(target)
        for name in self.cached.keys() - state.keys():
            now.pop(name, None)
        return self.same(state, now)

    def edits(self, target: Any, before: Fields, after: Fields) -> Iterator[Edit]:
        for edit in super().edits(target, before, after):
            if not (edit.verb == "added" and self._is_only_cached(target, edit)):
                yield edit

    def _is_only_cached(self, target: Any, edit: Edit) -> bool:
        with contextlib.suppress(Exception):
            return edit.step.name in self.cached and bool(
                self.cached[edit.step.name].func(target) == edit.new
            )
        return False

    def write(self, target: Any, state: Fields) -> None:
        for name, slot in self.slots.items():
            if name in state:
                slot.__set__(target, state[name])
            else:
                with contextlib.suppress(AttributeError):
                    slot.__delete__(target)
        if (stored := instance_dict(target)) is not None:
            wanted = {name: value for name, value in state.items() if name not in self.slots}
            if list(stored) != list(wanted):
                stored.clear()
            stored.update(wanted)


class CachingAttributes(Attributes):
    """Attributes of a library's class that fills caches when it is only read."""

    read_all, parts_of_all = Facet.read_all, Facet.parts_of_all

    def __init__(self, cls: type, caches: set[str], clear: Callable[[Any], object]) -> None:
        super().__init__(cls)
        self.caches, self.clear = caches, clear

    def read(self, target: Any) -> Fields:
        return {name: value for name, value in fields_of(target).items() if name not in self.cached}

    def parts(self, state: Fields) -> Iterable[object]:
        return (None if name in self.caches else value for name, value in state.items())


class SomeAttributes(Named):
    """A part of a namespace, written one name at a time through `base`."""

    base: Any = object

    def write(self, target: Any, state: Fields) -> None:
        removed, assigned = _differences(self.read(target), state)
        for name in removed:
            self.base.__delattr__(target, name)
        for name, value in assigned.items():
            self.base.__setattr__(target, name, value)


class ClassAttributes(SomeAttributes):
    base = type

    def read(self, target: type) -> Fields:
        # Python itself keeps caches under names such as `__slotnames__` and `_abc_impl`.
        return {
            name: value
            for name, value in vars(target).items()
            if type(value) is FunctionType or (name[:1] + name[-1:] != "__" and name != "_abc_impl")
        }


class UserAttributes(SomeAttributes):
    """What the user has set on a library's object, whose private names and accessors are its own affair."""

    def read(self, target: Any) -> Fields:
        fields = fields_of(target)
        return {name: fields[name] for name in fields if name[:1] != "_" and not hasattr(type(target), name)}


class Properties(SomeAttributes):
    """Attributes that a built-in base keeps outside `__dict__`."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def read(self, target: Any) -> Fields:
        return {name: object.__getattribute__(target, name) for name in self.names}


class RandomState(Facet):
    def read(self, target: random.Random) -> Any:
        return random.Random.getstate(target)

    def edits(self, target: Any, before: Any, after: Any) -> list[Edit]:
        return [Edit(WHOLE, "random state changed")]

    def write(self, target: Any, state: Any) -> None:
        random.Random.setstate(target, state)
