"""Opening arrays and frames as plain lists, in which masks can be put and then written back."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from semobj.objects.secrets import is_secret_name, is_value_column, secret_spans
from semobj.sandbox.identity import loaded_classes
from semobj.sandbox.masks import MaskedSecret

SAMPLE = 200
_SMALL_TABLE = 20_000


def _has_mask(values: Iterable[object]) -> bool:
    return MaskedSecret in map(type, values)


def _is_secret(name: object) -> bool:
    return isinstance(name, str) and is_secret_name(name)


def _secret_rows(labels: Iterable[Any], cells: int) -> dict[int, str]:
    """Return the rows that have a secret name in one of these columns, with that name."""
    return {
        row: label
        for column in labels
        if cells <= _SMALL_TABLE or any(map(_is_secret, column[:SAMPLE].to_list()))
        for row, label in enumerate(column.to_list())
        if _is_secret(label)
    }


class Tables:
    """Each table that is opened adds to `writers` a function that copies its masks back."""

    def __init__(self, writers: list[Callable[[], object]]) -> None:
        self._writers = writers

    def opener(self, kind: type) -> Callable[[Any], Iterable[object]] | None:
        for module, name, opener in (
            ("numpy", "ndarray", self._open_array),
            ("pandas", "DataFrame", self._open_pandas),
            ("pandas", "Series", self._open_pandas),
            ("polars", "DataFrame", self._open_polars),
        ):
            if issubclass(kind, loaded_classes(module, name)):
                return opener
        return None

    def _open_array(self, array: Any) -> Iterable[object]:
        plain = sys.modules["numpy"].asarray(array)
        if plain.dtype.kind != "O":
            return ()
        cells = list(plain.flat)

        def write_masks() -> None:
            for index, cell in enumerate(cells):
                if type(cell) is MaskedSecret:
                    plain.flags.writeable = True
                    plain.flat[index] = cell

        self._writers.append(write_masks)
        return [cells]

    def _open_column(
        self, name: object, column: Any, cells: int, write: Callable[[Any], object], labels: Iterable[Any]
    ) -> object:
        """`labels` are columns whose cells may name this one's, as in a table of settings."""
        named = _secret_rows(labels, cells)
        if not named and not _is_secret(name) and cells > _SMALL_TABLE:
            sample = column.head(SAMPLE).to_list()
            joined = "\0".join(text for text in sample if type(text) is str)
            if not _has_mask(sample) and not any(secret_spans(joined)):
                return None
        values = column.to_list()
        entries = {row: {label: values[row]} for row, label in named.items()}

        def write_masks() -> None:
            for row, entry in entries.items():
                (values[row],) = entry.values()
            if _has_mask(values):
                write(values)

        self._writers.append(write_masks)
        return [{name: values} if isinstance(name, str) else values, entries]

    def _open_pandas(self, table: Any) -> Iterable[object]:
        pandas = sys.modules["pandas"]

        def write(index: int, values: list[object]) -> None:
            objects = sys.modules["numpy"].fromiter(values, object)
            column = pandas.Series(objects, index=table.index, dtype=object)
            if table.ndim == 1:
                table._mgr = column._mgr  # no public call changes the type of a Series in place
            else:
                table.isetitem(index, column)

        def labels(name: object) -> Iterator[Any]:
            # A series by name is like a dict, and a file without a header row gives numbered columns.
            if table.ndim == 1 or is_value_column(name) or (name == 1 and table.shape[1] == 2):
                yield from [table.index] * (table.index.dtype.kind in "OUS")
                columns = table.items() if table.ndim == 2 else ()
                yield from (one for other, one in columns if other != name and one.dtype.kind in "OUS")

        layout = [(table.name, table.dtype)] if table.ndim == 1 else table.dtypes.items()
        return [table.attrs] + [
            self._open_column(
                name,
                table if table.ndim == 1 else table.iloc[:, index],
                table.size,
                functools.partial(write, index),
                labels(name),
            )
            for index, (name, dtype) in enumerate(layout)
            if dtype.kind in "OUS" or is_secret_name(str(name))
        ]

    def _open_polars(self, table: Any) -> Iterable[object]:
        polars = sys.modules["polars"]

        def write(index: int, values: list[object]) -> None:
            table.replace_column(index, polars.Series(table.columns[index], values, dtype=polars.Object))

        def labels(name: str) -> Iterator[Any]:
            columns = table if is_value_column(name) else ()
            return (one for one in columns if one.name != name and one.dtype == polars.String)

        cells = table.height * table.width
        return [
            self._open_column(
                name, table.to_series(index), cells, functools.partial(write, index), labels(name)
            )
            for index, (name, dtype) in enumerate(table.schema.items())
            if dtype in (polars.String, polars.Object) or is_secret_name(name)
        ]
