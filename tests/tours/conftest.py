import importlib
import sys

import pytest

from tests.tours.depot import write


@pytest.fixture
def depot(tmp_path, monkeypatch):
    """The package of `tests.tours.depot`, imported from a folder of its own."""
    write(tmp_path / "project" / "depot")
    monkeypatch.syspath_prepend(tmp_path / "project")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("semobj.source.navigation.inference._SECONDS", 0)  # jedi takes seconds to start
    importlib.import_module("depot.carriers")
    yield sys.modules["depot"]
    for name in [name for name in sys.modules if name.partition(".")[0] == "depot"]:
        del sys.modules[name]
