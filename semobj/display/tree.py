"""An object's fields as a tree."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from types import FrameType, TracebackType
from typing import Any

from semobj import config
from semobj.display.passages import Passage
from semobj.errors import EvaluationError
from semobj.objects.adapters import adapter_for
from semobj.objects.kinds import is_a, is_code, is_scalar
from semobj.objects.preview import preview, structure
from semobj.objects.secrets import redact
from semobj.objects.sketch import sketch
from semobj.objects.state import fields_of, without_workings
from semobj.sandbox.isolation import run_isolated
from semobj.tools.tabulation import cell_text

_MOST_FIELDS = 24
_MOST_ITEMS = 8
_MOST_INNER_ITEMS = 2
_WIDTH = 100
_COLLECTIONS = (list, tuple, dict, set, frozenset)

Row = tuple[str, str, str]
"""The lines that lead to a part, its name, and what it holds."""


def parts_of(value: Any) -> Iterator[tuple[str, object]]:
    """Yield the Python that leads to each part, as in `.name` or `[0]`, and the part. No user code runs."""
    kind = type(value)
    if kind is TracebackType:
        yield from [(".tb_frame", value.tb_frame), (".tb_next", value.tb_next)]
    elif kind is FrameType:
        yield ".f_locals", dict(value.f_locals)
    elif is_a(value, "pandas.DataFrame"):
        yield from ((f"[{name!r}]", column) for name, column in value.items())
    elif is_a(value, "polars.DataFrame"):
        yield from ((f"[{column.name!r}]", column) for column in value.iter_columns())
    elif issubclass(kind, dict):
        entries = dict.items(value)
        yield from ((f"[{key!r}]", item) for key, item in entries if type(key) in (str, int, bool, float))
    elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
        yield from zip((f".{name}" for name in kind._fields), tuple.__iter__(value), strict=False)
    elif issubclass(kind, list | tuple):
        items = list.__iter__(value) if issubclass(kind, list) else tuple.__iter__(value)
        yield from ((f"[{index}]", item) for index, item in enumerate(items))
    elif not is_scalar(value) and not is_a(value, "pandas.Series", "polars.Series"):
        fields = without_workings(fields_of(value)).items()
        yield from ((f".{name}", one) for name, one in fields if not name.startswith("__"))


def of_tree(name: str, value: object, whole: object) -> list[Passage]:
    """Show `value`, which is `whole` or one of its parts. Secrets are masked."""
    settings = config.current().always_isolated()
    try:
        rows = run_isolated(functools.partial(_rows, name), {"whole": whole, "obj": value}, settings)
    except EvaluationError as error:
        rows = [("", name, f"{type(value).__name__}, whose contents cannot be shown: {error}")]
    return [
        Passage(
            (guide, "faint"), (f"{label}  " * bool(label), "builtin"), (held, "plain"), clipped=len(rows) > 1
        )
        for guide, label, held in rows
    ]


def _rows(name: str, variables: Mapping[str, Any]) -> list[Row]:
    value = variables["obj"]
    if is_scalar(value):
        return [("", name, preview(value, 3000))]
    is_listing = is_a(value, "pandas.Series", "numpy.ndarray", "collections.deque")
    if is_listing or (type(value) in _COLLECTIONS and not any(parts_of(value))):
        return [("", name, preview(value, 600))]
    # The sketch knows what keeps its state out of sight, such as a database or a stack.
    is_table = is_a(value, "pandas.DataFrame", "polars.DataFrame")
    is_opaque = is_code(value) or (adapter_for(type(value)) and not is_table)
    if is_opaque or not any(parts_of(value)):
        lines = sketch({"obj": value}).text.splitlines()
        return [("", name, structure(value)), *(("  ", "", line) for line in lines)]
    most = _MOST_ITEMS if isinstance(value, list | tuple) else _MOST_FIELDS
    return [("", name, structure(value)), *_branches(value, most, "")]


def _branches(value: Any, most: int, indent: str) -> Iterator[Row]:
    parts = list(itertools.islice(parts_of(value), most + 1))
    for index, (step, part) in enumerate(parts):
        is_last = index == len(parts) - 1
        guide = indent + ("└─ " if is_last else "├─ ")
        if index == most:
            count = len(value) if isinstance(value, _COLLECTIONS) else sum(1 for _ in parts_of(value))
            yield f"{guide}{count - most:,} more", "", ""
            return
        opens = not indent and isinstance(part, _COLLECTIONS) and not _is_flat(part)
        label = step[2:-2] if step.startswith("['") and step[2:-2].isidentifier() else step.removeprefix(".")
        yield guide, redact(label), structure(part) if opens else _summary(part)
        if opens:
            yield from _branches(part, _MOST_INNER_ITEMS, "   " if is_last else "│  ")


def _is_flat(collection: Any) -> bool:
    return all(is_scalar(part) for _, part in itertools.islice(parts_of(collection), _MOST_ITEMS))


def _summary(part: Any) -> str:
    if is_a(part, "pandas.Series", "polars.Series"):
        first = ", ".join(cell_text(one) for one in part.head(4).to_list())
        return f"{part.dtype}: {first}{', ...' * (len(part) > 4)}"
    return structure(part) if is_a(part, "pandas.DataFrame", "polars.DataFrame") else preview(part, _WIDTH)
