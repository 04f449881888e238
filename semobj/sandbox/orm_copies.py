"""Copying a SQLAlchemy session on SQLite. Its pools and caches do not pickle, so a new one is opened."""

import importlib
import sqlite3
from typing import Any

from semobj.objects.kinds import is_a
from semobj.objects.state import fields_of
from semobj.sandbox.identity import reachable
from semobj.sandbox.instances import put_fields
from semobj.sandbox.orm import STATE, is_unflushed, stored_state


def reduce_orm(value: Any) -> tuple[Any, ...] | None:
    """Return how to pickle a session or a stored instance, or `None` if a new session would differ."""
    state = stored_state(value)
    session = value if state is None else state.session
    if not is_a(session, "sqlalchemy.Session") or not is_a(session.bind, "sqlalchemy.Engine"):
        return None
    if session.bind.driver != "pysqlite" or is_unflushed(session):
        return None
    if state is None:
        return _session, (session.bind.url.render_as_string(), _connection_of(session))
    fields = {name: field for name, field in fields_of(value).items() if name != STATE}
    columns = {name: fields[name] for name in fields if name in state.mapper.column_attrs}
    keys = (state.mapper.get_property_by_column(column).key for column in state.mapper.primary_key)
    columns |= zip(keys, state.identity, strict=True)
    others = {name: field for name, field in fields.items() if name not in state.manager}
    return _instance, (session, type(value), columns), others, None, None, put_fields


def _connection_of(session: Any) -> sqlite3.Connection | None:
    if session.in_transaction():
        connection: sqlite3.Connection = session.connection().connection.driver_connection
        return connection
    pooled = reachable([session.bind.pool]).values()
    return next((one for one in pooled if isinstance(one, sqlite3.Connection)), None)


def _session(url: str, connection: sqlite3.Connection | None) -> object:
    sqlalchemy, orm = map(importlib.import_module, ("sqlalchemy", "sqlalchemy.orm"))
    options = {"creator": lambda: connection, "poolclass": sqlalchemy.StaticPool} if connection else {}
    engine = sqlalchemy.create_engine(url, **options)
    # An engine's first look at a database ends in a rollback, which would lose uncommitted rows.
    engine.dialect.do_rollback = lambda _: None
    session = orm.Session(engine)
    session.connection()
    del engine.dialect.do_rollback
    return session


def _instance(session: Any, kind: type, columns: dict[str, object]) -> object:
    sqlalchemy, orm = map(importlib.import_module, ("sqlalchemy", "sqlalchemy.orm"))
    orm.configure_mappers()
    instance = sqlalchemy.inspect(kind).class_manager.new_instance()
    put_fields(instance, columns)
    orm.make_transient_to_detached(instance)
    session.add(instance)
    return instance
