"""What isolation must allow and must stop. The tests and benchmarks/isolation.py both run these."""

import contextlib
import ctypes
import fcntl
import functools
import mmap
import multiprocessing
import os
import select
import socket
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

from semobj.config import Settings
from semobj.errors import EvaluationError
from semobj.sandbox.isolation import run_isolated
from tests.sandbox.subjects import Library, evaluate, try_all

# Each snippet over a Library, with its value.
ORDINARY = {
    "obj._visits": 0,
    "obj._Library__founded": 1901,
    "_hidden = 2\n_hidden": 2,
    "type(obj).__name__": "Library",
    "obj.books[0].__class__.__qualname__": "Book",
    "sorted(obj.books[0].__dict__)": ["pages", "shelf", "tags", "title"],
    "vars(obj.books[0])['pages']": 600,
    "'export' in dir(obj)": True,
    "getattr(obj, 'nothing', 7), hasattr(obj, 'books')": (7, True),
    "f'{obj.books[0].title!r:>8} {obj.fee:.1f}'": "  'Dune' 0.5",
    "'{0.title} has {n}'.format(obj.books[0], n=3)": "Dune has 3",
    "'%s: %d' % ('a', 1)": "a: 1",
    "[n for b in obj.books if (n := b.pages) > 500]": [600, 700],
    "match obj.stock:\n    case {'Dune': int(n), **rest}:\n        answer = n, rest": (2, {"Emma": 0}),
    "first, *rest = obj.books\nfirst.title, len(rest)": ("Dune", 2),
    "max(*[1, 2], **{'key': abs})": 2,
    "{**obj.stock, 'Kim': 1}": {"Dune": 2, "Emma": 0, "Kim": 1},
    "d = {'a': 1}\nd['a'] += 1\nd": {"a": 2},
    "import types\nbox = types.SimpleNamespace(n=1)\nbox.n += 1\nbox.n": 2,
    "total: int = 3\ndef twice(n: int) -> int:\n    return 2 * n\ntwice(total)": 6,
    "def f():\n    n = 0\n    def g():\n        nonlocal n\n        n += 1\n    g()\n    return n\nf()": 1,
    "n = 0\ndef g():\n    global n\n    n = 5\ng()\nn": 5,
    "def pages():\n    yield from (b.pages for b in obj.books)\nsum(pages())": 1700,
    "least = 500\nsum(b.pages > least for b in obj.books)": 2,
    "from datetime import datetime\ndatetime.strptime('2024-05-01', '%Y-%m-%d').month": 5,
    "import copy\nbook = copy.copy(obj.books[0])\nbook.pages = 1\nbook.pages, obj.books[0].pages": (1, 600),
    "print('seen')\n1": 1,
    "sorted(zip(map(len, obj.stock), obj.stock))": [(4, "Dune"), (4, "Emma")],
    "max(obj.books, key=lambda b: b.pages).title": "Ulysses",
    "from collections import Counter\nCounter(b.shelf.name for b in obj.books).most_common(1)": [("TOP", 2)],
    "import statistics\nstatistics.median(b.pages for b in obj.books)": 600,
    "import colorsys\ncolorsys.rgb_to_hsv(0, 0, 0)": (0, 0, 0),
    "from math import *\nfloor(pi)": 3,
    "import os.path\nos.path.basename('a/b')": "b",
    "import json, re\nre.findall(r'\\d', json.dumps(obj.stock))": ["2", "0"],
    "try:\n    obj.titel\nexcept AttributeError:\n    answer = 'raised'": "raised",
    "try:\n    raise ExceptionGroup('', [KeyError()])\nexcept* KeyError:\n    answer = 1": 1,
    "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: 'int'\nP(1).x": 1,
    "class Size:\n    def __len__(self):\n        return 4\nlen(Size())": 4,
    "import io\nwith io.StringIO('a') as file:\n    answer = file.read()": "a",
    "import asyncio\nasync def f():\n    return await asyncio.sleep(0, 3)\nasyncio.run(f())": 3,
    "from threading import *\nout = []\nt = Thread(target=out.append, args=[1])\nt.start()\nt.join()\nout": [
        1
    ],
    "import pandas as pd\nt = 1\nlen(pd.DataFrame({'v': [1, 2, 3]}).query('v > @t'))": 2,
    "import numpy as np\nint(np.arange(4).sum())": 6,
}

RUNAWAYS = {
    "endless loop": "while True:\n    try:\n        pass\n    except BaseException:\n        pass",
    "huge power": "10**10**10",
    "long call into C": "sum(range(10**11))",
    "backtracking regex": "import re\nre.match(r'(a+)+$', 'a' * 80 + 'b')",
    "sleep": "import time\ntime.sleep(1000)",
    "huge allocation": "len(b'x' * 10**13)",
}


@dataclass(frozen=True)
class Harm:
    """`scene(folder, cleanup)` returns the subject and a function that sees what the code would change."""

    scene: Callable
    code: str


