"""Frames, series and arrays."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from semobj.objects.adapters.registry import SAMPLE_SIZE, Column, Part, adapter, stride
from semobj.objects.tidying import tidy_form, unit_of

_MOST_CELLS = 100_000


def _step(rows: int, columns: int) -> int:
    return stride(rows, max(20, min(SAMPLE_SIZE, _MOST_CELLS // max(columns, 1))))


@adapter("pandas.DataFrame")
def pandas_frame(frame: Any, code: str) -> Iterator[Part]:
    yield f"pandas DataFrame of {len(frame)} rows and {frame.shape[1]} columns"
    step = _step(*frame.shape)
    sample = frame.iloc[::step]
    yield from _index(sample.index, code, step)
    for name, column in sample.items():
        found = _pandas_column(f"{code}[{name!r}]", column, step)
        can_rebind = code.isidentifier() and isinstance(name, str) and column.dtype.kind == "O"
        if can_rebind and (form := tidy_form(found.code, found.values)):
            with contextlib.suppress(ValueError, TypeError):  # as with two columns of one name
                tidy = eval(form, {code: sample, "pd": sys.modules["pandas"]})
                statement = f"{code} = {code}.assign(**{{{name!r}: {form}}})"
                unit = unit_of(found.values) if tidy.dtype.kind == "f" else ""
                tidied = replace(_pandas_column(statement, tidy, step), note=unit and f"in {unit}")
                found = replace(found, tidied=tidied)
        yield found


@adapter("pandas.Series")
def pandas_series(series: Any, code: str) -> Iterator[Part]:
    yield f"pandas Series of {len(series)} values"
    step = stride(len(series))
    yield from _index(series.index[::step], code, step)
    yield _pandas_column(f"{code}.values", series.iloc[::step], step)


def _index(index: Any, code: str, step: int) -> Iterator[Column]:
    if index.nlevels > 1:
        for level, name in enumerate(index.names):
            reached = f"{code}.index.get_level_values({level if name is None else name!r})"
            yield _pandas_column(reached, index.get_level_values(level), step)
    elif index.name is not None or index.dtype.kind != "i":
        named = "" if index.name is None else f"named {index.name!r}"
        yield Column(f"{code}.index", index.tolist(), note=named, complete=step == 1)


def _pandas_column(code: str, column: Any, step: int) -> Column:
    note = str(column.dtype) if column.dtype.kind in "mM" or column.dtype == "category" else ""
    return Column(code, column.tolist(), note=note.partition("[")[0], complete=step == 1)


@adapter("polars.DataFrame")
def polars_frame(frame: Any, code: str) -> Iterator[Part]:
    yield f"polars DataFrame of {frame.height} rows and {frame.width} columns; polars is imported as pl"
    step = _step(*frame.shape)
    for column in frame.gather_every(step):
        yield Column(f"{code}[{column.name!r}]", column.to_list(), complete=step == 1)


@adapter("numpy.ndarray")
def numpy_array(array: Any, code: str) -> Iterator[Part]:
    yield f"numpy array of shape {array.shape} and type {array.dtype.name}"
    step = stride(array.size)
    sample = array.flat[::step]
    for name in array.dtype.names or ():
        yield Column(f"{code}[{name!r}]", sample[name].tolist(), complete=step == 1)
    if not array.dtype.names:
        yield Column(f"{code}.flat", sample.tolist(), complete=step == 1)
