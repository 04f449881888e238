"""Saving, resuming and exporting conversations."""

import json
import random
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import semobj
from semobj.conversation import Conversation
from semobj.display.export import export
from semobj.generators import finish
from tests.loopback import call

VERSION_1 = Path(__file__).with_name("conversation-1.json")
KEY = "sk-proj-" + "Ab1" * 12


def answering(*codes):
    return [call("answer", code=code) for code in codes]


def test_a_resumed_conversation_goes_on_where_it_was(scripted, library, tmp_path):
    server = scripted(
        [
            *answering("obj.shelves[1].books"),
            call("decline", reason="No colours."),
            call("change", code="obj.shelves[0].floor = 1"),
            *answering("len(obj.shelves[1].books)") * 2,
        ]
    )
    first = Conversation(library)
    first.ask("what is on the second shelf, zebra?")
    with pytest.raises(semobj.CannotAnswer):
        first.ask("what colour?")
    finish(first.telling("move the first one up")).apply()
    assert [exchange.ending for exchange in first.exchanges] == ["answered", "declined", "applied"]
    assert first.usage.requests == 3

    second = Conversation.resume(first.save(tmp_path / "talk.json"), library)
    assert second.exchanges == first.exchanges
    assert second.ask("how many?").value == 3
    assert "zebra" in json.dumps(server.requests[-1])


def test_a_file_of_the_first_version_opens(library):
    conversation = Conversation.resume(VERSION_1, library)
    assert [exchange.ending for exchange in conversation.exchanges] == ["answered", "declined", "applied"]
    assert conversation.exchanges[0].table.rows[0][:2] == ["Andes", "410"]


def test_another_kind_of_subject_is_refused():
    with pytest.raises(semobj.UsageError, match="with a Library, not with a list"):
        Conversation.resume(VERSION_1, [])


def test_values_from_earlier_turns_stay_home_once_only_structure_is_shared(scripted, library):
    server = scripted(answering("obj.shelves[0].topic"), share="structure")
    answer = Conversation.resume(VERSION_1, library).ask("what is the first topic?")
    assert "Andes" not in json.dumps(server.requests)
    assert answer.exchange.text == "'Poetry'"


def test_a_damaged_file_is_named_and_left_untouched(library, tmp_path):
    def places(node):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield node, key
            yield from places(child) if isinstance(child, dict | list) else ()

    chance, file, refused = random.Random(5), tmp_path / "talk.json", 0
    sound = VERSION_1.read_text("utf-8")
    for _ in range(150):
        node, key = chance.choice(list(places(saved := json.loads(sound))))
        node[key] = chance.choice([None, 7, "x", [], {}, [[]], float("inf")])
        text = json.dumps(saved) if chance.random() < 0.9 else sound[: chance.randrange(len(sound) - 2)]
        file.write_text(text, "utf-8")
        try:
            conversation = Conversation.resume(file, library)
        except semobj.StorageError as error:
            refused += 1
            assert str(file) in str(error)
            with pytest.raises(semobj.StorageError):
                Conversation(library).save(file)
        except semobj.UsageError as error:
            assert "not with a Library" in str(error)
        else:
            export(conversation, tmp_path / "whatever-opens-can-be-shown.html")
        assert file.read_text("utf-8") == text
    assert refused > 75


@pytest.mark.parametrize("isolation", ["fork", "copy"])
def test_no_secret_is_written(scripted, tmp_path, isolation):
    users = [{"name": "ann", "password": "swordfish"}, {"name": "bo", "password": "hunter"}]
    subject = {"users": users, "credentials": {"mail": "opensesame", "bank": "letmein"}}
    scripted(answering("obj['users']", "obj['credentials']"), isolation=isolation, api_key="my0wn-key")
    conversation = Conversation(subject)
    assert conversation.ask(f"list the users, for {KEY} and my0wn-key").value is users
    conversation.ask("and the rest")
    files = [conversation.save(tmp_path / "a.json")]
    files += [export(conversation, tmp_path / name) for name in ("a.md", "a.html")]
    for text in (file.read_text("utf-8") for file in files):
        assert "ann" in text
        secrets = (KEY, "my0wn", "swordfish", "hunter", "opensesame", "letmein")
        assert [secret for secret in secrets if secret in text] == []


@pytest.mark.parametrize("name", ["talk.md", "talk.html"])
def test_an_export_shows_markup_as_text(scripted, tmp_path, name):
    marks = [
        "<script>x</script>",
        "[a](http://b.c)",
        "![i](j)",
        "*a* __init__",
        "`(c` ~~d~~",
        "a | b",
        "&amp;",
    ]
    text = "\n".join([*marks, "# h", "- l", "1. n", "> q", "===", "\x1b[2J"])
    rows = [{"name": mark, "size": 1} for mark in marks]
    scripted(
        [call("evaluate", code=repr(f"````{text}")), *[call("answer", code=f"{text!r}\nobj", text=text)] * 2]
    )
    conversation = Conversation(rows)
    conversation.ask(text)
    page = export(conversation, tmp_path / name).read_text("utf-8")
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, attributes: tags.add(tag), texts.append
    parser.feed(MarkdownIt().enable("table").render(page) if name.endswith(".md") else page)
    assert {"table", "details"} <= tags
    assert not tags & {"script", "a", "img", "em", "strong", "ul", "ol", "blockquote"}
    assert all("".join(texts).count(mark) >= 4 for mark in marks)
    assert "\x1b" not in page


def test_an_export_needs_a_known_format(tmp_path):
    with pytest.raises(semobj.UsageError, match=r"\.md or \.html"):
        export(Conversation([]), tmp_path / "talk.pdf")


@pytest.mark.parametrize(
    ("value", "header", "first", "size"),
    [
        (pd.DataFrame({"a": [1.5, 2.25] * 15}), ["", "a"], ["0", "1.50"], (30, 2)),
        (pd.Series([3], pd.Index(["x"], name="k"), name="n"), ["k", "n"], ["x", "3"], (1, 2)),
        ({"x": 1, "y": "1.1"}, ["key", "value"], ["x", "1"], (2, 2)),
        ({"x": {"n": 1}, "y": {"n": 2}}, ["key", "n"], ["x", "1"], (2, 2)),
        ([("a", 1), ("b", 2)], ["0", "1"], ["a", "1"], (2, 2)),
    ],
)
def test_what_has_rows_and_columns_becomes_a_table(scripted, value, header, first, size):
    scripted(answering("obj[0]") * 2)
    table = semobj.ask([value], "show it").exchange.table
    assert (table.header, table.rows[0], table.size) == (header, first, size)
