"""The small profile, with a scripted model that reports log-probabilities as the embedded one does."""

import itertools

import pandas as pd
import pytest

from semobj import CannotAnswer, ask
from semobj.conversation import Conversation
from semobj.generators import finish
from semobj.models.protocol import Delta, Message, Reply, Usage
from tests.loopback import say

COUNT_LINE = "sum(1 for book in books if book.is_long)"
COUNT_LOOP = "count = 0\nfor book in books:\n    count += book.is_long\ncount"


class Scripted:
    name, embedded = "scripted", True

    def __init__(self, *programs, review="yes", runoff=()):
        self.programs, self.review, self.requests = iter(programs), review, []
        self.runoff = iter(runoff)

    def prepare(self):
        pass

    def complete(self, request, seconds):
        self.requests.append(request)
        text, logprob = self.review, 0
        if request.prefill == "Q:":
            text, logprob = next(self.runoff, ("Q: what?", 0))
        elif request.prefill:
            code, logprob = next(self.programs, ("nonsense", -30))
            text = f"```python\n{code}\n```"
        yield Delta(text)
        return Reply(Message("assistant", text), Usage(1), (("\n", 0.0), ("token", logprob)))


def asked(subject, question, model):
    return Conversation(subject, model=model).ask(question)


def test_a_sure_program_takes_one_request(library):
    answer = asked(library, "slogan?", Scripted(("obj.motto", -0.1)))
    assert (answer.value, answer.code, answer.usage.requests) == ("Read on", "obj._motto", 1)


def test_an_unsure_program_gets_a_second_opinion_in_another_shape(library):
    model = Scripted((COUNT_LINE, -3.5), (COUNT_LOOP, -3.5))
    assert asked(library, "how many long books?", model).value == 2
    assert model.requests[1].prefill.endswith("count = 0\nfor")


def test_programs_that_agree_need_no_review(library):
    model = Scripted((COUNT_LINE, -2), (COUNT_LOOP, -2), review="no")
    assert asked(library, "how many hefty books?", model).value == 2


def test_programs_that_disagree_are_held_back(library):
    with pytest.raises(CannotAnswer, match="different results") as caught:
        asked(library, "how many books?", Scripted(("len(books)", -2), (COUNT_LOOP, -2)))
    assert [candidate.preview for candidate in caught.value.candidates[:2]] == ["4", "2"]


def test_of_two_unsure_programs_the_one_that_fits_the_question_wins(library):
    guessed = "sum(book.pages > 100 for book in books)"
    model = Scripted((guessed, -1.8), (COUNT_LOOP, -1.8))
    assert asked(library, "how many long books?", model).value == 2


@pytest.mark.parametrize(
    ("runoff", "value"),
    [
        ([("Q: how many books?", -2), ("Q: how many books?", -12)], 2),
        ([("Q: how many books?", -12), ("Q: how many books?", -2)], 4),
        ([("Q: how many books?", -2), ("Q: how many books?", -3)], None),
        ([("Q: size of the stock", -2), ("Q: long ones", -12)], None),
    ],
)
def test_of_two_that_disagree_the_one_that_makes_the_question_far_likelier_wins(library, runoff, value):
    model = Scripted(("len(books)", -2), (COUNT_LOOP, -2), runoff=runoff)
    if value is None:
        with pytest.raises(CannotAnswer, match="different results"):
            asked(library, "how many books?", model)
    else:
        answer = asked(library, "how many books?", model)
        assert answer.value == value and "A less likely reading gives" in answer.text


def test_saying_the_same_again_adds_no_confidence(library):
    with pytest.raises(CannotAnswer, match="not sure"):
        asked(library, "how many books?", Scripted(*[("len(books)", -4)] * 5))


def test_a_doubted_program_is_never_accepted_and_the_model_hears_why(library):
    doubted = ("sum(shelf.topic == 'Law' for shelf in obj.shelves)", -0.1)
    model = Scripted(*[doubted] * 5)
    with pytest.raises(CannotAnswer) as caught:
        asked(library, "how many law shelves?", model)
    assert "never matches" in caught.value.candidates[0].reason
    assert "never matches" in model.requests[2].messages[-1].text


def test_zero_needs_a_second_program(library):
    line, loop = "sum(b.pages > 900 for b in books)", "len([b for b in books if b.pages > 900])"
    with pytest.raises(CannotAnswer):
        asked(library, "how many books over 900 pages?", Scripted((line, -1)))
    assert asked(library, "how many books over 900 pages?", Scripted((line, -1), (loop, -1))).value == 0


def test_a_confident_decline_ends_the_question(library):
    model = Scripted(('decline("no field holds prices")', -1))
    with pytest.raises(CannotAnswer, match="no field holds prices"):
        asked(library, "dearest book", model)
    assert len(model.requests) == 1


def test_a_field_that_stands_in_is_caught_on_review(library):
    with pytest.raises(CannotAnswer, match="No field seems") as caught:
        asked(library, "founder?", Scripted(("obj._motto", -1.5), review="no"))
    assert "second look" in caught.value.candidates[0].reason


