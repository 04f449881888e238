"""SQLite in a child: reading works, a database in memory is private, and one on file is never written."""

import contextlib
import os
import re
import sqlite3
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semobj.objects.state import fields_of
from semobj.sandbox.instances import put_fields
from semobj.sandbox.refusals import notice

_WRITE = re.compile(r"\s*(insert|update|delete|replace|create|drop|alter|vacuum)\b(?!\s+temp)", re.IGNORECASE)
_OPTIONS = ("row_factory", "text_factory", "isolation_level")
_connect = sqlite3.connect


def _rows(connection: sqlite3.Connection, statement: str) -> list[Any]:
    # A bare cursor has no row factory, and bypasses a subclass's `execute`.
    return sqlite3.Cursor(connection).execute(statement).fetchall()


def _files(connection: sqlite3.Connection) -> dict[str, str]:
    # The user's `text_factory` may be `bytes`.
    return {
        os.fsdecode(name): os.fsdecode(file) for _, name, file in _rows(connection, "pragma database_list")
    }


def connections_among(objects: Iterable[Any]) -> list[sqlite3.Connection]:
    """Return the open connections that this thread may use, ready for a child to read."""
    ready = []
    for one in objects:
        if issubclass(type(one), sqlite3.Connection):
            with contextlib.suppress(sqlite3.Error):
                # A first read opens the files of WAL mode, which a child could not. Within a transaction
                # it would take a lock that the user does not hold yet.
                if not one.in_transaction:
                    _rows(one, "pragma schema_version")
                ready.append(one)
    return ready


def guard_connection(connection: sqlite3.Connection) -> None:
    """In a child, keep sorting off the disk, and make a write to a file a readable refusal."""

    def trace(statement: str) -> None:
        if statement.startswith("ATTACH x AS"):  # This is `deserialize`: the database is private from now on.
            connection.set_trace_callback(None)
        elif verb := _WRITE.match(statement):
            notice(f"{verb[1].upper()} on the database file {files['main']!r}")

    with contextlib.suppress(sqlite3.Error):
        files = _files(connection)
        connection.set_trace_callback(trace if files["main"] else None)
        _rows(connection, "pragma busy_timeout = 500")  # A write would wait in vain for its lock.
        if "temp" not in files:  # The change would drop temporary tables.
            _rows(connection, "pragma temp_store = memory")


def flush_privately() -> None:
    """In a child, let a SQLAlchemy session flush to a copy, as it does before a query if it has edits."""

    def before_flush(session: Any, *_: object) -> None:
        if session.bind is not None and session.bind.dialect.driver == "pysqlite":
            make_private(session.connection().connection.driver_connection)

    if orm := sys.modules.get("sqlalchemy.orm"):
        sys.modules["sqlalchemy.event"].listen(orm.Session, "before_flush", before_flush)


def open_files_read_only() -> None:
    """In a child, have `sqlite3.connect` open files read-only, as no audit event shows its writes."""

    def connect(database: Any, *arguments: Any, uri: bool = False, **options: Any) -> Any:
        name = os.fsdecode(database)
        if name and ":memory:" not in name and "mode=memory" not in name:
            is_uri = uri and name.startswith("file:")
            place, _, query = (name if is_uri else Path(name).absolute().as_uri()).partition("?")
            name, uri = f"{place}?{re.sub(r'mode=rwc?', '', query)}&mode=ro", True
        connection = _connect(name, *arguments, uri=uri, **options)
        guard_connection(connection)
        return connection

    vars(sqlite3)["connect"] = vars(sqlite3.dbapi2)["connect"] = connect


def _images(connection: sqlite3.Connection, names: Iterable[str]) -> dict[str, bytes]:
    """Return the bytes of each database that is not empty, fit to be loaded into memory."""
    filled = (name for name in names if _rows(connection, f'pragma "{name}".page_count')[0][0])
    images = ((name, connection.serialize(name=name)) for name in filled)
    # These two bytes of the header say WAL mode, which a database in memory cannot have.
    return {name: image[:18] + b"\1\1" + image[20:] for name, image in images}


def make_private(connection: sqlite3.Connection) -> None:
    """Move a child's connection onto copies of its files in memory."""
    in_transaction = connection.in_transaction
    # One that was moved before has a name, but no path.
    images = _images(connection, [name for name, file in _files(connection).items() if os.path.isabs(file)])
    if images and in_transaction:
        # Newer SQLite will not swap a database inside a transaction. The images hold its rows already,
        # and the child's descriptors cannot write the rollback to the file.
        with contextlib.suppress(sqlite3.Error):
            connection.rollback()
    for name, image in images.items():
        connection.deserialize(image, name=name)
    if in_transaction and not connection.in_transaction:
        _rows(connection, "BEGIN")


def reduce_connection(connection: sqlite3.Connection) -> tuple[Any, ...]:
    """Return how to pickle a connection as a private database, with its uncommitted rows."""
    images = _images(connection, _files(connection))
    options = {name: getattr(connection, name) for name in _OPTIONS}
    statements = [f"pragma foreign_keys = {_rows(connection, 'pragma foreign_keys')[0][0]}"]
    statements += ["begin"] if connection.in_transaction else []
    arguments = type(connection), images, options, statements
    return _private_connection, arguments, fields_of(connection), None, None, put_fields


def _private_connection(
    kind: type[sqlite3.Connection], images: dict[str, bytes], options: dict[str, Any], statements: list[str]
) -> sqlite3.Connection:
    connection = sqlite3.Connection.__new__(kind)
    sqlite3.Connection.__init__(connection, ":memory:", check_same_thread=False)
    _rows(connection, "pragma temp_store = memory")
    for name, image in images.items():
        # SQLite will not load temporary tables as such, but finds them by name in an attached database.
        schema = "temporary_copy" if name == "temp" else name
        if schema != "main":
            _rows(connection, f"attach ':memory:' as \"{schema}\"")
        connection.deserialize(image, name=schema)
    for name, option in options.items():
        setattr(connection, name, option)
    for statement in statements:
        _rows(connection, statement)
    return connection
