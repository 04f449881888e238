import contextlib
import sqlite3

import pytest

from semobj.errors import ChangeError

SCHEMA = """
PRAGMA foreign_keys = ON;
CREATE TABLE team (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE);
CREATE TABLE person (name TEXT, team REFERENCES team ON DELETE CASCADE ON UPDATE CASCADE,
                     loud AS (upper(name)), born DATE);
CREATE TABLE "odd ""name" (a, b, rowid, PRIMARY KEY (b, a)) WITHOUT ROWID;
CREATE TABLE log (entry);
CREATE TRIGGER logged AFTER DELETE ON person BEGIN INSERT INTO log VALUES (old.name); END;
CREATE TRIGGER append_only BEFORE DELETE ON log BEGIN SELECT raise(ABORT, 'append only'); END;
CREATE INDEX by_name ON person (name);
INSERT INTO team (name) VALUES ('red'), ('blue'), ('green');
INSERT INTO person VALUES ('ann', 1, '2000-01-02'), ('bob', 2, NULL), ('bob', 2, NULL), ('cy', 3, x'00');
INSERT INTO "odd ""name" VALUES (1, 2, 3), (2, 1, 3);
"""
SCRIPTS = [
    "DELETE FROM team WHERE id = 2",
    "UPDATE team SET id = 9 WHERE id = 1",
    "INSERT INTO team (name) VALUES ('pink')",
    "UPDATE team SET name = 'x' WHERE id = 1; UPDATE team SET name = 'red' WHERE id = 2; "
    "UPDATE team SET name = 'blue' WHERE id = 1",
    'UPDATE "odd ""name" SET a = a + 5, rowid = NULL WHERE b = 2',
    "ALTER TABLE team ADD COLUMN size DEFAULT 4",
    "DROP TABLE person; DROP TRIGGER append_only; CREATE VIEW teams AS SELECT * FROM team",
    "CREATE TABLE fresh (x); INSERT INTO fresh VALUES (1); PRAGMA user_version = 7",
]


@pytest.fixture
def connect(tmp_path):
    with contextlib.ExitStack() as opened:

        def connect(name=":memory:", schema=SCHEMA, **options):
            db = sqlite3.connect(name if name == ":memory:" else tmp_path / name, **options)
            opened.callback(db.close)
            db.executescript(schema)
            return db

        yield connect


def contents(db):
    schema = db.execute("SELECT type, name, sql FROM sqlite_master").fetchall()
    tables = sorted(name.replace('"', '""') for kind, name, _ in schema if kind == "table")
    rows = [db.execute(f'SELECT rowid, * FROM "{table}"').fetchall() for table in tables]
    return (
        sorted(schema, key=lambda one: one[1] if one[0] == "table" else ""),
        rows,
        db.execute("PRAGMA user_version").fetchall(),
    )


def test_scripts_round_trip(tell_both, connect):
    live = [connect(name) for index in range(len(SCRIPTS)) for name in (":memory:", f"{index}.db")]
    direct = [connect() for _ in live]
    code = f"for index, db in enumerate(obj): db.executescript({SCRIPTS!r}[index // 2])"
    exec(code, {"obj": direct})
    original = contents(connect())

    change = tell_both(live, code)
    assert all(contents(db) == original for db in live)
    change.apply()
    assert list(map(contents, live)) == list(map(contents, direct))
    change.undo()
    assert all(contents(db) == original and not db.in_transaction for db in live)


def test_the_diff_shows_cascades_and_triggers(tell, connect):
    lines = tell(connect(), "obj.execute('DELETE FROM team WHERE id = 1')").diff.splitlines()
    assert lines == [
        "team[1]: removed {'id': 1, 'name': 'red'}",
        "person[1]: removed {'name': 'ann', 'team': 1, 'born': '2000-01-02'}",
        "log[1]: inserted {'entry': 'ann'}",
    ]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("ending", ["", "obj.commit()"])
def test_an_open_transaction_stays_the_users(tell, connect, journal, ending):
    db = connect("db", f"PRAGMA journal_mode = {journal};{SCHEMA}")
    original = contents(db)
    db.execute("INSERT INTO team (name) VALUES ('mine')")
    mine = contents(db)
    change = tell(db, f"obj.execute(\"DELETE FROM team WHERE name != 'mine'\")\n{ending}")
    change.apply()
    assert db.in_transaction and db.execute("SELECT name FROM team").fetchall() == [("mine",)]
    change.undo()
    assert db.in_transaction and contents(db) == mine
    db.rollback()
    assert contents(db) == original


def test_without_a_transaction_apply_commits(tell, connect):
    db = connect("db")
    tell(db, "obj.execute(\"INSERT INTO log VALUES ('hi')\")").apply()
    assert connect("db", "").execute("SELECT * FROM log").fetchall() == [("hi",)]


def test_another_connections_write_is_never_overwritten(tell, connect):
    db = connect("db")
    applied = tell(db, "obj.execute('DELETE FROM person')")
    applied.apply()
    pending = tell(db, "obj.execute('DELETE FROM team')")
    connect("db", "INSERT INTO person VALUES ('theirs', 1, NULL)")
    theirs = contents(db)
    for refused in (pending.apply, applied.undo):
        with pytest.raises(ChangeError, match="since"):
            refused()
    assert contents(db) == theirs


def test_the_users_factories_and_converters_do_not_touch_the_rows(tell, connect, monkeypatch):
    monkeypatch.setitem(sqlite3.converters, "DATE", lambda _: "converted")
    db = connect(detect_types=sqlite3.PARSE_DECLTYPES)
    db.row_factory, db.text_factory = (
        lambda _, row: {"first": row[0]},
        lambda text: text.decode().replace("ann", "ANN"),
    )
    change = tell(db, "obj.execute('DELETE FROM person')")
    change.apply()
    change.undo()
    db.text_factory = str
    assert db.execute("SELECT name || born FROM person").fetchone() == {"first": "ann2000-01-02"}


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("obj.execute(\"INSERT INTO notes VALUES ('x')\"); obj.commit()", "virtual table notes"),
        ("obj.execute('PRAGMA cache_size = 5')", "cache_size"),
        ("obj.rollback()", "ROLLBACK"),
        ("obj.close()", "closed"),
    ],
)
def test_what_leaves_no_rows_is_an_effect(tell, connect, code, named):
    db = connect(schema="CREATE TABLE t (x); CREATE VIRTUAL TABLE notes USING fts5(text)")
    db.execute("INSERT INTO t VALUES (1)")
    [effect] = tell(db, code).effects
    assert named in effect
