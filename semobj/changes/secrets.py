"""Carrying secrets into new objects, as in `{**settings, "debug": True}`, without their leaving home."""

from collections.abc import Iterable
from typing import Any

from semobj.changes.snapshot import Snapshot
from semobj.objects.state import fields_of
from semobj.sandbox.instances import put_fields
from semobj.sandbox.masks import MaskedSecret

Loan = tuple[object, str, object]
"""A new object, a name, and the live object that has the real value under that name."""


def _entries(holder: Any) -> dict[Any, Any]:
    return dict(dict.items(holder)) if issubclass(type(holder), dict) else fields_of(holder)


def _put(holder: Any, name: str, value: object) -> None:
    if issubclass(type(holder), dict):
        dict.__setitem__(holder, name, value)
    else:
        put_fields(holder, {name: value})


def blank_masks(old: Snapshot, new: Iterable[object]) -> list[Loan]:
    """Take out of new objects each mask that kept its name. Under another it might not be masked again."""
    needs = [
        (holder, name, mask)
        for holder in new
        for name, mask in _entries(holder).items()
        if type(mask) is MaskedSecret and type(name) is str
    ]
    lenders = {
        (id(part), step.name): target
        for batch in (old.batches if needs else ())
        for facet, states in batch.states.items()
        for target, state in zip(batch.targets, states, strict=True)
        if not batch.outside and MaskedSecret in map(type, facet.parts(state))
        for part, step in zip(facet.parts(state), facet.steps(state), strict=True)
        if type(part) is MaskedSecret and type(step.name) is str
    }
    loans: list[Loan] = []
    for holder, name, mask in needs:
        if (id(mask), name) in lenders:
            _put(holder, name, None)
            loans.append((holder, name, lenders[id(mask), name]))
    return loans


def fill_in(loans: Iterable[Loan]) -> None:
    for holder, name, lender in loans:
        _put(holder, name, _entries(lender)[name])
