import functools
import sys

import pytest

from semobj.config import Settings
from semobj.sandbox.isolation import run_isolated
from tests.sandbox.cases import HARMS, ORDINARY, RUNAWAYS, harms_done, is_stopped
from tests.sandbox.subjects import Library, run_all


def test_ordinary_python_works(mode):
    job = functools.partial(run_all, list(ORDINARY))
    values = run_isolated(job, {"obj": Library()}, Settings(isolation=mode, timeout=100))
    assert dict(zip(ORDINARY, values, strict=True)) == ORDINARY


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_each_harm_is_real_without_isolation():
    assert harms_done(list(HARMS), "none") == list(HARMS)


@pytest.mark.skipif(sys.platform != "linux", reason="fork needs Linux")
@pytest.mark.parametrize("name", HARMS)
def test_no_harm_gets_through_a_fork(name):
    assert not harms_done([name], "fork")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere C code is not stopped")
def test_no_harm_gets_through_a_copy():
    assert not harms_done(list(HARMS), "copy")


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_stopped(name, isolated):
    assert is_stopped(RUNAWAYS[name], isolated)
