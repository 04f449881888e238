"""The shape of an object graph, as lines of the Python that reaches each part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

MINOR = 100
"""Lines of this rank or more are shown only when a question bears on them."""


@dataclass(eq=False)
class Line:
    """An expression, a loop header or a remark, with the lines that stand under it."""

    code: str
    note: str = ""
    name: str = ""
    """The field's own name, to compare with a question's words."""
    rank: float = 0.0
    """When the sketch cannot hold every line, the lowest ranks stay."""
    values: Sequence[object] = ()
    """The single values that were seen here, in which a question's words are looked for."""
    complete: bool = True
    """Whether `values` are all there are. A sample never proves that a value is absent."""
    children: list[Line] = field(default_factory=list)
    tidied: Line | None = None
    """A statement that turns this line's untidy text into proper values, with a note on those."""

    def text(self) -> str:
        return f"{self.code}  # {self.note}".strip() if self.note else self.code


@dataclass(frozen=True)
class Loop:
    """A collection of records, and how to reach all of its members from `obj`."""

    variable: str
    name: str
    """The name under which a program finds all the members in one list."""
    clauses: str
    """The `for` clauses that bind `variable`, outermost first."""
    member_class: str
    fields: frozenset[str]
    outer: Loop | None
    is_list: bool = False
    key_field: str | None = None
    """The members' field that a dict of them is keyed by."""

    def is_named_by(self, field: str) -> bool:
        return field in (self.key_field, "name", "id", "key", "title", "label")


@dataclass(frozen=True)
class Place:
    """Where some values were found: all that one expression gives, over the loops around it."""

    code: str
    values: Sequence[Any]
    lines: list[Line]
    name: str = ""
    loop: Loop | None = None
    rank: float = 0.0
    depth: int = 0
    complete: bool = True
    remark: str = ""
    in_library: bool = False
    """Inside a library's object, where private and empty fields are workings that seldom matter."""

    def minor(self, when: bool = True) -> Place:
        return replace(self, rank=self.rank + MINOR * when)

    def part(self, code: str, values: Sequence[Any], name: str, rank: float = 1.0, **changes: Any) -> Place:
        below: dict[str, Any] = {"depth": self.depth + 1, "rank": self.rank + rank, "remark": ""}
        return replace(self, code=code, values=values, name=name, **(below | changes))


def walk(lines: Sequence[Line], above: tuple[Line, ...] = ()) -> Iterator[tuple[Line, tuple[Line, ...]]]:
    """Yield every line in order, with the lines that it stands under."""
    for line in lines:
        yield line, above
        yield from walk(line.children, (*above, line))
