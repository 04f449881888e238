import sqlite3
from datetime import UTC, datetime
from typing import Literal

import pandas as pd
import pytest

from semobj import config
from semobj.agent.question import Question
from semobj.agent.trial import try_program
from semobj.tools.workbench import Workbench


def tried(subject, text, code, **options):
    question = Question(text, **options)
    bench = Workbench({"obj": subject, **question.arguments}, config.current(), text, 2000)
    return try_program(code, question, bench, mend=True)


def value_alone(code, subject):
    *setup, last = code.splitlines()
    exec("\n".join(setup), scope := {"obj": subject})
    return eval(last, scope)


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("obj.motto", "Read on"),
        ("max(b for b in books if b.is_long, key=lambda b: b.weight_grams).title", "Andes"),
        ("sum(book.pages for book in obj.shelves)", 1070),
        ("sum(obj.shelves[shelf].floor for shelf in obj.shelves)", 2),
        ("len(iter(obj.shelves))", 2),
        ("len(obj.books)", 4),
        ("sum(book.pages for book in shelf.books)", 1070),
        ("sum(1 for shelf in obj.shelves if book.is_long for book in shelf.books)", 2),
        ("sum(book.page for book in books)", 1070),
        ("sum(book.weight for book in books)", 2000),
        ("sum(book['pages'] for book in books)", 1070),
        ("sum(book.is_long() for book in books)", 2),
        ("sum(book.floor for book in books)", 6),
        ("sum(book.shelf.floor for book in books)", 6),
        ("sum(shelf.floor for book in books)", 6),
        ("[reader.town for reader in obj.readers]", ["Bath", "York"]),
        ("max(obj.readers, key=lambda reader: reader.town).name", "Bo"),
        ("obj.shelves['Travel'].floor", 2),
        ("sum(book.borrower.town == 'York' for book in books)", 2),
        ("sum(book.borrower == 'Bo' for book in books)", 2),
        ("sum(book.binding == 'cloth' for book in books)", 1),
        ("sum(book.binding == Binding.CLOTH for book in books)", 1),
        ("next(shelf for shelf in obj.shelves if shelf.topic == 'travel').floor", 2),
        ("sum(book.bought > '2022-01-01' for book in books)", 2),
        ("books = [book for book in books if book.is_long]\nreturn len(books)", 2),
        ("  total = mean(book.pages for book in books)", 267.5),
    ],
)
def test_a_mechanical_fault_is_mended_into_code_that_runs_alone(library, code, value):
    trial = tried(library, "tell me", code)
    assert (trial.findings, trial.value) == ((), value)
    assert value_alone(trial.code, library) == value


def test_all_members_of_a_tree_have_a_name():
    class Part:
        def __init__(self, *parts):
            self.parts = list(parts)

    assert tried(Part(Part(Part(), Part()), Part()), "tell me", "len(all_parts)").value == 5


def test_a_field_of_an_inner_object_is_taken_only_when_the_question_means_it(library):
    code = "[book.town for book in books if book.borrower]"
    assert tried(library, "where do the borrowers live", code).value == ["Bath", "York", "York"]
    assert tried(library, "where were the books printed", code).blocked


@pytest.mark.parametrize(
    "code",
    [
        "sum(row['blood'] == 'A+' for row in obj)",
        "sum(row['is_active'] for row in obj)",
        "sum(row['sales_2024'] for row in obj)",
        "sum(row['discount'] for row in obj)",
        "sum(not row['score'] < 5 for row in obj)",
    ],
)
def test_no_mend_changes_what_a_program_means(code):
    row = {"blood": "A-", "is_inactive": True, "sales_2023": 4, "discount_code": 1001, "score": None}
    trial = tried([row, row | {"score": 7}, row], "tell me", code)
    assert (trial.code, bool(trial.findings)) == (code, True)


