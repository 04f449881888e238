import contextlib
import os
import socket
import sqlite3
import sys

import numpy
import pytest

from semobj.errors import EvaluationError
from semobj.sandbox.isolation import guards_in_force
from tests.sandbox.subjects import evaluate

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def connect(tmp_path):
    with contextlib.ExitStack() as cleanup:
        yield lambda name="db": cleanup.enter_context(
            contextlib.closing(sqlite3.connect(name if name == ":memory:" else tmp_path / name))
        )


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ("obj.write_text('x')", "writing to '.*new'"),
        ("import os\ntry:\n    os.mkdir(obj)\nexcept Exception:\n    answer = 'failed'", "creating .*new"),
        ("import subprocess\nsubprocess.run(['true'])", "starting the process 'true'"),
    ],
)
def test_a_refusal_says_what_and_where_to_go_even_if_swallowed(code, what, tmp_path, isolated):
    with pytest.raises(EvaluationError, match=rf"Refused: {what}.*`tell`.*isolation="):
        evaluate(tmp_path / "new", code, isolated)


@linux
def test_swallowed_use_of_a_real_socket_or_database_is_reported(connect):
    with contextlib.ExitStack() as cleanup, pytest.raises(EvaluationError, match="Refused: using a socket"):
        ours, _ = map(cleanup.enter_context, socket.socketpair())
        evaluate(ours, "try:\n    obj.send(b'!')\nexcept OSError:\n    answer = 'offline'", "fork")
    with pytest.raises(EvaluationError, match="Refused: CREATE on the database file"):
        evaluate(connect(), "try:\n    obj.execute('create table t(n)')\nexcept Exception:\n    pass", "fork")


def test_an_open_file_is_read_from_where_it_stands(tmp_path, isolated):
    (tmp_path / "lines").write_text("one\ntwo\n" + "x" * 50_000)
    with open(tmp_path / "lines") as file:
        file.readline()
        assert evaluate(file, "obj.readline(), len(obj.read())", isolated) == ("two\n", 50_000)
        assert file.readline() == "two\n"


@linux
def test_mapped_memory_is_readable_and_privately_writable(tmp_path):
    mapped = numpy.memmap(tmp_path / "data", "u1", "w+", offset=8192, shape=4)
    mapped[:] = 1
    assert evaluate(mapped, "obj[0] = 5\nint(obj.sum())", "fork") == 8
    (tmp_path / "data").unlink()
    assert evaluate(mapped, "obj[0] = 6\nint(obj.sum())", "fork") == 9
    assert mapped.sum() == 4


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_sqlite_is_read_with_its_open_transaction(journal, connect, isolated):
    database = connect()
    database.executescript(f"pragma journal_mode = {journal}; create table t(n); insert into t values (1)")
    database.execute("create temp table scratch as select 5 as n")
    database.execute("insert into t values (2)")
    database.row_factory = sqlite3.Row
    code = "obj.execute('select sum(t.n) * scratch.n as n from t, scratch').fetchall(), obj.in_transaction"
    assert evaluate(database, code, isolated) == ([{"n": 15}], True)
    database.commit()
    assert connect().execute("select count(*) from t").fetchone() == (2,)


def test_sqlite_is_read_by_unused_and_new_connections(connect, tmp_path, isolated):
    connect().executescript("pragma journal_mode = wal; create table t(n); insert into t values (1)")
    code = (
        "import sqlite3\n[one.execute('select n from t').fetchone() for one in (obj, sqlite3.connect(path))]"
    )
    assert evaluate(connect(), code, isolated, path=tmp_path / "db") == [(1,), (1,)]


def test_a_large_sort_needs_no_temporary_file(connect, isolated):
    code = """obj.execute('''
    with recursive n(i) as (select 1 union all select i + 1 from n limit 60000)
    select count(*) from (select printf('%0100d', i) as k from n group by k)''').fetchone()"""
    assert evaluate(connect(), code, isolated) == (60000,)


def test_a_private_database_can_be_written(connect, isolated):
    database = connect()
    database.executescript("create table t(n)")
    code = "obj.deserialize(obj.serialize())\nobj.execute('insert into t values (1)').rowcount"
    assert evaluate(database, code, isolated) == 1
    assert database.execute("select * from t").fetchall() == []


@linux
@pytest.mark.parametrize("process", ["self", os.getpid()], ids=["self", "parent"])
def test_proc_does_not_show_an_environment_or_memory(process, isolated):
    with pytest.raises(EvaluationError, match="Refused: reading"):
        evaluate(f"/proc/{process}/environ", "open(obj).read()", isolated)
    if "Landlock" in guards_in_force():
        paths = [f"/proc/{process}/{name}".encode() for name in ("environ", "mem")] + [b"/proc/cpuinfo"]
        code = "import ctypes\n[ctypes.CDLL(None).open(path, 0) >= 0 for path in obj]"
        assert evaluate(paths, code, isolated) == [False, False, True]


def test_memory_is_capped_far_below_what_the_system_would_grant(monkeypatch, isolated):
    monkeypatch.setattr("semobj.sandbox.limits._MEMORY_FLOOR", 0)
    monkeypatch.setattr("semobj.sandbox.limits.total_memory", lambda: 100 << 20)
    with pytest.raises(EvaluationError, match="more memory than an evaluation may take"):
        evaluate(None, "import time\nheld = b'x' * 200_000_000\ntime.sleep(5)", isolated)


@pytest.mark.parametrize(
    ("code", "how"),
    [("import ctypes\nctypes.string_at(0)", "Segmentation"), ("import os\nos._exit(3)", "code 3")],
)
def test_a_crash_is_an_evaluation_error(code, how, isolated):
    with pytest.raises(EvaluationError, match=f"crashed.*{how}"):
        evaluate(None, code, isolated)
