import array
import collections
import datetime
import decimal
import email.policy
import fractions
import functools
import json
import os
import pathlib
import pickle
import random
import re
import sys
import types
import uuid

import numpy
import pandas
import pytest

from semobj.config import Settings
from semobj.errors import CannotAnswer, EvaluationError
from semobj.sandbox.identity import reachable
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.packing import pack
from semobj.sandbox.program import run_program
from semobj.sandbox.unpacking import unpack
from tests.sandbox import subjects
from tests.sandbox.subjects import Book, Library, Loan, Node, Scratch, Shelf, ShelfError, Slotted, evaluate


def sent(value):
    limit = sys.getrecursionlimit()
    try:
        return unpack(pack(value, {}, forked=False), {}.__getitem__)
    finally:
        sys.setrecursionlimit(limit)


@pytest.fixture(params=["small", "large"])
def library(request):
    """A large graph is pinned only when the result needs it."""
    library = Library()
    if request.param == "large":
        library.ballast = [[n] for n in range(2000)]
    return library


def test_live_objects_come_back_at_any_depth(library, mode):
    code = (
        "{'in': [(obj.books[1], obj.stock)], obj.books[0]: obj.loans, 'of': (type(obj), obj.books[0].shelf)}"
    )
    result = evaluate(library, code, mode)
    [(book, stock)] = result["in"]
    assert book is library.books[1]
    assert stock is library.stock
    assert result[library.books[0]] is library.loans
    assert result["of"] == (Library, Shelf.TOP)


def test_identity_survives_reordering_and_freed_addresses(library, isolated):
    code = """
last = obj.books[-1]
obj.books.reverse()
kind = type(obj.books.pop())
del obj.stock, obj.by_reader, obj.loans
[obj.books[0], *(kind('new', n) for n in range(50)), *({'n': n} for n in range(50))]
"""
    first, *new = evaluate(library, code, isolated)
    assert first is library.books[-1]
    assert [one.pages for one in new[:50]] == [one["n"] for one in new[50:]] == list(range(50))


def test_a_container_that_the_code_changed_comes_back_as_changed(library, isolated):
    books = list(library.books)
    assert evaluate(library, "obj.books.reverse()\nobj.books", isolated) == books[::-1]
    assert evaluate(library, "obj.books.reverse()\nobj.stock", isolated) is library.stock
    assert library.books == books


def test_frames_and_arrays_are_live_until_the_code_changes_them():
    book = Book("Kim", 1)
    frame, numbers = pandas.DataFrame({"n": [2, 1], "book": [book, None]}), numpy.array([2, 1])
    assert evaluate(frame, "obj.sum(numeric_only=True)\nobj") is frame
    assert list(evaluate(frame, "obj['m'] = 1\nobj")) == ["n", "book", "m"]
    assert evaluate(frame, "obj.loc[0, 'n'] = 5\nobj").n[0] == 5
    assert evaluate(numbers, "obj.sort()\nobj").tolist() == [1, 2]
    shallow = evaluate(frame, "obj.copy(deep=False)")
    assert shallow.book[0] is book
    shallow.loc[0, "n"] = 9
    assert frame.n.tolist() == numbers.tolist() == [2, 1]


def test_a_plain_result_does_not_pin_a_large_graph(monkeypatch):
    forking = pytest.importorskip("semobj.sandbox.forking")
    walks = []
    monkeypatch.setattr(forking, "reachable", lambda roots: walks.append(1) or reachable(roots))
    rows = [[n] for n in range(2000)]
    assert evaluate(rows, "import decimal\n[len(obj), ('a', decimal.Decimal(1))]") == [2000, ("a", 1)]
    assert not walks
    assert evaluate(rows, "obj.pop()") is rows[-1]
    assert walks


