import itertools
import pickle
import time

import pandas as pd
import pytest

import semobj
from semobj import BudgetExceeded, CannotAnswer, EvaluationError, UsageError, ask, evaluate, tell
from tests.loopback import call, say

COUNT = call("answer", code="len(books)")


def last_said(server):
    return server.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("isolation", ["fork", "copy"])
def test_an_answer_is_live_and_its_code_runs_alone(scripted, library, api, isolation):
    code = "Counter(book.borrower for book in books).most_common(1)[0][0]"
    scripted([call("evaluate", code="len(books)"), call("answer", code=code)], api=api, isolation=isolation)
    answer = ask(library, "who borrows most?")
    assert answer.value is library.readers["Bo"]
    assert [(step.tool, step.output) for step in answer.steps] == [("evaluate", "4"), ("answer", answer.text)]
    assert answer.usage.requests == 2
    *setup, last = answer.code.splitlines()
    exec("\n".join(setup), scope := {"obj": library})
    assert eval(last, scope) is answer.value


def test_a_follow_up_sees_the_earlier_turn(scripted, library):
    server = scripted([COUNT, call("answer", code="sum(book.is_long for book in books)")])
    assert ask(library, "how many books?").ask("and long ones?").value == 2
    history = str(server.requests[1]["messages"])
    assert "how many books?" in history and "len(books)" in history


def test_the_fixed_part_of_the_prompt_never_varies(scripted, library):
    server = scripted([COUNT, COUNT], instructions="always be brief")
    ask(library, "how many books?"), ask(library, "number of volumes")
    first, second = (request["messages"] for request in server.requests)
    assert first[:-1] == second[:-1]
    assert "always be brief" in first[0]["content"]
    assert "book.pages" in first[3]["content"]


def test_notes_say_where_words_occur_and_what_units_and_periods_mean(scripted, library):
    server = scripted([call("decline", reason="no")])
    with pytest.raises(CannotAnswer):
        ask(library, "kg of travel books bought in Q1 2024")
    assert last_said(server).splitlines()[:-1] == [
        "# 'Travel' is a value of shelf.topic",
        "# book.weight_grams / 1000 is in kg",
        "# Q1 2024 means date(2024, 1, 1) <= ... <= date(2024, 3, 31)",
    ]


@pytest.mark.parametrize(
    ("last", "note"),
    [
        ("25/03/2024", "format='%d/%m/%Y'"),
        ("03/25/2024", "format='%m/%d/%Y'"),
        ("05/03/2024", None),
    ],
)
def test_a_capable_model_is_told_whether_day_or_month_comes_first(scripted, last, note):
    server = scripted([call("answer", code="len(obj)")])
    ask(pd.DataFrame({"paid": [f"{day:02}/04/2024" for day in range(1, 13)] + [last]}), "how many rows?")
    told = server.requests[0]["messages"][3]["content"].partition("holds dates as text, with ")[2]
    assert (told or None) == note


def test_returns_converts_without_loss_and_blocks_the_rest(scripted, library):
    server = scripted([*[call("answer", code="obj._motto")] * 2, COUNT])
    value = ask(library, "size?", returns=float).value
    assert (type(value), value) == (float, 4.0)
    assert "not float" in last_said(server)


def test_a_decline_carries_its_reason_and_can_go_on(scripted, library):
    scripted([call("decline", reason="no prices"), COUNT])
    with pytest.raises(CannotAnswer, match="no prices") as caught:
        ask(library, "what are the books worth?")
    assert pickle.loads(pickle.dumps(caught.value)).reason == "no prices"
    assert caught.value.ask("then how many are there?").value == 4


def test_a_doubt_goes_back_once_and_the_model_may_stand_by_its_code(scripted, library):
    doubtful = call("answer", code="sum(shelf.topic == 'Law' for shelf in obj.shelves)")
    server = scripted([doubtful, doubtful])
    answer = ask(library, "how many law shelves?")
    assert answer.value == 0
    assert "never matches" in last_said(server)
    assert "never matches" in answer.steps[-1].doubts[0]


def test_a_copied_literal_is_never_an_answer(scripted, library):
    scripted(itertools.repeat(call("answer", code="x = 4\nx")), max_steps=3)
    with pytest.raises(BudgetExceeded, match="max_steps"):
        ask(library, "how many books?")


def test_a_model_that_only_talks_ends_in_cannot_answer(scripted, library):
    scripted(itertools.repeat(say("Probably four.")))
    with pytest.raises(CannotAnswer, match="Probably four"):
        ask(library, "how many books?")


