"""The rows and schema of SQLite databases."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from semobj.changes.facets.base import ABSENT, Edit, Facet, Irreversible, Step, sampled
from semobj.changes.facets.sqlite import PRAGMAS, SCHEMA, Row, Table, Tables, dump, restore
from semobj.objects.secrets import HIDDEN, is_secret_name, is_value_column
from semobj.sandbox.databases import make_private

_NO_TABLE = Table((), 1, {})
_UNRECORDED = re.compile(
    rf"\s*(?:VACUUM|ANALYZE|ATTACH|DETACH|PRAGMA\s+(?:\w+\.)?(?!defer_|{'|'.join(PRAGMAS)})\w+\s*=)",
    re.IGNORECASE,
)


def prepare_rehearsal(connection: sqlite3.Connection, effects: list[str]) -> None:
    """Move a child's connection onto private copies of its files, and note statements that leave no rows."""
    in_transaction = connection.in_transaction
    make_private(connection)

    def note(statement: str) -> None:
        if _UNRECORDED.match(statement) or (in_transaction and statement.strip().upper() == "ROLLBACK"):
            effects.append(f"the database runs {statement.strip()}")

    connection.set_trace_callback(note)


def _cells(table: Table, row: Row) -> dict[str, Any]:
    return dict(list(zip(table.columns, row, strict=True))[table.key_size :])


def _is_secret(column: str, row: Row) -> bool:
    """In a table of settings it is another cell of the row that names the value."""
    names = [column, *row] if is_value_column(column) else [column]
    return any(type(name) is str and is_secret_name(name) for name in names)


def _shown(cells: Iterable[tuple[str, object]], row: Row) -> dict[str, object]:
    return {column: HIDDEN if _is_secret(column, row) else cell for column, cell in cells}


def _row_edits(name: str, old: Table, removed: list[Row], new: Table) -> Iterator[Edit]:
    def step(table: Table, key: Row, column: str = "") -> Step:
        shown = tuple(_shown(zip(table.columns, key, strict=False), key).values())
        suffix = f".{column}" * bool(column)
        return Step("{}[{!r}]{}", (name, shown if len(key) > 1 else shown[0], suffix), f"{name}[*]{suffix}")

    def whole(table: Table, row: Row) -> object:
        return row[-1] if name.endswith(SCHEMA) else _shown(_cells(table, row).items(), row)

    for key, times in sampled(removed):
        yield Edit(step(old, key), "removed", old=whole(old, old.rows[key]), times=times)
    for key, times in sampled([key for key in new.rows if key not in old.rows]):
        yield Edit(step(new, key), "inserted", new=whole(new, new.rows[key]), times=times)
    olds, news = (_cells(table, tuple(range(len(table.columns)))) for table in (old, new))
    kept = [key for key in new.rows if key in old.rows]
    for column, at in news.items():
        was = olds.get(column)
        changed = [key for key in kept if (None if was is None else old.rows[key][was]) != new.rows[key][at]]
        for key, times in sampled(changed):
            before, after = old.rows[key], new.rows[key]
            place = step(new, key, column)._replace(name="secret" * _is_secret(column, before + after))
            cell = ABSENT if was is None else before[was]
            yield Edit(place, "added" if was is None else "changed", cell, after[at], times)


class DatabaseRows(Facet):
    def read(self, target: sqlite3.Connection) -> Tables | None:
        try:
            return dump(target)
        except sqlite3.ProgrammingError:  # closed, or bound to another thread
            return None

    def size(self, state: Tables | None) -> int:
        return sum(len(table.rows) for table in (state or {}).values())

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
            yield from _row_edits(prefix, old, removed, new)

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


DATABASE = DatabaseRows()
