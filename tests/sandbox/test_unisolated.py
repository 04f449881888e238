import builtins
import functools
import io

import pytest

from semobj.config import Settings
from semobj.errors import EvaluationError, UsageError
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.program import run_program
from tests.sandbox.subjects import evaluate


def run_as_model(obj, code):
    return run_isolated(
        functools.partial(run_program, code), {"obj": obj}, Settings(isolation="none"), code=code
    )


def test_approved_code_is_shown_whole_and_meets_the_real_unmasked_object(monkeypatch, capsys):
    monkeypatch.setattr(builtins, "input", lambda prompt: " Y ")
    account = {"password": "hunter2-hunter2"}
    assert run_as_model(account, "obj.pop('password')  # \x1b[2K").value == "hunter2-hunter2"
    assert account == {}
    assert "    obj.pop('password')  # \\x1b[2K\n" in capsys.readouterr().out


def test_code_that_is_not_approved_does_not_run(monkeypatch):
    numbers = [1]
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    with pytest.raises(UsageError, match="no one to ask"):
        run_as_model(numbers, "obj.pop()")
    monkeypatch.setattr(builtins, "input", lambda prompt: "")
    with pytest.raises(EvaluationError, match="not approved"):
        run_as_model(numbers, "obj.pop()")
    assert numbers == [1]


def test_a_loop_ends_at_the_deadline():
    with pytest.raises(EvaluationError, match="ran out of time"):
        evaluate(
            None,
            "while True:\n    try:\n        1 / 0\n    except Exception:\n        pass",
            "none",
            timeout=0.1,
        )