def test_a_program_that_is_run_again_finds_its_object_wherever_that_is_now():
    rows = [[[n]] for n in range(300)]

    def run():
        code = "pick = obj[-1]\nwhile type(pick[0]) is list: pick = pick[0]\npick"
        job = functools.partial(run_program, code)
        return run_isolated(job, {"obj": rows}, Settings(), live=True, code=code).value

    assert run() is run() is rows[-1][0]
    rows.append([[[[1]]]])
    assert run() is run() is rows[-1][0][0][0]


def test_text_of_a_class_that_was_made_on_the_fly_comes_back_plain(isolated):
    mail = email.message_from_string("From: ann@example.org\nSubject: Hi\n\n", policy=email.policy.default)
    code = "obj['From'], dict(obj.items()), type('Count', (int,), {})(3)"
    sender, headers, count = evaluate(mail, code, isolated)
    assert (sender, headers["Subject"], count) == ("ann@example.org", "Hi", 3)
    assert [*map(type, (sender, headers["Subject"], count))] == [str, str, int]


def test_without_live_the_result_is_a_copy(isolated):
    library = Library()
    book = evaluate(library, "obj.books[0]", isolated, live=False)
    assert book is not library.books[0]
    assert (type(book), vars(book)) == (Book, vars(library.books[0]))


def test_definitions_come_back_by_reference(mode):
    class Local:
        pass

    local = Local()
    local.function = lambda: 1
    code = "import json\n[type(obj)(), obj.function, json, json.dumps, len, type(None)]"
    new, *definitions = evaluate(local, code, mode)
    assert type(new) is Local
    assert definitions == [local.function, json, json.dumps, len, type(None)]
    assert type(evaluate(local, "type(obj)()", mode, live=False)) is Local


def test_nested_iterators_become_lists_but_a_live_generator_stays(isolated):
    numbers = (n for n in range(3))
    assert evaluate([numbers], "obj[0], zip('a', 'b'), {'k': 1}.keys()", isolated) == (
        numbers,
        [("a", "b")],
        ["k"],
    )


def test_a_jobs_own_arguments_are_not_mistaken_for_live_objects(isolated):
    job = functools.partial(subjects.collect, [])
    assert run_isolated(job, {"obj": [1, 2]}, Settings(isolation=isolated), live=True) == [2]


def test_a_jobs_errors(mode):
    with pytest.raises(CannotAnswer, match=r"^no such data$") as caught:
        run_isolated(subjects.decline, {}, Settings(isolation=mode))
    assert caught.value.reason == "no such data"
    with pytest.raises(EvaluationError, match=r"^KeyError: 'missing'$"):
        run_isolated(subjects.fail, {}, Settings(isolation=mode))


@pytest.mark.parametrize(
    "value",
    [
        [
            None,
            True,
            10**30,
            1.5,
            1j,
            "\ud800",
            b"x",
            ...,
            range(3),
            slice(1),
            bytearray(2),
            frozenset([(1,)]),
        ],
        [datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC), datetime.timedelta(1), datetime.time(1)],
        [
            decimal.Decimal("1.10"),
            fractions.Fraction(1, 3),
            uuid.UUID(int=5),
            pathlib.Path("a"),
            re.compile("a"),
        ],
        [collections.Counter("aab"), collections.OrderedDict(b=1, a=2), collections.deque([1], 3), {1}],
        [
            collections.defaultdict(list, a=[1]),
            types.SimpleNamespace(a=1),
            array.array("i", [1]),
            re.I | re.M,
        ],
        [Loan(Book("Kim", 1, Shelf.LOW), datetime.date.min), ShelfError(1, width=2), OSError(2, "gone", "a")],
        [collections.namedtuple("Row", "a b")(1, 2)],
        [
            numpy.float32(1),
            numpy.arange(6).reshape(2, 3).T,
            numpy.ma.array([1], mask=[1]),
            numpy.dtype("M8[s]"),
        ],
        [pandas.NA, pandas.NaT, pandas.Timestamp("2024", tz="UTC"), pandas.period_range("2024", periods=2)],
        [
            pandas.DataFrame({"a": ["x", "y"], "b": [1, 2], "c": [1.5, None]})
            .set_index(["a", "b"])
            .convert_dtypes()
        ],
        [
            pandas.cut(pandas.Series([1, 5]), 2).value_counts(),
            pandas.date_range("2024", periods=2, freq="ME"),
        ],
    ],
)
def test_new_values_are_rebuilt(value):
    assert repr(sent(value)) == repr(value)