def test_a_count_that_comes_in_a_list_is_not_counted_again():
    assert tried([{"stock": 70}], "how many in stock?", "[row['stock'] for row in obj]").value == 70


def test_a_measure_is_not_taken_for_an_id():
    rows = [{"id": 1, "idle": 3}, {"id": 3, "idle": 0}, {"id": 4, "idle": 1}]
    assert tried(rows, "longest wait", "max(row['idle'] for row in obj if row['id'])").value == 3


def test_an_explicit_answer_wins():
    assert tried([1, 2], "tell me", "answer = sum(obj)\nn = len(obj)").value == 3


def test_a_command_changes_the_real_container(library):
    assert "shelves" in tried(library, "drop one", "shelves.pop()", is_command=True).value.diff
    assert "only a copy" in tried(library, "drop one", "books.pop()", is_command=True).objections


def test_chosen_records_are_removed_from_every_list_that_holds_them(library):
    library.shelves[0].related, library.shelves[1].related = [], list(library.shelves[0].books)
    code = "chosen = []\nfor book in books:\n  if book.pages < 99:\n    chosen.append(book)\ndiscard(chosen)"
    tried(library, "drop the thin ones", code, is_command=True).value.apply()
    assert library.shelves[0].books == library.shelves[1].related == []
    assert len(library.shelves[1].books) == 3


def test_a_column_is_changed_in_the_frame_and_not_in_a_copy():
    frame = pd.DataFrame({"n": [1.0, None]})
    tried(frame, "fill gaps", "obj['n'].fillna(0, inplace=True)", is_command=True).value.apply()
    assert frame["n"].tolist() == [1, 0]


@pytest.mark.parametrize("floor", ["room['floor']", "guest['floor']"])
def test_a_field_is_found_through_a_reference_by_name(floor):
    rooms = [{"name": name, "floor": level} for level, name in enumerate(["Elm", "Oak", "Yew"])]
    hotel = {"rooms": rooms, "guests": [{"stays": name} for name in ["Oak", "Yew", "Yew"]]}
    assert tried(hotel, "tell me", f"[{floor} for guest in obj['guests']]").value == [1, 2, 2]


def test_untidy_spellings_count_as_one_value():
    towns = ["Rome", "Rome", " rome", "ROME ", "Oslo", "Oslo", "Oslo", None]
    frame = pd.DataFrame({"town": towns})
    assert tried(frame, "how many in rome?", "(obj['town'] == 'rome').sum()").value == 4
    assert tried(frame, "commonest", "obj['town'].value_counts().idxmax()").value == "Rome"
    rows = [{"town": town} for town in towns]
    assert tried(rows, "how many in rome?", "sum(row['town'] == 'Rome' for row in obj)").value == 4


def test_a_follow_up_keeps_the_earlier_conditions(library):
    def doubts(code):
        earlier = "sum(book.pages > 300 for book in books)"
        return tried(library, "how many of those are lent?", code, earlier_code=earlier).objections

    assert "keep its condition `book.pages > 300`" in doubts("sum(bool(b.borrower) for b in books)")
    assert not doubts("sum(bool(b.borrower) and b.pages > 300 for b in books)")


def test_a_sketch_is_isolated_even_when_evaluations_are_not():
    numbers = iter(range(5))
    Workbench({"obj": numbers}, config.Settings(isolation="none"), "", 500)
    assert next(numbers) == 0


def test_a_list_that_some_records_lack_counts_as_empty():
    rows = [{"n": 1, "tags": [{"word": "a"}]}, {"n": 2}, {"n": 3, "tags": [{"word": "b"}]}]
    assert tried(rows, "tags", "[tag['word'] for row in obj for tag in row['tags']]").value == ["a", "b"]


def test_a_key_that_the_question_names_is_found_elsewhere_in_a_document():
    settings = {"server": {"port": 80}, "client": {"limits": {"retries": 4, "lazy": True}}}
    assert tried(settings, "retries", "obj['server']['retries']").value == 4
    assert tried(settings, "attempts", "obj['server']['retries']").blocked


