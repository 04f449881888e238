"""Sketches of library objects. Whatever a sketch shows, a program can use as it stands."""

import argparse
import ast
import email.message
import io
import logging
import logging.handlers
import random
import zipfile

import httpx2
import pandas as pd
import pytest

from semobj.agent.tidy_view import tidy_text, with_tidying
from semobj.objects.sketch import sketch
from semobj.sandbox.program import run_program
from semobj.tools.completion import completed


def run(subject, code, question="what?"):
    drawn = sketch({"obj": subject}, question)
    program = completed(with_tidying(code, drawn), ["obj"], drawn.bindings)
    return run_program(program, {"obj": subject}).value


def letter():
    mail = email.message.EmailMessage()
    mail["To"] = "A <a@example.org>, b@example.org"
    mail.set_content("See the plan.")
    mail.add_attachment(b"12345", maintype="image", subtype="png", filename="plan.png")
    return mail


def tree():
    return ast.parse("import os\nLIMIT = 3\nclass A(B):\n    def f(self, x):\n        print(x)\n")


def logger():
    top = logging.getLogger("sketched")
    top.handlers = [logging.StreamHandler(io.StringIO()), logging.handlers.MemoryHandler(7)]
    top.getChild("db").setLevel("DEBUG")
    return top


def archive():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as files:
        for number in range(12):
            files.writestr(f"{number}.txt", "x" * number)
    return zipfile.ZipFile(stream)


def response():
    return httpx2.Response(200, json={"rows": [{"n": 1}, {"n": 2}]})


def parser():
    options = argparse.ArgumentParser()
    options.add_argument("--depth", default=5)
    options.add_argument("--colour", default="red")
    return options


@pytest.mark.parametrize(
    ("build", "code", "value"),
    [
        (letter, "to_addresses", ["a@example.org", "b@example.org"]),
        (letter, "[len(one.get_payload(decode=True)) for one in attachments]", [5]),
        (tree, "[one.name for one in functions + classes], imported_modules", (["f", "A"], ["os"])),
        (logger, "memory_handler.capacity, [one.name for one in loggers]", (7, ["sketched.db"])),
        (response, "[row['n'] for row in body['rows']]", [1, 2]),
        (archive, "len(obj.namelist())", 12),
    ],
)
def test_the_names_in_a_sketch_are_defined_for_a_program(build, code, value):
    assert run(build(), code) == value


@pytest.mark.parametrize("build", [letter, tree, logger, archive, response, parser])
def test_every_line_outside_a_loop_runs(build):
    lines = sketch({"obj": build()}).text.splitlines()
    codes = [line.partition("  # ")[0] for line in lines if not line.startswith((" ", "for ", "#"))]
    assert len(run(build(), f"[{', '.join(codes)}]")) == len(codes) > 2


def test_what_is_the_same_on_every_record_of_a_library_is_left_out():
    text = sketch({"obj": archive()}).text
    assert ".file_size" in text
    assert ".create_system" not in text


def test_a_mail_parsed_the_old_way_shows_its_text_decoded():
    mail = letter()
    mail["Subject"] = "Übergabe"
    parsed = email.message_from_bytes(bytes(mail))
    assert "'Übergabe'; decoded" in sketch({"obj": parsed}).text
    assert run(parsed, "body") == "See the plan.\n"


def test_one_odd_container_does_not_cost_the_rest_of_the_sketch():
    class Odd(dict):
        def __len__(self):
            raise RuntimeError

    text = sketch({"obj": {"odd": Odd(a=1), "size": 3}}).text
    assert "obj['size']  # 3" in text
    assert "obj['odd']  # could not be read" in text


def test_the_record_that_a_question_names_is_shown():
    question = "default of --depth"
    assert "depth_action.default  # 5" in sketch({"obj": parser()}, question).extra
    assert run(parser(), "depth_action.default", question) == 5
    assert "5" not in sketch({"obj": parser()}, question, structure_only=True).extra


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["$1,200.50", " $3", "n/a", None], [1200.5, 3, None, None]),
        (["1.200,50 €", "3,25 €", "-"], [1200.5, 3.25, None]),
        (["-$4", "12 USD"], [-4, 12]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["2 kg", "300g", "n/a", None], [2, 0.3, None, None]),
        (["Y", "no ", "YES", "", None], [True, False, True, None, None]),
        (["Oslo", "oslo ", "Oslo", " Rome", None], ["Oslo", "Oslo", "Oslo", "Rome", None]),
        (["01/02/2024", "25/03/2024"], [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 3, 25)]),
        (["01/02/2024", "03/25/2024"], [pd.Timestamp(2024, 1, 2), pd.Timestamp(2024, 3, 25)]),
        (["2024-01-02", "5 Mar 2024", None], [pd.Timestamp(2024, 1, 2), pd.Timestamp(2024, 3, 5), None]),
    ],
)
def test_untidy_text_is_read_as_what_it_means(texts, values):
    frame = pd.DataFrame({"cell": texts})
    assert [None if pd.isna(one) else one for one in run(frame, "obj['cell']")] == values
    assert frame.equals(pd.DataFrame({"cell": texts}))


@pytest.mark.parametrize(
    "texts",
    [
        ["01/02/2024", "03/04/2024"],
        ["13/02/2024", "02/13/2024"],
        ["2 kg", "300 ml"],
        ["2 kg", "300 g", "5"],
        ["$2", "€3"],
        ["0123", "45"],
        ["10115", "80331"],
        ["12a", "7"],
        ["4.50", "free"],
    ],
)
def test_text_with_no_sure_reading_stays_text(texts):
    assert list(run(pd.DataFrame({"cell": texts}), "obj['cell']")) == texts


@pytest.mark.parametrize("texts", [["2 km", "300 m"], ["2 km", "3.5 km"]])
def test_a_column_of_measures_keeps_its_unit_in_view(texts):
    drawn = sketch({"obj": pd.DataFrame({"way": texts})}, "total way")
    assert tidy_text(drawn.text, drawn).endswith("; in km")


def test_a_question_about_the_text_itself_sees_it():
    frame = pd.DataFrame({"city": ["Oslo", "oslo"]})
    assert run(frame, "obj['city'].nunique()", "how many spellings?") == 2
    drawn = sketch({"obj": frame}, "how many cities?")
    assert "'oslo'" in drawn.text
    assert "'oslo'" not in tidy_text(drawn.text, drawn)


def test_a_form_that_the_sample_missed_is_an_error_and_not_a_gap():
    cells = [f"${number}" for number in range(30_000)]
    cells[1] = "about ten"
    with pytest.raises(Exception, match="could not convert"):
        run(pd.DataFrame({"cost": cells}), "obj['cost'].sum()")


def test_amounts_survive_any_of_the_usual_ways_to_write_them():
    rng = random.Random(0)
    for _ in range(10):
        amounts = [round(rng.uniform(-5000, 5000), 2) for _ in range(6)]
        form = rng.choice(["${:,.2f}", "{:.2f} EUR", " {:,.2f}", "£ {:.2f} "])
        assert list(run(pd.DataFrame({"x": [form.format(one) for one in amounts]}), "obj['x']")) == amounts
