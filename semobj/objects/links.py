"""Finding fields that refer to other records by name, as a foreign key does."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from semobj.objects.outline import Line, Loop


@dataclass(frozen=True)
class Link:
    """`field`, on the members of `source`, holds the `name` of a member of `target`."""

    source: Loop
    field: str
    target: Loop
    name: str

    def lookup(self, member: str) -> str:
        """Write the code that finds what this member of `source` refers to."""
        held = member + self.field.removeprefix(self.source.variable)
        name = "one" + self.name.removeprefix(self.target.variable)
        return f"next(one for one in {self.target.clauses.rpartition(' in ')[2]} if {name} == {held})"


def find_links(lines: Iterable[Line], loops: Sequence[Loop]) -> Iterator[Link]:
    owners = {loop.variable: loop for loop in loops}
    texts = [
        (line, owner, set(line.values))
        for line in lines
        if (owner := owners.get(re.split(r"\W", line.code)[0])) and line.values
        if all(type(value) is str for value in line.values)
    ]
    for named, target, names in texts:
        is_plain = target.outer is None and target.clauses.startswith(f"for {target.variable} in ")
        if is_plain and named.complete and target.is_named_by(named.name) and len(names) == len(named.values):
            for line, source, held in texts:
                if source != target and len(held) > 1 and held <= names:
                    yield Link(source, line.code, target, named.code)
