import enum
import sys

import pytest

from semobj.config import Settings
from semobj.errors import UsageError
from semobj.sandbox.isolation import run_isolated
from semobj.source import browse
from semobj.source.browsing import LIMIT


@pytest.mark.parametrize(
    "name",
    [
        "Order.total",
        "`Order.total()`",
        "order.total",
        "total",
        "corner_shop.orders.Order.total",
        "corner_shop.orders:Order.total",
        "obj.orders[0].total",
        "first.total",
    ],
)
def test_a_method_shows_its_source_however_it_is_named(name, shop):
    page = browse(name, shop, {"first": shop.orders[0]})
    assert page.startswith("# Order.total, orders.py:")
    assert "return sum(self.prices)" in page


def test_a_class_lists_its_members_by_defining_class(shop):
    own, inherited = browse("Order", shop, {}).split("# inherited from Priced")
    for line in [
        "class Order(Priced):",
        "What one customer bought.",
        "prices: list[float]",
        "status: str = 'open'",
        "def total(self)  # Add up the prices.",
        "property explosive: bool",
        "@staticmethod def connect(host='db', password=<secret>)",
    ]:
        assert line in own
    assert inherited.strip() == "def label(self, currency: str = 'EUR') -> str  # Write the price."


def test_an_instance_or_a_list_of_them_stands_for_the_class(shop):
    assert browse("obj", shop, {}).splitlines()[:2] == ["class Shop:  # in corner_shop.orders", "    orders"]
    assert "class Order(Priced):" in browse("obj.orders", shop, {})
    assert "class Order(Priced):" in browse("Order.prices", shop, {})
    assert "class Order(Priced)" in browse("Priced", shop, {}).partition("# subclasses")[2]


def test_a_property_is_shown_and_not_run(shop):
    assert "a property ran" in browse("obj.orders[0].explosive", shop, {})


def test_a_package_and_its_modules(shop):
    assert "refunds" in browse("corner_shop", shop, {})
    assert "def refund_damaged(order)  # The total." in browse("corner_shop.refunds", shop, {})
    page = browse("orders", sys.modules["corner_shop"], {})
    assert "class Priced: total, label" in page and "VAT: float = 0.19" in page
    assert "dataclasses" not in page


def test_c_code_shows_its_doc():
    assert "Return the value for key" in browse("obj.get", {}, {})


def test_an_enum_lists_its_members():
    assert "LOW: int = 1" in browse("Level", [enum.Enum("Level", "LOW HIGH").HIGH], {})


@pytest.mark.parametrize("name", ["Order", "connect", "corner_shop.orders", "API_TOKEN"])
def test_secrets_are_hidden(name, shop):
    page = browse(name, shop, {})
    assert "<secret>" in page
    assert "Zq7" not in page and "swordfish" not in page


def test_browsing_works_over_masks(shop):
    def job(names):
        return browse("corner_shop.orders", names["obj"], {}) + browse("Order", names["obj"], {})

    pages = run_isolated(job, {"obj": shop}, Settings(isolation="fork", timeout=60))
    assert "API_TOKEN" in pages and "password=<secret>" in pages


def test_structure_only_gives_names_and_signatures(shop):
    names = ["Order", "Order.total", "label", "corner_shop.orders", "VAT"]
    pages = "\n".join(browse(name, shop, {}, structure_only=True) for name in names)
    assert "def label(self, currency: str = ...) -> str" in pages
    assert [text for text in ["EUR", "open", "0.19", "sum(", "Add up", "bought"] if text in pages] == []


def test_a_large_page_is_cut_and_says_so():
    wide = type("Wide", (), {f"method_{n}": lambda self, first, second: 0 for n in range(300)})
    page = browse("obj", wide(), {})
    assert "method_299" in page and "were cut" in page and len(page) < LIMIT + 200
    assert "more characters" in browse("argparse.ArgumentParser._parse_known_args", None, {})


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Ordr", "nearest names are: Order"),
        ("Order.totl", "nearest names are: total"),
        ("corner_shop.refund", "nearest names are: refunds"),
        ("obj.orders[5]", "no item 5"),
        ("antigravity", "Nothing is named"),
        ("", "not a name"),
        ("the order class", "not a name"),
        ("1 + 1", "not a name"),
    ],
)
def test_a_bad_name_gets_advice(name, advice, shop):
    with pytest.raises(UsageError, match=advice):
        browse(name, shop, {})
