"""Questions of judgement, and plots."""

import itertools
import random
import re

import pandas as pd
import pytest

from semobj import CannotAnswer, ask, semantic
from semobj.agent.explanation import Explanation
from tests.loopback import call, say


def reader(word, first=None):
    """A model that finds an item fitting if it has this word, and otherwise gives its `first` reply."""

    def reply(body):
        if one := re.fullmatch(r'(?:Is|Does) this text .*\n"(.*)"', body["messages"][-1]["content"]):
            return say("Yes" if word in one[1] else "No")
        items = re.findall(r"^(\d+)\. (.*)", body["messages"][-1]["content"], re.MULTILINE)
        return (
            say("\n".join(f"{n} {'yes' if word in text else 'no'}" for n, text in items)) if items else first
        )

    return reply


def notes(count, seed=0):
    rng = random.Random(seed)
    return [
        {"text": f"{rng.choice(['slow', 'ugly', 'lost'])} page {''.join(rng.sample('abcdefgh', 5))}"}
        for _ in range(count)
    ]


@pytest.mark.parametrize("isolation", ["fork", "copy"])
@pytest.mark.parametrize("profile", ["capable", "small"])
def test_the_answer_is_the_live_items_and_its_code_runs_alone(scripted, library, profile, isolation):
    scripted(
        reader("Gobi", call("judge", items="books", criterion="about deserts")),
        profile=profile,
        isolation=isolation,
    )
    answer = ask(library, "which books are about deserts?")
    assert answer.value == [library.shelves[1].books[2]] and answer.basis == "judged"
    assert "all 4 items" in answer.text
    exec(answer.code, scope := {"obj": library})
    assert scope["chosen"] == answer.value


@pytest.mark.parametrize("seed", range(3))
def test_every_item_is_judged_whatever_the_batches(scripted, seed):
    subject = notes(random.Random(seed).randrange(16, 35), seed)
    server = scripted(reader("slow"), profile="small")
    found = ask(subject, "which notes are about speed?").value
    assert list(map(id, found)) == [id(note) for note in subject if "slow" in note["text"]]
    assert len(server.requests) == len({note["text"] for note in subject})


def test_a_capable_model_judges_many_items_in_few_requests(scripted):
    subject = notes(500)
    server = scripted(reader("slow", call("judge", items="obj", criterion="about speed", then="len(chosen)")))
    assert ask(subject, "how many are about speed?").value == sum("slow" in note["text"] for note in subject)
    assert len(server.requests) == 4


def test_texts_that_differ_by_a_serial_number_are_read_once(scripted):
    subject = [f"{kind} page (#{number})" for number, kind in enumerate(["slow", "ugly"] * 200)]
    server = scripted(reader("slow"), profile="small")
    assert ask(subject, "how many tickets are about speed?").value == 200
    assert len(server.requests) == 2


def test_a_message_gets_the_items_and_a_table_its_rows(scripted):
    scripted(reader("slow"), profile="small")
    assert semantic({"slow one", "ugly one"}).notesAboutSpeed() == ["slow one"]
    table = pd.DataFrame({"text": ["an ugly page", "a slow page"], "votes": [1, 2]}, index=[7, 9])
    answer = ask(table, "which rows are about speed?")
    assert answer.value.index.tolist() == [9] and "the text of all 2" in answer.text


def test_a_condition_is_computed_before_the_reading(scripted, library):
    code = "[book for shelf in obj.shelves if shelf.topic == 'Travel' for book in shelf.books]"
    scripted(reader("es", say(f"```python\n{code}\n```")), profile="small")
    answer = ask(library, "which books on the Travel shelf are about mountains?")
    assert [book.title for book in answer.value] == ["Andes"] and "all 3 items" in answer.text


def test_too_many_items_are_refused_before_any_is_read(scripted):
    server = scripted(reader("slow"), profile="small")
    with pytest.raises(CannotAnswer, match=r"500 items.*at most 120"):
        ask(notes(500), "which notes are about speed?")
    assert server.requests == []


@pytest.mark.parametrize("profile", ["capable", "small"])
def test_a_batch_with_missing_verdicts_is_no_answer(scripted, profile):
    scripted([call("judge", items="obj", criterion="about speed"), say("1 yes")], profile=profile)
    with pytest.raises(CannotAnswer, match="did not judge every item"):
        ask(notes(5), "which notes are about speed?")


