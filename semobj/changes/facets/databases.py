"""The rows and schema of SQLite databases."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from typing import Any

from semobj.changes.facets.base import ABSENT, Edit, Facet, Irreversible, Step
from semobj.changes.facets.sqlite import PRAGMAS, SCHEMA, Row, Table, Tables, dump, restore
from semobj.objects.secrets import is_secret_name

_NO_TABLE = Table((), 1, {})
_UNRECORDED = re.compile(
    rf"\s*(?:VACUUM|ANALYZE|ATTACH|DETACH|PRAGMA\s+(?:\w+\.)?(?!defer_|{'|'.join(PRAGMAS)})\w+\s*=)",
    re.IGNORECASE,
)


def prepare_rehearsal(connection: sqlite3.Connection, effects: list[str]) -> None:
    """Move a child's connection onto private copies of its files, and note statements that leave no rows."""
    cursor = sqlite3.Cursor(connection)
    in_transaction = connection.in_transaction
    for _, name, file in cursor.execute("PRAGMA database_list").fetchall():
        name = name.decode() if isinstance(name, bytes) else name
        if file and cursor.execute(f'PRAGMA "{name}".page_count').fetchall() != [(0,)]:
            image = bytearray(connection.serialize(name=name))
            image[18:20] = b"\1\1"  # a database in memory cannot be in WAL mode
            connection.deserialize(image, name=name)

    def note(statement: str) -> None:
        if _UNRECORDED.match(statement) or (in_transaction and statement.strip().upper() == "ROLLBACK"):
            effects.append(f"the database runs {statement.strip()}")

    connection.set_trace_callback(note)


def _cells(table: Table, row: Row) -> Iterator[tuple[str, object, str]]:
    """Yield each column, its cell and the name that it stands under: in a table of settings, the row's."""
    setting = next((cell for cell in row if type(cell) is str and is_secret_name(cell)), None)
    for column, cell in list(zip(table.columns, row, strict=True))[table.key_size :]:
        yield column, cell, setting if setting and cell is not setting else column


class DatabaseRows(Facet):
    def read(self, target: sqlite3.Connection) -> Tables | None:
        try:
            return dump(target)
        except sqlite3.ProgrammingError:  # closed, or bound to another thread
            return None

    def edits(self, target: Any, before: Tables, after: Tables | None) -> Iterator[Edit]:
        if after is None:
            raise Irreversible("a database connection is closed")
        for (database, name), (removed, new) in self.delta(before, after).items():
            old = before.get((database, name), _NO_TABLE)
            for state in (before, after):
                for _, virtual, _, sql in state.get((database, SCHEMA), _NO_TABLE).rows.values():
                    owns = name.startswith(f"{virtual}_")
                    if owns and sql.upper().startswith("CREATE VIRTUAL"):
                        raise Irreversible(f"the virtual table {virtual} changes")
            prefix = f".{name}" if database == "main" else f".{database}.{name}"
            yield from self._table_edits(prefix, old, removed, new, schema=name == SCHEMA)

    def _table_edits(
        self, prefix: str, old: Table, removed: list[Row], new: Table, *, schema: bool
    ) -> Iterator[Edit]:
        def step(key: Row, column: str = "", name: str = "") -> Step:
            suffix = f".{column}" if column else ""
            return Step(
                "{}[{!r}]{}", (prefix, key if len(key) > 1 else key[0], suffix), f"{prefix}[*]{suffix}", name
            )

        def shown(table: Table, row: Row) -> object:
            if schema:
                return row[-1]
            return {
                column: ... if is_secret_name(name) else cell for column, cell, name in _cells(table, row)
            }

        for key in removed:
            yield Edit(step(key), "removed", old=shown(old, old.rows[key]))
        for key, row in new.rows.items():
            if key not in old.rows:
                yield Edit(step(key), "inserted", new=shown(new, row))
                continue
            was = {column: cell for column, cell, _ in _cells(old, old.rows[key])}
            secret = any(
                is_secret_name(name) and name != column for column, _, name in _cells(old, old.rows[key])
            )
            for column, cell, name in _cells(new, row):
                if cell != was.get(column):
                    at = step(key, column, "secret" if secret else name)
                    yield Edit(at, "changed" if column in was else "added", was.get(column, ABSENT), cell)

    def delta(self, before: Tables, after: Tables) -> dict[tuple[str, str], tuple[list[Row], Table]]:
        """Return, for each table that differs, the keys of its lost rows and a table of its new ones."""
        delta = {}
        for name in {**before, **after}:
            old, new = before.get(name, _NO_TABLE), after.get(name, _NO_TABLE)
            if old != new:
                rows = {key: row for key, row in new.rows.items() if old.rows.get(key) != row}
                delta[name] = (
                    [key for key in old.rows if key not in new.rows],
                    Table(new.columns, new.key_size, rows),
                )
        return delta

    def patched(self, before: Tables, delta: dict[tuple[str, str], tuple[list[Row], Table]]) -> Tables:
        after = dict(before)
        for name, (removed, new) in delta.items():
            rows = after.pop(name, _NO_TABLE).rows | new.rows
            for key in removed:
                del rows[key]
            if new.columns:
                after[name] = Table(new.columns, new.key_size, rows)
        return after

    def move(self, target: sqlite3.Connection, before: Tables, after: Tables) -> None:
        restore(target, before, after)