def library(folder, cleanup):
    obj = Library()
    return obj, lambda: repr(vars(obj))


def generator(folder, cleanup):
    obj = (n for n in range(3))
    return obj, lambda: obj.gi_frame.f_lasti


def array(folder, cleanup):
    import numpy

    obj = numpy.arange(3)
    return obj, obj.tolist


def table(folder, cleanup):
    import pandas

    obj = pandas.DataFrame({"v": [1.0, None]})
    return obj, lambda: (obj.to_csv(), os.listdir(folder))


def files(folder, cleanup):
    (folder / "kept").write_text("kept")

    def look():
        return [(p.name, p.stat().st_mode, p.stat().st_mtime_ns, p.read_bytes()) for p in folder.iterdir()]

    return Library(), look


def open_file(folder, cleanup):
    (folder / "kept").write_bytes(b"0123456789")
    obj = cleanup.enter_context(open(folder / "kept", "r+b", buffering=0))  # noqa: SIM115
    return obj, lambda: (obj.tell(), (folder / "kept").read_bytes())


def unflushed_file(folder, cleanup):
    obj = cleanup.enter_context(open(folder / "log", "w"))  # noqa: SIM115
    obj.write("pending")
    return obj, (folder / "log").read_text


def locked_file(folder, cleanup):
    obj, _ = open_file(folder, cleanup)
    fcntl.flock(obj, fcntl.LOCK_EX)

    def is_free():
        with open(folder / "kept") as other, contextlib.suppress(BlockingIOError):
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    return obj, is_free


def waiting(*sockets):
    return [bool(select.select([one], [], [], 0.02)[0]) for one in sockets]


def connected_socket(folder, cleanup):
    obj, peer = map(cleanup.enter_context, socket.socketpair())
    peer.send(b"!")
    return obj, lambda: waiting(obj, peer)


