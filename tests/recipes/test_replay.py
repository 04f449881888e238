import dataclasses
import os
import random
import sqlite3
import subprocess
import sys
import threading
from datetime import date
from pathlib import Path

import pandas
import psutil
import pytest

import semobj
from semobj import CannotAnswer, ask, recipes, semantic
from semobj.api import sending
from semobj.generators import finish
from semobj.recipes import replaying, store
from tests.library import Binding, Book, Library, Reader
from tests.loopback import call

LONGEST = "max(books, key=lambda book: book.pages)"
PAGES = "sum(book.pages for book in books)"
ROOT = Path(__file__).parents[2]


def new_book(title="Atlas", pages=900):
    return Book(title, pages, 100, Binding.CLOTH, date(2023, 1, 1))


def jobs(*states):
    return [{"id": number, "state": state, "cost": 2.0} for number, state in enumerate(states)]


@pytest.mark.parametrize("isolation", ["fork", "copy"])
def test_a_repeated_message_makes_no_request_and_sees_the_data_as_it_is(model, library, isolation):
    server = model(LONGEST, isolation=isolation)
    assert semantic(library).longestBook() is library.shelves[1].books[0]
    library.shelves[0].books.append(atlas := new_book())
    assert semantic(library).longest_book() is atlas
    assert len(server.requests) == 1


def test_a_later_process_replays_and_loads_no_back_end(model, library):
    server = model(PAGES)
    semantic(library).totalPages()
    program = (
        "import sys, semobj, tests.library as l; print(semobj.semantic(l.Library()).totalPages(), "
        "[m for m in ('openai', 'httpx2', 'xllamacpp', 'tiktoken', 'IPython', 'jedi', 'semobj.agent.loop') "
        "if m in sys.modules])"
    )
    settings = {"SEMOBJ_MODEL": "scripted", "SEMOBJ_BASE_URL": server.url, "PYTHONPATH": str(ROOT)}
    said = subprocess.check_output([sys.executable, "-c", program], env=os.environ | settings, text=True)
    assert (said.strip(), len(server.requests)) == ("1070 []", 1)


def test_a_replay_changes_nothing_and_can_be_followed_up(model, library):
    server = model("books = obj.shelves[-1].books\nbooks.pop()", "len(obj.shelves)")
    last = semantic(library).lastBook()
    answer = finish(sending(library, "lastBook", (), {}))
    assert answer.value is last is library.shelves[1].books[2]
    assert ([step.tool for step in answer.steps], answer.usage.requests) == (["recipe"], 0)
    answer.ask("how many shelves?")
    assert "books.pop()" in str(server.requests[-1])


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_replays_leave_no_process_or_thread_behind(model, library):
    model(PAGES)
    semantic(library).totalPages()
    children, threads = set(psutil.Process().children()), set(threading.enumerate())
    assert {semantic(library).totalPages() for _ in range(10)} == {1070}
    for thread in set(threading.enumerate()) - threads:
        thread.join(60)
    assert set(psutil.Process().children()) <= children and set(threading.enumerate()) <= threads


def test_random_changes_of_the_data_never_give_a_stale_answer(model, library):
    server = model("sum(b.pages for b in books if b.borrower is given_reader)")
    chance, readers = random.Random(3), list(library.readers.values())
    for _ in range(15):
        reader, shelf = chance.choice(readers), chance.choice(library.shelves)
        books = [book for shelf in library.shelves for book in shelf.books]
        assert semantic(library).pagesLentTo(reader) == sum(b.pages for b in books if b.borrower is reader)
        chance.choice(books).borrower = chance.choice([None, *readers])
        shelf.books[: chance.randrange(2)] = [new_book(f"Book {chance.random()}", chance.randrange(500))]
    assert len(server.requests) == 1


