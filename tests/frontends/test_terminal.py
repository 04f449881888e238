"""Real IPython processes, with a terminal and without one."""

import os
import subprocess
import sys
import threading

import pytest

from tests.loopback import Raw, call, chunk, stream

pexpect = pytest.importorskip("pexpect")


def ipython(code):
    command = [sys.executable, "-m", "IPython", "--ext", "semobj", "-c", code]
    return subprocess.run(command, input="y\n", capture_output=True, text=True, timeout=90)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_session_in_a_terminal(model):
    def type_in(line, *expected):
        terminal.expect(r"In \[")
        terminal.send(f"{line}\r")
        for text in expected:
            terminal.expect_exact(text)

    def half_a_reply():
        yield from stream(chunk(content="Pondering")).body
        model.closing.wait()

    launch = "import sys; from semobj.frontends.cli import main; sys.exit(main())"
    terminal = pexpect.spawn(
        sys.executable,
        ["-c", launch, "--no-banner", "-i", "-c", "rows = [[10], [20]]"],
        env={**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
        encoding="utf-8",
        timeout=60,
    )
    with terminal:
        status_seen = threading.Event()
        model.script(lambda request: status_seen.wait(60) and call("answer", code="obj[-1]"))
        type_in("%ask rows which is last?", "starting...", "asking scripted...")
        status_seen.set()
        terminal.expect_exact("tokens")
        type_in("print('live', _ is rows[1])", "live True")

        model.script(Raw(half_a_reply(), content_type="text/event-stream"))
        type_in("x = %ask rows and the first?", "Pondering")
        terminal.sendintr()
        terminal.expect_exact("Interrupted.")
        assert "Traceback" not in terminal.before
        type_in("print('assigned', 'x' in dir())", "assigned False")

        for reply, outcome, first in [("n", "Not applied.", 10), ("y", "Applied. %ask rows /undo", 11)]:
            model.script(call("change", code="obj[0][0] += 1"))
            type_in("rows ! add one to the first", "\x1b[31m10\x1b[0m -> \x1b[32m11", "Apply? [y/N]")
            terminal.sendline(reply)
            terminal.expect_exact(outcome)
            type_in("print('first', rows[0][0])", f"first {first}")
        type_in("len(rows) + 100", "Out")
        type_in("%ask rows /undo", "Undone:")
        type_in("print('first', rows[0][0])", "first 10")


def test_a_script_with_no_terminal(model):
    model.script(
        call("answer", code="sum(obj)"),
        call("change", code="obj.clear()"),
        *[call("decline", reason="Numbers have no colour.")] * 2,
    )
    done = ipython(
        "rows = [20, 22]\n%ask rows what is the total?\nrows ! remove all\nprint('kept', rows)\n"
        "colour = %ask rows what colour?\nprint('went on')"
    )
    assert done.stdout.startswith("42\n    sum(obj)\n"), done.stdout + done.stderr
    assert done.stdout.endswith("kept [20, 22]\nCannotAnswer: Numbers have no colour.\n")
    assert "\x1b" not in done.stdout
    assert done.returncode == 1


def test_loading_the_extension_imports_nothing_heavy(model):
    done = ipython("import sys; print({'rich', 'openai', 'numpy', 'semobj.api'} & set(sys.modules))")
    assert done.stdout == "set()\n"