def test_items_reach_the_model_without_secrets_and_not_at_all_under_structure(scripted):
    subject = [{"text": "slow page", "password": "hunter2-and-more"}]
    server = scripted(reader("slow", call("judge", items="obj", criterion="about speed", then="chosen[0]")))
    assert ask(subject, "which note is about speed?").value is subject[0]
    assert "hunter2" not in str(server.requests)
    server = scripted(reader("slow"), profile="small", share="structure")
    with pytest.raises(CannotAnswer, match="structure"):
        ask(subject, "which notes are about speed?")
    assert server.requests == []


def test_a_text_with_a_secret_inside_is_read_without_it(scripted):
    subject = [
        {"password": "hunter2-and-more", "text": f"{speed} with hunter2-and-more"}
        for speed in ("fast", "slow")
    ]
    server = scripted(reader("slow", call("judge", items="obj", criterion="about speed")))
    assert ask(subject, "which notes are about speed?").value == [subject[1]]
    assert "hunter2" not in str(server.requests)


def test_a_summary_says_whether_it_read_all_or_a_sample(scripted):
    server = scripted(itertools.repeat(say("Pages have faults.")), profile="small")
    answer = ask(notes(100), "summarise yourself")
    assert isinstance(answer.value, Explanation) and answer.text.endswith("Read all 100 items.")
    assert "earlier items: Pages have faults." in server.requests[-1]["messages"][-1]["content"]
    assert re.search(
        r"an even sample of \d+ of the 1,000 items", ask(notes(1000), "summarise the notes").text
    )


def test_a_long_text_is_summarised_in_pieces_and_an_object_without_prose_says_so(scripted, library):
    scripted(itertools.repeat(say("Words.")), profile="small")
    text = " ".join(note["text"] for note in notes(60))
    assert re.search(r"all \d pieces of the text", ask(text, "summarise this").text)
    assert ask(library, "summarise yourself").text.endswith("No items were read.")


def test_a_summary_from_the_sketch_alone_says_so(scripted):
    scripted([say("Pages have faults.")])
    assert "did not read the items" in ask(notes(50), "summarise these").text


def test_a_capable_model_has_the_items_summarised(scripted):
    scripted([call("summarise", items="obj"), say("Pages have faults.")])
    assert ask(notes(1000), "summarise these").text == "Pages have faults.\n\nRead all 1,000 items."


@pytest.mark.parametrize("isolation", ["fork", "copy"])
def test_a_plot_comes_back_as_a_picture(scripted, library, isolation):
    code = "plt.bar([b.title for b in books], [b.pages for b in books])\nplt.show()"
    replies = [call("answer", code=one) for one in ("plt.plot([90, 410])", code)]
    scripted(replies, isolation=isolation, timeout=60)
    answer = ask(library, "plot the pages of each book")
    assert answer.value._repr_png_().startswith(b"\x89PNG") and answer.basis == "drawn"
    assert answer.steps[0].failed


def test_a_small_model_computes_the_figures_of_a_plot(scripted, library):
    scripted(
        itertools.repeat(say("```python\n{b.title: b.pages for b in books}\n```")),
        profile="small",
        timeout=60,
    )
    answer = ask(library, "plot pages per book title")
    assert answer.value.png.startswith(b"\x89PNG") and "plt.bar(" in answer.code


def test_a_follow_up_that_repeats_the_chosen_positions_is_judged_too(scripted):
    picking = "chosen = [obj[i] for i in [0, 2]]\n"
    codes = [f"{picking}len(chosen)", f"{picking}max(chosen, key=len)", "len(obj)"]
    judging = [call("judge", items="obj", criterion="about speed"), say("1 yes\n2 no\n3 yes")]
    scripted([*judging, *(call("answer", code=code) for code in codes)])
    count = ask(["slow page", "ugly page", "very slow search"], "which are about speed?").ask("how many?")
    assert (count.value, count.basis) == (2, "judged") and "earlier judgement" in count.text
    assert count.ask("which of those is longest?").basis == "judged"
    assert count.ask("how many are there in all?").basis == "computed"
