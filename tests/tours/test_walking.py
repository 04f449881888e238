"""Tours as people see them: in a real terminal, and as a notebook's output."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import semobj
from semobj.display.tour_html import stepper
from tests.tours.depot import EXAMPLE, QUESTION, guide

pexpect = pytest.importorskip("pexpect")

VERSION_1 = Path(__file__).with_name("tour-version-1.json")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_tour_is_walked_with_the_keys(depot, scripted, tmp_path):
    server = scripted(guide())
    editor = tmp_path / "my editor.py"
    editor.write_text("import sys; print('opened', *sys.argv[1:])")
    environment = {
        **os.environ,
        "SEMOBJ_BASE_URL": server.url,
        "SEMOBJ_MODEL": "scripted",
        "IPYTHONDIR": str(tmp_path / "ipython"),
        "TERM": "xterm",
        "PROMPT_TOOLKIT_NO_CPR": "1",
        "EDITOR": f"{sys.executable} '{editor}'",
    }
    arguments = ["-m", "IPython", "--ext", "semobj", "--no-banner", "-i", "-c", "import depot"]
    options = {"env": environment, "cwd": tmp_path / "project", "encoding": "utf-8", "timeout": 90}
    with pexpect.spawn(sys.executable, arguments, **options) as terminal:

        def press(keys, *expected):
            terminal.send(keys)
            for text in expected:
                terminal.expect_exact(text)

        press("", "In [")
        line = f"%tour --example {EXAMPLE!r} depot.Desk.send {QUESTION}\r"
        press(line, "So far", "It happens in Drone.deliver.", "step 1 of 4", "q: leave")
        press("\x1b[C\x1b[C\x1b[Ce", f"opened +14 {depot.carriers.__file__}", "step 4 of 4", "q: leave")
        press("\x1b[D\x1b[De", f"opened +19 {depot.desk.__file__}", "step 2 of 4", "q: leave")
        press("q", "In [")
        press("print('kept', _.stops[0].line)\r", "kept 14", "In [")
        press("%tour\r", "step 1 of 4", "q: leave")
        press("\x03", "In [")
        press(f"%tour {VERSION_1}\r", "step 1 of 4")


def test_the_cell_magic_runs_its_body_as_the_example(depot, scripted, capsys, monkeypatch, tmp_path):
    from IPython.core.interactiveshell import InteractiveShell

    from semobj.frontends.tour_magics import TourMagics

    scripted(guide())
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell(user_ns={"depot": depot})
    magics = TourMagics(shell)
    magics.tour(f"depot/desk.py:17 {QUESTION}", EXAMPLE)
    assert "parcel.weight = 9" in capsys.readouterr().out
    assert magics.tour(f"depot.desk:Desk.send {QUESTION}").stops
    for line, message in [("depot.Desk", "Name where to start"), ("--deep depot why?", "no option --deep")]:
        with pytest.raises(semobj.UsageError, match=message):
            magics.tour(line)


def test_without_a_terminal_every_step_is_printed(capsys):
    semobj.walk(semobj.Tour.load(VERSION_1))
    printed = capsys.readouterr().out
    assert printed.count("stale: this line is no longer in the source") == 4
    assert "> 14 if parcel.weight > 5:" in " ".join(printed.split())


def test_the_stepper_needs_no_script_and_keeps_text_as_text():
    tour, hostile = semobj.Tour.load(VERSION_1), "<script>x</script>\x1b[2J"
    path = tuple(replace(step, how=hostile, code=hostile, file=hostile) for step in tour.stops[0].path)
    stop = replace(tour.stops[0], note=hostile, function=hostile, path=path)
    page = stepper(replace(tour, summary=hostile, stops=(stop,), remarks=(hostile,)))
    assert "<script" not in page
    assert "\x1b" not in page
    assert page.count("<details>") == len(path)
    assert "Step 4 of 4" in page
