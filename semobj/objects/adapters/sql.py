"""SQLite connections, and SQLAlchemy's sessions, engines and queries."""

from collections.abc import Iterator
from typing import Any

from semobj.objects.adapters.registry import SAMPLE_SIZE, Column, Part, Value, adapter
from semobj.objects.kinds import is_a
from semobj.objects.secrets import is_secret_name


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def rows_of(connection: Any, query: str, *parameters: object) -> list[tuple[Any, ...]]:
    """Run a query and return plain tuples, whatever row factory the connection has."""
    cursor = connection.cursor()
    cursor.row_factory = None
    return list(cursor.execute(query, parameters))


@adapter("sqlite3.Connection")
def sqlite(connection: Any, code: str) -> Iterator[Part]:
    yield f"sqlite3 connection; query it with {code}.execute(sql)"
    yield "sqlite_master lists its schema, and PRAGMA reads its settings"
    yield from _tables(connection)


@adapter("sqlalchemy.Session", "sqlalchemy.scoped_session", "sqlalchemy.Connection")
def sqlalchemy(session: Any, code: str) -> Iterator[Part]:
    yield f"SQLAlchemy {type(session).__name__}; query it with {code}.execute(sqlalchemy.text(sql))"
    yield from _tables_behind(session.connection() if callable(session.connection) else session)


@adapter("sqlalchemy.Engine")
def engine(engine: Any, code: str) -> Iterator[Part]:
    yield f"SQLAlchemy Engine; query it with {code}.connect().execute(sqlalchemy.text(sql))"
    yield Column(f"{code}.name", [engine.name])
    yield Column(f"{code}.url.database", [engine.url.database])
    if engine.driver == "pysqlite":  # Any other would need the network.
        with engine.connect() as connection:
            yield from _tables_behind(connection)


def _tables_behind(connection: Any) -> Iterator[Part]:
    if is_a(driver := connection.connection.driver_connection, "sqlite3.Connection"):
        yield from _tables(driver)


@adapter("sqlalchemy.Query")
def query(query: Any, code: str) -> Iterator[Part]:
    yield "SQLAlchemy Query"
    yield Column(f"{code}.count()", [query.count()])
    yield Column(f"str({code})", (), note="its SQL")
    yield Value(f"{code}.all()", query[:SAMPLE_SIZE])


def _tables(connection: Any) -> Iterator[Part]:
    listing = (
        "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    )
    for kind, table in rows_of(connection, listing):
        try:
            yield from _table(connection, kind, table)
        except connection.OperationalError:
            yield f"{kind} {table!r} cannot be read"


def _table(connection: Any, kind: str, table: str) -> Iterator[Column]:
    rows = rows_of(connection, f"SELECT * FROM {quoted(table)} LIMIT {SAMPLE_SIZE + 1}")
    complete = len(rows) <= SAMPLE_SIZE
    heading = f"{kind.upper()} {_as_sql(table)}:  # {len(rows) if complete else f'over {SAMPLE_SIZE}'} rows"
    links = {
        source: f"references {_as_sql(target)}.{_as_sql(column or _key(connection, target))}"
        for source, target, column in rows_of(
            connection, 'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)', table
        )
    }
    columns = rows_of(connection, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden != 1", table)
    for position, (name,) in enumerate(columns):
        values = [row[position] for row in rows]
        code = f"{_as_sql(table)}.{_as_sql(name)}"
        if is_secret_name(name):
            yield Column(code, (), under=heading, note="a secret, which cannot be read")
        else:
            yield Column(code, values, under=heading, note=links.get(name, ""), complete=complete)


def _key(connection: Any, table: str) -> str:
    keys = rows_of(connection, "SELECT name FROM pragma_table_info(?) WHERE pk", table)
    return str(keys[0][0]) if keys else "rowid"


def _as_sql(name: str) -> str:
    return name if name.isidentifier() else quoted(name)
