import logging
import subprocess
import sys

import pytest

from semobj import source
from semobj.errors import UsageError


def usages(*arguments, **options):
    return source.usages(*arguments, **options).sample()


def test_implementors_and_a_sample_spread_over_files(shop):
    implementors, uses = usages("Order.total", "", shop).split("Uses of total (10 of 33):")
    assert "in Order.total" in implementors and "in Priced.total" in implementors
    for caller in [
        "in Priced.label",
        "corner_shop/refunds.py:5 in refund_damaged",
        "in postage",
        "in report_0",
    ]:
        assert caller in uses


@pytest.mark.parametrize(("query", "first"), [("damaged goods", "refund_damaged"), ("postage", "postage")])
def test_the_query_decides_the_order(query, first, shop):
    assert usages("total", query, shop).partition("Uses of")[2].splitlines()[1].endswith(f"in {first}")


def test_a_subclass_implements_its_base(shop):
    assert usages("Priced", "", shop).count("class Order(Priced):") == 1


def test_a_library_subject_is_searched_in_its_own_package():
    assert "logging/handlers.py" in usages("handle", "", logging.getLogger())


def test_secrets_and_values_stay_out(shop):
    assert 'password="<secret>"' in usages("total", "postage", shop)
    names = usages("total", "postage", shop, structure_only=True)
    assert "in postage" in names and "send(" not in names


def test_an_unknown_name_gives_the_nearest(shop):
    with pytest.raises(UsageError, match="total"):
        usages("Order.totl", "", shop)
    assert usages("zipimport", "", shop).startswith("No use")


def test_a_class_defined_in_a_cell(tmp_path):
    script = """
from IPython import InteractiveShell
from semobj.source import browse, usages

shell = InteractiveShell.instance()
shell.run_cell("class Cart:\\n    def weigh(self):\\n        return 41 + 1")
shell.run_cell("def ship(cart):\\n    return cart.weigh()\\ncart = Cart()")
cart = shell.user_ns["cart"]
print(browse("Cart", cart, {}), browse("obj.weigh", cart, {}), usages("weigh", "", cart).sample())
"""
    script = f"import os; os.environ['IPYTHONDIR'] = {str(tmp_path)!r}{script}"
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    for part in ["class Cart:", "def weigh(self)", "return 41 + 1", "cell 2:2 in ship"]:
        assert part in shown