def test_data_may_empty_out_and_fill_up(model):
    server = model("sum(job['state'] == 'failed' for job in obj)")
    for states in ("failed done done", "done", "", "failed queued failed"):
        assert semantic(jobs(*states.split())).numberOfFailedJobs() == states.count("failed")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "test"),
    [("teaCount", "'tea' in row['name'].lower()"), ("soldIn2023", "row['day'][:4] == '2023'")],
)
def test_new_names_and_days_are_only_data(model, name, test):
    server = model(f"sum({test} for row in obj)")
    rows = [{"name": "Teapot", "day": "2023-05-01"}, {"name": "Mug", "day": "2024-01-09"}]
    assert getattr(semantic(rows), name)() == 1
    assert getattr(semantic([*rows, {"name": "Tea tin", "day": "2023-08-02"}]), name)() == 2
    assert len(server.requests) == 1


def test_the_keys_of_a_map_are_data(model):
    server = model("sum(obj.values())")
    for scores in ({"ann": 1, "bo": 2}, {"cy": 5}, {"ann": 1, "di": 2.5, "ed": 3}):
        assert semantic(scores).totalScore() == sum(scores.values())
    assert len(server.requests) == 1


def test_a_missing_value_does_not_make_a_map_a_record(model):
    server = model("sum(score or 0 for score in obj.values())")
    assert semantic({"ann": 1, "bo": None}).totalScore() == 1
    assert semantic({"ann": 1, "bo": None, "cy": 3}).totalScore() == 4
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("read", "code"),
    [
        (lambda text: [line.split(",") for line in text.split()], "sum(int(row[{}]) for row in obj[1:])"),
        (str, "sum(int(line.split(',')[{}]) for line in obj.splitlines()[1:])"),
    ],
)
def test_rows_under_another_header_ask_again(model, read, code):
    model(code.format(1))
    assert semantic(read("size,price\n1,10\n2,20")).totalPrice() == 30
    model(code.format(0))
    assert semantic(read("size,price\n3,50\n4,10")).totalPrice() == 60
    assert semantic(read("price,size\n70,1\n10,2")).totalPrice() == 80


@pytest.mark.parametrize("setting", [{"instructions": "count in tens"}, {"model": "another"}])
def test_other_instructions_or_another_model_ask_again(model, library, setting):
    server = model(PAGES)
    semantic(library).totalPages()
    semobj.configure(**setting)
    semantic(library).totalPages(), semantic(library).totalPages()
    assert len(server.requests) == 2


def every_book(change):
    return lambda library: [change(book) for shelf in library.shelves for book in shelf.books]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda library: setattr(library, "archive", []), "Library.archive is new"),
        (every_book(lambda book: setattr(book, "torn_out", 3)), "Book.torn_out is new"),
        (every_book(lambda book: delattr(book, "bought")), "Book.bought is gone"),
        (every_book(lambda book: setattr(book, "pages", str(book.pages))), "held number, and now holds str"),
        (lambda library: setattr(library.shelves[0].books[0], "pages", float("nan")), "missing values"),
        (lambda library: setattr(library.shelves[0].books[0], "pages", 410), "2 tie"),
        (lambda library: library.shelves.clear(), "its code failed (ValueError"),
    ],
)
def test_a_change_of_shape_or_a_failure_asks_again_and_says_so(model, library, capsys, change, said):
    server = model(LONGEST, call("decline", reason="unsure"))
    semantic(library).longestBook()
    change(library)
    with pytest.raises(CannotAnswer):
        semantic(library).longestBook()
    assert len(server.requests) == 2
    assert said in (notice := capsys.readouterr().err) and "Asking the model again" in notice


def test_a_tie_that_the_model_stood_by_is_no_reason_to_ask(model, library):
    server = model(LONGEST)
    library.shelves[0].books[0].pages = 410
    assert semantic(library).longestBook() is semantic(library).longestBook()
    assert len(server.requests) == 2  # the doubt went back once


def test_two_subjects_of_one_class_name_keep_a_recipe_each(model):
    one, other = (dataclasses.make_dataclass("Box", [name])([1, 2, 4]) for name in ("grams", "parts"))
    server = model("sum(obj.grams)", "len(obj.parts)")
    assert [semantic(box).overallSize() for box in (one, other, one, other)] == [7, 3, 7, 3]
    assert len(server.requests) == 2


