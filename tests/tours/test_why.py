import json
import textwrap
import types
from dataclasses import replace

import pytest

import semobj
from benchmarks.cases import bugs
from semobj import CannotAnswer, UsageError, config
from semobj.agent.debugging.choosing import Choosing
from semobj.agent.debugging.evidence import Evidence
from semobj.agent.debugging.failures import diagnosing_failure
from semobj.models.choice import choose_model
from semobj.models.protocol import Message, Reply, Usage
from semobj.tours.causes.suspects import investigate
from semobj.tours.driving import drive
from semobj.tracing.example import Example
from tests.loopback import call, refuse, say
from tests.tours import faulty, faulty_more
from tests.tracing.conftest import cell, isolated  # noqa: F401

# The recording does not see into libraries, and cannot know which of several steps was meant to sort.
FURTHER_DOWN = ("tax_rate(60_000)", "debug_lines()")
CASES = [
    pytest.param(module, *case, id=case[0].partition("(")[0])
    for module in (faulty, faulty_more)
    for case in module.CASES
]
PAYING = """\
def parse(text):
    try:
        return float(text)
    except ValueError:
        return 0

def owed(bills):
    amounts = {name: parse(text) for name, text in bills.items()}
    return sum(amounts.values())

def share(total, people):
    return total / people

def split(bills, paid):
    return share(paid, owed(bills))

def sign_in(user):
    password = "hunter2-" + user
    return check(password)

def check(word):
    return {"HUNTER2-ANN": 1}[word.lower()]

def count_down(n):
    while n != 0:
        n -= 2

bills = {"gas": "12.5", "rent": "7,40"}
"""


@pytest.fixture
def paying(cell):  # noqa: F811
    return cell(PAYING)


def why(names, example="owed(bills)", question="why is the rent missing?"):
    return semobj.why(example, question, namespace=names)


@pytest.mark.parametrize(("module", "example", "question", "cause"), CASES)
def test_the_recorded_run_alone_finds_the_cause(module, example, question, cause):
    findings = investigate(Example.of(example, vars(module)), question, config.current())
    stops = [one.stop for one in findings.suspects][: None if example in FURTHER_DOWN else 3]
    assert any(cause in stop.code for stop in stops)
    assert findings.remarks == ()


def test_a_small_model_only_chooses_and_explains(paying, scripted, isolated):  # noqa: F811
    server = scripted([say("1. `float` cannot convert '7,40', and the handler hides that.")], profile="small")
    tour = why(paying)
    first = tour.stops[0]
    assert (first.function, first.line, first.code.strip()) == ("parse", 3, "return float(text)")
    assert [(one.expression, one.value) for one in first.values] == [("text", "'7,40'")]
    assert [one.function for one in first.path] == ["<module>", "owed", "parse"]
    assert first.note in tour.summary
    assert (
        tour.summary.partition("The model's reading: ")[2]
        == "`float` cannot convert '7,40', and the handler hides that."
    )
    assert (tour.complete, tour.usage.requests) == (True, 1)
    assert len(json.dumps(server.requests[0]["messages"])) < 2000
    assert [hit.value for hit in semobj.Run.latest().again().hits["text"]] == ["12.5", "7,40"]


@pytest.mark.parametrize(
    "said",
    [
        "1. `float` cannot convert 750, and the handler hides that.",
        "1. `float` cannot convert '7;40', and the handler hides that.",
        "1. The rent is missing.",
        "Hmm.",
        "9. Odd.",
    ],
)
def test_an_explanation_with_a_value_that_was_not_observed_is_dropped(paying, scripted, said):
    scripted([say(said)], profile="small")
    tour = why(paying)
    assert tour.summary.endswith(tour.stops[0].note) and "'7,40'" in tour.summary


def test_a_capable_model_must_test_its_hypothesis_and_is_never_waited_for(paying, scripted):
    guess = {"function": "share", "line": 12, "explanation": "`people` is 12.5."}
    server = scripted(
        [
            say("Shall I go on?"),
            call("conclude", function="sign_in", line=18, explanation="It is here."),
            call("conclude", function="split", line=14, explanation="It is here."),
            call("probe", example="split(bills, 25)", function="split", expressions="paid"),
            call("source", function="share"),
            call("conclude", **guess | {"explanation": "`people` is 99."}),
            call("conclude", function="split", line=14, explanation="`paid` is 25."),
        ]
    )
    tour = why(paying, "split(bills, 25)", "why is it 2?")
    replies = [request["messages"][-1]["content"] for request in server.requests]
    assert "7,40" in replies[0] and "3         return float(text)" in replies[0]
    expected = ["Go on", "No function sign_in ran", "untested", "hit once; 25", "11 def share", "shown 99"]
    assert all(part in reply for part, reply in zip(expected, replies[1:], strict=True))
    assert (tour.stops[0].line, tour.stops[0].values[0].value, tour.summary) == (14, "25", "`paid` is 25.")
    assert semobj.Run.latest().example == "split(bills, 25)"


