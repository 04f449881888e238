"""The cells of numpy arrays."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from semobj.changes.alignment import same
from semobj.changes.facets.base import Edit, Facet, Irreversible, Step, sampled


def differing_cells(before: Any, after: Any) -> Any:
    """Return the flat positions at which two arrays of one shape and dtype differ."""
    numpy = sys.modules["numpy"]
    if before.dtype.hasobject:
        pairs = zip(before.ravel().tolist(), after.ravel().tolist(), strict=True)
        return numpy.flatnonzero([not same(old, new) for old, new in pairs])
    if before.dtype.names:
        # Field by field, because the padding between fields is not copied.
        fields = [(before[name], after[name]) for name in before.dtype.names]
        cells = [differing_cells(old, new) // max(old.size // max(before.size, 1), 1) for old, new in fields]
        return numpy.unique(numpy.concatenate(cells))
    # By bytes, so that NaN equals itself and -0.0 is not 0.0.
    raw = f"V{before.itemsize}"
    return numpy.flatnonzero(before.view(raw) != after.view(raw))


def _cell(array: Any, flat: int) -> Step:
    index = tuple(map(int, sys.modules["numpy"].unravel_index(flat, array.shape)))
    return Step("[" + (", ".join(["{!r}"] * len(index)) or "()") + "]", index)


class ArrayCells(Facet):
    """Only differing cells are written, so that views of one buffer do not overwrite each other."""

    def read(self, target: Any) -> Any:
        return sys.modules["numpy"].array(target)

    def size(self, state: Any) -> int:
        return int(state.size if state.dtype.hasobject else state.size // 1000)

    def parts(self, state: Any) -> Iterable[object]:
        return state.flat if state.dtype == object else ()

    def steps(self, state: Any) -> Iterable[Step]:
        return (_cell(state, flat) for flat, _ in enumerate(self.parts(state)))

    def same(self, before: Any, after: Any) -> bool:
        return self._alike(before, after) and not len(differing_cells(before, after))

    def _alike(self, before: Any, after: Any) -> bool:
        return bool(before.shape == after.shape and before.dtype == after.dtype)

    def edits(self, target: Any, before: Any, after: Any) -> Iterator[Edit]:
        if not self._alike(before, after):
            raise Irreversible("an array gets another shape or dtype in place")
        for flat, times in sampled(differing_cells(before, after)):
            yield Edit(_cell(before, flat), "changed", before.item(flat), after.item(flat), times)

    def delta(self, before: Any, after: Any) -> tuple[Any, Any]:
        cells = differing_cells(before, after)
        return cells, after.ravel()[cells]

    def patched(self, before: Any, delta: tuple[Any, Any]) -> Any:
        after = before.copy()
        after.reshape(-1)[delta[0]] = delta[1]
        return after

    def write(self, target: Any, state: Any) -> None:
        live = sys.modules["numpy"].asarray(target)
        cells, values = self.delta(live, state)
        # A read-only view follows the array that it looks at.
        if live.flags.writeable:
            live.flat[cells] = values
