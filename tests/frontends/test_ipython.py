"""The extension in a shell inside this process, where there is no one to ask."""

import json
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import semobj
from tests.loopback import call, say

SETUP = """
import semobj
class Item:
    def __init__(self, name): self.name = name
items = [Item("pen"), Item("ink")]
numbers = [3, 1, 2]
"""
LENGTH = call("answer", code="len(obj)")


@pytest.fixture
def shell(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}), colors="nocolor")
    shell.run_cell(SETUP)
    shell.run_cell("%load_ext semobj")
    yield shell
    shell.run_cell("%unload_ext semobj")
    shell.cleanup()
    InteractiveShell.clear_instance()


@pytest.fixture
def run(shell, capsys):
    def run(cell, *, fails=False):
        result = shell.run_cell(cell, store_history=True)
        output = capsys.readouterr().out
        assert result.success != fails, output
        return output

    return run


def last_request(model):
    return json.dumps(model.requests[-1]["messages"], ensure_ascii=False)


def test_the_work_is_shown_and_then_the_answer_once(run, model):
    model.script(
        say("Let me look.") + call("evaluate", code="obj[0] * 111"), call("answer", code="sum(obj) * 111")
    )
    *lines, usage = run("%ask numbers what is the total?").splitlines()
    assert lines == [
        "Let me look.",
        "evaluate:",
        "    obj[0] * 111",
        "  -> 333",
        "",
        "666",
        "    sum(obj) * 111",
    ]
    assert " s, " in usage and " tokens, " in usage


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("%ask items which is last?", "_"),
        ("%%ask items\nwhich is\nlast?", "_"),
        ("ask items which is last?", "_"),
        ("best = %ask items which is last?", "best"),
        ("best = items ? lastItem", "best"),
        ("def f(mine):\n    return mine ? which is last?\nbest = f(items)", "best"),
    ],
)
def test_the_live_value_is_reachable_and_its_repr_never_runs_here(run, shell, model, cell, name):
    run("shown = []\nItem.__repr__ = lambda self: shown.append(self) or 'an item'")
    model.script(call("answer", code="obj[-1]"))
    assert "Out[" not in run(cell)
    assert shell.user_ns[name] is shell.user_ns["items"][-1]
    assert shell.user_ns["shown"] == []


def test_nothing_in_a_question_is_expanded(run, shell, model):
    model.script(LENGTH)
    run("%ask numbers how many, {numbers.pop()} or $numbers? # it's what?")
    assert "how many, {numbers.pop()} or $numbers? # it's what?" in last_request(model)
    assert shell.user_ns["numbers"] == [3, 1, 2]


def test_each_object_has_a_conversation_until_it_is_started_afresh(run, model):
    model.script(*[LENGTH] * 4)
    run("%ask numbers how many, zebra?")
    run("%ask items how many?")
    assert "zebra" not in last_request(model)
    run("%ask semobj.semantic(numbers) how many now?")
    assert "zebra" in last_request(model)
    run("%ask --new numbers how many?")
    assert "zebra" not in last_request(model)


def test_a_message_is_answered_alone_and_then_joins_the_conversation(run, model):
    model.script(LENGTH, call("answer", code="obj[0] * 111"), LENGTH)
    run("%ask numbers how many, zebra?")
    run("x = numbers ? firstScaled")
    assert "zebra" not in last_request(model)
    run("%ask numbers how many now?")
    assert "zebra" in last_request(model) and "* 111" in last_request(model)


def test_a_message_takes_live_arguments(run, shell, model):
    model.script(call("answer", code="obj.index(given_item) + offset"))
    run("place = items ? positionOf(items[1], offset=10)  # a comment")
    assert shell.user_ns["place"] == 11
    assert "position of" in last_request(model)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("x = %ask nubmers how many?", "name 'nubmers' is not defined. Did you mean 'numbers'?"),
        ("x = numbers ? countOf(missing)", "name 'missing' is not defined"),
        ("x = %ask numbers[9] what?", "numbers[9] raised IndexError"),
        ("x = %ask what's this?", "is not a Python expression"),
        ("x = %tell numbers", "as in: %tell numbers remove"),
        ("x = %ask", "Name an object first"),
        ("x = %ask --fresh numbers how many?", "no option --fresh"),
        ("x = %ask numbers how many?", "ModelError: "),
        ("x = semobj.ask(numbers, '')", "UsageError: The question is empty"),
    ],
)
def test_an_error_is_one_line_and_stops_the_cell(run, shell, cell, message):
    [line] = run(f"{cell}\nwent_on = True", fails=True).splitlines()
    assert message in line
    assert not {"x", "went_on"} & shell.user_ns.keys()


def test_a_declined_question_can_be_caught(run, model):
    model.script(*[call("decline", reason="No colours here.")] * 2)
    cell = (
        "try:\n    %ask numbers what colour?\nexcept semobj.CannotAnswer as error:\n    print(error.reason)"
    )
    assert run(cell) == "No colours here.\n"


def test_with_no_one_to_ask_a_command_is_shown_and_not_applied(run, shell, model):
    model.script(call("change", code="obj[0].name = 'quill'"))
    output = run("items ! rename the first to quill")
    assert output.count("'pen' -> 'quill'") == 1 and "Not applied" in output
    assert isinstance(shell.user_ns["_"], semobj.Change)
    assert shell.user_ns["items"][0].name == "pen"
    assert "Applied. .undo()" in run("_.apply(); _")
    assert shell.user_ns["items"][0].name == "quill"


