import functools
import itertools
import logging
import random
import sqlite3
import threading
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace as Bag

import networkx as nx
import pytest

from semobj.changes.facets.containers import SetItems
from semobj.changes.rehearsal import rehearse
from semobj.config import Settings
from semobj.errors import ChangeError, EvaluationError


@dataclass(eq=False)
class Order:
    number: int
    status: str = "open"
    lines: list = field(default_factory=list)

    @functools.cached_property
    def size(self):
        return len(self.lines)


class Ticket:
    issued = 0
    registry = None

    def __init__(self):
        Ticket.issued += 1
        Ticket.registry.append(self)


def shop(count=5):
    return Bag(name="shop", orders=[Order(number) for number in range(count)])


def test_life_of_a_change(tell):
    obj = shop()
    change = tell(obj, "obj.orders[3].status = 'cancelled'")
    assert change.diff == "orders[3].status: 'open' -> 'cancelled'"
    assert (change.state, change.empty, change.effects, change.steps, change.usage) == (
        "pending",
        False,
        (),
        (),
        None,
    )
    assert change.diff in repr(change) and ".apply()" in repr(change)
    with pytest.raises(ChangeError, match="not been applied"):
        change.undo()
    change.apply()
    assert (change.state, obj.orders[3].status) == ("applied", "cancelled")
    with pytest.raises(ChangeError, match="already applied"):
        change.apply()
    change.undo()
    assert (change.state, obj.orders[3].status) == ("undone", "open")
    for again in (change.apply, change.undo):
        with pytest.raises(ChangeError, match="already undone"):
            again()


def test_failing_code_changes_nothing(tell):
    obj = shop()
    with pytest.raises(EvaluationError, match="IndexError"):
        tell(obj, "obj.name = 'x'\nobj.orders[99]")
    assert obj.name == "shop"


def test_without_isolation_nothing_changes_before_apply():
    obj = [1]
    change = rehearse("obj.append(2)", {"obj": obj}, Settings(isolation="none", timeout=60))
    assert obj == [1]
    change.apply()
    assert obj == [1, 2]


def test_previewed_values_are_the_applied_ones(tell):
    obj = Bag()
    code = "import uuid, time, random\nobj.id = str(uuid.uuid4()); obj.at = time.time_ns()"
    code += "\nobj.roll = random.choice([1, 2])"
    change = tell(obj, code)
    change.apply()
    assert change.diff.splitlines() == [f"{name}: added {value!r}" for name, value in vars(obj).items()]


@pytest.mark.parametrize(
    "code",
    [
        "obj.name = 'sh' + 'op'",
        "obj.orders.append(1); obj.orders.pop()",
        "obj.orders = [one for one in obj.orders if one.number != 99]",
        "obj.orders[0].size; str(obj.path); hash(obj.path)",
        "obj.graph.degree[0]; list(obj.graph.edges); obj.graph.nodes[1]",
        "import networkx as nx; nx.shortest_path(obj.graph, 0, 2)",
        "with obj.lock: obj.log.debug('quiet')",
    ],
)
def test_a_command_that_changes_nothing_says_so(tell, code):
    obj = Bag(**vars(shop()), graph=nx.path_graph(3), path=Path("a") / "b", lock=threading.RLock())
    obj.log = logging.getLogger("quiet")
    change = tell(obj, code)
    assert (change.empty, change.diff) == (True, "Nothing changes.")


def test_ending_a_sharing_is_a_change(tell):
    shared = [1]
    obj = Bag(a=shared, b=shared)
    tell(obj, "obj.a = list(obj.a)").apply()
    assert obj.a == obj.b and obj.a is not obj.b


def test_apply_refuses_once_anything_that_the_code_may_have_read_has_changed(tell):
    obj = shop()
    change = tell(obj, "obj.name = obj.orders[0].status")
    obj.orders[0].status = "paid"
    with pytest.raises(ChangeError, match=r"orders\[0\] has changed"):
        change.apply()
    assert (change.state, obj.name, obj.orders[0].status) == ("pending", "shop", "paid")


def test_reading_does_not_get_in_the_way(tell):
    obj = Bag(order=Order(1), graph=nx.path_graph(3))
    change = tell(obj, "obj.order.status = 'paid'; obj.graph.add_edge(0, 9); obj.graph.graph['name'] = 'g'")
    assert (obj.order.size, obj.graph.degree[0]) == (0, 1)
    obj.graph.__networkx_cache__["stale"] = True
    change.apply()
    assert (obj.order.size, obj.graph.degree[0], obj.graph.__networkx_cache__) == (0, 2, {})
    change.undo()
    assert nx.utils.graphs_equal(obj.graph, nx.path_graph(3))


