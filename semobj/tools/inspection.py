"""One part of the graph, a page at a time."""

import gc
import itertools
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from semobj.objects.kinds import is_a, is_scalar
from semobj.objects.preview import preview
from semobj.objects.sketch import Sketch, sketch
from semobj.objects.state import fields_of, instance_dict
from semobj.sandbox.identity import reachable
from semobj.tools.hints import run_with_hints

_PAGE = 20


def describe_part(
    code: str, page: int, whole: Sketch, structure_only: bool, variables: dict[str, Any]
) -> str:
    """Sketch the value of `code`, and list one page of what it holds. Call this in the child."""
    value = run_with_hints(code, whole, structure_only, variables).value
    if is_scalar(value):
        return preview(value, 3000, structure_only=structure_only)
    name = code.splitlines()[-1]
    parts = [sketch({name: value}, room=3000, structure_only=structure_only).text] if page <= 1 else []
    if not structure_only:
        parts.append(_page(value, max(page, 1)))
    if holders := _holders(value, variables):
        parts.append(f"Held by: {holders}")
    return "\n".join(filter(None, parts))


def _page(value: Any, page: int) -> str:
    start = (page - 1) * _PAGE
    entries: Iterable[tuple[object, object]]
    if is_a(value, "pandas.DataFrame", "pandas.Series"):
        count, lines = len(value), [preview(value.iloc[start : start + _PAGE], 60 * _PAGE)]
    else:
        if isinstance(value, list | tuple | set | frozenset):
            count, entries = len(value), enumerate(value)
        else:
            held = value if isinstance(value, dict) else fields_of(value)
            count, entries = len(held), held.items()
        shown = itertools.islice(entries, start, start + _PAGE)
        lines = [f"{preview(key, 40)}: {preview(item, 120)}" for key, item in shown]
    return "\n".join([f"Page {page} of {math.ceil(count / _PAGE)}:", *lines]) if count else ""


def _holders(value: object, variables: dict[str, Any]) -> str:
    graph = reachable(variables.values()).values()
    attribute_dicts = {id(instance_dict(holder)) for holder in graph}
    holders: Counter[str] = Counter()
    for holder in graph:
        holders.update(
            f"{type(holder).__name__}.{name}" for name, held in fields_of(holder).items() if held is value
        )
        is_container = isinstance(holder, list | tuple | set | dict) and id(holder) not in attribute_dicts
        if is_container and any(held is value for held in gc.get_referents(holder)):
            holders[type(holder).__name__] += 1
    return ", ".join(f"{holder} ({count})" for holder, count in holders.most_common(8))