def test_an_answer_is_displayed_in_full_alone_and_briefly_in_a_list(run, model):
    model.script(LENGTH)
    assert "3\n    len(obj)\n" in run("answer = semobj.ask(numbers, 'how many?'); answer")
    assert "[<Answer '3'>]" in run("[answer]")


def test_unloading_leaves_nothing_and_reloading_works(run, shell, model):
    run("%unload_ext semobj")
    assert "SyntaxError" in run("numbers ? size", fails=True)
    assert shell.find_line_magic("ask") is shell.find_cell_magic("tell") is None
    assert "Traceback" in run("semobj.configure(nonsense=1)", fails=True)
    run("%load_ext semobj")
    run("%reload_ext semobj")
    model.script(LENGTH)
    assert run("numbers ? size").endswith(": 3\n")


def test_with_no_terminal_conversation_mode_says_how_to_ask(run, model):
    assert run("%ask items").splitlines() == [
        "items  list of length 2",
        "├─ [0]  Item(name='pen')",
        "└─ [1]  Item(name='ink')",
        "Conversation mode needs a terminal. "
        "Ask one question at a time, as in: %ask items what do you contain?",
    ]


@pytest.mark.parametrize("path", ["[1].name", "1.name", "obj[1].name", "items[1].name"])
def test_a_path_can_be_written_in_several_ways(run, path):
    assert run(f"%ask items /inspect {path}") == "items[1].name  'ink'\n"


def test_the_conversation_moves_and_its_code_still_runs(run, shell, model):
    offered = []
    shell.set_next_input = offered.append
    model.script(call("answer", code="last = obj[-1]\nlast"), call("answer", code="obj.upper()"))
    run("%ask items which is last?")
    run("%ask /into")
    run("%ask /into name")
    assert "To go on with answer.name, write %%ask" in run("%ask in capitals", fails=True)
    run("%%ask\nin capitals, please")
    run("%ask /code")
    assert shell.user_ns["_"] == "INK"
    assert run(offered[0]).endswith("'INK'\n")


def test_the_code_of_a_message_comes_with_its_arguments(run, shell, model):
    offered = []
    shell.set_next_input = offered.append
    model.script(call("answer", code="sum(item.name == given_str for item in obj) + 40"))
    run("count = items ? fortyPlusNumberNamed('ink')")
    run("%ask /code")
    assert run(offered[0]).endswith("41\n")


@pytest.mark.parametrize("path", ["0.password", "[0]['credentials']", "[0]['credentials']['first']", ""])
def test_the_conversation_does_not_move_into_a_secret(run, shell, model, path):
    shell.user_ns["users"] = [{"password": "hunter2", "credentials": {"first": "swordfish"}}]
    model.script(call("answer", code="obj[0]['credentials']"))
    run("%ask users which credentials does the first have?")
    assert "counts as a secret" in run(f"%ask /into {path}", fails=True)


def test_saving_and_resuming_by_name(run, model, tmp_path):
    model.script(LENGTH, LENGTH)
    run("%ask numbers how many, zebra?")
    assert "Saved to" in run("%ask /save")
    run("%ask /new")
    assert "? how many, zebra?\n3\n    len(obj)" in run("%ask numbers /resume")
    assert "; in all" in run("%ask numbers how many now?")
    assert "zebra" in last_request(model)
    (notes := tmp_path / "my notes.md").write_text("mine")
    assert "was left as it is" in run(f"%ask /export '{notes}'", fails=True)
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("/bind", "Write it as: /bind name"),
        ("/bind a b", "cannot be the name"),
        ("/bind x", "no answer yet"),
        ("/undo", "nothing to undo"),
        ("/back", "nowhere to go back"),
        ("/code", "no code yet"),
        ("/inspect [5]", "Cannot reach items[5]: IndexError"),
        ("/resume", "No conversation is saved for items"),
        ("/resume lost", "Cannot read"),
    ],
)
def test_a_command_that_cannot_work_says_why(run, command, message):
    [line] = run(f"%ask items {command}", fails=True).splitlines()
    assert message in line


def test_why_is_about_the_users_last_exception(run, shell, model, monkeypatch):
    offered = []
    shell.set_next_input = offered.append
    monkeypatch.delattr(sys, "last_value", raising=False)
    assert "No exception has been raised" in run("%why", fails=True)
    run("once = iter([0])\ndef share(total, people):\n    return total / next(people)")
    run("share(7, once)", fails=True)
    run("%ask nubmers what?", fails=True)
    model.script(call("answer", code="obj.__traceback__.tb_next.tb_frame.f_locals['total'] * 111"))
    assert "777" in run("%why did it fail?")
    assert "why did it fail?" in last_request(model) and "ZeroDivisionError" in last_request(model)
    run("%ask /code")
    run("%ask nubmers what?", fails=True)
    assert run(offered[0]).endswith("777\n")


def test_why_gives_a_tour_when_the_failure_happens_again(run, shell, model):
    semobj.configure(share="structure")
    run(
        "def size(rows):\n    return len(rows) - 73519\ndef share(rows):\n    return 1 / (size(rows) + 73516)"
    )
    run("share(numbers)", fails=True)
    output = run("%why")
    tour = shell.user_ns["_"]
    assert isinstance(tour, semobj.Tour) and tour.stops[0].function in output
    assert tour.stops[0].function in run("_")

    model.script(call("answer", code="type(obj).__name__"))
    run("%%ask\nwhat kind of error is it?")
    assert "likeliest cause" in tour.summary and "likeliest cause" not in last_request(model)