def test_assigning_to_a_cached_property_is_a_change(tell):
    assert tell(Order(1), "obj.size = 5").diff == "size: added 5"


@pytest.mark.parametrize(
    "later", ["obj.orders.append(9)", "obj.orders[0].status = 'paid'", "obj.orders[-1]['tags'].append('x')"]
)
def test_undo_refuses_to_lose_a_later_edit(tell, later):
    obj = shop(2)
    change = tell(obj, "obj.orders[0].status = 'held'; obj.orders.append({'tags': []})")
    change.apply()
    exec(later)
    edited = repr(obj)
    with pytest.raises(ChangeError, match="edited since"):
        change.undo()
    assert (repr(obj), change.state) == (edited, "applied")


def test_undo_leaves_edits_elsewhere_and_works_in_reverse_order(tell):
    obj = shop()
    changes = []
    for status in ("held", "paid"):
        changes.append(tell(obj, f"obj.orders[0].status = {status!r}"))
        changes[-1].apply()
    obj.orders[1].status = "mine"
    for change in reversed(changes):
        change.undo()
    assert [order.status for order in obj.orders[:2]] == ["open", "mine"]


def test_a_write_that_fails_takes_the_others_back(tell):
    obj = Bag(name="old", data=bytearray(b"ab"))
    change = tell(obj, "obj.name = 'new'; obj.data.append(0)")
    with memoryview(obj.data), pytest.raises(ChangeError, match="BufferError"):
        change.apply()
    assert (obj.name, obj.data) == ("old", b"ab")
    change.apply()
    assert (obj.name, obj.data) == ("new", b"ab\0")


def test_an_interrupt_takes_the_writes_back(tell, monkeypatch):
    obj = Bag(name="old", tags=set())
    change = tell(obj, "obj.name = 'new'; obj.tags.add(1)")
    interrupts = [KeyboardInterrupt]

    def interrupted(*_):
        raise interrupts.pop()

    monkeypatch.setattr(SetItems, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        change.apply()
    assert obj.name == "old"


def test_a_locked_database_takes_the_objects_back(tell, tmp_path):
    db = sqlite3.connect(tmp_path / "db", timeout=0)
    db.execute("CREATE TABLE t (x)")
    obj = Bag(db=db, saved=False)
    change = tell(obj, "obj.saved = True; obj.db.execute('INSERT INTO t VALUES (1)')")
    other = sqlite3.connect(tmp_path / "db")
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(ChangeError, match="locked"):
        change.apply()
    assert (obj.saved, db.in_transaction) == (False, False)
    other.close()
    change.apply()
    assert db.execute("SELECT x FROM t").fetchall() == [(1,)]
    db.close()


def test_class_attributes_and_random_state(tell_both, monkeypatch):
    monkeypatch.setattr(Ticket, "issued", 40)
    monkeypatch.setattr(Ticket, "registry", [])
    obj = Bag(first=Ticket(), rng=random.Random(1))
    rolls = list(itertools.islice(iter(random.Random(1).random, None), 2))
    change = tell_both(obj, "obj.second = type(obj.first)(); obj.roll = obj.rng.random()")
    assert "Ticket.issued: 41 -> 42" in change.diff
    change.apply()
    assert (Ticket.issued, Ticket.registry) == (42, [obj.first, obj.second])
    state = obj.rng.getstate()
    assert [obj.roll, obj.rng.random()] == rolls
    obj.rng.setstate(state)
    change.undo()
    assert (Ticket.issued, Ticket.registry, obj.rng.random()) == (41, [obj.first], rolls[0])


def test_an_exception(tell):
    try:
        raise OSError(2, "gone")
    except OSError as raised:
        error = raised
    change = tell(error, "obj.strerror = 'moved'; obj.add_note('see log')")
    change.apply()
    assert (str(error), error.__notes__) == ("[Errno 2] moved", ["see log"])
    change.undo()
    assert (str(error), vars(error)) == ("[Errno 2] gone", {})


def test_a_long_chain(tell):
    head = node = Bag(value=0)
    for _ in range(2000):
        node.next = node = Bag(value=0)
    change = tell(head, "while obj:\n    obj.value = 1\n    obj = getattr(obj, 'next', None)")
    assert change.diff.startswith("2,001 edits") and len(change.diff) < 3000
    change.apply()
    assert node.value == 1