def test_cycles_sharing_and_long_chains_are_rebuilt():
    ring = ([],)
    ring[0].append(ring)
    chain = functools.reduce(lambda following, _: Node(following), range(5000), None)
    first, second, node = sent([ring, ring, chain])
    assert first is second is first[0][0]
    length = 0
    while node:
        node, length = node.following, length + 1
    assert length == 5000


def test_a_new_value_runs_no_code_in_the_parent(tmp_path, isolated):
    path = tmp_path / "kept"
    path.touch()
    with pytest.raises(EvaluationError, match="a new Scratch, which has a finalizer"):
        evaluate(Scratch, "obj(path)", isolated, path=str(path))
    code = "import os\nclass Trap:\n    def __reduce__(self): return os.remove, (path,)\nTrap()"
    with pytest.raises(EvaluationError, match="'Trap', which the code defined"):
        evaluate(None, code, isolated, path=str(path))
    assert path.exists()


def test_state_that_is_kept_in_c_is_not_dropped_silently():
    with pytest.raises(EvaluationError, match="a new Random"):
        sent(random.Random(1))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([("named", "os", "getcwd"), ("call", [(0,)], False)], "would call getcwd"),
        ([("named", "os.path", "join"), ("call", [(0,), "a"], False)], "would call join"),
        ([("named", Scratch.__module__, "Scratch"), ("blank", [(0,)])], "not plain data"),
        ([("named", "builtins", "type"), ("member", [(0,), 1])], "no enumeration"),
        ([("named", "this", "")], "only the code has imported"),
        ([("live", 0), ("items", 0, [1])], "did not make"),
        ([("live", 0), ("fields", 0, ["a", 1])], "did not make"),
        ([os.getcwd], "it names"),
    ],
)
def test_the_parent_checks_a_reply_for_itself(steps, message):
    live = []
    with pytest.raises(EvaluationError, match=message):
        unpack(pickle.dumps((steps, None)), lambda key: live)
    assert live == []


def random_graph(rng):
    nodes = [
        rng.choice([list, dict, set, collections.deque, Node, Slotted])() for _ in range(rng.randint(1, 60))
    ]
    edits = []
    for index, node in enumerate(nodes):
        other, at = rng.choice(nodes), f"obj[{index}]"
        match node:
            case list() | collections.deque():
                node.extend([other, rng.random(), (other,)])
                edits.append(rng.choice([f"{at}.pop()", f"{at}.reverse()", f"{at}.append(obj)"]))
            case dict():
                node.update(a=other, b=index)
                edits.append(rng.choice([f"del {at}['a']", f"{at}['b'] += 1", f"{at}.clear()"]))
            case set():
                node.add(index)
                edits.append(rng.choice([f"{at}.add(None)", f"{at}.pop()"]))
            case _:
                node.left = other
                edits.append(rng.choice([f"del {at}.left", f"{at}.left = 0", f"{at}.right = obj"]))
    return nodes, rng.sample(edits, rng.randint(1, len(edits)))


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_change_nothing_and_results_stay_live(seed, isolated):
    rng = random.Random(seed)
    graphs = [random_graph(rng) for _ in range(10)]
    everything = [nodes for nodes, _ in graphs]
    before = pickle.dumps(everything)
    code = "\n".join(f"obj = graphs[{n}]\n" + "\n".join(edits) for n, (_, edits) in enumerate(graphs))
    result = evaluate(
        None, code + "\n[node for nodes in graphs for node in nodes]", isolated, graphs=everything
    )
    assert pickle.dumps(everything) == before
    assert list(map(id, result)) == [id(node) for nodes in everything for node in nodes]