@pytest.mark.parametrize("states", ["FAILED done", "failed Failed done", "error done"])
def test_a_value_in_another_spelling_or_vocabulary_asks_again(model, states):
    model("sum(job['state'] == 'failed' for job in obj)", "sum(job['state'] != 'done' for job in obj)")
    semantic(jobs("failed", "done", "done")).numberOfFailedJobs()
    assert semantic(jobs(*states.split())).numberOfFailedJobs() == len(states.split()) - 1


def test_a_reading_of_the_states_is_redone_when_there_is_a_new_state(model):
    server = model("sum(job['state'] != 'done' for job in obj)")
    for states in ("done open", "open open done", "done open dropped", "dropped open"):
        semantic(jobs(*states.split())).backlogSize()
    assert len(server.requests) == 2


def test_a_guess_made_on_empty_data_is_not_trusted(model):
    model("sum(job['state'] == 'failed' for job in obj)", "sum(job['state'] == 'error' for job in obj)")
    assert semantic([]).numberOfFailedJobs() == 0
    assert semantic(jobs("error", "done")).numberOfFailedJobs() == 1


def test_a_frame_may_gain_rows_but_not_columns(model):
    server = model("int(obj.query('town == \"Bath\"')['sold'].sum())")
    frame = pandas.DataFrame({"town": ["Bath", "York", "Bath"], "sold": [1, 2, 4]})
    assert semantic(frame).soldInBath() == 5
    assert semantic(pandas.concat([frame, frame])).soldInBath() == 10
    assert len(server.requests) == 1
    semantic(frame.assign(returned=1)).soldInBath()
    assert len(server.requests) == 2


def test_a_database_may_gain_rows_but_not_columns(model):
    server = model("obj.execute('select sum(n) from sales where town = ?', (town,)).fetchone()[0] or 0")
    database = sqlite3.connect(":memory:")
    database.executescript("create table sales(town, n); insert into sales values ('Bath', 1), ('York', 2)")
    assert semantic(database).soldIn(town="Bath") == 1
    database.execute("insert into sales values ('York', 5)")
    assert semantic(database).soldIn(town="York") == 7
    assert len(server.requests) == 1
    semantic(database).soldIn(town="york")
    database.execute("alter table sales add column returned")
    semantic(database).soldIn(town="York")
    assert len(server.requests) == 3
    database.close()


@pytest.mark.parametrize(
    ("code", "first", "second", "expected"),
    [
        ("sum(b.pages >= least for b in books)", 400, 100, 3),
        ("sum(b.pages >= 400 for b in books)", 400, 100, 3),
        ("sum(len(s.books) for s in shelves if s.topic == 'Poetry')", "Poetry", "Travel", 3),
    ],
)
def test_a_recipe_takes_other_arguments(model, library, code, first, second, expected):
    server = model(code)
    assert semantic(library).countBooks(least=first) == 1
    assert semantic(library).countBooks(least=second) == expected
    assert len(server.requests) == 1


def test_keywords_may_come_in_any_order(model, library):
    server = model("sum(least <= b.pages <= most for b in books)")
    assert semantic(library).countBooks(least=0, most=100) == 1
    assert semantic(library).countBooks(most=330, least=200) == 2
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("code", "first", "second"),
    [
        ("sum(date(2022, 1, 1) <= b.bought < date(2023, 1, 1) for b in books)", 2022, 2021),
        ("sum(b.bought.year >= given and b.bought < date(2023, 1, 1) for b in books)", 2022, 2021),
        ("sum(date(2022, 7, 1) <= b.bought <= date(2022, 9, 30) for b in books)", "2022Q3", "2022Q4"),
        ("sum(len(s.books) for s in shelves if s.topic == 'Poetry')", "poetry", "travel"),
        ("sum(s.topic == 'Poetry' and s.floor < 2 for s in shelves)", "Poetry", "Travel"),
        ("sum(b.pages / 100 > 100 for b in books)", 100, 3),
        ("given = 300\nsum(b.pages > given for b in books)", 300, 100),
        ("sum(b.is_long for b in books)", True, False),
        ("sum(b.bought > date(2022, 1, 1) for b in books)", date(2022, 1, 1), date(2020, 1, 1)),
    ],
)
def test_code_with_an_argument_written_in_is_reused_only_for_that_argument(
    model, library, code, first, second
):
    server = model(code)
    semantic(library).countBooks(given=first)
    asked = len(server.requests)
    semantic(library).countBooks(given=first)
    assert len(server.requests) == asked
    semantic(library).countBooks(given=second)
    assert len(server.requests) > asked