def test_a_guard_against_missing_text_need_not_match():
    frame = pd.DataFrame({"vet": ["Roe", "Finn"]})
    assert tried(frame, "vets", "list(obj[obj['vet'] != 'nan']['vet'])").findings == ()


@pytest.mark.parametrize(
    ("question", "code", "title"),
    [
        ("newest book", "min(books, key=lambda book: book.bought)", "Gobi"),
        ("oldest book", "max(books, key=lambda book: book.bought)", "Odes"),
        ("oldest book", "min(books, key=lambda book: book.bought)", "Odes"),
        (
            "thickest volume",
            "t = Counter()\nfor book in books:\n t[book.pages] += 1\nmax(t, key=t.get)",
            "Andes",
        ),
    ],
)
def test_a_ranking_runs_the_way_that_was_asked(library, question, code, title):
    assert tried(library, question, code).value.title == title


def test_a_measure_in_the_filter_of_a_ranking_becomes_its_key(library):
    library.shelves[1].topic = "Art"
    code = "max(shelf.topic for shelf in obj.shelves if len(shelf.books) > 0)"
    assert tried(library, "fullest shelf", code).value is library.shelves[1]


def test_a_tally_by_count_counts_each_record_once(library):
    library.shelves[0].books[0].pages = 9000
    tally = "for shelf in shelves:\n for book in shelf.books: t[shelf] += book.pages"
    code = f"t = Counter()\n{tally}\nmax(t, key=t.get)"
    assert tried(library, "top shelf by book count", code).value.topic == "Travel"
    assert tried(library, "top shelf by pages", code).value.topic == "Poetry"


def test_a_field_is_named_by_its_noun():
    rows = [{"fee": 5, "cancelled": True}, {"fee": 7, "cancelled": False}]
    trial = tried(rows, "total fee without cancellations", "sum(row['fee'] for row in obj)")
    assert "speaks of `" in trial.objections


def test_the_first_letter_of_a_cell_is_not_the_cell():
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE t AS SELECT 'drama' AS kind")
    code = "obj.execute('SELECT kind FROM t').fetchone()[0][0]"
    assert [tried(db, asked, code).value for asked in ("which kind", "initial of the kind")] == ["drama", "d"]


@pytest.mark.parametrize("source", ["shelf.books", "shelf.borrowers"])
def test_what_the_members_point_to_can_be_looped_over(library, source):
    code = f"[borrower.name for shelf in obj.shelves if shelf.floor == 0 for borrower in {source}]"
    assert tried(library, "tell me", code).value == ["Ann"]


def test_a_loop_variable_is_the_member_that_the_question_names(library):
    assert tried(library, "town of Bo", "reader.town").value == "York"


def test_a_key_is_found_in_the_nested_record():
    rows = [{"meta": {"id": n}, "size": n} for n in (1, 2, 3)]
    assert tried(rows, "ids", "[row['id'] for row in obj]").value == [1, 2, 3]


@pytest.mark.parametrize(
    ("question", "code", "value"),
    [
        ("how many books are long?", "[book for book in books if book.is_long]", 2),
        (
            "name of the reader who has the fewest books",
            "t = Counter(b.borrower for b in books)\nmin(t, key=t.get).name",
            "Ann",
        ),
        ("which town comes up most?", "Counter(r.town for r in readers).most_common(1)", "Bath"),
    ],
)
def test_an_answer_is_put_into_the_question_s_form(library, question, code, value):
    assert tried(library, question, code).value == value


def test_when_is_answered_with_a_moment():
    assert tried({"at": 1_600_000_000_000}, "when was it?", "obj['at']").value == datetime(
        2020, 9, 13, 12, 26, 40, tzinfo=UTC
    )


