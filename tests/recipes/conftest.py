import pytest

from tests.loopback import call


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Pinned recipes are sought from the working folder."""
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def model(scripted):
    """Call this with programs. The model gives each in turn, and the last one from then on."""

    def start(*programs, **settings):
        waiting = list(programs)

        def reply(_):
            program = waiting.pop(0) if waiting[1:] else waiting[0]
            return call("answer", code=program) if isinstance(program, str) else program

        return scripted(reply, **settings)

    return start
