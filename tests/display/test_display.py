import dataclasses
import tempfile
from html.parser import HTMLParser
from types import SimpleNamespace

import httpx2
import pytest

from semobj.agent.events import Experiment, Status, Step, Text
from semobj.display import answers, passages
from semobj.display.exhibits import Image, of_table
from semobj.display.html import html
from semobj.display.terminal import TerminalTranscript, coloured
from semobj.display.tree import of_tree
from semobj.errors import Candidate, CannotAnswer
from semobj.exchanges import Exchange
from semobj.models.protocol import Usage
from semobj.tools.tabulation import Table

MARKUP = "list[int] [/tmp/x] [bold]:smile: <Order id=1> </pre><b> __init__ &amp; $1"
CONTROLS = "\x1b[2J\x9b\r\x07\u202e\ud800"
SPELLED_OUT = r"\x1b[2J\x9b\r\x07\u202e\ud800"


def answer(text, code="len(obj)"):
    return SimpleNamespace(
        text=text,
        usage=Usage(),
        exchange=Exchange("what?", "answered", text, code),
        conversation=SimpleNamespace(usage=Usage()),
    )


def printed(capsys, *events, outcome=None):
    with TerminalTranscript() as transcript:
        for event in events:
            transcript.observe(event)
    if outcome:
        transcript.show_answer(outcome)
    return capsys.readouterr().out


def test_a_terminal_shows_untrusted_text_as_text(capsys):
    text = MARKUP + CONTROLS
    events = Text(text), Experiment("browse", text), Step("browse", text, MARKUP, doubts=(text,))
    output = printed(capsys, *events, outcome=answer(f"{text}.", text))
    assert output.count(MARKUP) == 6
    assert output.count(SPELLED_OUT) == 5


def test_html_shows_untrusted_text_as_text():
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed(html(answers.of_answer(answer(MARKUP + CONTROLS, MARKUP + CONTROLS))))
    assert tags == {"pre", "span"}
    assert "".join(texts).count(MARKUP + SPELLED_OUT) == 2


def test_a_status_is_one_line_that_is_erased(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    output = printed(capsys, Status("two\nlines\x1b[2J" + "x" * 500))
    assert r"two lines\x1b[2J" in output
    assert "\n" not in output and "x" * 500 not in output
    assert output.endswith("\x1b[2K")


def test_code_is_coloured_unless_the_user_wants_none(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    code = passages.of_code("if a:\n\n    b")
    assert "\x1b[35mif" in coloured(code)
    monkeypatch.setenv("NO_COLOR", "1")
    assert [line.rstrip() for line in coloured(code).splitlines()] == ["    if a:", "", "        b"]


def test_a_rejected_answer_is_shown_and_words_are_not_repeated(capsys):
    rejected = Experiment("answer", "obj.x"), Step("answer", "obj.x", "No x.", failed=True)
    output = printed(capsys, *rejected, Text("\nThree"), Text(" items."), outcome=answer("Three items."))
    assert output.startswith("answer:\n    obj.x\n  -> No x.\nThree items.\n\n    len(obj)\n")


def test_the_tree_of_an_adapted_object_shows_its_content_and_not_its_workings():
    reply = httpx2.Response(200, json={"total": 31})
    shown = html(of_tree("reply", reply, reply))
    assert "total" in shown and "# 31" in shown
    assert "_decoder" not in shown


def test_long_output_says_what_was_cut():
    step = Step("browse", "x", "\n".join(["y" * 1000] * 50))
    text = passages.plain(passages.of_result(step))
    assert text.endswith("... 44 more lines") and len(text) < 1500


@pytest.mark.parametrize(
    ("cost", "text"), [(None, "cost unknown"), (0, "no charge"), (2e-5, "under $0.0001"), (0.0123, "$0.0123")]
)
def test_usage(cost, text):
    usage = Usage(input_tokens=1200, output_tokens=34, seconds=1.26, cost=cost)
    assert passages.plain([passages.of_usage(usage)]) == f"1.3 s, 1,234 tokens, {text}"


@pytest.mark.parametrize(
    ("line", "marked"),
    [
        ("a['k: v'].b: 'x -> y' -> 'z'", [("'x -> y'", "old"), ("'z'", "new")]),
        ("tags: added 'a -> b'", [("added 'a -> b'", "new")]),
        ("rows[2]: removed 7", [("removed 7", "old")]),
        ("! cannot be undone: x", [("! cannot be undone: x", "warning")]),
        ("40 edits:", []),
    ],
)
def test_a_diff_marks_what_goes_and_what_comes(line, marked):
    [edit] = passages.of_change(
        SimpleNamespace(diff=line, code="", usage=None, effects=(), state="pending", empty=True)
    )
    assert [span for span in edit.spans if span[1] != "plain"] == marked
    assert passages.plain([edit]) == line


def test_a_refusal_shows_what_was_held_back():
    error = CannotAnswer("They disagree.", [Candidate("len(obj)", "3", "It ignores 2023.")])
    assert passages.plain(passages.of_error(error)).splitlines() == [
        "CannotAnswer: They disagree.",
        "Held back: It ignores 2023.",
        "    len(obj)",
        "  -> 3",
    ]


def test_checked_prose_takes_the_place_of_its_draft_on_a_screen(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.delenv("NO_COLOR", raising=False)
    checked = answer("Call it:\n```python\nif obj: obj.go()\n```\n**Done**", code="")
    checked.exchange = dataclasses.replace(checked.exchange, basis="explained")
    output = printed(capsys, Text("word " * 12), Text("\nand more"), outcome=checked)
    draft, *erased, final = output.split("\x1b[1A\r\x1b[2K")
    assert len(erased) + 1 == draft.count("\n") > 2
    assert "\x1b[35mif" in final and "```" not in final and "**Done**" in final


def test_a_table_says_what_was_cut_and_a_picture_where_it_is(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    table = Table(["name", "n"], [["\x1b[b]", "5"], ["x", "10"]], (1200, 2))
    TerminalTranscript().show([*of_table(table), Image(b"png")])
    [file] = tmp_path.glob("*.png")
    assert capsys.readouterr().out.splitlines() == [
        "name      n",
        r"\x1b[b]   5",
        "x        10",
        "(the first 2 of 1,200 rows)",
        f"The picture is in {file}",
    ]
    assert file.read_bytes() == b"png"
