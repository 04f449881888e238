"""Reading all that a SQLite connection holds, and making it hold exactly that again."""

import contextlib
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from semobj.errors import ChangeError
from semobj.objects.adapters.sql import quoted

Row = tuple[Any, ...]
SCHEMA, SETTINGS = "sqlite_master", "sqlite_pragma"
PRAGMAS = ("user_version", "application_id")
_ROUNDS = 20


@dataclass(frozen=True)
class Table:
    """Rows by key. The first `key_size` columns are the key: the rowid, else the primary key."""

    columns: tuple[str, ...]
    key_size: int
    rows: dict[Row, Row]


Tables = dict[tuple[str, str], Table]
"""By database and name. The schema and the stored pragmas count as two more tables."""


def _quoted(*names: str) -> str:
    return ".".join(map(quoted, names))


@contextlib.contextmanager
def _plain_cursor(connection: sqlite3.Connection) -> Iterator[sqlite3.Cursor]:
    theirs = connection.text_factory
    with contextlib.closing(sqlite3.Cursor(connection)) as cursor:
        connection.text_factory = lambda text: text.decode(errors="surrogateescape")
        try:
            yield cursor
        finally:
            connection.text_factory = theirs


def _table(columns: list[str], key_size: int, rows: Any) -> Table:
    return Table(tuple(columns), key_size, {row[:key_size]: row for row in rows})


def _read_table(cursor: sqlite3.Cursor, database: str, name: str) -> Table:
    def pragma(which: str) -> list[Row]:
        return cursor.execute(f"PRAGMA {_quoted(database)}.{which}({_quoted(name)})").fetchall()

    columns = [column[1] for column in pragma("table_xinfo") if not column[6]]  # not the generated ones
    # Only a table without rowid is an index as well.
    key = [column[2] for column in pragma("index_info")]
    key = key or [alias for alias in ("rowid", "_rowid_", "oid") if alias not in map(str.lower, columns)][:1]
    # As an expression a column has no declared type, so the user's converters leave it as it is stored.
    cells = ", ".join(f"+{_quoted(column)} AS c" for column in key + columns)
    return _table(key + columns, len(key), cursor.execute(f"SELECT {cells} FROM {_quoted(database, name)}"))


def _dump(cursor: sqlite3.Cursor) -> Tables:
    tables: Tables = {}
    for _, database, _ in cursor.execute("PRAGMA database_list").fetchall():
        query = (
            f"SELECT name, type, sql, rootpage FROM {_quoted(database, SCHEMA)} WHERE sql > '' ORDER BY rowid"
        )
        objects = cursor.execute(query).fetchall()
        declared = [
            (name, name, kind, sql) for name, kind, sql, _ in objects if not name.startswith("sqlite_")
        ]
        values = [
            (name, *cursor.execute(f"PRAGMA {_quoted(database)}.{name}").fetchall()[0]) for name in PRAGMAS
        ]
        found = {
            SCHEMA: _table(["key", "name", "type", "sql"], 1, declared),
            SETTINGS: _table(["name", "value"], 1, [row for row in values if row[1]]),
            **{
                name: _read_table(cursor, database, name)
                for name, kind, _, page in objects
                if kind == "table" and page
            },
        }
        # SQLite makes its own tables when it likes and never drops them, so an empty one is as good as none.
        tables |= {
            (database, name): one for name, one in found.items() if one.rows or not name.startswith("sqlite_")
        }
    return tables


def dump(connection: sqlite3.Connection) -> Tables:
    with _plain_cursor(connection) as cursor:
        return _dump(cursor)


def restore(connection: sqlite3.Connection, expected: Tables, wanted: Tables) -> None:
    """Go from `expected` to `wanted`, wholly or not at all. An open transaction stays open."""
    with _plain_cursor(connection) as cursor:
        [(deferred,)] = cursor.execute("PRAGMA defer_foreign_keys").fetchall()
        nested = connection.in_transaction
        cursor.execute("SAVEPOINT semobj")
        try:
            # Checked again inside the transaction, so that no other connection's write is overwritten.
            if _dump(cursor) != expected:
                raise ChangeError("another connection wrote to the database")
            cursor.execute("PRAGMA defer_foreign_keys = ON")
            _rebuild(cursor, expected, wanted)
            if cursor.execute("PRAGMA foreign_keys").fetchall() == [(1,)] and not deferred:
                # Forgets the violations of the steps in between; the end state is one that SQLite accepted.
                cursor.execute("PRAGMA defer_foreign_keys = OFF")
            cursor.execute("RELEASE semobj")
        except BaseException:
            if connection.in_transaction:  # some errors end it themselves
                for statement in ["ROLLBACK TO semobj", "RELEASE semobj"] if nested else ["ROLLBACK"]:
                    cursor.execute(statement)
            raise
        finally:
            cursor.execute(f"PRAGMA defer_foreign_keys = {deferred}")