@pytest.mark.parametrize("other", ["Ann", "poetry", 3])
def test_an_argument_of_another_sort_asks_again(model, library, other):
    model("sum(s.topic == given for s in shelves)", "len(obj.shelves) + len([given])")
    assert semantic(library).countFor(given="Poetry") == 1
    assert semantic(library).countFor(given=other) == 3


def test_an_argument_that_the_data_lacks_is_asked_about_once(model):
    server = model("sum(job['state'] == given_str for job in obj)")
    send = semantic(jobs("open", "done", "open")).numberOfJobs
    assert [send(state) for state in ("open", "failed", "failed", "done", "failed")] == [2, 0, 0, 1, 0]
    assert len(server.requests) == 2


def test_code_written_for_an_absent_argument_does_not_find_nothing_for_any_other(model):
    model("sum(job['state'] == given_str for job in obj)", "sum(job['cost'] > 1 for job in obj if given_str)")
    send = semantic(jobs("open", "done")).numberOfJobs
    assert [send(kind) for kind in ("failed", "done", "costly")] == [0, 1, 2]


def test_a_search_takes_any_part_of_a_value(model):
    server = model("sum(given_str.lower() in job['state'].lower() for job in obj)")
    send = semantic(jobs("open", "done", "open")).countWith
    assert [send(part) for part in ("open", "OPEN", "op", "ne")] == [2, 2, 2, 1]
    assert len(server.requests) == 1


def test_a_listed_argument_in_another_spelling_asks_again(model):
    model(
        "sum(job['state'] in given_list for job in obj)",
        "sum(job['state'] in [one.lower() for one in given_list] for job in obj)",
    )
    send = semantic(jobs("open", "done", "open")).countIn
    assert [send(states) for states in (["open"], ["done", "lost"], ["Open"])] == [2, 1, 2]


DAYS = [{"day": day} for day in ("2024-01-05", "2024-03-07", "2023-03-07")]


@pytest.mark.parametrize("start", ["given_str", "'2024-01-05'"])
def test_any_date_may_be_given_if_it_is_written_alike(model, start):
    server = model(f"sum(row['day'] >= {start} for row in obj)", call("decline", reason="unsure"))
    send = semantic(DAYS).countSince
    assert [send(day) for day in ("2024-01-05", "2024-02-01", "2020-02-02")] == [2, 1, 3]
    assert len(server.requests) == 1
    for other in ("01-02-2024", "2024-2-1"):
        with pytest.raises(CannotAnswer):
            send(other)


@pytest.mark.parametrize("holder", [list, pandas.DataFrame])
def test_dates_that_the_data_writes_in_another_way_ask_again(model, capsys, holder):
    code = "max(row['day'] for row in obj)" if holder is list else "obj['day'].max()"
    model(code, call("decline", reason="unsure"))
    assert semantic(holder(DAYS)).latestDay() == "2024-03-07"
    assert semantic(holder([*DAYS, {"day": "2025-11-30"}])).latestDay() == "2025-11-30"
    with pytest.raises(CannotAnswer):
        semantic(holder([{"day": "07/03/2024"}, {"day": "27/03/2020"}])).latestDay()
    assert "now holds str like 9/9/9999" in capsys.readouterr().err


AMOUNTS = "sum(float(re.sub(r'[^0-9.]', '', row['text'])) for row in obj)"
MONTHS = "sum(int(row['text'][3:5]) for row in obj)"


