import datetime
import importlib
import posixpath
import sys
import textwrap
from collections import ChainMap
from collections.abc import ItemsView

import pytest

from semobj import EvaluationError, UsageError, config
from semobj.tracing.probes import Probe
from semobj.tracing.probing import probe
from semobj.tracing.snapshots import Preview

SHOP = """\
import asyncio, functools, threading, time

def line_price(qty, unit):
    return qty*unit

def total(cart):
    result = 0
    for qty, unit in cart:
        result += line_price(qty, unit)
    return result

cart = [(2, 3), (-1, 10), (4, 1)]

def bare(function):
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper

class Base:
    def size(self):
        return 1

class Box(Base):
    def __init__(self):
        self.__items = []
        self.added = 0
    def add(self, item):
        self.__items.append(item)
        self.added += 1
    def size(self):
        return super().size() + len(self.__items)
    @property
    def double(self):
        return self.added * 2
    @classmethod
    def make(cls, n):
        return n + 1

@functools.lru_cache
def cached(n):
    return n + 1

@bare
def hidden(n):
    return n + 1

def adder(step):
    def add(n):
        return n + step
    return add

add_one = adder(1)
low, high = (lambda n: n - 1), (lambda n: n + 1)

def counted(n):
    yield n + 1

async def later(n):
    await asyncio.sleep(0)
    return n + 1

def squares(numbers, limit):
    return [n * n for n in numbers]

def grow(rows):
    for n in range(2):
        rows[0].append(n)
    return rows

def same(value):
    return value

def spin(n):
    for i in range(n):
        pass

def forever():
    n = 0
    while True:
        try:
            n += 1
            time.sleep(60)
        except:
            pass

def in_thread():
    worker = threading.Thread(target=same, args=[1], name="worker")
    worker.start()
    worker.join()

def nap():
    time.sleep(0.02)
"""


@pytest.fixture
def shop(cell):
    return cell(SHOP)


def values(run, expression):
    return [hit.value for hit in run.hits[expression]]


def test_hits_keep_their_order_across_probes_and_nothing_changes(shop, isolated):
    code = shop["line_price"].__code__
    run = probe("total(cart)", {shop["line_price"]: ["qty * unit"], shop["total"]: ["result"]}, shop)
    assert (run.value, run.error) == (0, None)
    assert values(run, "qty * unit") == values(run, "(qty*unit)") == [6, -10, 4]
    assert [hit.value for hit in run.log] == [0, 0, 6, 6, 6, -10, -4, -4, 4, 0, 0]
    assert [(hit.function, hit.line) for hit in run.log[:3]] == [
        ("total", 7),
        ("total", 9),
        ("line_price", 4),
    ]
    assert shop["line_price"].__code__ is code


def test_every_kind_of_function_can_be_probed(shop, isolated):
    box = shop["Box"]
    probes = {
        box.add: "self.added",
        "Box.size": "len(self.__items)",
        box.double: "self.added * 2",
        shop["add_one"]: "n + step",
        shop["squares"]: "n * n",
        **dict.fromkeys((box.make, "cached", "hidden", "high", "counted", "later"), "n + 1"),
    }
    example = """
        b = Box(); b.add(1); Box.make(1); cached(2); hidden(3); low(0); high(4); list(counted(5))
        add_one(1); adder(5)(1); squares([2, 3], 0); assert (b.size(), b.double) == (2, 2)
        await later(6)
    """
    run = probe(example, probes, shop)
    assert (run.value, run.error) == (7, None)
    assert {text: values(run, text) for text in run.hits} == {
        "self.added": [0, 1],
        "len(self.__items)": [1],
        "self.added * 2": [2],
        "n + step": [2, 6],
        "n * n": [4, 9],
        "n + 1": [2, 3, 4, 5, 6, 7],
    }


def test_library_code_can_be_probed_even_if_it_is_frozen(isolated):
    probes = {textwrap.TextWrapper.wrap: "chunks", posixpath.join: "b"}
    run = probe("textwrap.wrap('a b'), posixpath.join('x', 'y')", probes)
    assert values(run, "chunks")[0] == ["a", " ", "b"]
    assert set(values(run, "b")) == {"y"}


def test_frozen_code_can_be_probed_though_its_module_goes_by_another_name(isolated):
    run = probe("list(settings.items())", {ItemsView.__iter__: "key"}, {"settings": ChainMap({"a": 1})})
    assert set(values(run, "key")) == {"a"}


def test_the_six_kinds(shop):
    probes = {
        "line_price": ["qty:3", "stack: unit", "count: qty * unit", "qty * unit when value < 0"],
        "same": Probe("value", 71, kind="thread"),
        "nap": "time: time.sleep(0.02)",
        "squares": "n * n when n > limit",
    }
    run = probe("total(cart); in_thread(); nap(); squares([1, 5], 2)", probes, shop)
    assert values(run, "qty:3") == [2, -1, 4]
    assert [one.function for one in run.hits["unit"][0].stack] == ["<module>", "total", "line_price"]
    assert (run.counts["count: qty * unit"], run.hits["count: qty * unit"]) == (3, [])
    assert values(run, Probe("qty*unit", when="value < 0")) == [-10]
    assert values(run, "n * n") == [25]
    assert [hit.thread for hit in run.hits["value"]] == ["worker"]
    assert run.hits["time.sleep(0.02)"][0].seconds >= 0.015