def test_a_row_of_one_cell_is_unwrapped():
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE t AS SELECT 5 AS n")
    assert tried(db, "how many rows?", "obj.execute('SELECT count(*) FROM t')").value == 1
    db.execute("INSERT INTO t VALUES (6)")
    assert tried(db, "how many rows?", "obj.execute('SELECT count(*) FROM t').fetchall()").value == 2
    assert "No table has `size`" in tried(db, "size", "obj.execute('SELECT size FROM t')").objections


@pytest.mark.parametrize(
    ("question", "code", "doubt"),
    [
        ("shelves of law", "[s for s in obj.shelves if s.topic == 'Law']", "the values there are"),
        ("books from York", "[b for b in books if b.title == 'York']", "is a value of `reader.town`"),
        (
            "lent books",
            "[b for b in books for s in obj.shelves if b.borrower == s]",
            "compares Reader with Shelf",
        ),
        ("how many travel books?", "len(books)", "names 'Travel'"),
        ("how many were bought in 2022?", "len(books)", "says 2022"),
        ("how many books?", "len(obj.shelves[0].books)", "picked by position"),
        ("which book is longest?", "max(book.pages for book in books)", "a measure of it"),
        ("longest book", "max(books, key=lambda book: book.is_long)", "2 tie for first place"),
        ("town with most books", "max(obj.readers.values(), key=lambda r: r.name)", "asks for a town"),
        ("total pages", "sum(book.weight_grams for book in books)", "speaks of `book.pages`"),
        ("total weight in grams", "sum(book.weight_grams for book in books) / 1000", "Mind the unit"),
        ("biggest book", "max(book.title for book in books)", "by the alphabet"),
        (
            "the one with most pages",
            "t = Counter()\nfor s in shelves:\n for b in s.books:t[b.pages] += b.pages\nmax(t, key=t.get)",
            "is a measure",
        ),
        ("readers' towns", "[next(reader for reader in readers).town]", "only the first match"),
        (
            "which shelf is fullest?",
            "t = Counter()\nfor shelf in shelves:\n for b in books: t[b.binding] += 1\nmax(t, key=t.get)",
            "the tally is by",
        ),
        ("is there a long book?", "len(books)", "yes or no"),
        (
            "readers of the library",
            "n = 0\nfor reader in obj.readers:\n    n += 1\nn",
            "does not ask how many",
        ),
        ("total weight in kg", "sum(book.weight_grams for book in books)", "weight_grams / 1000"),
        ("titles", "for book in books:\n    print(book.title)", "found nothing"),
    ],
)
def test_doubts(library, question, code, doubt):
    trial = tried(library, question, code)
    assert not trial.blocked
    assert doubt in trial.objections


@pytest.mark.parametrize(
    ("question", "code"),
    [
        (
            "how many cloth books does Ann have?",
            "sum(b.borrower is obj.readers['Ann'] and b.binding.name == 'CLOTH' for b in books)",
        ),
        ("how many have 1000 pages?", "sum(book.pages == 1000 for book in books)"),
        ("which floor is Poetry on?", "next(s.floor for s in obj.shelves if s.topic == 'Poetry')"),
        ("total weight in kg", "sum(book.weight_grams for book in books) / 1000"),
        ("how many books per shelf?", "{shelf.topic: len(shelf.books) for shelf in obj.shelves}"),
        ("titles", "found = []\nfor book in books:\n    found.append(book.title)\nfound"),
    ],
)
def test_sound_programs_raise_no_doubt(library, question, code):
    assert tried(library, question, code).findings == ()


@pytest.mark.parametrize(
    "code", ["4", "len(obj.shelves)\n['Odes', 'Nile']", "rows = pd.DataFrame({'n': [1]})\nrows.n.sum()"]
)
def test_a_result_that_does_not_come_from_the_subject_is_blocked(library, code):
    assert tried(library, "tell me", code).blocked


