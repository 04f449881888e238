import pytest

import semobj
from semobj import config
from tests.loopback import call


def test_configure_wins_over_the_environment_until_it_is_reset(monkeypatch):
    monkeypatch.setenv("SEMOBJ_TIMEOUT", " 2.5 ")
    assert config.current().timeout == 2.5
    semobj.configure(timeout=7)
    assert config.current().timeout == 7
    semobj.configure(timeout=None)
    assert config.current().timeout == 2.5


def test_choices_ignore_case_and_spaces(monkeypatch):
    monkeypatch.setenv("SEMOBJ_SHARE", "Structure\r")
    assert config.current().share == "structure"


def test_an_unknown_setting_names_the_nearest():
    with pytest.raises(semobj.SemobjError, match="Did you mean 'timeout'"):
        semobj.configure(timout=3)


@pytest.mark.parametrize(
    "bad",
    [{"timeout": 0}, {"timeout": "nan"}, {"api": "grpc"}, {"max_steps": 1.5}, {"base_url": "localhost:1"}],
)
def test_a_bad_value_changes_nothing(bad):
    with pytest.raises(semobj.UsageError, match=f"{next(iter(bad))} must be"):
        semobj.configure(model="other", **bad)
    assert config.current().model is None


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("SEMOBJ_MAX_COST", "lots")
    with pytest.raises(semobj.UsageError, match="SEMOBJ_MAX_COST must be a number"):
        config.current()


def test_huge_time_limits_work_as_none(scripted):
    scripted([call("answer", code="len(obj)")], timeout=1e12, max_seconds=1e12)
    assert semobj.ask([1, 2], "how many?").value == 2


def test_the_key_is_not_in_the_repr():
    semobj.configure(api_key="hush-hush")
    assert "hush" not in repr(config.current())


@pytest.mark.parametrize("variable", ["SEMOBJ_SHAER", "SEMOBJ_SHARED"])
def test_a_mistyped_variable_is_refused(monkeypatch, variable):
    monkeypatch.setenv("SEMOBJ_MY_OWN_FLAG", "1")
    assert config.current().share == "values"
    monkeypatch.setenv(variable, "structure")
    with pytest.raises(semobj.UsageError, match=f"{variable} is no setting. Rename it to SEMOBJ_SHARE"):
        config.current()
