import contextlib
import dataclasses
import os

import pytest

from semobj import config
from tests.library import Library
from tests.loopback import Loopback


@pytest.fixture(autouse=True)
def clean_settings(monkeypatch, tmp_path):
    """No test sees the developer's keys, settings or model files."""
    for name in list(os.environ):
        if name.startswith(("SEMOBJ_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SEMOBJ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SEMOBJ_HOME", str(tmp_path / "home"))
    yield
    config.configure(**{field.name: None for field in dataclasses.fields(config.Settings)})


@pytest.fixture
def library():
    return Library()


@pytest.fixture
def scripted():
    """Call this with a model's replies to make a loopback server the configured model."""
    with contextlib.ExitStack() as stack:

        def start(replies, **settings):
            server = stack.enter_context(Loopback(replies))
            config.configure(base_url=server.url, model="scripted", **settings)
            return server

        yield start


def pytest_xdist_auto_num_workers(config):
    """Tests that are picked by file run in this process, which starts sooner."""
    return 0 if any(".py" in argument for argument in config.args) else None
