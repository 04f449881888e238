"""Conversation mode in a real terminal."""

import contextlib
import json
import os
import sys

import pytest

from semobj.frontends import paths
from tests.loopback import Raw, call, chunk, stream

pexpect = pytest.importorskip("pexpect")
needs_terminal = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

DEAREST = "max(obj['rows'], key=lambda row: row['price'])"
SETUP = (
    r"shop = {'rows': [{'price': 10}, {'price': 20}], 'motto': '\x1b[2J[b]', 'password': 'sword' + 'fish'}"
)


@contextlib.contextmanager
def terminal_running(*arguments, **environment):
    environment = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", **environment}
    with pexpect.spawn(
        sys.executable, list(arguments), env=environment, encoding="utf-8", timeout=40
    ) as terminal:

        def type_in(keys, *expected):
            terminal.expect_exact("\x1b[?2004h")  # a prompt switches on bracketed paste
            terminal.send(keys)
            for text in expected:
                terminal.expect_exact(text)

        terminal.type_in = type_in
        yield terminal


@needs_terminal
@pytest.mark.parametrize("isolation", ["fork", "copy"])
def test_a_conversation(model, isolation, tmp_path):
    def half_a_reply():
        yield from stream(chunk(content="Pondering")).body
        model.closing.wait()

    arguments = "-m", "IPython", "--ext=semobj", "--no-banner", "-i", "-c", SETUP
    with terminal_running(*arguments, SEMOBJ_ISOLATION=isolation) as terminal:
        type_in = terminal.type_in
        type_in("%ask shop\r", "list of length 2", r"'\x1b[2J[b]'", "<secret>")

        model.script(call("evaluate", code="x = 1\nlen(obj)"), call("answer", code=DEAREST))
        type_in("give the last\x1b\rby pri\t", "ce")
        terminal.send(' for token="hunter22"\r')
        terminal.expect_exact(" ↵ ")
        terminal.expect_exact("tokens")
        assert r"give the last\nby price" in json.dumps(model.requests[0])

        model.script(Raw(half_a_reply(), content_type="text/event-stream"))
        type_in("and the first?\r", "Pondering")
        terminal.sendintr()
        terminal.expect_exact("Interrupted.")

        type_in("/bind best\r", "best is now that dict")
        type_in("/nwe\r", "Did you mean /new?")
        model.script(call("change", code="obj['rows'][0]['price'] += 1"))
        type_in("! add one to the first\r", "; in all ", "Apply? [y/N]")
        assert "give the last" in json.dumps(model.requests[-1])
        terminal.sendline("y")
        terminal.expect_exact("/undo takes it back")
        type_in("/inspect rows[0]['price']\r", "11")
        type_in("/undo\r", "Undone")
        type_in("/into\r", "answer", "20")
        type_in("/back\r", "Talking to shop")
        type_in("\x04")
        type_in("print('live', best is _ is shop['rows'][1], shop['rows'][0])\r", "live True {'price': 10}")
        type_in("%ask shop\r", "list of length 2")
        type_in("/code\r", "In [")
        terminal.send("\r")
        type_in("\r", "In [")
        type_in("print('ran', shop['rows'][0])\r", "ran {'price': 11}")
    history = (tmp_path / "home" / "history.json").read_text("utf-8")
    assert "/bind best" in history and "hunter22" not in history


@needs_terminal
def test_a_conversation_in_pdb_with_a_damaged_history(model, tmp_path):
    (history := tmp_path / "home" / "history.json").parent.mkdir()
    history.write_text("{")
    program = (
        "import semobj; semobj.extend_pdb()\ndef f(size):\n    breakpoint()\n    print('size', size)\nf(7)"
    )
    with terminal_running("-c", program) as terminal:
        terminal.expect_exact("(Pdb) ")
        terminal.sendline("ask")
        terminal.expect_exact("history.json is damaged")
        model.script(call("answer", code="obj.tb_next.tb_frame.f_locals['size'] * 111"))
        terminal.type_in("what is the size?\r", "777")
        terminal.type_in("\x04", "(Pdb) ")
        terminal.sendline("c")
        terminal.expect_exact("size 7")
    assert history.read_text() == "{"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("", ["_motto", "readers", "shelves"]),
        ("shelves[1].bo", ["shelves[1].books"]),
        ("obj.shelves[", ["obj.shelves[0]", "obj.shelves[1]"]),
        ("readers.A", ["readers['Ann']"]),
        ("readers['Bo'].t", ["readers['Bo'].town"]),
        ("nothing.", []),
    ],
)
def test_a_path_is_completed(library, typed, offered):
    assert list(paths.completions(typed, library)) == offered


def test_completion_runs_none_of_the_objects_code():
    class Touchy(dict):
        def items(self):
            raise AssertionError

        __iter__ = __repr__ = __getattr__ = __dir__ = items

    assert paths.field_names([Touchy(size=1)]) == ["size"]
