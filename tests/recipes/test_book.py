import shutil
from datetime import date
from pathlib import Path

import pytest

import semobj
from semobj import CannotAnswer, StorageError, UsageError, recipes, semantic
from semobj.frontends.cli import main
from semobj.recipes import pinned
from tests.library import Library

BOOKS_ON = "sum(len(shelf.books) for shelf in obj.shelves if shelf.topic == given_str)"
SAVED = (Path(__file__).parent / "saved" / "version-1.toml").read_text()


@pytest.fixture
def file(project):
    semobj.configure(recipes="pinned")
    return project / "semobj-recipes.toml"


def test_a_pinned_recipe_needs_no_model_and_no_home(model, library, project, tmp_path, monkeypatch):
    model(BOOKS_ON)
    semantic(library).booksOn("Poetry")
    (project / ".git").mkdir()
    (project / "scripts").mkdir()
    monkeypatch.chdir(project / "scripts")
    assert recipes.pin("booksOn") == project / "semobj-recipes.toml"
    shutil.rmtree(tmp_path / "home")
    semobj.configure(model="unreachable", base_url=None)
    assert [semantic(library).booksOn(topic) for topic in ("Travel", "Law")] == [3, 0]
    assert not (tmp_path / "home").exists()


def test_with_pinned_recipes_only_a_miss_is_an_error_that_says_why(file, library):
    file.write_text(SAVED)
    with pytest.raises(CannotAnswer, match=r"No recipe for Library.totalPages\(\) is pinned"):
        semantic(library).totalPages()
    library.annex = []
    with pytest.raises(CannotAnswer, match=r"Library\.annex is new"):
        semantic(library).booksOn("Travel")


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: "\n\n" + text.replace("\n", "  \n\n").replace("'''  \n", "'''\n").rstrip(),
    ],
)
def test_a_file_of_version_1_loads_however_it_was_saved(file, library, edit):
    file.write_bytes(edit(SAVED).encode())
    assert semantic(library).booksOn("Travel") == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('subject = "Library"', "subject = Library"),
        ('subject = "Library"', "subject = 3"),
        ('subject = "Library"', 'colour = "red"\nsubject = "Library"'),
        ('variable = "given_str"', 'variable = "given str"'),
        ("shelf.topic ==", "shelf.topic ="),
        ("version = 1", 'version = "1"'),
        ("booksOn", "b\xf6oksOn"),
    ],
)
def test_a_faulty_edit_names_its_line(file, library, old, new):
    file.write_bytes(SAVED.replace(old, new).encode("latin-1"))
    line = SAVED[: SAVED.index(old)].count("\n") + 1
    with pytest.raises(StorageError, match=f"line {line}:"):
        semantic(library).booksOn("Travel")


@pytest.mark.parametrize(
    ("text", "said"),
    [("version = 2\nnew = 1", "newer"), ("#" * pinned.LARGEST_BYTES + "#", "2 MB"), ("a = 1", "version")],
    ids=["newer", "large", "foreign"],
)
def test_a_newer_oversized_or_foreign_file_is_refused_and_kept(model, library, project, text, said):
    model(BOOKS_ON)
    semantic(library).booksOn("Poetry")
    (file := project / "other.toml").write_text(text)
    with pytest.raises(StorageError, match=said):
        recipes.pin("booksOn", file)
    assert file.read_text() == text


def test_pinning_and_unpinning_keep_the_rest_of_the_file(model, library, project):
    (file := project / "semobj-recipes.toml").write_text(
        edited := SAVED.replace("\ncode", "\n# Checked.\ncode")
    )
    model("\"'''\\\\ \x7f é\".join(shelf.topic for shelf in obj.shelves)")
    text = semantic(library).joinedTopics()
    recipes.pin(), recipes.pin()
    assert [one.message for one in pinned.load(file)] == ["booksOn", "joinedTopics"]
    semobj.configure(recipes="pinned")
    assert semantic(library).joinedTopics() == text
    assert recipes.unpin("joined_topics") == 1
    assert file.read_text() == edited


def test_a_lasting_correction_outranks_a_pinned_recipe(model, library, project):
    (project / "semobj-recipes.toml").write_text(SAVED)
    model("sum(shelf.topic == given_str for shelf in obj.shelves)")
    recipes.correct("booksOn", "a shelf counts as one")
    assert semantic(library).booksOn("Travel") == 1


@pytest.mark.parametrize("method", [False, True])
@pytest.mark.parametrize(
    "code",
    [
        "(b.title for b in books if b.borrower is given_reader and b.bought > given_since)",
        "answer = []\nfor b in books:\n    if b.borrower is given_reader and b.bought > given_since:\n"
        "        answer.append(b.title)",
    ],
)
def test_an_export_is_plain_python_that_gives_the_same(model, library, code, method):
    model(code)
    bo, since = library.readers["Bo"], date(2022, 1, 1)
    assert semantic(library).titlesLentTo(bo, since=since) == ["Gobi"]
    exec(recipes.export("titlesLentTo", method=method), names := {})
    assert names["titlesLentTo" if method else "titles_lent_to"](library, bo, since=since) == ["Gobi"]


def test_an_export_refuses_arguments_that_its_code_was_not_written_for(model, library):
    model("sum(date(2022, 1, 1) <= b.bought < date(2023, 1, 1) for b in books)")
    semantic(library).countBought(year=2022)
    exec(recipes.export("countBought"), names := {})
    assert names["count_bought"](Library(), year=2022) == 2
    with pytest.raises(ValueError, match="year=2022"):
        names["count_bought"](Library(), year=2021)


def test_the_commands_list_show_and_forget(model, library, capsys):
    server = model(BOOKS_ON)
    semantic(library).booksOn("Poetry")
    for command, said in [
        ("", "Library.booksOn(<str>)  (scripted)"),
        ("show Library.books_on", BOOKS_ON),
        ("export booksOn --method", "def booksOn(self, given_str):"),
        ("correct booksOn by topic", "with your words"),
        ("list", "means: by topic"),
        ("forget booksOn", "Forgot 1"),
    ]:
        assert main(["recipes", *command.split()]) == 0
        assert said in capsys.readouterr().out
    semantic(library).booksOn("Poetry")
    assert len(server.requests) == 2
    assert main(["recipes", "show", "bookOn"]) == main(["recipes", "shew"]) == 2
    assert "Did you mean 'booksOn'?" in capsys.readouterr().err


@pytest.mark.parametrize("act", [recipes.show, recipes.forget, recipes.pin, recipes.unpin, recipes.export])
@pytest.mark.parametrize("name", ["nothing", 3])
def test_an_unknown_name_is_a_usage_error(act, name):
    with pytest.raises(UsageError):
        act(name)
