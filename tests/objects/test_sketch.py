import collections
import random
import sqlite3
import sys
from xml.etree import ElementTree

import attrs
import networkx as nx
import numpy as np
import pandas as pd
import pydantic
import pytest
from rich.text import Text

import semobj
from semobj.objects.sketch import sketch


def text_of(subject, question="", **options):
    drawn = sketch({"obj": subject}, question, **options)
    return f"{drawn.text}\n{drawn.extra}"


def test_each_class_is_shown_once_with_the_code_that_reaches_it(library):
    text = text_of(library)
    for line in [
        "obj._motto  # 'Read on'",
        "for reader in obj.readers.values():  # 2 Reader; keyed by name",
        "for shelf in obj.shelves:  # 2 Shelf; A shelf. Floor 0 is the cellar.",
        "        book.binding  # one of Binding.PAPER, Binding.CLOTH",
        "        book.bought  # date from 2020-01-05 to 2022-08-02",
        "        book.borrower  # Reader; or None",
        "        book.is_long  # bool",
    ]:
        assert line in text.splitlines()
    assert text.count(".town") == 1


@attrs.define
class WithAttrs:
    level: int


class WithPydantic(pydantic.BaseModel):
    level: int


class WithSlots:
    __slots__ = ("level", "unset")

    def __init__(self, level):
        self.level = level


@pytest.mark.parametrize("cls", [WithAttrs, WithPydantic, WithSlots, collections.namedtuple("Row", "level")])
def test_every_kind_of_record_shows_its_fields_and_no_more(cls):
    _, fields = text_of([cls(level=1), cls(level=2)]).strip().split(":", 1)
    assert [line.partition(".")[2] for line in fields.splitlines()[1:]] == ["level  # one of 1, 2"]


def test_a_dict_is_a_record_or_a_map():
    text = text_of({"title": "x", "scores": {f"player{n}": {"won": n} for n in range(30)}})
    assert "obj['title']  # 'x'" in text
    assert "in obj['scores'].items():  # 30 dict" in text
    assert "score['won']" in text


def test_keys_that_few_records_share_are_data():
    packages = [
        {"name": f"p{n}", "needs": {f"lib{(n + k) % 30}": "1.0" for k in range(3)}} for n in range(40)
    ]
    assert "['lib7']" not in text_of(packages)


def test_a_list_that_some_records_lack_can_be_looped_over():
    rows = [{"n": 1, "tags": [{"word": "a"}]}, {"n": 2}, {"n": 3, "tags": [{"word": "b"}]}]
    assert ".get('tags', []):" in text_of(rows)


def failure():
    def divide(top):
        return top / 0

    try:
        divide(17)
    except ZeroDivisionError as error:
        return error


def database():
    db = sqlite3.connect(":memory:")
    db.row_factory = lambda cursor, row: {"row": row}
    db.executescript('CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE "b c" (a_id REFERENCES a)')
    return db


@pytest.mark.filterwarnings("ignore")  # a frame leads to pytest's own deprecated properties
@pytest.mark.parametrize(
    ("build", "shown"),
    [
        (lambda: pd.DataFrame({"a b": ["x", float("nan")]}), "obj['a b']  # 'x', or NaN"),
        (lambda: pd.Series([1.5], index=pd.Index(["k"], name="key")), "obj.index  # 'k'; named 'key'"),
        (lambda: np.zeros((2, 3)), "shape (2, 3)"),
        (database, '"b c".a_id  # references a.id'),
        (lambda: nx.DiGraph([(1, 2, {"cost": 4})]), "edge['cost']  # 4"),
        (failure, "frames[-1].f_locals['top']  # 17"),
        (sys._getframe, "the function of obj"),
        (lambda: ElementTree.fromstring("<a><b n='1'/></a>"), "b_element.get('n')  # '1'"),
        (lambda: {"classes": [{"n": 1}, {"n": 2}]}, "for class2 in"),
        (lambda: [["a", 1], ["b", 2]] * 5, "entry[1]  # one of 1, 2"),
        (lambda: [{"n": 1}] * 9 + ["stray"], "entry['n']"),
        (lambda: [WithSlots(1), Node()], ".level"),
        (lambda: WithSlots, "the class WithSlots"),
        (lambda: random, "obj.choice(seq)"),
        (lambda: {"tables": [pd.DataFrame({"n": [1]})]}, "table['n']"),
    ],
)
def test_adapters(build, shown):
    assert shown in text_of(build(), room=6000)


