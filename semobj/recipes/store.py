"""The recipes of this user, in one SQLite file that several processes may use at once."""

import contextlib
import json
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

from semobj import config
from semobj.errors import StorageError
from semobj.models.notice import announce
from semobj.recipes.recipe import Recipe, from_fields, spelling

VERSION = 1
MOST_RECIPES = 5000
_MOST_VARIANTS = 4
_WAIT_SECONDS = 5
_TABLES = (
    "CREATE TABLE recipes (id INTEGER PRIMARY KEY, key TEXT, model TEXT, only TEXT, code TEXT, fields TEXT)",
    "CREATE INDEX recipes_by_key ON recipes (key)",
    "CREATE TABLE corrections (subject TEXT, message TEXT, words TEXT, PRIMARY KEY (subject, message))",
)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def path() -> Path:
    return config.home_folder() / "recipes.sqlite3"


def find(wanted: Recipe) -> tuple[list[Recipe], str]:
    """Return the recipes with this key and model, newest first, and the user's correction of the message."""

    def read(database: sqlite3.Connection) -> tuple[list[Recipe], str]:
        query = "SELECT words FROM corrections WHERE subject = ? AND message = ?"
        correction = database.execute(query, _named(wanted.subject, wanted.message)).fetchone()
        query = "SELECT fields FROM recipes WHERE key = ? AND model = ? ORDER BY id DESC"
        recipes = _recipes(database.execute(query, (wanted.key, json.dumps(wanted.model))))
        return recipes, str(json.loads(correction[0])) if correction else ""

    return _using(read, (list[Recipe](), ""))


def everything() -> list[Recipe]:
    return _using(lambda database: _recipes(database.execute("SELECT fields FROM recipes ORDER BY id")), [])


def corrections() -> list[tuple[str, str, str]]:
    """Return the class, the message and the words of each correction."""

    def read(database: sqlite3.Connection) -> list[tuple[str, str, str]]:
        rows = database.execute("SELECT subject, message, words FROM corrections ORDER BY 1, 2")
        return [(json.loads(subject), json.loads(name), json.loads(words)) for subject, name, words in rows]

    return _using(read, [])


def add(recipe: Recipe) -> None:
    """Keep a recipe in the place of any with the same code. Past the limits, the oldest give way."""

    def write(database: sqlite3.Connection) -> None:
        _delete(database, [recipe])
        row = _identity(recipe)
        database.execute(
            "INSERT INTO recipes VALUES (NULL, ?, ?, ?, ?, ?)", (*row, json.dumps(recipe.as_fields()))
        )
        oldest = (
            "DELETE FROM recipes WHERE id IN (SELECT id FROM recipes {} ORDER BY id DESC LIMIT -1 OFFSET ?)"
        )
        database.execute(
            oldest.format("WHERE key = ? AND model = ? AND only = ?"), (*row[:3], _MOST_VARIANTS)
        )
        database.execute(oldest.format(""), (MOST_RECIPES,))

    _using(write, None, writing=True)


def remove(recipes: Iterable[Recipe]) -> None:
    if doomed := list(recipes):
        _using(lambda database: _delete(database, doomed), None, writing=True)


def set_correction(subject: str, message: str, words: str) -> None:
    """Keep the user's words on what a message means. No words remove the correction."""

    def write(database: sqlite3.Connection) -> None:
        row = _named(subject, message)
        database.execute("DELETE FROM corrections WHERE subject = ? AND message = ?", row)
        if words:
            database.execute("INSERT INTO corrections VALUES (?, ?, ?)", (*row, json.dumps(words)))

    _using(write, None, writing=True)


def _named(subject: str, message: str) -> tuple[str, str]:
    # Every text is stored as JSON, since SQLite takes no lone surrogate.
    return json.dumps(subject), json.dumps(spelling(message))


def _identity(recipe: Recipe) -> tuple[str, ...]:
    return recipe.key, *map(json.dumps, (recipe.model, recipe.only, recipe.code))


def _delete(database: sqlite3.Connection, recipes: Iterable[Recipe]) -> None:
    query = "DELETE FROM recipes WHERE key = ? AND model = ? AND only = ? AND code = ?"
    database.executemany(query, map(_identity, recipes))


def _recipes(rows: Iterable[tuple[str]]) -> list[Recipe]:
    return [from_fields(json.loads(fields)) for (fields,) in rows]


def _using[T](work: Callable[[sqlite3.Connection], T], nothing: T, *, writing: bool = False) -> T:
    """Do the work in one transaction. Reading creates no file, and a damaged store gives way to a new one."""
    file = path()
    try:
        if writing:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        elif not file.exists():
            return nothing
        for _ in range(1 + writing):
            try:
                return _transaction(file, work, nothing, writing)
            except (sqlite3.DatabaseError, ValueError, TypeError, RecursionError) as error:
                if getattr(error, "sqlite_errorcode", _DAMAGE[0]) & 0xFF not in _DAMAGE:
                    raise
                _set_aside(file, error)
    except (OSError, sqlite3.Error) as error:
        raise StorageError(
            f"The recipes in {file} cannot be {'written' if writing else 'read'} "
            f"({getattr(error, 'strerror', error)}). SEMOBJ_HOME moves them."
        ) from None
    return nothing


def _transaction[T](file: Path, work: Callable[[sqlite3.Connection], T], nothing: T, writing: bool) -> T:
    # Even a reader must be able to write, to roll back what a killed writer left half done.
    address = f"{file.as_uri()}?mode={'rwc' if writing else 'rw'}"
    connection = sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
    with contextlib.closing(connection) as database:
        database.execute("PRAGMA secure_delete = ON")
        database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        [(version,)] = database.execute("PRAGMA user_version")
        if version > VERSION:
            raise StorageError(
                f"The recipes in {file} were saved by a newer semobj, and are left as they are. "
                "Upgrade semobj to use them, or set SEMOBJ_HOME to another folder."
            )
        if version < 1:
            if database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise ValueError("it holds other tables")
            if not writing:
                return nothing
            for statement in (*_TABLES, f"PRAGMA user_version = {VERSION}"):
                database.execute(statement)
        result = work(database)
        database.execute("COMMIT")
        return result


def _set_aside(file: Path, damage: Exception) -> None:
    aside = file.with_name(f"{file.name}.damaged-{time.strftime('%Y%m%d')}-{uuid.uuid4().hex[:6]}")
    with contextlib.suppress(FileNotFoundError):  # Another process was first, or there is no journal.
        file.rename(aside)
        announce(f"The store of recipes was damaged ({damage}). It is kept as {aside}, and a new one begins.")
        Path(f"{file}-journal").rename(f"{aside}-journal")
