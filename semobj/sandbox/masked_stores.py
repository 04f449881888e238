"""Secrets that lie outside the object graph, in databases and files. Model code is refused them."""

import contextlib
import os
import re
import sqlite3
import sys
from collections.abc import Iterable
from typing import Any

from semobj.objects.adapters.sql import quoted
from semobj.objects.secrets import is_secret_name, is_value_column, secret_spans
from semobj.sandbox.masks import callers, in_program, ledger, refuse
from semobj.sandbox.orm import mask_what_is_loaded
from semobj.sandbox.policy import PROGRAM_FILE
from semobj.sandbox.survey_tables import SAMPLE
from semobj.source.ownership import is_user_file

_SECRET_FILE = re.compile(r"\.env(?!\.(?:example|sample|template))(?:\..+)?|\.netrc|\.pgpass|environ|mem")
_SETTING = re.compile(r"^[ \t]*+(?:export )?([\w.-]++)[ \t]*+[:=][ \t]*+\S", re.MULTILINE)
_FILE_SAMPLE = 1 << 18


def _sampled_columns(connection: sqlite3.Connection) -> Iterable[tuple[str, str]]:
    """Yield the columns with an innocent name whose first rows hold a secret."""
    cursor = sqlite3.Cursor(connection)
    # A virtual table may need a module that is not loaded, and a view may be slow.
    tables = "select name from sqlite_master where type = 'table' and rootpage"
    for table in [os.fsdecode(name) for (name,) in cursor.execute(tables)]:  # `text_factory` may be `bytes`
        rows = cursor.execute(f"select * from {quoted(table)} limit {SAMPLE}").fetchall()
        previous: list[str] = []
        for (column, *_), cells in zip(cursor.description, zip(*rows, strict=True), strict=False):
            texts = [os.fsdecode(cell[:10_000]) for cell in cells if type(cell) in (str, bytes)]
            is_setting = is_value_column(column) and any(map(is_secret_name, previous))
            if is_setting or any(secret_spans("\0".join(texts))):
                yield table, column
            previous = texts


class _DatabaseGuard:
    """SQLite asks before each column that a statement reads, so no row need be touched."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.is_loading = False
        """An ORM is loading instances, whose attributes under secret names are masked afterwards."""
        self._sampled: set[tuple[str, str]] = set()
        with contextlib.suppress(sqlite3.Error):  # closed, locked or damaged: the program will hear of it
            self._sampled.update(_sampled_columns(connection))
        self.arm()

    def arm(self) -> None:
        """Take effect, also for the statements that were prepared and cached before."""
        with contextlib.suppress(sqlite3.ProgrammingError):  # closed, or bound to another thread
            sqlite3.Connection.set_authorizer(self._connection, self._authorize)

    def _authorize(self, action: int, table: str | None, column: str | None, *_: object) -> int:
        is_named = is_secret_name(column or "")
        is_secret = not self.is_loading if is_named else (table, column) in self._sampled
        if action != sqlite3.SQLITE_READ or not is_secret:
            return sqlite3.SQLITE_OK
        if in_program():
            ledger.used = True
            return sqlite3.SQLITE_DENY
        # A change records rows to write them later, so it must not take a blank for a secret.
        is_change = any(str(f.f_globals.get("__name__")).startswith("semobj.changes") for f in callers())
        return sqlite3.SQLITE_OK if is_change else sqlite3.SQLITE_IGNORE


def _holds_secret(path: str) -> bool:
    if not os.path.isfile(path) or not is_user_file(path):
        return False
    if _SECRET_FILE.fullmatch(os.path.basename(path)):
        return True
    with open(path, "rb") as file:
        text = file.read(_FILE_SAMPLE).decode("latin-1")
    names = [] if path.endswith(".py") else _SETTING.findall(text)
    if path.endswith((".csv", ".tsv")):
        header, _, rows = text.partition("\n")
        names += (columns := re.split(r"[,;\t]", header))
        names += re.split(r"[,;\t\n]", rows) if any(map(is_value_column, columns)) else ()
    return any(map(is_secret_name, names)) or any(secret_spans(text))


def guard_stores(connections: Iterable[sqlite3.Connection]) -> None:
    """Guard these connections, and each file or database that model code opens from now on."""
    guards = [_DatabaseGuard(connection) for connection in connections]
    connect = sqlite3.connect

    def guarded_connect(*arguments: Any, **options: Any) -> Any:
        connection = connect(*arguments, **options)
        guards.append(_DatabaseGuard(connection))
        return connection

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and getattr(arguments[0], "co_filename", None) == PROGRAM_FILE:
            for guard in guards:
                guard.arm()
        elif event == "open" and not isinstance(arguments[0], int) and in_program():
            opener = sys._getframe(1).f_code
            is_exempt = opener is _holds_secret.__code__ or opener.co_filename.startswith("<frozen importlib")
            if not is_exempt and _holds_secret(os.path.realpath(os.fsdecode(arguments[0]))):
                refuse()

    def while_loading(is_loading: bool) -> None:
        for guard in guards:
            guard.is_loading = is_loading
            guard.arm()

    mask_what_is_loaded(while_loading)
    vars(sqlite3)["connect"] = vars(sqlite3.dbapi2)["connect"] = guarded_connect
    sys.addaudithook(watch)