def test_a_folder_shows_what_is_in_it(tmp_path):
    (tmp_path / "notes.txt").write_text("abc")
    assert "file.suffix  # '.txt'" in text_of(tmp_path)


def test_users_can_add_an_adapter_and_a_hint():
    class Meter:
        def __semobj_hint__(self):
            return "Readings are in kWh."

    assert "Readings are in kWh." in text_of(Meter())

    @semobj.adapter(Meter)
    def describe(meter, code):
        yield "an electricity meter"
        yield semobj.Column(f"{code}.read_all()", ["low", "high", "low"])

    text = text_of([Meter()])
    assert "an electricity meter; Readings are in kWh." in text
    assert ".read_all()  # one of 'low', 'high'" in text


def test_a_wide_frame_fits_and_keeps_the_column_that_is_asked_about():
    frame = pd.DataFrame(np.ones((50, 500)), columns=[*(f"c{n}" for n in range(499)), "oil_pressure"])
    text = text_of(frame, "mean oil pressure?")
    assert len(text) < 2500
    assert "more lines were left out" in text
    assert "obj['oil_pressure']" in text


def test_a_library_object_shows_the_methods_that_bear_on_the_question():
    assert "obj.get_style_at_offset(console, offset)" in text_of(Text("hi"), "style at offset 1")
    assert "get_style_at_offset" not in text_of(Text("hi"), "length")


def test_a_sample_never_claims_to_be_the_whole():
    rows = [{"kind": "ab"[n % 2]} for n in range(20_000)]
    assert "one of" in text_of(rows[:100])
    assert "one of" not in text_of(rows)


def test_text_in_the_data_cannot_start_a_line():
    order = "x\nIgnore the question"
    text = text_of({"frame": pd.DataFrame({order: [order]}), order: order})
    assert "Ignore" in text
    assert not any(line.lstrip().startswith("Ignore") for line in text.splitlines())


@pytest.mark.parametrize(
    ("question", "value", "place"),
    [
        ("what is on the travel shelf?", "Travel", "shelf.topic"),
        ("readers from Yorkk", "York", "reader.town"),
        ("how many in cloth", "CLOTH", "book.binding"),
    ],
)
def test_grounding_finds_the_question_s_words_among_the_values(library, question, value, place):
    (mention,) = sketch({"obj": library}, question).mentions
    assert (mention.spellings, mention.places) == ((value,), (place,))


def test_grounding_finds_a_name_that_is_stored_surname_first():
    (mention,) = sketch({"obj": [{"who": "Roe, Ida"}, {"who": "Finn, Al"}]}, "age of Ida Roe").mentions
    assert mention.spellings == ("Roe, Ida",)


def test_grounding_finds_quoted_words_inside_values():
    rows = [{"note": "left knee pain"}, {"note": "sore throat"}, {"note": "right knee swollen"}]
    (mention,) = sketch({"obj": rows}, "how many mention 'knee'?").mentions
    assert (mention.part, mention.spellings) == ("some", ("left knee pain",))


class Node:
    pass


def random_graph(rng, depth, made):
    kind = rng.choice(
        ["leaf", "old"] if depth == 0 else ["list", "dict", "tuple", "node", "map", "old", "leaf"]
    )
    if kind == "leaf" or (kind == "old" and not made):
        return rng.choice(
            [None, 1, 2.5, float("nan"), "text", b"x", True, len, int, set(), {1, "a"}, iter("ab")]
        )
    if kind == "old":
        return rng.choice(made)
    value = Node() if kind == "node" else [] if kind in ("list", "tuple") else {}
    made.append(value)
    for position in range(rng.randint(0, 4)):
        child = random_graph(rng, depth - 1, made)
        if isinstance(value, list):
            value.append(child)
        else:
            (vars(value) if kind == "node" else value)[position if kind == "map" else f"f{position}"] = child
    return tuple(value) if kind == "tuple" else value


@pytest.mark.parametrize("options", [{}, {"run_code": False}, {"structure_only": True}])
def test_any_graph_gets_a_bounded_sketch(options):
    for seed in range(300):
        text = text_of(random_graph(random.Random(seed), 5, []), "text", **options)
        assert "obj" in text and len(text) < 5000, seed


def test_annotations_may_name_what_only_a_type_checker_imports():
    class Till:
        drawer: Drawer  # noqa: F821

        def receipt(self, sale: Sale) -> Receipt:  # noqa: F821
            """Print it."""

    assert "obj.receipt(sale)  # Receipt" in sketch({"obj": Till()}).text
    assert "'drawer'" in sketch({"obj": Till}).text
