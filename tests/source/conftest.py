import importlib
import linecache
import sys

import pytest

FILES = {
    "__init__.py": '"""A small shop."""\nfrom corner_shop.orders import Order\n',
    "orders.py": '''
"""Orders and their prices."""
import dataclasses
import functools

VAT = 0.19
API_TOKEN = "Zq7" + "vX9wKp2"


class Priced:
    def total(self):
        raise NotImplementedError

    def label(self, currency: str = "EUR") -> str:
        """Write the price.

        At length.
        """
        return f"{self.total()} {currency}"


@dataclasses.dataclass
class Order(Priced):
    """What one customer bought."""

    prices: list[float]
    status: str = "open"

    def total(self):
        """Add up the prices."""
        return sum(self.prices)

    @property
    def explosive(self) -> bool:
        raise AssertionError("a property ran")

    @staticmethod
    @functools.cache
    def connect(host="db", password="swordfish"):
        return "mysql://ann:Zq7vX9wKp2@db"


class Shop:
    def __init__(self):
        self.orders = [Order([1.0])]
''',
    "refunds.py": '''
# The total is mentioned here, and in "total" below, but not used.
def refund_damaged(order):
    """The total."""
    return -order.total()
''',
    "reports.py": "".join(f"def report_{n}(order):\n    return order.total() * {n}\n" for n in range(30)),
    "shipping.py": 'def postage(order):\n    send(order.total(), password="swordfish")\n',
    "broken.py": "def total(:\n",
}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A live `Shop` from a package on disk, of which only `orders` is imported."""
    (tmp_path / "corner_shop").mkdir()
    for name, text in FILES.items():
        (tmp_path / "corner_shop" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(linecache, "cache", {})  # cells that earlier tests ran would be searched too
    yield importlib.import_module("corner_shop.orders").Shop()
    for name in [name for name in sys.modules if name.startswith("corner_shop")]:
        del sys.modules[name]
