"""Answers in words, under both profiles, against a real HTTP server."""

import cProfile
import fnmatch
import itertools
import pstats
import subprocess
import sys

import pytest
from rich.text import Text

from semobj import CannotAnswer, ask, semantic
from semobj.agent.explanation import Explanation
from tests.library import Shelf
from tests.loopback import call, say

both_isolations = pytest.mark.parametrize("isolation", ["fork", "copy"])


def block(code):
    return f"```python\n{code}\n```"


def shown(server, request=-1):
    return "\n".join(message.get("content") or "" for message in server.requests[request]["messages"])


def tools(server, request=-1):
    return {tool["function"]["name"] for tool in server.requests[request]["tools"]}


def positives(numbers):
    found = []
    for number in numbers:
        if number > 0:
            found.append(number)
    return found


def failure():
    def share(parts, api_key):
        count = len(parts)
        return 10 / count

    try:
        share([], "hunter2-" + "and-more")
    except ZeroDivisionError as error:
        return error


@both_isolations
def test_an_explanation_is_no_computed_value_and_its_snippets_have_run(scripted, library, isolation):
    example = block("obj.shelves.append(Shelf('Law', 1))")
    text = f"I grow like this:\n{example}\nSee `len(obj.shelves)`."
    scripted([call("browse", name="Shelf"), call("explain", text=text)], isolation=isolation)
    answer = ask(library, "how do I add a shelf?")
    assert isinstance(answer.value, Explanation) and answer.basis == "explained"
    adding, counting = answer.value.snippets
    assert adding.changes and "shelves[2]" in adding.result and counting.result == "2"
    assert answer.value.sources == ("Shelf",) and len(library.shelves) == 2
    assert answer.code in answer.text
    exec(answer.code, {"obj": library})
    assert len(library.shelves) == 3


@pytest.mark.parametrize(
    "offer",
    [
        block("obj.grow(1)"),
        "```\nobj.grow(1)\n```",
        "~~~py\nobj.grow(1)\n~~~",
        "```text\nobj.grow(1)\n```",
        "```python\nobj.grow(1)",
        "Call `obj.grow(1)`.",
        "Call `library.grow(1)`.",
        "Just call obj.grow(1) once.",
        "Like so:\n\n    library.size = 3\n",
    ],
)
def test_code_that_does_not_run_goes_back_however_it_is_offered(scripted, library, offer):
    server = scripted([say(offer), say("I cannot grow.")])
    assert ask(library, "how do I grow you?").text == "I cannot grow."
    assert "held back" in server.requests[1]["messages"][-1]["content"]


def test_names_signatures_and_named_errors_are_not_held_against_a_text(scripted, library):
    text = "A `Shelf(topic, floor)` has `books`, and `is_long()` is no call. `int('x')` raises ValueError."
    scripted([say(text)])
    assert ask(library, "explain shelves").text == text


def test_the_text_of_a_computed_answer_is_checked_too(scripted, library):
    replies = [call("answer", code="len(books)", text=text) for text in ("Or `obj.count()`.", "All shelves.")]
    scripted(replies)
    assert ask(library, "how many books?").text == "All shelves."


def test_prose_never_stands_in_for_data(scripted, library):
    server = scripted(itertools.cycle([call("explain", text="Four."), call("answer", code="len(books)")]))
    assert semantic(library).describeYourSize() == 4
    assert ask(library, "explain your size", returns=int).value == 4
    assert tools(server, 0).isdisjoint({"explain", "summarise"}) and "explain" not in tools(server, 2)
    assert ask(library, "how many books?").value == 4


def test_a_follow_up_sees_the_words_and_the_last_program(scripted, library):
    count = call("answer", code="len(books)")
    server = scripted([count, say("Floor 0 is my cellar."), count])
    ask(library, "how many books?").ask("what does floor 0 mean?").ask("how many again?")
    assert "my cellar" in shown(server) and "could not answer" not in shown(server)


@pytest.mark.parametrize("profile", ["capable", "small"])
def test_a_long_conversation_keeps_its_subject_and_its_size(scripted, library, profile):
    server = scripted(itertools.repeat(say(block("obj._motto"))), profile=profile)
    conversation = ask(library, "motto?").conversation
    for number in range(4):
        conversation.ask(f"motto {' ' * 15_000} please {number * '!'}")
    conversation.ask("motto?")
    assert len(shown(server)) < len(shown(server, 0)) + 13_000
    assert "book.pages" in shown(server) and "motto  " in shown(server)


@both_isolations
@pytest.mark.parametrize("profile", ["capable", "small"])
def test_an_exception_comes_with_its_source_and_locals_but_no_secret(scripted, profile, isolation):
    server = scripted(
        [say("There are no parts, as `len(parts) or len('x')` shows.")], profile=profile, isolation=isolation
    )
    answer = ask(failure(), "why did this happen?")
    assert "return 10 / count  # <- here" in shown(server) and "where parts is []" in shown(server)
    assert "count = len(parts)" in shown(server)
    assert "hunter2-and" not in str(server.requests)
    assert answer.value.snippets[0].result == "1"


