import importlib.util

import pytest

from semobj.frontends.cli import main
from tests.loopback import refuse, say


@pytest.fixture
def doctor(capsys):
    def doctor(status):
        returned, printed = main(["doctor"]), capsys.readouterr().out
        assert returned == status, printed
        return {line[:11].strip(): line[12:] for line in printed.splitlines()}

    return doctor


def test_a_working_server(model, doctor, monkeypatch, tmp_path):
    monkeypatch.setenv("SEMOBJ_API_KEY", "key-0123456789")
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/some.gguf").write_bytes(bytes(3_000_000))
    model.script(say("OK"))
    found = doctor(0)
    assert found["Model"].startswith("scripted at 127.0.0.1:")
    assert "because you set model and base_url and api_key" in found["Model"]
    assert "on this machine" in found["Your data"]
    assert "did not reach" in found["Isolation"]
    assert f"{tmp_path / 'cache'} (3 MB)" in found["Model files"]
    assert found["Request"].startswith("answered in")
    assert len(model.requests) == 1
    assert "0123456789" not in str(found)


def test_a_key_that_was_only_found(model, doctor, monkeypatch):
    monkeypatch.delenv("SEMOBJ_MODEL")
    monkeypatch.delenv("SEMOBJ_BASE_URL")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    model.script(refuse(401, "Wrong key sk-0123456789"))
    found = doctor(1)
    assert "because OPENAI_API_KEY is set" in found["Model"]
    assert found["Request"].startswith("FAULT") and "Set OPENAI_API_KEY" in found["Request"]
    assert "0123456789" not in str(found)


def test_nothing_is_downloaded_or_written(doctor, tmp_path):
    pytest.importorskip("xllamacpp")
    found = doctor(0)
    assert found["Your data"] == "stays on this machine."
    assert "semobj fetch" in found["Request"]
    assert list(tmp_path.iterdir()) == []


def test_a_platform_with_no_engine(doctor, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    found = doctor(1)
    assert "use a model server" in found["Model"]
    assert "onnxruntime is not installed" in found["Ranking"]


@pytest.mark.parametrize(
    ("variable", "value", "topic", "advice"),
    [
        ("SEMOBJ_TIMEOUT", "soon", "Settings", "a number of seconds"),
        ("SEMOBJ_MODEL", "unheard-of", "Model", "needs a key or a server"),
        ("SEMOBJ_HOME", f"{__file__}/home", "Your files", "Set SEMOBJ_HOME"),
    ],
)
def test_each_fault_has_a_next_step(doctor, monkeypatch, variable, value, topic, advice):
    monkeypatch.setenv(variable, value)
    assert advice in doctor(1)[topic]
