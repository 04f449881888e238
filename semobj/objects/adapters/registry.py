"""The adapter registry, and the parts that an adapter describes an object with."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from semobj.objects.kinds import ancestry

SAMPLE_SIZE = 5000
"""How many values of one field a sketch looks at."""


@dataclass(frozen=True)
class Value:
    """One value with the expression that reaches it. It is sketched like any other object."""

    code: str
    value: object


@dataclass(frozen=True)
class Column:
    """The values that one expression takes, such as a table's column."""

    code: str
    values: Sequence[object]
    _: KW_ONLY
    under: str = ""
    """The heading or loop header that the column stands under."""
    note: str = ""
    complete: bool = True
    """False when `values` is a sample."""
    minor: bool = False
    """True for a line that is shown only when a question bears on it."""
    tidied: Column | None = None
    """The same column as it is after the statement in its `code`, which turns untidy text into values."""


@dataclass(frozen=True)
class Name:
    """A short name for an expression. A program that uses it gets the definition."""

    name: str
    source: str


Part = Value | Column | Name | str
"""A plain string is a remark on the object as a whole."""

Adapter = Callable[[Any, str], Iterable[Part]]

_adapters: dict[type | str, Adapter] = {}


def adapter(*classes: type | str) -> Callable[[Adapter], Adapter]:
    """Register a function `(value, code) -> parts` that describes instances of these classes.

    `code` is the expression that reaches the value. A class may be named as "package.Class",
    so that nothing has to be imported.
    """

    def register(function: Adapter) -> Adapter:
        _adapters.update(dict.fromkeys(classes, function))
        return function

    return register


def adapter_for(cls: type) -> Adapter | None:
    """Return the adapter of the nearest base class that has one."""
    for base, name in zip(cls.__mro__, ancestry(cls), strict=True):
        if found := _adapters.get(base) or _adapters.get(name):
            return found
    return None


def stride(count: int, most: int = SAMPLE_SIZE) -> int:
    """Return the step that spreads at most `most` picks over `count` items."""
    # An odd step does not fall into the rhythm of data that alternates.
    return 1 if count <= most else (count // most + 1) | 1