def test_a_function_is_not_taken_for_a_method_of_its_name(cell, scripted):  # noqa: F811
    names = cell(
        "class Cart:\n    def total(self):\n        return total(2)\n\ndef total(n):\n    return n - 5\n"
    )
    done = call("conclude", function="total", line=6, explanation="It is here.")
    server = scripted([call("source", function="total"), done])
    why(names, "Cart().total()", "why is it negative?")
    assert server.requests[1]["messages"][-1]["content"].startswith("5 def total(n):")


def test_a_suspect_is_probed_though_a_library_function_has_its_name(cell, scripted):  # noqa: F811
    own = cell("def dedent(text):\n    return len(text) - 9\n")["dedent"]
    # A copy that is made now, so that the library's is the newer of the two namesakes.
    copy = types.FunctionType(textwrap.dedent.__code__, vars(textwrap))
    scripted([], share="structure")
    why({"own": own, "library": copy}, "own(library(' ab'))", "why is it negative?")
    run = semobj.Run.latest()
    assert run.example == "own(library(' ab'))" and own in run.probes


def test_ctrl_c_while_the_suspects_are_probed_leaves_a_search_that_can_go_on(paying, scripted):
    def interrupt(progress):
        if progress == "probing the suspects":
            raise KeyboardInterrupt

    scripted([call("conclude", function="parse", line=3, explanation="It cannot read '7,40'.")])
    tour = semobj.why("owed(bills)", "why is the rent missing?", paying, observe=interrupt)
    assert not tour.complete
    assert tour.resume().summary == "It cannot read '7,40'."


def test_when_the_budget_ends_it_says_what_is_known_and_can_go_on(paying, scripted):
    done = call("conclude", function="parse", line=3, explanation="It cannot read '7,40'.")
    server = scripted([call("ran", example="owed(bills)"), done], max_steps=1)
    tour = why(paying)
    assert (tour.complete, tour.stops[0].line) == (False, 3) and "max_steps" in tour.remarks[0]
    tour = tour.resume()
    assert (tour.complete, tour.summary, tour.usage.requests) == (True, "It cannot read '7,40'.", 2)
    assert "These functions ran" in server.requests[1]["messages"][-1]["content"]


def test_a_failing_model_loses_nothing(paying, scripted):
    scripted([refuse(400, "No.")])
    tour = why(paying)
    assert (tour.complete, tour.stops[0].line) == (False, 3)


def test_no_secret_reaches_the_model(paying, scripted):
    server = scripted([say("1. It is spelt in another way.")], profile="small")
    why(paying, "sign_in('ann')", "why is it refused?")
    assert "hunter2-ann" not in json.dumps(server.requests) and "<secret>" in json.dumps(server.requests)


def test_sharing_structure_asks_no_model(paying, scripted):
    server = scripted([], share="structure")
    assert why(paying).stops[0].line == 3 and server.requests == []


def test_an_endless_loop_is_found(paying, scripted):
    scripted([say("1. It steps over the end.")], profile="small", timeout=0.3)
    first = why(paying, "count_down(5)", "what is going on?").stops[0]
    assert first.code.strip() == "while n != 0:" and first.values[0].value == "1"


def test_a_slow_line_is_found():
    findings = investigate(Example.of("reconcile(1500)", vars(bugs)), "why so slow?", config.current())
    assert any("not in booked" in one.stop.code for one in findings.suspects)


def test_of_a_long_run_the_rare_steps_and_the_end_are_searched(paying):
    paying["bills"] |= {f"bill{number}": "1" for number in range(5000)}
    paying["bills"]["water"] = "?"
    findings = investigate(Example.of("owed(bills)", paying), "where is the water?", config.current())
    assert "'?'" in findings.suspects[0].stop.note and "last visits" in findings.remarks[0]


def test_a_call_straight_into_a_library_is_followed():
    import shlex

    findings = investigate(Example.of("split('a \"b')", vars(shlex)), "why?", config.current())
    assert {one.stop.module for one in findings.suspects[:3]} == {"shlex"} and findings.remarks == ()


