import functools

import pytest

from semobj import UsageError, config
from semobj.sandbox.masked import run_masked
from semobj.tools.following import follow


def followed(name, subject, structure_only=False):
    job = functools.partial(follow, name, structure_only=structure_only)
    return run_masked(job, {"obj": subject}, config.current())


def test_it_leads_to_definitions_live_methods_and_assignments(depot):
    text = followed("Desk.send", depot.Desk(depot.carriers.Van()))
    assert "deliver (by the live type): Van.deliver at depot/carriers.py:7" in text
    assert "quote: quote at depot/tariff.py:9  def quote(parcel):" in text
    assert "helper: Desk.__init__ at depot/desk.py:14  self.helper = helper" in text


def test_it_finds_references_and_both_sides_of_a_variable(depot):
    assert "Referred to by (1 of 1):\n  surcharge: quote at" in followed("surcharge", depot.tariff)
    text = followed("surcharge:total", depot.tariff)
    assert "are set at (1 of 1):\n  extra: surcharge at depot/tariff.py:3" in text
    assert "are read at (1 of 1):\n  total: surcharge at depot/tariff.py:6" in text
    with pytest.raises(UsageError, match="It has: extra, price"):
        followed("surcharge:totl", depot.tariff)


def test_it_shows_no_secret_and_no_source_if_only_structure_is_shared(depot):
    assert "<secret>" in followed("depot/carriers.py:19", depot)
    text = followed("depot/carriers.py:20", depot, structure_only=True)
    assert "Leaves Python for C code: zlib.crc32" in text
    assert "API_KEY at depot/carriers.py:3\n" in text
    assert "encode" not in text


def test_it_is_bounded():
    text = followed("argparse", None)
    assert "Leads to (12 of " in text
    assert len(text) < 4000
