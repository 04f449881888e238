import subprocess
import sys

import pytest

from semobj.frontends.cli import main
from semobj.models.embedded.download import DownloadRefused
from tests.loopback import call, refuse

CANCELLED = "sum(1 for o in obj.orders if o.status == 'cancelled'{})"
FAVOURITE = "max(obj.products, key=lambda p: sum(o.product is p for o in obj.orders))"
DECLINE = call("decline", reason="No such data.")


@pytest.mark.parametrize(("option", "text"), [("--help", "semobj demo"), ("--version", "semobj 0.")])
def test_help_and_version(option, text, capsys):
    assert main([option]) == 0
    assert text in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["dmeo"], "Did you mean semobj demo?"),
        (["Docter"], "semobj doctor?"),
        (["mcp"], "module:object"),
        (["remove", "all"], "chat|embedding"),
        (["xyz"], "--help"),
        (["demo", "x"], "no arguments"),
    ],
)
def test_a_mistyped_command_gets_one_line(arguments, advice, capsys):
    assert main(arguments) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert advice in line


def test_the_demo_confirms_right_answers(model, capsys):
    programs = [FAVOURITE, CANCELLED.format(""), CANCELLED.format(" and o.customer.city == 'Lisbon'")]
    model.script(*(call("answer", code=code) for code in programs), DECLINE)
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    assert "is shop.products[1] itself" in output
    assert "3 right, 1 rightly declined." in output
    assert "How many orders are cancelled?" in str(model.requests[2])


def test_the_demo_fails_when_nothing_is_answered_right(model, capsys):
    an_equal_copy = f"best = {FAVOURITE}\ntype(best)(best.name, best.price)"
    model.script(call("answer", code=an_equal_copy), call("answer", code=CANCELLED.format("") + " + 1"))
    model.script(DECLINE, DECLINE)
    assert main(["demo"]) == 1
    assert "2 wrong, 1 unanswered, 1 rightly declined." in capsys.readouterr().out


def test_the_demo_stops_at_a_model_error(model, capsys):
    model.script(refuse(401, "Wrong key."))
    assert main(["demo"]) == 1
    assert "Wrong key" in capsys.readouterr().err
    assert len(model.requests) == 1


def test_a_refused_download_has_an_exit_status_of_its_own(monkeypatch):
    def refused(folder):
        raise DownloadRefused("The hub refuses.")

    monkeypatch.setattr("semobj.models.embedded.download.fetch_default", refused)
    assert main(["demo"]) == 3


def test_the_package_runs_as_a_module():
    ran = subprocess.run(
        [sys.executable, "-m", "semobj", "docter"], capture_output=True, text=True, check=False
    )
    assert (ran.returncode, "Did you mean semobj doctor?" in ran.stderr) == (2, True)
