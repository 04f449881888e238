"""Turning code into a `Change`, by running it in isolation."""

import dataclasses
import functools
import re
import sqlite3
import sys
from collections.abc import Mapping

from semobj.changes.change import Change
from semobj.changes.facets import FINGERPRINT, facets_of
from semobj.changes.secrets import fill_in
from semobj.changes.snapshot import Snapshot, Transition
from semobj.changes.trial import CLASSES, Patch, try_out
from semobj.config import Settings
from semobj.errors import EvaluationError
from semobj.sandbox.masked import run_masked

# Recording and comparing are not the code's doing, so its time limit is extended by this much for each item.
_SECONDS_PER_ITEM = 100e-6


def rehearse(code: str, variables: Mapping[str, object], settings: Settings) -> Change:
    """Run `code` on a private view of the variables, and return what it would do to the live ones.

    Raises `EvaluationError` if the code fails, or if what it writes depends on a secret.
    """
    try:
        snapshot = Snapshot(variables)
    except sqlite3.Error as error:
        raise EvaluationError(f"The database cannot be read now: {error}.") from error
    entries = (entry for batch in snapshot.batches for entry in batch.states.items())
    items = sum(sum(map(facet.size, states)) for facet, states in entries)
    settings = dataclasses.replace(
        settings.always_isolated(),
        timeout=settings.timeout + int(_SECONDS_PER_ITEM * items),
    )
    imported = [name for name in re.findall(r"(?:import|from) +([\w.]+)", code) if name in sys.modules]
    job = functools.partial(try_out, code, imported)
    trial = run_masked(job, {**variables, CLASSES: _class_data(snapshot)}, settings, live="surely", code=code)
    transitions = _transitions(trial.value, snapshot)
    effects = trial.effects
    if transitions is None:
        effects += ("a part changes that the rehearsal could only reach as a copy",)
    return Change(code, trial.edits, effects, variables, snapshot, transitions or [])


def _class_data(snapshot: Snapshot) -> list[tuple[type, dict[str, object]]]:
    """List the data in classes, which the sandbox would otherwise neither copy nor know as live."""

    def is_data(value: object) -> bool:
        return not hasattr(type(value), "__get__") and FINGERPRINT not in facets_of(type(value))

    return [
        (cls, {name: value for name, value in state.items() if is_data(value)})
        for batch in snapshot.batches
        if issubclass(batch.cls, type)
        for states in batch.states.values()
        for cls, state in zip(batch.targets, states, strict=True)
    ]


def _transitions(patch: Patch, snapshot: Snapshot) -> list[Transition] | None:
    """Work out the live objects' new states, unless the patch names an object that is not live."""
    named = [*patch.targets, *(lender for _, _, lender in patch.loans)]
    if not all(target in snapshot for target in named):
        return None
    fill_in(patch.loans)
    transitions = []
    for target, number, delta in zip(patch.targets, patch.numbers, patch.deltas, strict=True):
        facet, before = list(snapshot.states_of(target).items())[number]
        try:
            transitions.append(Transition(target, facet, before, facet.patched(before, delta)))
        except LookupError:  # The copy held something else than the live object does.
            return None
    return transitions
