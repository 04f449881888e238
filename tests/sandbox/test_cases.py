import functools

import pytest

from semobj.config import Settings
from semobj.sandbox.isolation import run_isolated
from tests.sandbox.cases import LEAKS, MUTATIONS, ORDINARY, RUNAWAYS, gets_through, is_stopped
from tests.sandbox.subjects import Library, run_all

HARMS = MUTATIONS | LEAKS


def test_ordinary_python_works(mode):
    job = functools.partial(run_all, list(ORDINARY))
    values = run_isolated(job, {"obj": Library()}, Settings(isolation=mode, timeout=100))
    assert dict(zip(ORDINARY, values, strict=True)) == ORDINARY


@pytest.mark.parametrize("name", HARMS)
def test_each_harm_is_real_without_isolation(name):
    assert gets_through(HARMS[name], None)


@pytest.mark.parametrize("name", HARMS)
def test_no_harm_gets_through(name, isolated):
    assert not gets_through(HARMS[name], isolated)


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_stopped(name, isolated):
    assert is_stopped(RUNAWAYS[name], isolated)