@pytest.mark.parametrize(
    ("code", "alike", "value", "other", "said"),
    [
        (AMOUNTS, ["£1,200.50", "£3.00", "£7.25"], 1210.75, "(£1,000.00)", "written with ("),
        (AMOUNTS, ["£1,200.50", "£3.00", "£7.25"], 1210.75, "£1.000,00", "written like 9,9"),
        (AMOUNTS, ["£1,200.50", "£3.00", "£7.25"], 1210.75, "-£4.00", "written with -"),
        (MONTHS, ["25/03/2024", "01/02/2024", "13/04/2024"], 9, "03/25/2024", "written month first"),
    ],
)
def test_amounts_and_dates_in_another_notation_ask_again(model, capsys, code, alike, value, other, said):
    model(code, call("decline", reason="unsure"))
    rows = [{"text": text} for text in alike]
    semantic(rows[:2]).total()
    assert semantic(rows).total() == value
    with pytest.raises(CannotAnswer):
        semantic([*rows, {"text": other}]).total()
    assert said in capsys.readouterr().err


def test_labels_with_digits_are_no_notation(model):
    server = model("float(len({row['plate'] for row in obj}))")
    rows = [{"plate": plate} for plate in ("AB12", "CD34", "EF56", "GH78", "IJ90")]
    assert (semantic(rows[:4]).plates(), semantic(rows).plates(), len(server.requests)) == (4, 5, 1)


def test_a_choice_among_many_values_is_not_kept(model):
    lands = [*(f"Land {first}{second}" for first in "abcdef" for second in "uvwxyz"), "France", "Spain"]
    model("sum(order['land'] in ('France', 'Spain') for order in obj)")
    assert semantic([{"land": land} for land in lands * 2]).europeanOrders() == 4
    assert recipes.known() == []


def test_a_notice_spells_out_escape_sequences_of_the_data(model, capsys):
    model("len(obj)")
    semantic(jobs("open", "done", "open")).numberOfJobs()
    semantic([job | {"\x1b[2J": 1} for job in jobs("open", "done", "open")]).numberOfJobs()
    assert "obj[].\\x1b[2J is new" in capsys.readouterr().err


TODAY = date.today()


@pytest.mark.parametrize(
    ("name", "programs"),
    [
        ("numberOfOldBooks", [f"sum((date{TODAY.timetuple()[:3]} - b.bought).days > 9 for b in books)"]),
        ("numberOfOldBooks", [f"sum(str(b.bought) < '{TODAY}' for b in books)"]),
        ("boughtThisMonth", ["sum(b.bought.month == 7 for b in books)"]),
        ("longestBook", ["obj.shelves[1].books[0]"]),
        ("longestBook", ["where = 1\nbooks[where]"]),
        ("newestBook", ["books[-1]"]),
        ("sadBooks", ["[books[i] for i in (0, 2)]"]),
        ("sadBooks", ["[book for i, book in enumerate(books) if i in {0, 2}]"]),
        ("longestBook", ["next(b for b in books if b.title == 'Andes')"]),
        ("keenestReader", ["obj.readers['Bo']"]),
        ("meanFloor", ["sum(shelf.floor for shelf in shelves) / 2"]),
        ("meanPages", [f"{PAGES} / 4"]),
        (
            "longestBook",
            [call("evaluate", code="max(b.pages for b in books)"), "[b for b in books if b.pages == 410]"],
        ),
        (
            "busiestPlace",
            [call("evaluate", code="obj.readers"), "[r.town for r in readers if r.town == 'York']"],
        ),
    ],
)
def test_code_with_a_date_position_or_finding_written_in_is_not_kept(model, library, capsys, name, programs):
    library.shelves[1].books.append(library.shelves[0].books.pop())
    model(*programs)
    getattr(semantic(library), name)()
    assert recipes.known() == []


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("numberOfOldBooks", "sum((date.today() - b.bought).days > 365 for b in books)"),
        ("boughtIn2022", "sum(date(2022, 1, 1) <= b.bought < date(2023, 1, 1) for b in books)"),
        ("busiestMonth", "Counter(str(b.bought)[:7] for b in books).most_common(1)[0][0]"),
        ("firstShelf", "obj.shelves[0]"),
        ("longestBook", "sorted(books, key=lambda book: book.pages)[-1]"),
        ("keenestReader", "Counter(b.borrower for b in books if b.borrower).most_common(1)[0][0]"),
        ("townOfBo", "obj.readers['Bo'].town"),
        ("meanKilograms", "round(sum(b.weight_grams for b in books) / len(books) / 1000, 2)"),
    ],
)
def test_code_that_finds_its_own_way_is_kept(model, library, name, code):
    model(code)
    getattr(semantic(library), name)()
    assert [recipe.message for recipe in recipes.known()] == [name]