def test_an_unused_argument_is_doubted(library):
    trial = tried(
        library, "books of `given_reader`", "books", arguments={"given_reader": library.readers["Bo"]}
    )
    assert "given_reader" in trial.objections


def test_on_a_table_which_asks_for_the_naming_cell():
    frame = pd.DataFrame({"name": ["a", "b"], "size": [1, 2]})
    assert "cell that names it" in tried(frame, "who is biggest?", "obj.loc[obj['size'].idxmax()]").objections
    assert tried(frame, "how many are B?", "(obj['name'] == 'B').sum()").value == 1


@pytest.mark.parametrize(
    ("returns", "code", "value"),
    [
        (int, "obj['n'].sum()", 3),
        (list[float], "obj['n']", [1.0, 2.0]),
        (dict[int, int], "obj['n']", {0: 1, 1: 2}),
        (float | None, "len(obj)", 2.0),
        (Literal["n"], "obj.columns[0]", "n"),
        (int, "obj['n'].mean()", None),
        (int, "len(obj) > 1", None),
        (list[str], "obj['n']", None),
    ],
)
def test_returns(returns, code, value):
    trial = tried(pd.DataFrame({"n": [1, 2]}), "tell me", code, returns=returns)
    assert trial.blocked if value is None else repr(trial.value) == repr(value)


@pytest.mark.parametrize(
    ("question", "code", "value"),
    [
        ("thickest volume", "max(book.pages for book in books)", lambda library: library.shelves[1].books[0]),
        (
            "largest number of pages",
            "max(book.pages for book in books)",
            lambda library: library.shelves[1].books[0].pages,
        ),
        (
            "when was the last one bought?",
            "max(books, key=lambda book: book.bought)",
            lambda library: max(book.bought for shelf in library.shelves for book in shelf.books),
        ),
    ],
)
def test_the_result_is_the_thing_or_the_measure_or_the_moment_as_asked(library, question, code, value):
    trial = tried(library, question, code)
    assert (trial.value, trial.findings) == (value(library), ())


def test_a_tag_counts_among_others_unless_the_question_says_only():
    posts, code = (
        [{"tags": ["new"]}, {"tags": ["new", "hot"]}, {"tags": []}],
        "sum(p['tags'] == ['new'] for p in obj)",
    )
    assert tried(posts, "how many are new?", code).value == 2
    assert tried(posts, "how many are only new?", code).value == 1


def test_a_tie_in_a_frame_is_a_doubt():
    frame = pd.DataFrame({"team": ["a", "b", "c"], "goals": [3, 3, 1]})
    assert "2 tie" in tried(frame, "best team", "obj.loc[obj['goals'].idxmax(), 'team']").objections
    mistaken = "len(obj[obj['team'] == obj['goals'].idxmin()])"
    assert "obj['goals'].idxmin()` never" in tried(frame, "how many?", mistaken).objections
    assert not tried(frame, "worst team", "obj.loc[obj['goals'].idxmin(), 'team']").findings


def test_a_search_in_a_column_ignores_case_and_gaps():
    frame = pd.DataFrame({"remark": ["Late again", "too late", None, "fine"]})
    assert tried(frame, "how many say late?", "len(obj[obj['remark'].str.contains('late')])").value == 2


def test_a_programs_own_import_comes_before_the_definitions_that_need_it():
    frame = pd.DataFrame({"due": ["25/03/2024", "01/02/2024"]})
    trial = tried(frame, "first due", "import pandas as pd\nobj['due'].min()")
    assert trial.value == value_alone(trial.code, frame) == pd.Timestamp(2024, 2, 1)


