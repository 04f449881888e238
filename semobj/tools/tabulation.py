"""A value for a person to read: in rows and columns, or as a preview."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from semobj.config import Settings
from semobj.errors import EvaluationError
from semobj.objects.kinds import is_a, is_code, is_scalar
from semobj.objects.preview import preview
from semobj.objects.secrets import redact
from semobj.objects.state import fields_of
from semobj.sandbox.isolation import run_isolated

_MOST_ROWS = 20
_MOST_COLUMNS = 10
_CELL = 60
_FRAMES = ("pandas.DataFrame", "pandas.Series", "polars.DataFrame")


@dataclass(frozen=True)
class Table:
    """The start of a value as text. `size` counts all of the value's rows and columns."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    size: Sequence[int]


def table_of(value: object, subject: object, settings: Settings) -> Table | None:
    """Return the value as a table, if it reads better as one. Secrets are masked."""
    return _isolated(_tabulate, value, subject, settings) if _is_tabular(value) else None


def preview_of(value: object, subject: object, settings: Settings) -> str | None:
    """Preview the value, whatever a model may be shown of it. Secrets are masked."""
    return _isolated(_preview, value, subject, settings)


def _isolated[T](
    job: Callable[[dict[str, Any]], T], value: object, subject: object, settings: Settings
) -> T | None:
    try:
        # Only the subject tells which of the value's parts stand under a secret name.
        return run_isolated(job, {"obj": subject, "value": value}, settings.always_isolated())
    except EvaluationError:  # the answer has passed its checks, and is not to be lost over its looks
        return None


def _preview(variables: Mapping[str, Any]) -> str:
    return preview(variables["value"])


def _is_tabular(value: Any) -> bool:
    if is_a(value, *_FRAMES):
        return len(value) > 0
    if is_a(value, "numpy.ndarray"):
        return bool(value.ndim == 2 and value.size)
    if issubclass(type(value), dict):
        return dict.__len__(value) > 1
    return type(value) in (list, tuple) and len(value) > 1 and _are_alike(value[:_MOST_ROWS])


def _are_alike(records: Sequence[object]) -> bool:
    if len(set(map(type, records))) > 1:
        return False
    fields = [_fields(record) for record in records]
    return bool(fields[0]) and all(2 * len(one.keys() & fields[0].keys()) > len(one) for one in fields)


def _fields(record: Any) -> dict[Any, object]:
    if is_scalar(record) or is_code(record) or is_a(record, *_FRAMES):
        return {}
    if issubclass(type(record), dict):
        return dict(itertools.islice(dict.items(record), 1000))
    if issubclass(type(record), tuple):
        return dict(zip(getattr(type(record), "_fields", range(1000)), tuple.__iter__(record), strict=False))
    fields = fields_of(record)
    return {name: field for name, field in fields.items() if not name.startswith("_")} or fields


def _tabulate(variables: Mapping[str, Any]) -> Table:
    value = variables["value"]
    header, rows = _laid_out(value)
    columns = [_column(parts) for parts in itertools.islice(zip(*rows, strict=True), _MOST_COLUMNS)]
    names = [cell_text(name) for name in header[:_MOST_COLUMNS]]
    return Table(names, [list(row) for row in zip(*columns, strict=True)], (len(value), len(header)))


def _column(parts: Sequence[object]) -> list[str]:
    """Write floats with equally many decimals, so that their points line up."""
    cells = [cell_text(part) for part in parts]
    decimals = {
        index: len(cell.partition(".")[2])
        for index, cell in enumerate(cells)
        if isinstance(parts[index], float) and "." in cell and "e" not in cell
    }
    for index, count in decimals.items():
        cells[index] += "0" * (max(decimals.values()) - count)
    return cells


def _laid_out(value: Any) -> tuple[Sequence[object], Sequence[Sequence[object]]]:
    if is_a(value, "polars.DataFrame"):
        return value.columns, value.head(_MOST_ROWS).rows()
    if is_a(value, "numpy.ndarray"):
        return range(value.shape[1]), value[:_MOST_ROWS].tolist()
    if is_a(value, *_FRAMES):
        top = value.head(_MOST_ROWS)
        top = top.to_frame("" if top.name is None else top.name) if top.ndim == 1 else top
        levels = top.index.to_frame().itertuples(index=False, name=None)
        rows = zip(levels, top.itertuples(index=False, name=None), strict=False)
        names = ["" if name is None else name for name in top.index.names]
        return [*names, *top.columns], [[*labels, *row] for labels, row in rows]
    if isinstance(value, dict):
        entries = list(itertools.islice(value.items(), _MOST_ROWS))
        if not _are_alike(records := [record for _, record in entries]):
            return ["key", "value"], entries
        header, fields = _laid_out(records)
        return ["key", *header], [[key, *row] for (key, _), row in zip(entries, fields, strict=True)]
    records = [_fields(record) for record in value[:_MOST_ROWS]]
    columns = list(dict.fromkeys(name for record in records for name in record))
    return columns, [[record.get(name, "") for name in columns] for record in records]


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return str(round(float(value), 4) if abs(value) >= 1 else float(f"{value:.4g}"))
    if is_a(value, "builtins.str", "datetime.date", "decimal.Decimal"):
        text = " ".join(redact(str(value)[: _CELL + 500]).removesuffix(" 00:00:00").split())
    else:
        text = preview(value, _CELL)
    return text if len(text) <= _CELL else f"{text[:_CELL]}..."
