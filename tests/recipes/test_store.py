import contextlib
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from benchmarks.overhead import kill_writers
from semobj import StorageError, recipes, semantic
from semobj.recipes import store

PAGES = "sum(book.pages for book in books)"
SAVED = Path(__file__).parent / "saved"


def run_sql(statement):
    with contextlib.closing(sqlite3.connect(store.path())) as database, database:
        database.execute(statement)


def test_a_store_of_version_1_opens(scripted, library):
    scripted([])
    store.path().parent.mkdir()
    shutil.copy(SAVED / "version-1.sqlite3", store.path())
    assert semantic(library).booksOn("Travel") == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b"not a database" * 99),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
        lambda file: file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\xff")),
        lambda _: run_sql("UPDATE recipes SET fields = '{\"code\": 3'"),
        lambda _: run_sql("UPDATE recipes SET fields = '{\"code\": 3}'"),
        lambda _: run_sql("DROP TABLE recipes"),
    ],
)
def test_a_damaged_store_is_set_aside_and_the_message_answered(model, library, capsys, damage):
    server = model(PAGES)
    semantic(library).totalPages()
    damage(store.path())
    damaged = store.path().read_bytes()
    assert semantic(library).totalPages() == semantic(library).totalPages() == 1070
    [aside] = store.path().parent.glob("*.damaged-*")
    assert (aside.read_bytes(), len(server.requests)) == (damaged, 2)
    assert str(aside) in capsys.readouterr().err


def test_a_newer_store_is_left_untouched(model, library, capsys):
    model(PAGES)
    semantic(library).totalPages()
    run_sql("PRAGMA user_version = 2")
    before = store.path().read_bytes()
    assert semantic(library).totalPages() == 1070
    assert capsys.readouterr().err.count("newer semobj") == 1
    with pytest.raises(StorageError, match="Upgrade"):
        recipes.forget_all()
    assert [file.read_bytes() for file in store.path().parent.iterdir()] == [before]


def test_a_home_that_cannot_be_made_costs_only_the_caching(model, library, tmp_path, capsys):
    (tmp_path / "home").write_text("a file")
    model(PAGES)
    assert semantic(library).totalPages() == semantic(library).totalPages() == 1070
    assert capsys.readouterr().err.count("cannot be written") == 1


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_store_is_still_replayed(model, library):
    server = model(PAGES)
    semantic(library).totalPages()
    store.path().chmod(0o400)
    store.path().parent.chmod(0o500)
    assert semantic(library).totalPages() == semantic(library).sumOfPages() == 1070
    assert (len(server.requests), len(recipes.known())) == (2, 1)
    store.path().parent.chmod(0o700)


def test_stored_code_is_isolated_like_any_other(model, library, project):
    model(PAGES)
    semantic(library).totalPages()
    [recipe] = recipes.known()
    store.remove([recipe])
    store.add(recipes.Recipe(**vars(recipe) | {"code": "obj.shelves.clear(); open('out', 'w')"}))
    assert semantic(library).totalPages() == 1070
    assert list(project.iterdir()) == []


def test_the_oldest_recipes_give_way(monkeypatch):
    monkeypatch.setattr(store, "MOST_RECIPES", 3)
    for name in "abcde":
        store.add(recipes.Recipe(message=name, subject="list", code="len(obj)"))
    assert [recipe.message for recipe in recipes.known()] == ["c", "d", "e"]


def test_writers_that_are_killed_leave_the_store_whole(tmp_path):
    outcome = kill_writers(tmp_path / "home", kills=16)
    assert outcome["recipes"] > 0
    assert (outcome["opened whole"], outcome["lost"], outcome["set aside"]) == (16, 0, 0)