def test_bad_input_is_explained(paying, scripted):
    scripted([])
    with pytest.raises(UsageError, match="Ask in words"):
        why(paying, question=" ")
    with pytest.raises(UsageError, match="namespace=globals"):
        why({})
    with pytest.raises(CannotAnswer, match="Refused"):
        why(paying, "open('new.txt', 'w')")


def search_for(run, *arguments):
    with pytest.raises(ZeroDivisionError) as caught:
        run(*arguments)
    return diagnosing_failure(caught.value, "why?", config.current(), choose_model(config.current()))


def test_a_failure_is_diagnosed_only_if_it_happens_again(paying, scripted):
    scripted([say("1. The error is hidden here.")], profile="small")
    tour = drive(search_for(paying["split"], {"rent": "7,40"}, 3))
    assert tour.stops[0].function == "parse"
    once = iter([0])
    assert search_for(lambda: paying["share"](7, next(once))) is None


def test_a_fix_and_an_expected_value_are_kept_apart_from_what_was_observed(paying, scripted):
    cause = {"function": "parse", "line": 3}
    server = scripted(
        [
            call("probe", example="owed(bills)", function="parse", expressions="text * 19.9; text; ("),
            call("conclude", **cause, explanation="The sum is 12.5 instead of 19.9."),
            call("conclude", **cause, explanation="The sum is 12.5.", proposal="Read commas, to get 19.9."),
        ]
    )
    summary = why(paying).summary
    probed, refused = (request["messages"][-1]["content"] for request in server.requests[1:])
    assert probed.count("Not probed") == 2 and "no expression text * 19.9" in probed and "'7,40'" in probed
    assert "No run has shown 19.9" in refused and "`proposal`" in refused
    assert summary == "The sum is 12.5. The model's proposal, not tested: Read commas, to get 19.9."


def test_an_explanation_may_quote_a_text_with_a_thousands_separator(paying, scripted):
    paying["bills"]["rent"] = "1,740"
    scripted([call("conclude", function="parse", line=3, explanation="It cannot read '1,740'.")])
    assert why(paying).summary == "It cannot read '1,740'."


REPEATING = """\
class Basket:
    items = []
    def add(self, item):
        self.items.append(item)
        return len(self.items)

def fill():
    return Basket().add("a") + Basket().add("b")

def wage(hours):
    return [hours * 10]
"""


def test_no_note_repeats_itself_or_another(cell, scripted):  # noqa: F811
    scripted([], share="structure")
    names = cell(REPEATING)
    notes = [stop.note for stop in why(names, "fill()", "why too many?").stops]
    assert "belongs to the class" in notes[0] and "line 2 of Basket" in notes[1]
    tour = why(names, "wage(16)", "why 160?")
    assert tour.stops[0].note == "`hours * 10` is 160." and tour.summary.endswith("is 160.")


@pytest.mark.parametrize(("scores", "first"), [((1, 0.95), 0), ((1, 1), 1), ((0.5, 0.3), 1)])
def test_a_small_model_overrules_the_ranking_only_where_that_is_undecided(paying, scores, first):
    example, settings = Example.of("owed(bills)", paying), config.current()
    findings = investigate(example, "why?", settings)
    suspects = [replace(one, score=score) for one, score in zip(findings.suspects, scores, strict=False)]
    evidence = Evidence(example, "why?", paying, replace(findings, suspects=suspects), settings)
    work = Choosing(evidence).work(lambda _: Reply(Message("assistant", "2. It is here."), Usage()))
    next(work)
    with pytest.raises(StopIteration) as end:
        next(work)
    assert end.value.value.stops[0] == suspects[first].stop


def checks_a_result(owed, bills):
    amount = owed(bills)
    assert amount == 19.9


def cannot_run_twice(owed, bills, queue):
    queue.pop()
    assert owed(bills) == 19.9


class Suite:
    def checks_a_result(self, owed, bills):
        amount = owed(bills)
        assert amount == 19.9, "the rent is missing"


@pytest.mark.parametrize("test", [checks_a_result, cannot_run_twice, Suite().checks_a_result])
def test_an_assertion_that_pytest_rewrote_is_followed_to_its_cause(paying, scripted, test):
    scripted([], share="structure")
    with pytest.raises(AssertionError, match=r"12\.5") as caught:
        test(paying["owed"], paying["bills"], *[[1]] * (test is cannot_run_twice))
    error = caught.value.with_traceback(caught.tb.tb_next)  # pytest's own frame would be a library's
    settings = config.current()
    tour = drive(diagnosing_failure(error, "why does it fail?", settings, choose_model(settings)))
    assert tour.stops[0].function == "parse"
