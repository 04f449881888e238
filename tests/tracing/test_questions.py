import logging
import re
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import semobj
from semobj import SemobjError, UsageError, config
from semobj.display.html import html
from semobj.display.passages import plain
from semobj.display.probes import of_run
from semobj.tools.probing import RunTools

STORE = """\
class Cart:
    def __init__(self):
        self.discount, self.lines = 0, []

def price_of(qty, unit):
    return qty * unit

def coupon(cart):
    cart.discount = 5

def refund(cart):
    cart.discount = 0

def fill(cart):
    for line in [(2, 3), (1.5, 10), (-1, 4)]:
        cart.lines.append(line)

def total(cart):
    result = 0
    for qty, unit in cart.lines:
        if qty < 0:
            continue
        if qty > 100:
            refund(cart)
        if qty < -5:
            result = 0
        result += price_of(qty, unit)
    return result - cart.discount

def day(cart):
    fill(cart); coupon(cart); coupon(Cart())
    return total(cart)

def walk(n):
    for i in range(n):
        phase = "early" if i < 1500 else "<b>late\\x1b"

def hoard():
    return len(bytearray(5_000_000))

def login(user):
    token = user["name"] * 2
    return user["password"], token

cart = Cart()
"""


@pytest.fixture
def store(cell):
    return cell(STORE)


@pytest.fixture
def day(store):
    return semobj.record("day(cart)", store)


def facts(report):
    return [(one.function, one.line, one.text) for one in report.facts]


def test_which_functions_and_branches_ran(store, isolated):
    day = semobj.record("day(cart)", store)
    assert facts(day.functions())[2:4] == [("coupon", 8, "twice"), ("Cart.__init__", 2, "once")]
    assert [text for *_, text in facts(day.branches(store["total"]))][:3] == [
        "`for qty, unit in cart.lines`: its body ran 3 times",
        "`if qty < 0`: reached 3 times, its body ran once",
        "`if qty > 100`: reached twice, its body never ran",
    ]
    assert day.branches("refund").headline == "refund was never called."


def test_why_a_line_was_not_reached(day, store):
    obstacle = [("total", 23, "`if qty > 100`: its test never held (qty = 2; qty = 1.5)")]
    assert facts(day.why_not("total", 24)) == facts(day.why_not("refund", 12)) == obstacle
    assert day.why_not("total", 22).headline == "Line 22 was reached once."
    store["cart"].lines.append((-9, 1))
    [(_, line, text)] = facts(semobj.record("total(cart)", store).why_not("total", 26))
    assert (line, text) == (21, "`if qty < 0`: it led to the continue on line 22 (qty = -9)")
    with pytest.raises(UsageError, match="outside that function"):
        day.why_not("total", 99)


@pytest.mark.parametrize(
    ("line", "headline"),
    [
        (1, "Line 1 has no code of its own. Line 3 was reached once."),
        (2, "Line 2 has no code of its own. Line 3 was reached once."),
        (4, "Line 4 has no code of its own. Line 5 was not reached."),
        (6, "Line 6 has no code of its own. Line 7 was reached once."),
    ],
)
def test_a_line_without_code_stands_for_the_next(cell, line, headline):
    source = 'def sign(n):\n  "Doc."\n  if n < 0:\n    # below\n    n = -1\n  else:\n    n = 1\n'
    assert semobj.record("sign(3)", cell(source)).why_not("sign", line).headline == headline


def test_a_line_that_is_no_number_and_a_class_by_name_are_refused(day):
    with pytest.raises(UsageError, match="A line is a number"):
        day.why_not("total", "24")
    with pytest.raises(UsageError, match="Cart is no function"):
        day.branches("Cart")


def test_types_of_a_variable(day):
    assert [text for *_, text in facts(day.types("qty", "total"))] == [
        "int twice, first 2",
        "float once, first 1.5",
    ]


def test_who_changed_a_field(store, isolated):
    day = semobj.record("day(cart)", store)
    assert facts(day.changes("cart.discount")) == [
        ("coupon", 9, "`cart.discount` = 5, called from day line 31")
    ]
    assert [function for function, *_ in facts(day.changes("discount"))] == [
        "coupon",
        "Cart.__init__",
        "coupon",
    ]
    assert "`cart.lines.append(line)` with (1.5, 10)" in facts(day.changes("cart.lines"))[1][2]


def test_a_field_may_stand_in_backticks_and_must_be_an_expression(store):
    day = semobj.record("day(cart)", store)
    assert facts(day.changes("`cart.discount`")) == facts(day.changes("cart.discount")) != []
    with pytest.raises(semobj.UsageError, match="Name a variable"):
        day.changes("cart::discount")


def test_a_change_inside_a_library_is_found():
    run = semobj.record("logger.setLevel('INFO')", {"logger": logging.Logger("own")})
    assert [(one.function, one.text) for one in run.changes("logger.level").facts] == [
        ("Logger.setLevel", "`self.level` = 20")
    ]