def test_sharing_structure_shows_no_source_or_value_of_a_stack(scripted):
    server = scripted([say("A division failed.")], share="structure")
    ask(failure(), "why did this happen?")
    assert "where parts is list of length 0" in shown(server)
    assert "10 / count" not in str(server.requests) and "by zero" not in str(server.requests)


def test_a_refactoring_is_a_diff_that_was_compared_with_the_original(scripted):
    def proposal(test):
        new = f"def positives(numbers):\n    return [n for n in numbers if {test}]"
        return say(f"{block(new)}\n{block('positives([-1, 0, 2])')}")

    server = scripted([proposal("n >= 0"), proposal("n > 0")])
    text = ask(positives, "refactor this").text
    assert "from [2] to [0, 2]" in shown(server)
    assert (
        "```diff" in text
        and "\n-    found = []" in text
        and "same result for `positives([-1, 0, 2])`" in text
    )


def test_a_mend_may_change_results_and_says_so(scripted):
    new = "def positives(numbers):\n    return [n for n in numbers if n >= 0]"
    scripted([call("explain", text=f"{block(new)}\n{block('positives([0])')}")])
    assert "from [] to [0]" in ask(positives, "how do I fix the missing zero?").text


def test_a_small_models_rewrite_is_held_back_if_a_result_changes(scripted):
    calls = say(block("positives([3, 1])\npositives(None)"))
    new = "def positives(numbers):\n    return [n for n in numbers if n {} 0]"
    scripted([say(block(new.format(">="))), calls, say(block(new.format(">"))), calls], profile="small")
    with pytest.raises(CannotAnswer, match="changes the result"):
        ask(positives, "simplify this")
    assert "same result for `positives([3, 1])`." in ask(positives, "simplify this").text


def test_a_small_model_is_shown_the_docs_that_bear_on_the_question(scripted, library):
    server = scripted([say("It is my cellar. Go there with `obj.descend(0)`. It is dark.")], profile="small")
    answer = ask(library, "what does floor 0 mean?")
    assert "Shelf: A shelf. Floor 0 is the cellar." in shown(server)
    assert answer.text == "It is my cellar. It is dark." and "Shelf" in answer.value.sources


def test_docs_are_also_sought_in_a_class_that_a_field_only_declares(scripted):
    server = scripted([say("It is heavy type.")], profile="small")
    ask(Text.from_markup("[bold]AB[/]C"), "what does bold mean?")
    assert "Style: bold:" in shown(server)


def test_a_small_model_that_cannot_tell_declines(scripted, library):
    scripted([say("I cannot tell.")], profile="small")
    with pytest.raises(CannotAnswer, match="do not say"):
        ask(library, "what does the bell mean?")


def test_a_small_model_offers_only_ways_that_work_and_says_when_they_are_too_few(scripted):
    tried = ["obj.clear()", "obj.empty()", "len(obj)", "del obj[:]", "obj.clear()"]
    scripted([say(block(code)) for code in tried], profile="small")
    answer = ask(numbers := [1, 2], "give me three ways to make you empty")
    assert [snippet.code for snippet in answer.value.snippets] == ["obj.clear()", "del obj[:]"]
    assert "of the 3" in answer.text and numbers == [1, 2]


@both_isolations
def test_a_profile_can_be_explained_and_queried(scripted, isolation):
    profiler = cProfile.Profile()
    profiler.runcall(positives, range(20_000))
    code = "max(table, key=lambda one: one['calls'])['calls']"
    server = scripted([say("In positives."), call("answer", code=code)], isolation=isolation)
    answer = ask(pstats.Stats(profiler), "where is the bottleneck?")
    assert "positives (test_explaining.py" in shown(server) and "found.append(number)" in shown(server)
    assert answer.ask("highest call count?").value == 19_999


def test_a_class_and_a_module_come_with_their_source(scripted):
    server = scripted(itertools.repeat(say("I lend books.")))
    ask(sys.modules[Shelf.__module__].Library, "what are your responsibilities?")
    assert "self._motto" in shown(server) and "It works with Book" in shown(server)
    ask(sys.modules[Shelf.__module__], "what do you do?")
    assert "class Binding" in shown(server)


def test_code_of_a_cell_is_read_and_rewritten_in_a_worker(scripted, tmp_path):
    rewrite = "\n".join(map(block, ["def twice(text):\n    return text * 2", "twice('a')"]))
    server = scripted([say("I weigh."), say(rewrite)])
    script = f"""
import os; os.environ['IPYTHONDIR'] = {str(tmp_path)!r}
import semobj, IPython
shell = IPython.InteractiveShell.instance()
shell.run_cell("class Cart:\\n    wheels = 4  # at least\\n    def weigh(self):\\n        return 41 + 1")
shell.run_cell("def twice(text):\\n    return text + text")
semobj.configure(base_url={server.url!r}, model="scripted", isolation="copy")
semobj.ask(shell.user_ns["Cart"], "what do you do?")
print(semobj.ask(shell.user_ns["twice"], "refactor").text)
"""
    said = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert "# at least" in shown(server, 0) and "41 + 1" in shown(server, 0)
    assert "-    return text + text" in said and "same result for `twice('a')`" in said