def test_a_block_of_python_counts_as_an_answer(scripted, library):
    scripted([say("Like so:\n```python\nprint(len(books))\n```")])
    assert ask(library, "how many books?").value == 4


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (call("guess", code="1"), "There is no tool 'guess'"),
        (call("evaluate", source="1"), "evaluate takes a JSON object with code"),
        (call("evaluate", code="books[0].page"), "Write `books[0].pages`"),
        (call("answer", code="len(("), "SyntaxError"),
        (call("browse", name="Shelve"), "Shelf"),
    ],
)
def test_a_bad_call_goes_back_to_the_model(scripted, library, bad, told):
    server = scripted([bad, COUNT])
    assert ask(library, "how many books?").value == 4
    assert told in last_said(server)


@pytest.mark.parametrize(
    ("experiment", "shown"),
    [
        (call("inspect", path="obj.readers['Bo']"), "Book.borrower (2)"),
        (call("inspect", path="list(range(50))", page=3), "49: 49"),
        (call("browse", name="Book.is_long"), "self.pages > 300"),
        (call("usages", name="Shelf", query="poetry"), '"Poetry"'),
    ],
)
def test_the_exploring_tools(scripted, library, experiment, shown):
    server = scripted([experiment, COUNT])
    ask(library, "how many books?")
    assert shown in last_said(server)


def test_the_time_limit_ends_a_question(scripted, library):
    scripted(itertools.repeat(call("evaluate", code="import time; time.sleep(2)")), max_seconds=1.5)
    with pytest.raises(BudgetExceeded, match="max_seconds"):
        ask(library, "how many books?")


@pytest.mark.parametrize(
    ("question", "options", "said"),
    [
        (" \n", {}, "empty"),
        (3, {}, "is text"),
        ("x" * 30_000, {}, "limit"),
        ("size?", {"returns": "int"}, "takes a type"),
    ],
)
def test_a_bad_question_sends_nothing(scripted, question, options, said):
    server = scripted([])
    with pytest.raises(UsageError, match=said):
        ask([], question, **options)
    assert server.requests == []


class Awkward:
    def __init__(self, how):
        self.size, self.me, self.how = 3, self, how

    def __repr__(self):
        return self.trouble

    @property
    def trouble(self):
        time.sleep(60) if self.how == "hangs" else 1 / 0


@pytest.mark.parametrize("how", ["raises", "hangs"])
def test_an_object_whose_code_misbehaves_can_be_asked(scripted, how):
    server = scripted([call("answer", code="obj.me.size")], timeout=1.5)
    assert ask(Awkward(how), "size?").value == 3
    assert "obj.size  # 3" in server.requests[0]["messages"][3]["content"]


def test_an_answer_whose_repr_hangs_still_comes_back(scripted):
    scripted([call("answer", code="obj[0]")], timeout=1.5)
    subject = [Awkward("hangs")]
    assert ask(subject, "the first one").value is subject[0]


def test_a_generator_is_not_used_up(scripted):
    scripted([call("answer", code="sum(obj)")])
    numbers = (n for n in range(100))
    assert ask(numbers, "total?").value == 4950
    assert next(numbers) == 0


def test_a_million_items_make_a_short_prompt(scripted):
    server = scripted([call("answer", code="max(obj)")])
    assert ask(list(range(10**6)), "largest?").value == 999_999
    assert len(server.requests[0]["messages"][3]["content"]) < 200


def test_evaluate_needs_no_model_and_changes_nothing(library):
    assert evaluate(library, "obj.shelves.pop()") is library.shelves[1]
    with pytest.raises(EvaluationError, match="AttributeError"):
        evaluate(library, "obj.shelfs")


def test_tell_previews_applies_and_undoes(scripted, library):
    scripted([call("change", code="for shelf in obj.shelves:\n    shelf.floor += 1")])
    change = tell(semobj.semantic(library), "move everything up a floor")
    assert "shelves[1].floor: 2 -> 3" in change.diff
    assert (library.shelves[1].floor, change.usage.requests) == (2, 1)
    change.apply()
    assert library.shelves[1].floor == 3
    change.undo()
    assert library.shelves[1].floor == 2


def test_a_command_that_changes_nothing_says_so(scripted, library):
    scripted(itertools.repeat(call("change", code="obj.shelves[-1].floor = 2")))
    assert tell(library, "put the last shelf on floor 2").diff == "Nothing changes."