def test_where_a_value_was_made(day):
    assert [one[:2] for one in facts(day.origin("qty", "price_of"))] == [
        *[("fill", 15), ("total", 20), ("total", 27), ("price_of", 5), ("price_of", 6)]
    ]
    assert facts(day.origin("15.0"))[0] == ("price_of", 6, "15.0 is made here, as `qty * unit`")
    assert day.origin("nothing").headline == "The run shows no origin of nothing."


def test_profile_reports_time_and_memory_by_function(store, isolated):
    found = semobj.profile("day(cart), hoard(), walk(30_000)", store)
    costs = {one.function.name: one for one in found.functions}
    assert costs["price_of"].calls == 2
    assert costs["day"].seconds > costs["day"].own_seconds > 0
    assert costs["walk"].peak_bytes < 100_000 < 4_900_000 < costs["hoard"].peak_bytes
    assert re.search(r"5\.0 MB +hoard", repr(found))


def test_the_tools_summarise_a_long_run_and_let_it_be_queried(store):
    tools = RunTools(store, config.current())
    text = tools.probe("walk(3000)", "walk", "phase; i:35")
    assert "hit 3,000 times" in text and "first 0, 1, 2; last 2998, 2999" in text and "changed at hit" in text
    assert len(text) < 700
    assert "walk:35 i = 1700" in tools.hits("i", where="i == 1700")
    assert "page 2 of 55" in tools.hits("phase", page=2)
    assert semobj.Run.latest(1).again("walk(2)", {"walk": "i:35"}).counts["i"] == 2
    assert "its test never held" in tools.ran("day(cart)", "total", 24)
    assert "coupon" in tools.history("day(cart)", "cart.discount")
    assert "hoard" in tools.profile("hoard()")


def test_the_tools_show_no_secret(store):
    tools = RunTools(store | {"user": {"name": "zq", "password": "swordfish"}}, config.current())
    text = tools.probe("login(user)[0]", "login", "user; token") + tools.history("login(user)[0]", "token")
    assert "swordfish" not in text and "zqzq" not in text and "'zq'" in text
    with pytest.raises(SemobjError, match="secret"):
        tools.probe("login(user)[0]", "login", "user when user['password'][0] == 's'")


def test_the_tools_show_no_value_when_only_structure_is_shared(store):
    config.configure(share="structure")
    tools = RunTools(store, config.current())
    with pytest.raises(UsageError) as caught:
        tools.probe("walk(1)", "walk", "'earl'")
    texts = [str(caught.value), tools.probe("walk(1) or 'early'", "walk", "phase"), tools.hits()]
    texts += [
        tools.history("walk(1)", "phase"),
        tools.ran("day(cart)", "total", 24),
        tools.ran("int('early')"),
    ]
    assert not re.search(r"early|1\.5|100", "\n".join(texts)) and "str of length 5" in texts[1]


def test_a_run_shows_its_values_beside_the_source_and_in_order(store):
    run = semobj.probe("day(cart)", {"price_of": "qty * unit", "total": "qty when qty > 50"}, store)
    text = plain(of_run(run))
    assert text.startswith("day(cart) returned 16.0")
    assert re.search(r"6 +return qty \* unit\n +\| qty \* unit: 6, 15.0  2 hits", text)
    assert "| qty when qty > 50  0 hits" in text and "2  price_of:6  qty * unit = 15.0" in text
    long = of_run(semobj.probe("walk(3000)", {"walk": "phase"}, store))
    assert len(plain(long)) < 2000 and "3,000 hits" in plain(long)
    assert "&lt;b&gt;late" in html(long) and "\x1b" not in plain(long)


def test_the_magic_probes_cells_and_takes_over_the_agents_run(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    try:
        shell.run_cell("%load_ext semobj")
        shell.run_cell(STORE, store_history=True)
        run = shell.run_cell("%probe day(cart) price_of: qty * unit; count: unit; total: result:19").result
        assert run.counts == {"qty * unit": 2, "count: unit": 4, "result:19": 1}
        assert "| qty * unit: " in capsys.readouterr().out
        assert shell.run_cell("%%probe price_of: qty * unit\nn = 4\nprice_of(n, 2)").result.value == 8
        assert "Give an example" in str(shell.run_cell("%probe day(cart)").error_in_exec)
        RunTools({"obj": shell.user_ns["price_of"]}, config.current()).probe("obj(1, 2)", "obj", "unit:6")
        shell.run_cell("%probe --edit")
        edited = shell.run_cell(shell.rl_next_input.replace("2)", "7)")).result
        assert edited.log[0].value == 7
    finally:
        shell.run_cell("%unload_ext semobj")
        shell.cleanup()
        InteractiveShell.clear_instance()