@pytest.mark.parametrize(
    ("subject", "name", "code"),
    [
        ({"town": "Bath", "near": ["Bath", "York", "Bath"]}, "neighbourCount", "obj['near'].count('Bath')"),
        ({"rate": 0.19, "amounts": [10, 20]}, "taxDue", "sum(obj['amounts']) * 0.19"),
        ([{"season": n % 9 + 1} for n in range(30)], "latestGames", "[g for g in obj if g['season'] == 9]"),
        ("Please pay AB-17 soon", "invoiceCode", "obj.split()[2]"),
    ],
)
def test_code_with_a_value_copied_from_the_sketch_is_not_kept(model, subject, name, code):
    model(code)
    assert getattr(semantic(subject), name)()
    assert recipes.known() == []


def test_a_class_that_explains_itself_differently_asks_again(model):
    till = dataclasses.make_dataclass("Till", ["amounts"], namespace={"__doc__": "Amounts are in euros."})
    model("sum(obj.amounts)", "sum(obj.amounts) / 100")
    assert semantic(till([200, 300])).takings() == 500
    till = dataclasses.make_dataclass("Till", ["amounts"], namespace={"__doc__": "Amounts are in cents."})
    assert semantic(till([200, 300])).takings() == 5


def test_words_chosen_after_reading_the_items_are_not_kept(model, capsys):
    model("[note for note in obj if 'awful' in note]")
    semantic(["what an awful day", "what a fine day"]).gloomyNotes()
    assert recipes.known() == []
    assert "gloomyNotes() is not kept" in capsys.readouterr().err


def test_a_question_in_words_is_no_recipe(model, library):
    model(PAGES)
    ask(library, "total pages")
    assert recipes.known() == []


@pytest.mark.parametrize(
    ("words", "is_forgotten"),
    [
        ("no, by weight", True),
        ("I meant by weight", True),
        ("by weight, not pages", True),
        ("who has it?", False),
    ],
)
def test_a_correction_forgets_the_recipe(model, library, words, is_forgotten):
    model(LONGEST, "max(books, key=lambda book: book.weight_grams).borrower")
    semantic(library).biggestBook()
    ask(Library(), "no, this is another library")
    assert recipes.known()
    ask(library, words)
    assert (recipes.known() == []) == is_forgotten


def test_a_lasting_correction_reaches_the_model_once(model, library):
    server = model(LONGEST, "min(books, key=lambda book: book.pages)")
    semantic(library).bestBook()
    recipes.correct("bestBook", "the fewest pages")
    assert semantic(library).bestBook() is semantic(library).bestBook() is library.shelves[0].books[0]
    assert len(server.requests) == 2
    assert "the fewest pages" in server.requests[1]["messages"][-1]["content"]
    recipes.forget("bestBook")
    semantic(library).bestBook()
    assert "the fewest pages" not in str(server.requests[2])


def test_no_value_or_secret_is_stored(model, tmp_path):
    key = "sk-" + "A1b2" * 8
    users = [{"name": name, "password": f"hunter2-{name}", "town": "Bath"} for name in ("Zelda", "Yorick")]
    model("[u['name'] for u in obj if u['town'] == town and given_secret]", instructions=f"my key is {key}")
    assert semantic(users).namesIn(town="Bath", token="t0ps3cret-token") == ["Zelda", "Yorick"]
    assert recipes.known()
    saved = b"".join(file.read_bytes() for file in (*(tmp_path / "home").iterdir(), recipes.pin()))
    assert not [text for text in (key, "hunter2", "t0ps3cret", "Zelda", "Bath") if text.encode() in saved]


