"""The ground truth of every case evaluates, and the scorer tells it from a wrong value."""

import collections
import functools
import json
import numbers
from pathlib import Path

import pytest

from benchmarks.cases import scoring

FOLDER = Path(scoring.__file__).parent
SETS = {
    "questions": scoring.load(FOLDER),
    "assorted": scoring.load(FOLDER / "assorted"),
    "applications": scoring.load(FOLDER / "applications"),
    "libraries": scoring.load(FOLDER / "libraries"),
    "validation": scoring.load(FOLDER / "validation"),
    "paper": scoring.load(FOLDER / "paper"),
}
COMMANDS = [json.loads(line) for line in (FOLDER / "commands.jsonl").read_text("utf-8").splitlines()]


@functools.cache
def built(factory):
    """Questions change nothing, so they share one build of their subject."""
    return factory()


def near_miss(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, numbers.Real):
        return value + 1
    if isinstance(value, str):
        return value + "x"
    if isinstance(value, list):
        return value[1:]
    if isinstance(value, dict):
        return dict(list(value.items())[1:])
    return object()


@pytest.mark.parametrize(
    ("name", "count", "unanswerable"),
    [
        ("questions", 120, 12),
        ("assorted", 60, 6),
        ("applications", 60, 6),
        ("libraries", 72, 8),
        ("validation", 60, 6),
        ("paper", 8, 0),
    ],
)
def test_sizes(name, count, unanswerable):
    cases = SETS[name]
    assert len(cases) == len({case.id for case in cases}) == count
    assert sum(case.expect is None for case in cases) == unanswerable
    assert all((case.expect is None) == (case.level == "unanswerable") for case in cases)


@pytest.mark.parametrize("name", SETS)
def test_truth_is_right_and_a_near_miss_is_wrong(name):
    # Only ids are reported, so that a failure does not print a held-out question.
    failed = [case.id for case in SETS[name] if not is_scored_soundly(case)]
    assert not failed


def is_scored_soundly(case):
    obj = built(case.factory)
    case.arguments(obj)
    if case.expect is None:
        right, wrong = [scoring.DECLINED], [None, 0]
    else:
        right = [scoring.evaluate(source, obj) for source in (case.expect, *case.accept)]
        wrong = [near_miss(right[0]), scoring.DECLINED]
    return all(scoring.is_right(case, obj, value) for value in right) and not any(
        scoring.is_right(case, obj, value) for value in wrong
    )


def test_each_command_changes_its_view():
    factories = {case.subject: case.factory for case in SETS["questions"]}
    for command in COMMANDS:
        obj = factories[command["subject"]]()
        before = scoring.evaluate(command["view"], obj)
        exec(command["reference"], {"obj": obj})
        assert scoring.evaluate(command["view"], obj) != before, command["id"]


def test_fair_readings_of_the_papers_messages_agree():
    subjects = {case.subject: built(case.factory) for case in SETS["paper"]}
    items = subjects["shop"].order_items
    by_orders = collections.Counter(item.product for item in items)
    by_pieces = collections.Counter(item.product for item in items for _ in range(item.quantity))
    assert by_orders.most_common(1)[0][0] is by_pieces.most_common(1)[0][0]

    items = subjects["order_items"]
    by_value = max(items, key=lambda item: item.quantity * item.product.price_cents)
    assert by_value is max(items, key=lambda item: item.quantity)

    assert {sale.quantity for sale in subjects["product"].sales} == {1}
