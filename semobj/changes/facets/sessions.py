"""SQLAlchemy's objects. A change to them is a change to rows, and their own bookkeeping is left to them."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from semobj.changes.facets.attributes import Fields, SomeAttributes
from semobj.changes.facets.base import WHOLE, Edit, Facet, Irreversible, Step
from semobj.changes.facets.hidden import Referents
from semobj.objects.kinds import ancestry
from semobj.objects.state import fields_of
from semobj.sandbox.identity import reachable
from semobj.sandbox.orm import STATE, is_mapped

_SESSION = "sqlalchemy.Session"
_CONNECTED = {"sqlalchemy.Engine", "sqlalchemy.Connection", "sqlalchemy.Query", "sqlalchemy.scoped_session"}


class Link(Referents):
    """A way to a database, which takes no room in the path of an edit."""

    def steps(self, state: list[object]) -> Iterable[Step]:
        return [WHOLE] * len(state)


def _databases(holder: object) -> list[object]:
    """Return the sessions and SQLite connections behind an object."""
    parts = reachable([holder]).values()
    kinds = {
        kind
        for kind in set(map(type, parts))
        if issubclass(kind, sqlite3.Connection) or _SESSION in ancestry(kind)
    }
    return [part for part in parts if type(part) in kinds]


SESSION = Link(_databases)


class MappedAttributes(SomeAttributes):
    """The attributes of a mapped instance that no row holds."""

    def read(self, target: Any) -> Fields:
        fields = fields_of(target)
        state = fields.pop(STATE, None)
        is_stored = state is not None and state.has_identity and (state.session_id or state.was_deleted)
        return {name: value for name, value in fields.items() if not (is_stored and name in state.manager)}

    def edits(self, target: Any, before: Fields, after: Fields) -> Iterator[Edit]:
        edits = list(super().edits(target, before, after))
        if any(edit.step.name in fields_of(target)[STATE].manager for edit in edits):
            raise Irreversible(f"a {type(target).__name__} changes that no session has stored")
        return iter(edits)


def _session_of(instance: object) -> list[object]:
    return [getattr(fields_of(instance).get(STATE), "session", None)]


def sqlalchemy_facets(cls: type) -> tuple[Facet, ...] | None:
    """Return the facets of a mapped class or one of SQLAlchemy's own, and `None` for any other."""
    names = ancestry(cls)
    if is_mapped(cls):
        return (MappedAttributes(), Link(_session_of))
    if _SESSION in names:
        return (SESSION,)
    if not _CONNECTED.isdisjoint(names):
        return (Link(_databases),)
    return () if names[0].startswith("sqlalchemy.") and not issubclass(cls, list | dict | set) else None


def reread(session: Any) -> None:
    """Have the session read its rows again, and keep the edits that it has not flushed."""
    for instance in list(session.identity_map.values()):
        if names := fields_of(instance)[STATE].unmodified:
            session.expire(instance, names)