@pytest.mark.parametrize(
    ("question", "condition", "is_doubted"),
    [
        ("just the long ones", "book.is_long", True),
        ("just the long ones", "book.is_long and book.bought.year == 2022", False),
        ("and in 2020?", "book.bought.year == 2020", False),
        ("and in 2022?", "book.bought.year == 2022", True),
        ("and the long ones in any year?", "book.is_long", False),
        ("how many books are long?", "book.is_long", False),
    ],
)
def test_a_follow_up_keeps_each_condition_that_it_does_not_replace(library, question, condition, is_doubted):
    count = "sum(1 for shelf in obj.shelves for book in shelf.books if {})"
    earlier = count.format("book.bought.year == 2022")
    assert (
        bool(tried(library, question, count.format(condition), earlier_code=earlier).findings) == is_doubted
    )


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("max(bill['cost'] for bill in obj)", 10.5),
        ("min(obj, key=lambda bill: bill['cost'])['due']", "2024-03-02"),
        ("sum(entry['cost'] for entry in obj)", 21.5),
        ("sum(bill['due'].month == 3 for bill in obj)", 2),
        ("sum(1 for bill in obj if bill['late'])", 1),
    ],
)
def test_parsed_json_is_mended_where_it_holds_text_or_lacks_a_key(code, value):
    bills = [
        {"cost": "9", "due": "2024-03-01", "late": True},
        {"cost": "2", "due": "2024-03-02"},
        {"cost": "10.5", "due": "2024-04-01"},
    ]
    trial = tried(bills, "?", code)
    assert (trial.value, trial.findings) == (value, ())


def test_dates_as_text_in_a_frame_are_parsed_when_a_program_needs_that():
    frame = pd.DataFrame({"due": ["2024-03-01", "2023-04-01"]})
    assert tried(frame, "?", "(obj['due'].dt.year == 2024).sum()").value == 1


def test_the_largest_file_is_not_its_size_and_a_name_is_not_a_number():
    files = [{"path": "a", "file_size_mm": 3}, {"path": "b", "file_size_mm": 5}]
    code = "max(one['file_size_mm'] for one in obj)"
    assert tried(files, "largest file", code).value is files[1]
    assert tried(files, "largest file size", code).value == 5
    assert "asks for a name" in tried(files, "name of the first", "obj[0]['file_size_mm']").objections


def test_several_rows_may_be_asked_for_by_their_number():
    frame = pd.DataFrame({"minutes": [3, 9, 5]})
    assert not tried(frame, "Which two took the most minutes?", "obj.nlargest(2, 'minutes')").findings


def test_the_newest_is_not_chosen_by_the_alphabet_and_its_field_is_given_if_asked_for(library):
    question = "title of the newest book"
    assert "nothing of time" in tried(library, question, "max(books, key=lambda b: b.title)").objections
    newest = max((book for shelf in library.shelves for book in shelf.books), key=lambda book: book.bought)
    assert tried(library, question, "max(books, key=lambda b: b.bought)").value == newest.title


@pytest.mark.parametrize(
    ("code", "is_doubted"),
    [
        ("obj['paid'].max()", True),
        ("obj.sort_values('day')['who'].iloc[-1]", True),
        ("pd.to_datetime(obj['day'], format='mixed').max()", True),
        ("pd.to_datetime(obj['day'], dayfirst=True).max()", False),
        ("pd.to_datetime(obj['day'], format='%d/%m/%Y').max()", False),
        ("obj['paid'].str.strip('$').astype(float).max()", False),
        ("obj['paid'].nunique()", False),
    ],
)
def test_amounts_and_dates_are_not_ordered_as_text(code, is_doubted):
    frame = pd.DataFrame(
        {"who": ["a", "b"], "paid": ["$9.00", "$10.00"], "day": ["01/12/2024", "25/03/2024"]}
    )
    bench = Workbench({"obj": frame}, config.current(), "which?", 2000)
    assert ("Begin with" in try_program(code, Question("which?"), bench, mend=False).objections) == is_doubted


def test_a_command_that_only_rebinds_its_subject_is_told_so():
    frame = pd.DataFrame({"n": [1, 2]})
    assert "inplace=True" in tried(frame, "drop ones", "obj = obj[obj['n'] > 1]", is_command=True).objections