def test_a_hit_is_a_copy_from_its_moment(shop):
    run = probe("grow([[]])", {"grow": "rows"}, shop)
    assert values(run, "rows") == [[[]], [[]], [[0]], [[0, 1]]]


def test_what_cannot_be_copied_is_a_preview_and_is_not_consumed(shop, isolated):
    example = """
        class Local: pass
        same([threading.Lock(), day, Box()]); same(Local()); same(list(range(500_000)))
        list(same(n for n in [1, 2]))
    """
    run = probe(example, {"same": ("value", 71)}, shop | {"day": datetime.date(2024, 5, 1)})
    (lock, day, box), *others = values(run, "value")
    assert run.value == [1, 2]
    assert (day, type(box), box.added) == (datetime.date(2024, 5, 1), shop["Box"], 0)
    assert [type(one) is Preview and len(one) < 300 for one in (lock, *others)] == [True] * 4


def test_hits_before_an_exception_are_kept(shop, isolated):
    run = probe("total([(1, 2), (None, 3)])", {"line_price": "qty:4"}, shop)
    assert values(run, "qty") == [1, None]
    assert isinstance(run.error, TypeError)
    assert run.outcome.stack[-1].line == 4


def test_a_million_hits_are_counted_and_sampled(shop):
    config.configure(timeout=60)
    run = probe("spin(1_000_000)", {"spin": "i"}, shop)
    assert run.counts["i"] == 1_000_000
    assert values(run, "i") == [*range(1000), *range(999_900, 1_000_000)]


def test_an_endless_example_gives_the_hits_so_far(shop, isolated):
    config.configure(timeout=0.5)
    run = probe(shop["forever"], {"forever": "n"}, shop)
    assert values(run, "n")[:3] == [0, 0, 1]
    assert isinstance(run.error, EvaluationError) and "ran out of time" in str(run.error)


def test_a_run_can_be_changed_and_repeated(shop):
    run = probe("total(cart)", {"line_price": "qty:4"}, shop)
    assert values(run.again("total([(7, 1)])"), "qty") == [7]
    assert values(run.again(probes={"total": "unit:9"}), "unit") == [3, 10, 1]


def test_a_condition_that_raises_is_reported(shop):
    run = probe("total(cart)", {"line_price": "qty when nobody"}, shop)
    assert (run.value, run.counts["qty"]) == (0, 0)
    assert "NameError" in run.remarks[0]


def test_an_example_cannot_write_a_file(tmp_path):
    run = probe("open(file, 'w')", {}, {"file": str(tmp_path / "new")})
    assert "Refused" in str(run.error) and not (tmp_path / "new").exists()


def test_a_running_tracer_is_left_alone(shop):
    before, seen = sys.gettrace(), []

    def tracer(frame, event, argument):
        seen.append(frame.f_code.co_name)

    sys.settrace(tracer)
    try:
        run = probe("total(cart)", {shop["total"]: "result"}, shop)
        after = sys.gettrace()
        shop["same"](1)
    finally:
        sys.settrace(before)
    assert run.counts["result"] == 8
    assert after is tracer and "same" in seen and "line_price" not in seen


@pytest.mark.parametrize(
    ("example", "probes", "message"),
    [
        ("total(cart)", {"line_price": "qty * price"}, r"nearest ones are: qty \* unit"),
        ("total(cart)", {"line_price": "qty * unit:9"}, "not on line 9. It is on line 4"),
        ("total(cart)", {len: "x"}, "len has no Python source"),
        ("total(cart)", {eval("lambda x: x"): "x"}, "has no Python source"),
        ("total(cart)", {"totl": "x"}, "nearest names are: total"),
        ("total(cart)", {"total": "result +="}, "not a Python expression"),
        ("total(cart)", ["result"], "by function"),
        ("total(cart", {}, "is not Python"),
        (6, {}, "An example is Python as text"),
    ],
)
def test_bad_input_is_explained(shop, example, probes, message):
    with pytest.raises(UsageError, match=message):
        probe(example, probes, shop)


def test_a_file_that_changed_since_its_import_is_not_trusted(tmp_path, monkeypatch):
    (file := tmp_path / "edited_later.py").write_text("def f(n):\n    return n + 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited_later")
    monkeypatch.delitem(sys.modules, "edited_later")
    file.write_text("def f(n):\n    return n - 1  # mended\n")
    with pytest.raises(UsageError, match="has changed since it was loaded"):
        probe("f(1)", {module.f: "n"}, vars(module))


def test_a_method_as_the_example_runs_again_though_a_function_has_its_name(cell):
    names = cell(
        "def total(n=0):\n    return n\n\nclass Cart:\n    def total(self):\n        return total(7)\n"
    )
    run = probe(names["Cart"]().total, {names["total"]: ["n"]}, names)
    assert run.value == run.again().value == 7
