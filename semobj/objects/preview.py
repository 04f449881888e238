"""Short text for any value. It can run the value's `repr`, so call it in isolation."""

import dataclasses
import datetime
import enum
import itertools
from collections import deque
from collections.abc import Iterable, Mapping, MappingView
from typing import Any

from semobj.objects.kinds import DICTS, inherits_from_object, is_a, is_code, is_library_class, is_scalar
from semobj.objects.secrets import redact
from semobj.objects.state import fields_of, without_workings

_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}"}
_SIZED = (str, bytes, list, tuple, set, frozenset, deque, *DICTS)


def preview(value: object, limit: int = 600, *, structure_only: bool = False) -> str:
    """Describe a value in about `limit` characters, saying what was cut."""
    if structure_only:
        return structure(value)
    if is_a(value, "pandas.DataFrame", "pandas.Series") and limit >= 200:
        table: Any = value
        options = {"max_cols": 12, "max_colwidth": 40} if table.ndim == 2 else {}
        shown = table.to_string(max_rows=max(6, limit // 60), **options)
        return f"{structure(value)}\n{clip(redact(shown), limit * 2)}"
    return _show(value, limit, depth=3)


def structure(value: object) -> str:
    """Give a value's type and size, and nothing of its content."""
    name = type(value).__name__
    if is_a(value, "pandas.NDFrame", "numpy.ndarray", "polars.DataFrame", "polars.Series"):
        return f"{name} of shape {value.shape}"  # type: ignore[attr-defined]
    return f"{name} of length {len(value)}" if isinstance(value, _SIZED) else name


def clip(text: str, limit: int) -> str:
    """Cut text to about `limit` characters, with a mark where it was cut."""
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text) - limit:,} more characters)"


def _show(value: Any, room: int, depth: int) -> str:
    cls = type(value)
    if issubclass(cls, str) and not issubclass(cls, enum.Enum):
        # Redacting comes first: a key that is cut in two no longer looks like one.
        text = redact(value[: room + 500])
        return repr(text) if len(text) <= room else f"{text[:room]!r}..."
    if issubclass(cls, enum.Enum):
        return f"{cls.__name__}.{value.name}"
    if is_a(value, "numpy.number", "numpy.bool"):
        return str(value)
    if issubclass(cls, datetime.date | datetime.time | datetime.timedelta):
        return f"{cls.__name__}({value})"
    if is_code(value):
        return str(getattr(value, "__qualname__", value.__name__))
    if is_scalar(value):
        return _own_repr(value, room)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return _record(cls, dict(zip(value._fields, value, strict=True)), room, depth)
    if issubclass(cls, DICTS):
        entries = (f"{_show(k, 40, 0)}: {_show(v, room // 2, depth - 1)}" for k, v in value.items())
        return _joined(cls, entries, len(value), room if depth > 0 else 0)
    if issubclass(cls, list | tuple | set | frozenset | deque | MappingView):
        items = (_show(item, max(room // min(len(value), 4), 30), depth - 1) for item in value)
        return _joined(cls, items, len(value), room if depth > 0 else 0)
    # A generated repr spells out all that the object refers to, and the user's own may hang in mid-debugging.
    generated = (
        dataclasses.is_dataclass(cls)
        or hasattr(cls, "__attrs_attrs__")
        or inherits_from_object(cls, "__repr__")
    )
    if generated or (not is_library_class(cls) and fields_of(value) and not isinstance(value, BaseException)):
        return _record(cls, fields_of(value), room, depth)
    return _own_repr(value, room)


def _own_repr(value: object, room: int) -> str:
    try:
        text = " ".join(redact(repr(value)[: room + 500]).split())
    except Exception as error:
        return f"<{type(value).__name__}, whose repr raised {type(error).__name__}>"
    return text if len(text) <= room else f"{text[:room]}..."


def _record(cls: type, fields: Mapping[str, object], room: int, depth: int) -> str:
    fields = without_workings(fields)
    # An inner record shows only its first single value, which is usually its name.
    visible = {name: field for name, field in fields.items() if depth > 0 or is_scalar(field)}
    entries = (f"{name}={_show(field, max(room // 4, 30), depth - 3)}" for name, field in visible.items())
    shown = _fitting(entries, room if depth > 0 else 1)
    return f"{cls.__name__}({', '.join(shown + ['...'] * (len(shown) < len(fields)))})"


def _joined(cls: type, entries: Iterable[str], count: int, room: int) -> str:
    shown = _fitting(entries, room)
    if len(shown) < count:
        shown.append(f"... {count:,} in all")
    opening, closing = tuple(_BRACKETS.get(cls, "")) or (
        f"{cls.__name__}({'{' * issubclass(cls, DICTS)}",
        f"{'}' * issubclass(cls, DICTS)})",
    )
    if count == 0 and cls in (set, frozenset):
        return "set()"
    return opening + ", ".join(shown) + ("," if cls is tuple and count == 1 else "") + closing


def _fitting(entries: Iterable[str], room: int) -> list[str]:
    shown = []
    for entry in itertools.islice(entries, room):
        shown.append(entry)
        room -= len(entry) + 2
        if room <= 0:
            break
    return shown