def test_a_field_that_has_become_a_secret_is_not_read(model):
    model("obj.town.upper()", call("decline", reason="secret"))
    reader = Reader("Ann", "Bath")
    assert semantic(reader).townInCapitals() == "BATH"
    reader.town = "sk-" + "A1b2" * 8
    with pytest.raises(CannotAnswer):
        semantic(reader).townInCapitals()


@pytest.mark.parametrize(
    "code",
    [
        "len(obj[0]['password'])",
        "list(obj[0].values())",
        "str(obj[0])",
        "dict(obj[0])",
        "import os\nlen(obj) + len(os.environ['SERVICE' + '_TOKEN'])",
    ],
)
def test_stored_code_that_was_altered_gets_no_secret(model, monkeypatch, code):
    monkeypatch.setenv("SERVICE_TOKEN", "t0ps3cret-token")
    model("len(obj)")
    users = [{"name": "Ann", "password": "hunter2"}]
    semantic(users).numberOfUsers()
    store.add(dataclasses.replace(recipes.known()[0], code=code))
    assert semantic(users).numberOfUsers() == 1


def test_an_argument_that_names_a_secret_field_does_not_read_it(model):
    model("len(obj[given_str])")
    send = semantic({"name": "Ann", "password": "hunter2-xyz"}).lengthOf
    assert send("name") == 3
    with pytest.raises(CannotAnswer):
        send("password")


def test_a_secret_of_the_subject_that_is_passed_as_an_argument_stays_from_the_model(model):
    server = model(call("decline", reason="secret"))
    user = {"name": "Ann", "password": "hunter2-xyz"}
    with pytest.raises(CannotAnswer):
        semantic(user).anyMatch(user["password"], near="Bath")
    assert "hunter2" not in str(server.requests) and "near 'Bath'" in str(server.requests)


def test_a_replay_that_can_carry_no_secret_does_not_mask_the_graph(model, monkeypatch):
    model("sum(job['state'] == 'open' for job in obj)")
    semantic(jobs("open")).numberOfOpenJobs()
    monkeypatch.setattr(replaying, "run_masked", None)
    assert semantic(jobs("open", "open", "done")).numberOfOpenJobs() == 2


def test_a_replay_that_is_shown_or_followed_up_hides_secrets(model):
    server = model("max(obj, key=lambda user: user['age'])", "len(obj)")
    users = [{"age": 3, "password": "hunter2-x", "note": "was hunter2-x"}]
    assert semantic(users).oldestUser() is semantic(users).oldestUser() is users[0]
    answer = finish(sending(users, "oldestUser", (), {}))
    answer.ask("how many users?")
    assert "hunter2" not in f"{answer.text} {answer.steps} {server.requests}"


def test_an_answer_by_the_models_judgement_is_not_kept(model, library, monkeypatch):
    model(PAGES)
    monkeypatch.setattr(semobj.Answer, "basis", "judged")
    semantic(library).totalPages()
    assert recipes.known() == []


@pytest.mark.parametrize("off", ["off", False, "0"])
def test_when_off_nothing_is_read_or_written(model, library, tmp_path, off):
    server = model(PAGES, recipes=off)
    semantic(library).totalPages()
    assert not (tmp_path / "home").exists()
    semobj.configure(recipes="on")
    semantic(library).totalPages()
    semobj.configure(recipes=off)
    semantic(library).totalPages()
    assert len(server.requests) == 3


def test_a_year_is_not_taken_for_the_month_that_the_code_was_written_for(model):
    visits = [date(2024, 3, 1), date(2024, 4, 1)]
    count = "sum(day.{} == given_int for day in obj)"
    server = model(count.format("month"), count.format("year"))
    assert [semantic(visits).countIn(number) for number in (3, 5, 2024, 4)] == [1, 0, 2, 1]
    assert len(server.requests) == 2


def test_code_from_a_model_that_saw_values_is_not_used_when_none_are_shared(model, library):
    server = model(PAGES, PAGES)
    semantic(library).totalPages()
    semobj.configure(share="structure")
    assert semantic(library).totalPages() == semantic(library).totalPages() == 1070
    assert len(server.requests) == 2
