import dataclasses
import os

import pytest

from semobj import config


@pytest.fixture(autouse=True)
def clean_settings(monkeypatch, tmp_path):
    """No test sees the developer's keys, settings or model files."""
    for name in list(os.environ):
        if name.startswith(("SEMOBJ_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SEMOBJ_CACHE", str(tmp_path / "cache"))
    yield
    config.configure(**{field.name: None for field in dataclasses.fields(config.Settings)})
