"""The cells, columns and rows of pandas frames and series."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from semobj.changes.alignment import NEW, same_items, token
from semobj.changes.facets.arrays import differing_cells
from semobj.changes.facets.base import LOST, WHOLE, Edit, Facet, Step, attribute, sampled
from semobj.objects.secrets import is_secret_name
from semobj.sandbox.masks import MaskedSecret

Columns = dict[tuple[Any, int], Any]


def _columns(table: Any) -> Columns:
    if table.ndim == 1:
        return {(None, 0): table}
    return dict(zip(_numbered(table.columns), (column for _, column in table.items()), strict=True))


def _numbered(labels: Iterable[Any]) -> Iterator[tuple[Any, int]]:
    """Pair each label with the number of earlier ones like it, since pandas allows duplicates."""
    seen: Counter[Any] = Counter()
    for label in labels:
        yield label, seen[label]
        seen[label] += 1


def _differing_rows(old: Any, new: Any) -> Any:
    numpy = sys.modules["numpy"]
    if old.dtype == new.dtype and isinstance(old.dtype, numpy.dtype):
        return differing_cells(old.to_numpy(), new.to_numpy())
    if old.array.equals(new.array):
        return numpy.arange(0)
    rows = differing_cells(old.to_numpy(object), new.to_numpy(object))
    return rows[~(old.isna().to_numpy() & new.isna().to_numpy())[rows]]


def _renamed(old: Columns, new: Columns) -> Iterator[tuple[Any, Any]]:
    """Pair each column that is gone with a new one that holds the very same."""
    added = [key for key in new if key not in old]
    for key in [key for key in old if key not in new]:
        # Renaming keeps the order, so a wide frame need not have each pair compared.
        pairs = ((other, old[key], new[other]) for other in added[:10])
        alike = (other for other, was, now in pairs if was.index.equals(now.index) and _is_same(was, now))
        if (match := next(alike, None)) is not None:
            added.remove(match)
            yield key, match


def _is_same(old: Any, new: Any) -> bool:
    return _dtype(old) == _dtype(new) and not len(_differing_rows(old, new))


def _dtype(values: Any) -> str:
    if hasattr(values.dtype, "categories"):
        return f"category {values.dtype.categories.tolist()}{' ordered' * values.dtype.ordered}"
    return str(values.dtype)


def _layout(table: Any) -> dict[str, object]:
    layout = {"attrs": repr(table.attrs), "name": table.name if table.ndim == 1 else None}
    for name, axis in zip(("index", "columns"), table.axes, strict=False):
        layout |= {f"{name}.names": tuple(axis.names), f"{name}.dtype": _dtype(axis)}
    return layout


def _step(table: Any, row: int, label: object) -> Step:
    if table.ndim == 1:
        return Step(".loc[{!r}]", (table.index[row],), ".loc[*]", table.name or table.index[row])
    return Step(".loc[{!r}, {!r}]", (table.index[row], label), f".loc[*, {label!r}]", label)


def _match_rows(before: Any, after: Any, shared: list[tuple[Any, Any]]) -> list[int]:
    """Find each row of `after` in `before`: by label, or by content if rows may have got new labels."""
    old, new = (_numbered(map(token, table.index.tolist())) for table in (before, after))
    rows = {label: row for row, label in enumerate(old)}
    by_label = [rows.get(label, NEW) for label in new]

    def explains_all(sources: list[int]) -> bool:
        return len(after) - sources.count(NEW) == min(len(before), len(after))

    renumbered = after.index.equals(sys.modules["pandas"].RangeIndex(len(after)))
    if shared and (renumbered or not explains_all(by_label)):
        contents = [
            zip(*(map(token, pair[side].tolist()) for pair in shared), strict=True) for side in (0, 1)
        ]
        waiting: dict[Any, list[int]] = {}
        for row, content in reversed(list(enumerate(contents[0]))):
            waiting.setdefault(content, []).append(row)
        by_content = [waiting[content].pop() if waiting.get(content) else NEW for content in contents[1]]
        if explains_all(by_content):
            return by_content
    return by_label


class TableCells(Facet):
    """Nothing of a frame's inside is recorded, as pandas rearranges it when it is only read."""

    def read(self, target: Any) -> Any:
        return target.copy()

    def _objects(self, state: Any) -> Iterator[tuple[Any, Any]]:
        return ((key[0], column) for key, column in _columns(state).items() if column.dtype == object)

    def parts(self, state: Any) -> Iterable[object]:
        return (cell for _, column in self._objects(state) for cell in column.to_numpy())

    def steps(self, state: Any) -> Iterable[Step]:
        return (_step(state, row, label) for label, _ in self._objects(state) for row in range(len(state)))

    def same(self, before: Any, after: Any) -> bool:
        return next(self.edits(None, before, after), None) is None

    def edits(self, target: Any, before: Any, after: Any) -> Iterator[Edit]:
        for (name, was), now in zip(_layout(before).items(), _layout(after).values(), strict=True):
            if was != now:
                yield Edit(attribute(name), "changed", was, now)
        old, new = _columns(before), _columns(after)
        for label, name in _renamed(old, new):
            yield Edit(Step("[{!r}]", (label[0],), "[*]"), "renamed to", new=name[0])
            old = {name if key == label else key: column for key, column in old.items()}
        for verb, ours, theirs in (("column removed", old, new), ("column added", new, old)):
            for (label, _), column in (entry for entry in ours.items() if entry[0] not in theirs):
                step = Step("[{!r}]", (label,), f"[{label!r}]", label)
                yield Edit(step, verb, new=column.tolist())
        shared = [key for key in new if key in old]
        if shared != [key for key in old if key in new]:
            yield Edit(attribute("columns"), "reordered")
        for key in shared:
            if _dtype(old[key]) != _dtype(new[key]):
                path = f"[{key[0]!r}].dtype" if before.ndim == 2 else ".dtype"
                yield Edit(Step("{}", (path,), path), "changed", _dtype(old[key]), _dtype(new[key]))
        kept: Any = slice(None)
        if not before.index.equals(after.index):
            numpy = sys.modules["numpy"]
            sources = numpy.array(_match_rows(before, after, [(old[key], new[key]) for key in shared]), int)
            yield from self._row_edits(before, after, sources)
            kept = sources != NEW
            old = {key: old[key].iloc[sources[kept]] for key in shared}
        for key in shared:
            was, now = old[key], new[key].iloc[kept]
            rows = _differing_rows(was, now)
            # Among hundreds of converted values, the few that were lost must not pass unseen.
            is_lost = now.iloc[rows].isna().to_numpy()
            for verb, some in (("changed", rows[~is_lost]), (LOST, rows[is_lost])):
                for row, times in sampled(some):
                    step = _step(now if after.ndim == 1 else after.iloc[kept, :0], row, key[0])
                    yield Edit(step, verb, was.iloc[row], now.iloc[row], times)

    def _row_edits(self, before: Any, after: Any, sources: Any) -> Iterator[Edit]:
        numpy = sys.modules["numpy"]
        kept = sources[sources != NEW]
        gone, come = numpy.setdiff1d(numpy.arange(len(before)), kept), numpy.flatnonzero(sources == NEW)
        for verb, table, rows in (("row removed", before, gone), ("row added", after, come)):
            for row, times in sampled(rows):
                cells = {label: column.iloc[row] for (label, _), column in _columns(table).items()}
                step = Step(".loc[{!r}]", (table.index[row],), ".loc[*]", table.ndim == 1 and table.name)
                yield Edit(step, verb, new=cells if table.ndim == 2 else cells[None], times=times)
        if (numpy.diff(kept) < 0).any():
            yield Edit(WHOLE, "rows reordered")
        labels = before.index[kept].tolist(), after.index[sources != NEW].tolist()
        if not same_items(*labels):
            yield Edit(attribute("index"), "relabelled")

    def delta(self, before: Any, after: Any) -> tuple[Any, list[Any]]:
        """Return the new table with each masked cell blank, and where in the live table to find those."""
        blanked, borrowed = after.copy(), []
        old = list(_columns(before).items())
        for position, (key, column) in enumerate(_columns(after).items()):
            cells = column.tolist() if column.dtype == object else []
            if not (masks := {id(cell) for cell in cells if type(cell) is MaskedSecret}):
                continue
            for source, (old_key, old_column) in enumerate(old):
                # Under an innocent name a secret would no longer be masked.
                if old_key == key or is_secret_name(str(key[0])):
                    found = {token(cell): row for row, cell in enumerate(old_column.tolist())}
                    if masks <= found.keys():
                        rows = [found.get(token(cell), NEW) for cell in cells]
                        blank = column.where([row == NEW for row in rows], None)
                        blanked = _with_column(blanked, position, blank)
                        borrowed.append((position, source, rows))
                        break
        return blanked, borrowed

    def patched(self, before: Any, delta: tuple[Any, list[Any]]) -> Any:
        after, borrowed = delta
        for position, source, rows in borrowed:
            real = list(_columns(before).values())[source].iloc[rows].set_axis(after.index)
            if NEW in rows:
                given = list(_columns(after).values())[position]
                real = given.mask([row != NEW for row in rows], real.to_numpy(object)).infer_objects()
            after = _with_column(after, position, real)
        return after

    def write(self, target: Any, state: Any) -> None:
        copy = state.copy()
        target._update_inplace(copy)  # what `inplace=True` calls; no public method replaces everything
        target.attrs = copy.attrs
        if target.ndim == 1:
            target.name = copy.name


def _with_column(table: Any, position: int, column: Any) -> Any:
    if table.ndim == 1:
        return column.rename(table.name)
    table.isetitem(position, column)
    return table