@pytest.mark.parametrize("key", ["book.title", "book"])
def test_a_ranking_returns_the_live_object_even_if_it_cannot_be_hashed(library, monkeypatch, key):
    best = library.shelves[1].books[0]
    monkeypatch.setattr(type(best), "__hash__", None)
    code = f"t = Counter()\nfor book in books:\n    t[{key}] += book.pages\nmax(t, key=t.get)"
    assert asked(library, "thickest volume", Scripted((code, -0.1))).value is best


def test_a_command_that_misses_is_tried_again(library):
    model = Scripted(("obj = None", -1), ("obj._motto = 'Hush'", -9))
    assert "'Read on' -> 'Hush'" in finish(Conversation(library, model=model).telling("be quiet")).diff


def test_a_server_without_log_probabilities_works(scripted, library):
    server = scripted(itertools.repeat(say("```python\nlen(books)\n```")), profile="small")
    assert ask(library, "how many books?").value == 4
    assert not any("tools" in request for request in server.requests)


def test_an_amendment_begins_as_the_last_program_did(library):
    first = "sum(1 for book in books if book.bought.year == 2022)"
    model = Scripted((first, -0.1), (first.replace("2022", "2020"), -0.1))
    asked(library, "how many books from 2022?", model).ask("and 2020?")
    assert model.requests[1].prefill.endswith("\nsum(1 for book in books if")
    assert first in model.requests[1].messages[-2].text
    assert "books = " not in model.requests[1].messages[-2].text


def test_it_is_the_last_answer_and_the_code_still_stands_alone(library):
    model = Scripted(
        ("max(books, key=lambda book: book.pages)", -0.1),
        ("the_thickest_book.borrower", -0.1),
        ("the_borrowed.town", -0.1),
    )
    answer = asked(library, "thickest book", model).ask("who borrowed it?").ask("and their town?")
    assert "the_thickest_book  # the last answer: Book(" in model.requests[1].messages[-1].text
    *setup, last = answer.code.splitlines()
    exec("\n".join(setup), scope := {"obj": library})
    assert eval(last, scope) == answer.value == library.shelves[1].books[0].borrower.town


def test_a_frame_gets_a_second_program_over_its_own_columns():
    frame = pd.DataFrame({"team": ["a", "b"], "cost": ["$1,000", "$20"]})
    model = Scripted(("obj['cost'].sum()", -3), ("rows = obj\nrows['cost'].sum()", -3))
    assert asked(frame, "total cost", model).value == 1020
    assert model.requests[1].prefill.endswith("rows = obj")
    assert "'cost'" in model.requests[1].grammar
    assert "'team'" not in model.requests[1].grammar


def test_an_answer_says_when_another_reading_gave_another_result(library):
    model = Scripted(
        ("sum(book.pages for book in books)", -0.8), ("sum(book.weight_grams for book in books)", -6)
    )
    assert (
        asked(library, "total size", model).text == "1070\nGoing by pages. A less likely reading gives 2000."
    )


def test_a_field_that_the_question_names_and_the_subject_lacks_counts_against_a_stand_in(library):
    model = Scripted(("sum(book.price for book in books)", -1), ("sum(book.pages for book in books)", -2))
    with pytest.raises(CannotAnswer):
        asked(library, "total price", model)
    model = Scripted(("sum(book.bulk for book in books)", -1), ("sum(book.pages for book in books)", -2))
    assert asked(library, "total length", model).value == 1070


@pytest.mark.parametrize(
    "count", [COUNT_LINE, "count = 0\nfor book in books:\n    if book.is_long:\n        count += 1\ncount"]
)
def test_them_is_what_the_last_answer_counted(library, count):
    model = Scripted((count, -0.1), ("min(those_books, key=lambda book: book.pages)", -0.1))
    answer = asked(library, "how many long books?", model).ask("and the thinnest of them?")
    assert "those_books  # the books of the last answer" in model.requests[1].messages[-1].text
    long_books = [book for shelf in library.shelves for book in shelf.books if book.is_long]
    assert answer.value is min(long_books, key=lambda book: book.pages)


def test_them_is_the_rows_of_the_last_answer():
    frame = pd.DataFrame({"team": ["a", "b", "a"], "goals": [1, 5, 2]})
    model = Scripted(("len(obj[obj['team'] == 'a'])", -0.1), ("those_rows['goals'].sum()", -0.1))
    assert asked(frame, "how many games for 'a'?", model).ask("goals in those?").value == 3


def test_a_follow_up_to_a_question_with_no_answer_is_not_guessed(library):
    model = Scripted(('decline("no prices")', -0.1), ("max(books, key=lambda book: book.pages)", -0.1))
    with pytest.raises(CannotAnswer) as caught:
        asked(library, "which books cost over 20?", model)
    with pytest.raises(CannotAnswer, match="got no answer"):
        caught.value.ask("and the thickest of them?")
