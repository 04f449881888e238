"""The isolated half of a rehearsal: record the objects, run the code, and say what became different."""

import contextlib
import gc
import importlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, MappingView
from dataclasses import dataclass, field
from types import FunctionType, MappingProxyType
from typing import Any

from semobj.changes.diff import COPIED, Line, lines_of, path_text, printable, render
from semobj.changes.facets.base import Irreversible
from semobj.changes.facets.databases import DATABASE, prepare_rehearsal
from semobj.changes.facets.sessions import SESSION
from semobj.changes.outside import GlobalsWatch
from semobj.changes.secrets import Loan, blank_masks
from semobj.changes.snapshot import Snapshot
from semobj.errors import EvaluationError
from semobj.sandbox import overwritten, refusals
from semobj.sandbox.allowed import FACTORIES
from semobj.sandbox.identity import reachable, without
from semobj.sandbox.orm import is_unflushed
from semobj.sandbox.program import PROGRAM_FILE, run_program

CLASSES = "<classes>"  # No program can spell this name.
_NAMED_EFFECTS = 20


@dataclass(frozen=True)
class Patch:
    """For each changed facet: the live object, the facet's number and its delta."""

    targets: list[object] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    deltas: list[Any] = field(default_factory=list)
    loans: list[Loan] = field(default_factory=list)


@dataclass(frozen=True)
class Trial:
    value: Patch  # the one field that the sandbox searches for masks
    edits: str
    effects: tuple[str, ...]


def try_out(code: str, imported: list[str], variables: dict[str, Any]) -> Trial:
    for name in imported:  # A worker starts without the user's modules, whose globals are to be watched.
        importlib.import_module(name)
    for cls, data in variables[CLASSES]:
        for name, value in data.items():
            type.__setattr__(cls, name, value)
    variables = {name: value for name, value in variables.items() if name != CLASSES}
    overwritten.watched = {}  # The program's value is not used.
    snapshot = Snapshot(variables, rehearsing=True)
    gc.freeze()  # Only the code makes garbage, and the collector would visit the records again and again.
    effects = _run(code, variables, snapshot)
    gc.disable()

    lines: list[Line] = []
    transitions = []
    for transition in snapshot.transitions():
        target, facet, before, after = transition
        path = snapshot.path(target)
        try:
            edits = list(facet.edits(target, before, after))
            if edits and snapshot.is_outside(target):
                raise Irreversible("it changes, and is no part of the object")
        except Irreversible as effect:
            effects.append(f"{path_text(path)}: {effect}")
            continue
        if edits:
            transitions.append(transition)
            lines += lines_of(snapshot, path, edits)

    newcomers = snapshot.newcomers(transitions)
    new = [target for batch in newcomers.batches for target in batch.targets]
    effects += filter(None, map(_why_not_sendable, [*new, *newcomers.beyond]))
    if effects:
        return Trial(Patch(), render(lines), _bounded(effects))
    if _only_copies(lines, variables):
        return Trial(Patch(), "", ())
    text = render(lines)
    patch = Patch(loans=blank_masks(snapshot, new))
    for target, facet, before, after in transitions:
        patch.targets.append(target)
        patch.numbers.append(list(snapshot.states_of(target)).index(facet))
        patch.deltas.append(facet.delta(before, after))
    return Trial(patch, text, ())


def _run(code: str, variables: dict[str, Any], snapshot: Snapshot) -> list[str]:
    """Run the code, and return the effects that showed while it ran."""
    effects: list[str] = []
    for connection in snapshot.having(DATABASE):
        with contextlib.suppress(sqlite3.ProgrammingError):  # closed, or bound to another thread
            prepare_rehearsal(connection, effects)
    sessions = snapshot.having(SESSION)
    if any(map(is_unflushed, sessions)):  # Their rows would pass for the code's, and be written twice.
        effects.append("a session holds earlier edits; flush() it and call tell again for a full preview")
    watch = GlobalsWatch(snapshot)
    try:
        with watch.watching():
            run_program(code, variables)
        for session in filter(is_unflushed, sessions):
            run_program("session.flush()", {"session": session})
    except EvaluationError:
        if not refusals.noticed:
            raise
        # The rest of a refusal is advice to one who asked a question.
        refused = (str(one).removeprefix("Refused: ").split(". A")[0] for one in refusals.noticed)
        effects += (f"{what}; what follows from it is not previewed" for what in refused)
    recast = (target for batch in snapshot.batches for target in without(batch.targets, [batch.cls]))
    effects += (f"{path_text(snapshot.path(target))}: it gets another class" for target in recast)
    return [*effects, *watch.effects()]


def _why_not_sendable(value: Any) -> str | None:
    """Name a new value that would not reach the caller as it is."""
    cls = type(value)
    is_lazy = issubclass(cls, Iterator | MappingView | MappingProxyType)
    is_code = cls is FunctionType and value.__code__.co_filename == PROGRAM_FILE
    has_factory = issubclass(cls, defaultdict) and value.default_factory not in (None, *FACTORIES.values())
    return (
        f"a new {cls.__name__} is stored, which only a real run can make"
        if is_lazy or is_code or has_factory
        else None
    )


def _only_copies(lines: list[Line], variables: dict[str, Any]) -> bool:
    """Tell whether the code only rebuilt unshared containers, as a filter that matches nothing does."""
    if not lines or any(line.edit.verb != COPIED for line in lines):
        return False
    return reachable(variables.values()).keys().isdisjoint(id(line.edit.old) for line in lines)


def _bounded(effects: list[str]) -> tuple[str, ...]:
    named = list(dict.fromkeys(effects))
    more = [f"and {len(named) - _NAMED_EFFECTS:,} more"] * (len(named) > _NAMED_EFFECTS)
    return (*map(printable, named[:_NAMED_EFFECTS]), *more)
