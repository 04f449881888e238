import subprocess
import threading

from semobj import config
from semobj.agent.warming import reading_ahead
from semobj.conversation import Conversation
from semobj.models.choice import choose_model
from tests.loopback import Raw, say
from tests.relayed import Relayed


def test_the_questions_prefix_is_read_ahead_and_leaving_hangs_up(scripted, library, tmp_path):
    arrived = threading.Event()

    def endless():
        arrived.set()
        while not server.closing.wait(0.02):
            yield ": reading\n\n"

    server = scripted(
        [Raw(endless(), content_type="text/event-stream"), *[say("```python\nobj._motto\n```")] * 9]
    )
    (file := tmp_path / "model.gguf").touch()
    model = Relayed(file, config.current())
    with reading_ahead(model, config.current(), {"obj": library}, []):
        assert arrived.wait(60)
    assert server.hung_up.wait(60)
    Conversation(library, model=model).ask("motto?")
    ahead, asked = (request["messages"] for request in server.requests[:2])
    assert ahead[:-1] == asked[:-1] and "book.pages" in ahead[-1]["content"]
    assert asked[-1]["content"].startswith(ahead[-1]["content"].removesuffix("?"))


def test_the_sketch_goes_through_a_pipe_and_nothing_is_left_running(scripted, library, tmp_path, monkeypatch):
    scripted([])
    (file := tmp_path / "model.gguf").touch()
    started, start, threads = [], subprocess.Popen, set(threading.enumerate())

    def noted(*given, **options):
        started.append(start(*given, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noted)
    with reading_ahead(Relayed(file, config.current()), config.current(), {"obj": library}, []):
        pass
    assert started[-1].stdin.closed and started[-1].returncode is not None
    assert set(threading.enumerate()) <= threads


def test_a_hosted_or_missing_model_starts_nothing(scripted, tmp_path, monkeypatch):
    scripted([])
    monkeypatch.setattr("subprocess.Popen", None)
    for model in (choose_model(config.current()), Relayed(tmp_path / "absent.gguf", config.current())):
        with reading_ahead(model, config.current(), {"obj": []}, []):
            assert not (tmp_path / "cache").exists()