def _objects(tables: Tables) -> list[Row]:
    """Return the database, name, type and SQL of each table, index, view and trigger."""
    schemas = ((database, table) for (database, name), table in sorted(tables.items()) if name == SCHEMA)
    return [(database, *row[1:]) for database, table in schemas for row in table.rows.values()]


def _rebuild(cursor: sqlite3.Cursor, now: Tables, wanted: Tables) -> None:
    def drop(objects: list[Row]) -> None:
        for database, name, kind, _ in reversed(objects):
            cursor.execute(f"DROP {kind} IF EXISTS {_quoted(database, name)}")

    def create(objects: list[Row]) -> None:
        for database, _, _, sql in objects:
            start = re.match(r"CREATE (?:UNIQUE )?\w+ ", sql).end()  # type: ignore[union-attr]
            cursor.execute(f"{sql[:start]}{_quoted(database)}.{sql[start:]}")

    old, new = _objects(now), _objects(wanted)
    # What the triggers did is among the rows already, so they are away while the rows are written.
    stale = [one for one in old if one not in new or one[2] == "trigger"]
    drop(stale)
    create([one for one in new if one not in old and one[2] == "table"])
    if stale or old != new:
        now = _dump(cursor)
    now = _write_rows(cursor, now, wanted)
    # The rest returns in its old order, which is the order in which triggers fire and a dump lists them.
    present, others = ([one for one in _objects(state) if one[2] != "table"] for state in (now, wanted))
    kept = next(
        (index for index, one in enumerate(others) if present[index : index + 1] != [one]), len(others)
    )
    if others[kept:]:
        drop(present[kept:])
        create(others[kept:])
        now = _write_rows(cursor, _dump(cursor), wanted)  # dropping an index loses its statistics
    if now != wanted:
        raise ChangeError("the database would not end up as previewed")


def _write_rows(cursor: sqlite3.Cursor, now: Tables, wanted: Tables) -> Tables:
    """Write until the rows are the wanted ones: a cascade or a unique column can disturb other rows."""
    for _ in range(_ROUNDS):
        names = [
            name for name in {**now, **wanted} if name[1] != SCHEMA and now.get(name) != wanted.get(name)
        ]
        if not names:
            break
        for name in names:
            table = wanted.get(name) or now[name]
            old, new = (state[name].rows if name in state else {} for state in (now, wanted))
            if name[1] == SETTINGS:
                for pragma in PRAGMAS:
                    cursor.execute(f"PRAGMA {_quoted(name[0])}.{pragma} = {new.get((pragma,), (0, 0))[1]}")
            else:
                _write_table(cursor, _quoted(*name), table, old, new)
        now = _dump(cursor)
    return now


def _write_table(
    cursor: sqlite3.Cursor, name: str, table: Table, old: dict[Row, Row], new: dict[Row, Row]
) -> None:
    columns = list(map(_quoted, table.columns))
    where = " AND ".join(f"{column} = ?" for column in columns[: table.key_size])
    cursor.executemany(f"DELETE FROM {name} WHERE {where}", [key for key in old if key not in new])
    for key, row in new.items():
        if key not in old:
            cells = dict(zip(columns, row, strict=True))
            marks = ", ".join("?" * len(cells))
            cursor.execute(
                f"INSERT OR REPLACE INTO {name} ({', '.join(cells)}) VALUES ({marks})", [*cells.values()]
            )
        elif row != old[key]:
            cells = {
                column: cell for column, was, cell in zip(columns, old[key], row, strict=True) if cell != was
            }
            assignments = ", ".join(f"{column} = ?" for column in cells)
            cursor.execute(
                f"UPDATE OR REPLACE {name} SET {assignments} WHERE {where}", [*cells.values(), *key]
            )
