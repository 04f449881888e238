import json

import pytest

from semobj.models.text import ReplyText, split_calls
from tests.models.helpers import calls_of, shown

CALL = '{"name": "evaluate", "arguments": {"code": "x"}}'
ONE = [("evaluate", {"code": "x"})]


@pytest.mark.parametrize("step", [1, 3, 1000])
@pytest.mark.parametrize(
    ("written", "reasoning", "prose", "calls"),
    [
        (f"<tool_call>\n{CALL}\n</tool_call>", "", "", ONE),
        (f"Let me see.\n<tool_call>{CALL}", "", "Let me see.", ONE),
        (f"<tool_call>{CALL}</tool_call>\n<tool_call>{CALL}</tool_call>", "", "", ONE * 2),
        (CALL, "", "", ONE),
        (f"[{CALL}, {CALL}]", "", "", ONE * 2),
        (f"First:\n```json\n{CALL}\n```\nThen more.", "", "First:\n\nThen more.", ONE),
        (CALL.replace("arguments", "parameters"), "", "", ONE),
        (f'{{"type": "function", "function": {CALL}}}', "", "", ONE),
        (json.dumps({"name": "evaluate", "arguments": '{"code": "x"}'}), "", "", ONE),
        ('<tool_call>{"name": "other"}</tool_call>', "", "", [("other", {})]),
        (f"<think>\nI could send {CALL}\n</think>\n\nNo.", f"I could send {CALL}", "No.", []),
        ("<think>never closed", "never closed", "", []),
    ],
)
def test_reasoning_prose_and_calls(written, reasoning, prose, calls, step):
    text = ReplyText(["evaluate"])
    deltas = [delta for at in range(0, len(written), step) for delta in text.add(written[at : at + step])]
    deltas += text.flush()
    assert (shown(deltas, reasoning=True), shown(deltas)) == (reasoning, prose)
    assert (text.result()[0], calls_of(text.result()[1])) == (prose, calls)


@pytest.mark.parametrize(
    "written",
    [
        '{"name": "Bob", "arguments": {}}',
        '{"name": "evaluate", "size": 3}',
        'A dict such as {"a": [1, 2} or a < b.\n```python\nx = {}\n```\n',
        "The tags <think> and <tool_call> are special.",
    ],
)
def test_other_text_passes_unchanged(written):
    text = ReplyText(["evaluate"])
    deltas = [delta for letter in written for delta in text.add(letter)] + list(text.flush())
    assert text.result() == (shown(deltas), ()) == (written, ())


def test_prose_streams_at_once():
    assert shown(ReplyText(["evaluate"]).add("There are")) == "There are"


def test_reasoning_that_the_template_opened():
    text = ReplyText([])
    list(text.add("Hmm.\n</think>\n\nThree."))
    assert text.result() == ("Three.", ())


def test_a_broken_call_reaches_the_agent_as_it_was_written():
    broken = '{"name": "evaluate", "arguments": {"code": "d["k"]"}}'
    prose, (call,) = split_calls(f"<tool_call>\n{broken}\n</tool_call>", ["evaluate"])
    assert (prose, call.name, call.arguments) == ("", "evaluate", broken)


def test_without_tools_nothing_is_a_call():
    assert split_calls(f"<tool_call>{CALL}</tool_call>", [])[1] == ()
