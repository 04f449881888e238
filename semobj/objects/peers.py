"""What the members of one collection have in common."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from semobj.objects import members, words
from semobj.objects.kinds import is_scalar
from semobj.objects.state import fields_of

_LARGEST_TREE = 100_000


def common_class(values: Iterable[object]) -> type:
    first, *others = dict.fromkeys(map(type, values))
    return next(base for base in first.__mro__ if all(issubclass(other, base) for other in others))


def field_names(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return itertools.islice(value, 200)
    return [*fields_of(value), *members.properties_of(type(value))]


def key_field_of(pairs: Sequence[tuple[Any, Any]]) -> str | None:
    """Name the field of a map's values that repeats their keys, if one does."""
    records = [(key, value if isinstance(value, dict) else fields_of(value)) for key, value in pairs]
    for name in itertools.islice(records[0][1], 50):
        if not str(name).startswith("_") and all(
            is_scalar(record.get(name)) and record.get(name) == key for key, record in records
        ):
            return str(name)
    return None


def member_name(field: str, cls: type | None, first: object) -> str:
    if cls not in (None, object):
        return words.identifier(words.split(cls.__name__)[-1] if words.split(cls.__name__) else "item")
    name = words.identifier(field)
    return words.singular(name) if words.singular(name) != name else "value" if is_scalar(first) else "entry"


def form_trees(roots: Sequence[object], field: str) -> bool:
    """Tell whether following a field of children leads further down, and to no object twice."""
    found, seen = list(roots), set(map(id, roots))
    for parent in found:
        children: Any = fields_of(parent).get(field)
        if type(children) not in (list, tuple, set) or len(found) > _LARGEST_TREE:
            return False
        found += children
        seen.update(map(id, children))
        if len(seen) < len(found):
            return False
    return len(found) > len(roots)