@pytest.mark.parametrize("profile", ["capable", "small"])
def test_a_question_about_a_place_in_the_code_gets_a_tour(scripted, profile):
    def reply(body):
        if "tools" in body:
            return call("tour", question="where is a pattern compiled?")
        return say("1\nIn a helper.\nStop 1: It is compiled here.\nNext: none")

    server = scripted(reply, profile=profile)
    answer = ask(fnmatch.filter, "where is a pattern compiled?")
    assert answer.value.stops[0].file == fnmatch.__file__ and "(fnmatch.py:" in answer.text
    assert answer.usage.requests == len(server.requests)


def test_the_tools_for_code_are_offered_once_the_model_turns_to_code(scripted, library):
    example = "obj.shelves[1].books[0].is_long"
    experiments = [
        call("browse", name="Book"),
        call("follow", name="Library.__init__"),
        call("probe", example=example, function="Book.is_long", expressions="self.pages"),
        call("hits"),
        call("profile", example=example),
    ]
    server = scripted([*experiments, call("answer", code="len(books)")])
    _, followed, probed, hits, profiled, _ = ask(library, "how many books?").steps
    assert "probe" not in tools(server, 0) and {"probe", "profile", "follow", "tour"} < tools(server, 1)
    assert "Shelf" in followed.output and "410" in probed.output and "410" in hits.output
    assert not profiled.failed


def test_a_block_stays_inside_its_list_item(scripted):
    text = "1. In place:\n   ```python\n   if obj:\n       obj.sort()\n   ```\n"
    text += "2. ```python\n   sorted(obj)\n   ```"
    scripted([say(text)])
    assert ask([3, 1], "how do I sort you?").text == text


@pytest.mark.parametrize(("subject", "code"), [([3, 1], "print(obj)"), (positives, "print(obj([3, 1]))")])
def test_a_final_print_is_shown_and_run_as_written(scripted, subject, code):
    scripted([say(block(code))])
    answer = ask(subject, "how do I print that?")
    assert (answer.text, answer.value.snippets[0].result) == (block(code), "[3, 1]")


def count_positives(numbers):
    return len(positives(numbers))


@both_isolations
def test_calls_below_a_mend_run_the_new_function(scripted, isolation):
    new = "def positives(numbers):\n    return [n for n in numbers if n >= 0]"
    codes = ["positives([0])  # before", new, "positives([0])  # after", "obj([0])", "count_positives([0])"]
    server = scripted([say("\n".join(map(block, codes)))], isolation=isolation)
    answer = ask(positives, "this is wrong for zero, fix it")
    assert "found.append(number)" in shown(server) and "whole new `def`" in shown(server)
    assert [one.result for one in answer.value.snippets] == ["[]", "None", "[0]", "[0]", "1"]
    assert "the result of `positives([0])`: from [] to [0]." in answer.text


def test_words_for_a_value_go_back_once(scripted):
    server = scripted(itertools.repeat(call("explain", text="On 14 Dec. Bring keys.")))
    answer = ask({"body": "It moves to 14 Dec. Bring keys."}, "when is the handover?")
    assert (answer.basis, answer.text, len(server.requests)) == ("explained", "On 14 Dec. Bring keys.", 2)
    assert "asks for a value" in shown(server)


@pytest.mark.parametrize("share", ["values", "structure"])
def test_a_fragment_in_prose_is_no_offer(scripted, share):
    fragments = (
        "`a, b, c = ...`, `obj.insert(0, ...)`, `console.print(obj)`, `self.seen = {}`, `divmod(n, 2)`"
    )
    text = f"See {fragments}.\n" + block("n = len(obj)\ndivmod(n, 2)")
    scripted([say(text)], share=share)
    answer = ask([3, 1], "how do I use you?")
    assert answer.text == text and len(answer.value.snippets) == 1


@pytest.mark.parametrize(
    "offer", ["`obj.grow(size)`", "`grow(obj)`", "`obj[..., 0] = 1`", block("out.show(obj)")]
)
def test_a_fragment_excuses_no_made_up_member_and_no_block(scripted, offer):
    scripted([say(offer), say("I cannot.")])
    assert ask([3, 1], "how do I grow you?").text == "I cannot."


def test_an_exception_is_sketched_once(scripted):
    def caught():
        try:
            [int(text) for text in ["x"]]
        except ValueError as error:
            trace = error.__traceback__
            return [kept := error, trace][0] and kept

    server = scripted([say("It is no number.")])
    ask(caught(), "why did this happen?")
    assert shown(server).count("frames = ") == 1 and "f_locals['trace']" in shown(server)
    assert "f_locals['kept']" not in shown(server) and "'.0'" not in shown(server)
