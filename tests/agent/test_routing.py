import functools
import json
from pathlib import Path

import pytest

from benchmarks.cases import scoring
from benchmarks.cases.subjects import SUBJECTS
from semobj.agent.question import Question, from_message
from semobj.agent.routing import route_of
from semobj.objects.sketch import sketch
from tests.library import Library

CASES = Path(scoring.__file__).parent


def route(text, subject=None, **options):
    subject = Library() if subject is None else subject
    return route_of(Question(text, **options), subject, sketch({"obj": subject}, text))


def test_every_functional_case_stays_a_question_about_data():
    built = functools.cache(lambda name: SUBJECTS[name]())
    # Without a sketch's knowledge of values and fields, which can only send more questions to data.
    blank = sketch({"obj": 0})
    asked = []
    for name in ("questions.jsonl", "dialogues.jsonl"):
        for case in map(json.loads, (CASES / name).read_text("utf-8").splitlines()):
            for turn in case.get("turns", [case]):
                text = turn["text"]
                if case.get("form") == "message":  # the harder test: as if a person had typed it
                    text = from_message(text, [], {}, structure_only=False).text
                asked.append((text, route_of(Question(text), built(case["subject"]), blank).kind))
    assert len(asked) >= 144
    assert [text for text, kind in asked if kind != "data"] == []


@pytest.mark.parametrize(
    "text",
    [
        "which books weigh about 400 grams?",
        "which books are about to be due?",
        "what about 2021?",
        "how about the poetry shelf",
        "tell me about Ann",
        "what does Ann do?",
        "what is the mean page count?",
        "what do the books weigh, as a mean per shelf?",
        "which books are about Travel?",
        "which books are about deserts and have over 300 pages?",
        "total pages of the books about deserts",
        "who borrows the most books about deserts?",
        "summarise pages by shelf",
        "what is the shortest way to York?",
        "how do I get from Bath to York?",
        "how many ways to shelve them are there?",
        "why is Nile not borrowed?",
    ],
)
def test_lookalikes_ask_for_data(text):
    assert route(text).kind == "data"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("What does floor 0 mean?", "meaning"),
        ("what's the purpose of a shelf", "meaning"),
        ("Could you explain bindings, please?", "meaning"),
        ("which properties do you have?", "meaning"),
        ("what does CLOTH mean for a book?", "meaning"),
        ("who are you?", "meaning"),
        ("what does is_long do", "meaning"),
        ("how do I add a reader?", "ways"),
        ("show me two ways to empty you", "ways"),
        ("which books are about deserts?", "selection"),
        ("which of those sound exciting?", "selection"),
        ("Summarize the books", "summary"),
        ("what are the books about?", "summary"),
        ("plot pages per shelf", "plot"),
        ("show me a histogram of weights", "plot"),
    ],
)
def test_other_kinds_are_told_by_their_words(text, kind):
    assert route(text).kind == kind
    assert route(text, is_command=True).kind == "data"
    for needing_data in ({"is_message": True}, {"returns": str}):
        assert route(text, **needing_data).kind == ("selection" if kind == "selection" else "data")


def test_a_selection_is_taken_apart():
    found = route("How many books on the Poetry shelf are about lost love?")
    assert (found.items, found.criterion, found.counts) == (
        "books on the Poetry shelf",
        "about lost love",
        True,
    )


def test_code_is_also_asked_why_and_for_a_rewrite():
    assert route("why did this happen?", ValueError()).kind == "meaning"
    assert route("make it simpler", route).kind == "rewrite"
    assert route("what are your parameters?", route).kind == "data"
