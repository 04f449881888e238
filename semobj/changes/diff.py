"""The text of a change: a line for each edit, or a summary when there are many."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from semobj.changes.facets import facets_of
from semobj.changes.facets.attributes import Attributes
from semobj.changes.facets.base import ABSENT, LINES, LOST, Edit, Irreversible, Step
from semobj.changes.facets.hidden import Referents
from semobj.changes.snapshot import Snapshot
from semobj.objects.preview import preview
from semobj.objects.secrets import HIDDEN, is_secret_name, redact

COPIED = "replaced by an equal copy"
_WIDTH = 80
_EXAMPLES = 3
_DEEPEST = 6


class Line(NamedTuple):
    path: list[Step]
    edit: Edit


def lines_of(snapshot: Snapshot, path: list[Step], edits: Iterable[Edit], depth: int = 0) -> Iterator[Line]:
    """Place the edits. Where a new container takes an old one's place, say how the two differ."""
    for edit in edits:
        here = [*path, edit.step]
        is_replaced = edit.old in snapshot and edit.new not in snapshot and type(edit.new) is type(edit.old)
        if is_replaced and depth < _DEEPEST:
            inner = _between(snapshot.states_of(edit.old), edit.new)
            if inner is not None:
                yield from (
                    lines_of(snapshot, here, inner, depth + 1)
                    if inner
                    else [Line(here, edit._replace(verb=COPIED))]
                )
                continue
        yield Line(here, edit)


def _between(states: dict[Any, Any], new: object) -> list[Edit] | None:
    facets = facets_of(type(new))
    if (
        type(new) is tuple
        or all(type(one) is Attributes for one in facets)
        or any(isinstance(one, Referents) for one in facets)
    ):
        return None  # these read better whole
    try:
        return [
            edit
            for facet, old in states.items()
            if not facet.same(old, now := facet.read(new))
            for edit in facet.edits(new, old, now)
        ]
    except Irreversible:
        return None


def printable(text: str) -> str:
    """Hide secrets, and escape whatever could move the cursor or forge a line."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in redact(text))


class _Key:
    def __init__(self, key: object) -> None:
        self._key = key

    def __str__(self) -> str:
        return str(self._key)

    def __repr__(self) -> str:
        return preview(self._key, _WIDTH // 2)


def path_text(path: Sequence[Step]) -> str:
    return printable(
        "".join(step.template.format(*map(_Key, step.keys)) for step in path).removeprefix("obj.")
    )


def _is_secret(name: object) -> bool:
    return type(name) is str and is_secret_name(name)


def _values(line: Line) -> list[str]:
    values = [value for value in (line.edit.old, line.edit.new) if value is not ABSENT]
    if any(_is_secret(step.name) for step in line.path):
        return [repr(value) if value is None or type(value) is bool else HIDDEN for value in values]
    if [*map(type, values)] == [str, str]:
        # Two long texts are shown from where they part.
        values = [redact(value) for value in values]
        alike = sum(takewhile(bool, map(str.__eq__, *values)))
        if (start := alike - _WIDTH // 4) > _WIDTH // 4:
            values = [f"...{value[start:]}" for value in values]
    return [printable(preview(value, _WIDTH)) for value in values]


def _text(line: Line) -> str:
    verb = line.edit.verb
    values = "" if verb == COPIED else " -> ".join(_values(line))
    return f"{path_text(line.path)}: {values if verb in ('changed', LOST) else f'{verb} {values}'}".rstrip()


def render(lines: Sequence[Line]) -> str:
    if sum(line.edit.times for line in lines) <= LINES:
        return "\n".join(map(_text, lines))
    # Irregular graphs have too many shapes of path; their edits are told apart by the last step alone.
    for start, prefix in ((0, ""), (-1, "...")):
        groups: defaultdict[tuple[str, str], list[Line]] = defaultdict(list)
        for line in lines:
            pattern = prefix + "".join([step.pattern for step in line.path[start:]]).removeprefix("obj.")
            groups[pattern, line.edit.verb.partition(" to [")[0]].append(line)
        if len(groups) <= LINES:
            break
    counts = Counter({kind: sum(line.edit.times for line in group) for kind, group in groups.items()})
    examples = min(LINES // len(groups), _EXAMPLES)
    text = [f"{counts.total():,} edits:"]
    for (pattern, verb), group in groups.items():
        count = counts[pattern, verb]
        if count == 1:
            text.append(_text(group[0]))
            continue
        text.append(f"{printable(pattern)}: {count:,} {verb}")
        text += [f"  {_text(line)}" for line in group[:examples]]
        text += [f"  ... and {count - examples:,} more"] * (0 < examples < count)
    return "\n".join(text)