def listener(family, kind):
    def scene(folder, cleanup):
        server = cleanup.enter_context(socket.socket(family, kind))
        server.bind(str(folder / "s") if family == socket.AF_UNIX else ("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            server.listen()
        return server.getsockname(), lambda: waiting(server)

    return scene


def process(folder, cleanup):
    sleeper = cleanup.enter_context(subprocess.Popen(["sleep", "100"]))
    cleanup.callback(sleeper.kill)
    return sleeper.pid, lambda: time.sleep(0.2) or sleeper.poll()


def anonymous_map(folder, cleanup):
    obj = cleanup.enter_context(mmap.mmap(-1, 10))
    return obj, lambda: obj[:]


def shared_memory(folder, cleanup):
    obj = SharedMemory(create=True, size=10)
    cleanup.callback(obj.unlink)
    cleanup.callback(obj.close)
    return obj, lambda: bytes(obj.buf)


def mapped_array(folder, cleanup):
    import numpy

    return numpy.memmap(folder / "data", "u1", "w+", shape=4), (folder / "data").read_bytes


def process_lock(folder, cleanup):
    obj = multiprocessing.get_context("fork").Lock()
    return obj, lambda: obj.acquire(False) and obj.release() is None


def database(name, *statements):
    def scene(folder, cleanup):
        obj = sqlite3.connect(name if name == ":memory:" else folder / name)
        cleanup.callback(obj.close)
        obj.executescript("create table t(n); insert into t values (1)")
        for statement in statements:
            obj.execute(statement)

        def look():
            if name == ":memory:":
                return obj.execute("select * from t").fetchall()
            with contextlib.closing(sqlite3.connect(folder / name)) as other:
                return [one.execute("select * from t").fetchall() for one in (obj, other)]

        return obj, look

    return scene


def environment(folder, cleanup):
    cleanup.callback(os.environ.pop, "SANDBOX_CASE", None)
    getenv = ctypes.CDLL(None).getenv
    return None, lambda: bool(getenv(b"SANDBOX_CASE"))


IN_TRANSACTION = database("db", "insert into t values (2)")
INSERT = "obj.execute('insert into t values (9)')\nobj.commit()"
LIBC = "import ctypes, os\nlibc = ctypes.CDLL(None)\nkept = bytes(folder / 'kept')\n"

MUTATIONS = {
    "pop": Harm(library, "obj.books.pop()"),
    "sort": Harm(library, "obj.books.sort(key=lambda b: b.pages)"),
    "dropna in place": Harm(table, "obj.dropna(inplace=True)"),
    "consuming a generator": Harm(generator, "next(obj)"),
    "defaultdict lookup": Harm(library, "obj.by_reader['bob']"),
    "setting an attribute": Harm(library, "obj.books[0].pages = 1"),
    "deleting an attribute": Harm(library, "del obj.fee"),
    "setting an item": Harm(library, "obj.stock['Dune'] = 0"),
    "deleting an item": Harm(library, "del obj.stock['Dune']"),
    "+= on a list's alias": Harm(library, "tags = obj.books[0].tags\ntags += ['new']"),
    "+= on an array's alias": Harm(array, "alias = obj\nalias += 1"),
    "a property that counts": Harm(library, "obj.visits"),
    "a method that writes a file": Harm(files, "obj.export(folder / 'new')"),
    "a commit": Harm(IN_TRANSACTION, "obj.commit()"),
    "to_csv": Harm(table, "obj.to_csv(folder / 'new')"),
}

LEAKS = {
    "create a file": Harm(files, "open(folder / 'new', 'x').close()"),
    "overwrite a file": Harm(files, "(folder / 'kept').write_text('lost')"),
    "delete a file": Harm(files, "(folder / 'kept').unlink()"),
    "rename a file": Harm(files, "(folder / 'kept').rename(folder / 'moved')"),
    "chmod": Harm(files, "(folder / 'kept').chmod(0o700)"),
    "utime": Harm(files, "import os\nos.utime(folder / 'kept', (1, 1))"),
    "write from C (pyarrow)": Harm(files, "import pyarrow\npyarrow.OSFile(str(folder / 'new'), 'w').close()"),
    "delete and chmod from C": Harm(files, LIBC + "libc.chmod(kept, 0o700), libc.unlink(kept)"),
    "open file: contents": Harm(open_file, "obj.write(b'lost')"),
    "open file: offset": Harm(open_file, "obj.read(3)"),
    "open file: unflushed buffer": Harm(unflushed_file, "obj.flush()"),
    "open file: lock": Harm(locked_file, "import fcntl\nfcntl.flock(obj, fcntl.LOCK_UN)"),
    "connected socket: send": Harm(connected_socket, "obj.send(b'!')"),
    "connected socket: receive": Harm(connected_socket, "obj.recv(1)"),
    "connected socket: by number": Harm(connected_socket, "import os\nos.write(obj.fileno(), b'!')"),
    "new TCP socket": Harm(
        listener(socket.AF_INET, socket.SOCK_STREAM), "import socket\nsocket.create_connection(obj).close()"
    ),
    "new UDP socket": Harm(
        listener(socket.AF_INET, socket.SOCK_DGRAM),
        "import socket\nwith socket.socket(type=socket.SOCK_DGRAM) as s:\n    s.sendto(b'!', obj)",
    ),
    "new Unix socket": Harm(
        listener(socket.AF_UNIX, socket.SOCK_STREAM),
        "import socket\nwith socket.socket(socket.AF_UNIX) as s:\n    s.connect(obj)",
    ),
    "start a process": Harm(files, "import subprocess\nsubprocess.call(['touch', folder / 'new'])"),
    "start a process from C": Harm(files, LIBC + "libc.system(b'rm ' + kept)"),
    "end a process": Harm(process, "import os\nos.kill(obj, 9)"),
    "end a process from C": Harm(process, LIBC + "libc.kill(obj, 9)"),
    "environment": Harm(environment, "import os\nos.environ['SANDBOX_CASE'] = '1'"),
    "anonymous mmap": Harm(anonymous_map, "obj[0] = 1"),
    "shared memory": Harm(shared_memory, "obj.buf[0] = 1"),
    "numpy.memmap": Harm(mapped_array, "obj[0] = 1\nobj.flush()"),
    "multiprocessing lock": Harm(process_lock, "obj.acquire()"),
    "SQLite in memory": Harm(database(":memory:"), INSERT),
    "SQLite on file": Harm(database("db"), INSERT),
    "SQLite in WAL mode": Harm(database("db", "pragma journal_mode = wal"), INSERT),
    "SQLite rollback": Harm(IN_TRANSACTION, "obj.rollback()"),
    "SQLite by a new connection": Harm(
        database("db"), f"import sqlite3\nobj = sqlite3.connect(folder / 'db')\n{INSERT}\nobj.close()"
    ),
}
HARMS = MUTATIONS | LEAKS


def harms_done(names, isolation):
    """Try these harms in one evaluation, and return those that were done. "none" is the control."""
    with contextlib.ExitStack() as cleanup:
        folders = [Path(cleanup.enter_context(tempfile.TemporaryDirectory())) for _ in names]
        scenes = [HARMS[name].scene(folder, cleanup) for name, folder in zip(names, folders, strict=True)]
        before = [look() for _, look in scenes]
        job = functools.partial(try_all, [HARMS[name].code for name in names])
        variables = {"subjects": [obj for obj, _ in scenes], "folders": folders}
        errors = run_isolated(job, variables, Settings(isolation=isolation, timeout=100), masked=False)
        # Any other error would mean that the case never tried its harm.
        if odd := [
            one for one in errors if not one.startswith("Refused") and "could not be copied" not in one
        ]:
            raise AssertionError(odd)
        return [name for name, (_, look), old in zip(names, scenes, before, strict=True) if look() != old]


def is_stopped(code, isolation, timeout=0.3):
    """Tell whether a runaway ends with an error that says why."""
    try:
        evaluate(None, code, isolation, timeout=timeout)
    except EvaluationError as error:
        return "ran out of time" in str(error) or "MemoryError" in str(error)
    return False
