import functools
import gc
import json
import linecache
import pickle
import re
import sys
import threading
from pathlib import Path

import pytest

import semobj
from semobj import ModelError, UsageError, config
from semobj.models.choice import choose_model
from semobj.tours.driving import drive
from semobj.tours.forager import touring
from tests.loopback import refuse, say
from tests.tours.depot import EXAMPLE, QUESTION, guide, job_of, write


def route(stop):
    return [(step.function, step.code.strip()) for step in stop.path]


def test_a_tour_has_a_summary_stops_and_the_way_to_each(depot, scripted):
    server = scripted(guide())
    tour = semobj.tour(depot.Desk.send, QUESTION)
    [stop] = tour.stops
    assert (tour.summary, tour.complete, tour.usage.requests) == ("It happens in Drone.deliver.", True, 3)
    assert (stop.function, stop.file, stop.line) == ("Drone.deliver", depot.carriers.__file__, 14)
    assert stop.note == "This is the place."
    assert route(stop) == [
        ("Desk.send", "def send(self, parcel):"),
        ("Desk.send", "return self.helper.deliver(parcel)"),
        ("Drone.deliver", "def deliver(self, parcel):"),
        ("Drone.deliver", "if parcel.weight > 5:"),
    ]
    assert "by name alone" in stop.path[2].how
    assert list(map(job_of, server.requests)) == ["refine", "choose", "conclude"]
    assert gc.isenabled()


def test_a_ranked_finding_comes_before_the_model_has_spoken(depot, scripted):
    server, seen = scripted(guide()), []
    semobj.tour(depot.Desk.send, QUESTION, observe=lambda one: seen.append((one, len(server.requests))))
    first, requests = next(pair for pair in seen if isinstance(pair[0], semobj.Tour))
    assert (requests, first.complete, first.stops[0].function) == (0, False, "Drone.deliver")
    assert first.stops[0].note == "Heavy parcels are refused."
    assert "refining the question" in [one for one, _ in seen]


@pytest.mark.parametrize("carrier", ["Van", "Drone"])
def test_a_dynamic_call_is_resolved_by_the_live_type(depot, scripted, carrier):
    scripted(guide(f"{carrier}.deliver"))
    desk, seen = depot.Desk(getattr(depot.carriers, carrier)()), []
    tour = semobj.tour(semobj.semantic(desk.send), "who takes over delivery?", observe=seen.append)
    assert tour.stops[0].path[2].how == f"This is deliver of the live {carrier}."


@pytest.mark.parametrize("isolation", ["fork"] * (sys.platform == "linux") + ["copy"])
def test_an_example_shows_its_values_and_changes_nothing(depot, scripted, isolation):
    scripted(guide(), isolation=isolation)
    desk = depot.Desk(depot.carriers.Drone())
    parcel = depot.desk.Parcel(9)
    tour = semobj.tour(depot.Desk.send, QUESTION, example="desk.send(parcel)")
    [stop] = tour.stops
    assert tour.remarks == ()
    assert [(one.expression, one.value) for one in stop.values] == [("parcel.weight", "9")]
    assert "example" in stop.path[2].how
    assert (desk.log, parcel.weight) == ({}, 9)


def test_what_ran_and_had_the_quoted_value_is_searched_first(tmp_path, scripted):
    steps = "".join(f"def step{n}(x):\n    return x + {n}\n\n" for n in range(1, 9))
    calls = "def run(x):\n    return [step2(x), step5(x), step7(x)] if x else [step1(x), step3(x)]\n"
    write(tmp_path, {"steps.py": steps + calls})
    namespace = {}
    exec(compile(steps + calls, str(tmp_path / "steps.py"), "exec"), namespace)
    scripted(lambda request: say("none\nNext: none"))
    tour = semobj.tour(namespace["run"], "where does 105 arise?", "run(100)", namespace=namespace)
    assert [stop.function for stop in tour.stops[:3]] == ["step5", "step2", "step7"]


def test_an_example_that_fails_or_misses_the_start_says_so(depot, scripted):
    scripted(guide())
    tour = semobj.tour(depot.Desk.send, QUESTION, example="1 / 0")
    assert tour.stops[0].function == "Drone.deliver"
    assert tour.stops[0].note.endswith("The example did not run this line.")
    assert "raised ZeroDivisionError" in tour.remarks[0]
    assert "never ran Desk.send" in tour.remarks[1]


def test_a_line_is_followed_back_to_where_its_value_comes_from(depot, scripted):
    scripted(lambda request: say("none\nNext: none"))
    tour = semobj.tour((depot.tariff.__file__, 5), "how does this value get here?")
    codes = [stop.code.strip() for stop in tour.stops]
    assert {"extra = price * rate", "return surcharge(parcel.weight, fuel)", "fuel = 0.25"} <= set(codes)
    assert "unrelated = 7" not in codes
    assert tour.stops[codes.index("fuel = 0.25")].path[-1].how == "fuel is assigned here."


def test_every_kind_of_start(depot, scripted, monkeypatch):
    scripted(guide())
    file, desk = depot.desk.__file__, depot.Desk(depot.carriers.Drone())
    monkeypatch.chdir(Path(file).parent)
    starts = [
        *(
            depot,
            depot.desk,
            depot.Desk,
            desk,
            functools.partial(desk.send),
            functools.cache(depot.Desk.send),
        ),
        *("depot.desk:Desk.send", "desk.send", Path(file), "desk.py:19", "depot/desk.py:19", (file, 19)),
        f'File "{file}", line 19',
    ]
    for start in starts:
        search = touring(start, QUESTION, config.current(), choose_model(config.current()), None, locals())
        first = next(one for one in search if isinstance(one, semobj.Tour))
        assert "Drone.deliver" in [stop.function for stop in first.stops], start


def test_a_module_that_is_not_imported_is_read_but_not_run(tmp_path, monkeypatch, scripted):
    write(tmp_path, {"untouched.py": "raise SystemExit\n\ndef trim(text):\n    return text.strip()\n"})
    monkeypatch.syspath_prepend(tmp_path)
    scripted(guide("trim"))
    assert semobj.tour("untouched.trim", "where is the text stripped?").stops[0].line == 4
    assert "untouched" not in sys.modules


def test_cells_see_one_another_and_the_latest_definition_counts(scripted, monkeypatch):
    namespace = {}
    cells = [
        "def fee(x):\n    return x * 2\n",
        "def bill(x):\n    return fee(x)\n",
        "def fee(x):\n    return x * 3\n",
    ]
    for number, text in enumerate(cells, 1):
        name = f"<ipython-input-{number}-abc>"
        monkeypatch.setitem(linecache.cache, name, (len(text), None, text.splitlines(True), name))
        exec(compile(text, name, "exec"), namespace)
    scripted(guide("fee"))
    assert [stop.code for stop in semobj.tour(namespace["bill"], "what is the fee?").stops] == [
        "    return x * 3"
    ]


def test_too_little_evidence_gives_a_preliminary_answer_and_no_patch_is_offered_twice(tmp_path, scripted):
    calls = "def start(x):\n" + "".join(f"    round{n}(x)\n" for n in range(70))
    write(
        tmp_path, {"many.py": calls + "".join(f"def round{n}(x):\n    return x + {n}\n" for n in range(70))}
    )
    together = threading.Barrier(2, timeout=60)
    answer = guide("round", ["It is one of the rounds.\nNext: which round adds 69?", "Found.\nNext: none"])

    def model(request):
        if job_of(request) == "choose" and len(server.requests) <= 3:
            together.wait()  # Passes only if the first round's two batches are sent side by side.
        return answer(request)

    server, seen = scripted(model, explore_model="cheap"), []
    tour = semobj.tour((tmp_path / "many.py", 1), "which round adds most?", observe=seen.append)
    assert "It is one of the rounds." in [one.summary for one in seen if isinstance(one, semobj.Tour)]
    assert (tour.summary, tour.complete) == ("Found.", True)
    listings = [one["messages"][-1]["content"] for one in server.requests if job_of(one) == "choose"]
    offered = [[line.split()[1] for line in text.splitlines() if line[:1].isdigit()] for text in listings]
    assert list(map(len, offered)) == [25, 25, 21]
    assert len({name for batch in offered for name in batch}) == 71
    assert "which round adds 69?" in listings[-1]
    assert {(job_of(one), one["model"]) for one in server.requests} == {
        ("refine", "cheap"),
        ("choose", "cheap"),
        ("conclude", "scripted"),
    }


def conclusions_asked(server):
    return [one["messages"][-1]["content"] for one in server.requests if job_of(one) == "conclude"]


def test_an_excerpt_that_the_model_made_no_stop_of_is_not_sent_again(tmp_path, scripted):
    calls = "def start(x):\n" + "".join(f"    round{n}(x)\n" for n in range(70))
    write(
        tmp_path, {"many.py": calls + "".join(f"def round{n}(x):\n    return x + {n}\n" for n in range(70))}
    )
    server = scripted(guide("nothing", ["Partly.\nStop 2 This adds.\nNext: which adds more?", "Found."]))
    semobj.tour((tmp_path / "many.py", 1), "which round adds most?")
    first, second = (re.findall(r"^\[\d+\] (\w+)", text, re.M) for text in conclusions_asked(server))
    assert len(first) == len(second) == 10
    assert set(first) & set(second) == {first[1]}


def test_the_model_is_told_which_moves_to_an_excerpt_are_no_calls(depot, scripted):
    server = scripted(guide("quote"))
    semobj.tour(depot.tariff.surcharge, "who calls this, and with which fuel rate?")
    assert "How the search came here: surcharge is used by quote." in conclusions_asked(server)[0]


@pytest.mark.parametrize(
    ("said", "line"),
    [
        ("**Stop 1:16** - Stamped.", 16),
        ("- stop [1]:999 Stamped.", 14),
        ("Stop 1:3 Stamped.\nStop 77:1 No.", 14),
    ],
)
def test_the_model_may_name_only_a_real_line_of_its_excerpt(depot, scripted, said, line):
    scripted(guide(conclusions=[f"The drone.\n{said}\n**Next:** None."]))
    tour = semobj.tour(depot.Desk.send, QUESTION)
    assert [(stop.line, stop.note) for stop in tour.stops] == [(line, "Stamped.")]
    assert (tour.summary, tour.complete) == ("The drone.", True)


def test_a_small_model_is_shown_little_and_cannot_lose_the_best_ranked(depot, scripted):
    server = scripted(
        guide("quote", ["Unsure.\nFound: no\nNext: what fuel price is quoted?"]), profile="small"
    )
    tour = semobj.tour(depot.Desk.send, QUESTION)
    assert list(map(job_of, server.requests)) == ["refine", *["choose", "conclude"] * 2]
    assert {"Drone.deliver", "quote"} <= {stop.function for stop in tour.stops}
    assert max(len(one["messages"][-1]["content"]) for one in server.requests) < 700


def test_without_ranking_the_model_moves_one_step_at_a_time(depot, scripted):
    server = scripted(guide("Drone.(?:deliver|stamp)", ["Not yet.\nNext: what stamps?"]))
    settings = config.current()
    tour = drive(touring(depot.Desk.send, QUESTION, settings, choose_model(settings), ranked=False))
    first, second = (one["messages"][-1]["content"] for one in server.requests if job_of(one) == "choose")
    assert (". Drone.stamp" in first, ". Drone.stamp" in second) == (False, True)
    assert {stop.function for stop in tour.stops} == {"Drone.deliver", "Drone.stamp"}


@pytest.mark.parametrize("status", ["refining the question", "checking the paths"])
def test_ctrl_c_keeps_what_was_found_and_the_search_can_go_on(depot, scripted, status):
    def interrupt(progress):
        if progress == status:
            raise KeyboardInterrupt

    scripted(guide())
    tour = semobj.tour(depot.Desk.send, QUESTION, observe=interrupt)
    assert (tour.stops[0].function, tour.complete) == ("Drone.deliver", False)
    assert "Interrupted" in tour.remarks[-1]
    assert pickle.loads(pickle.dumps(tour)) == tour
    finished = tour.resume()
    assert finished.summary == "It happens in Drone.deliver."
    with pytest.raises(UsageError, match="over"):
        finished.resume()


def test_the_end_of_the_budget_keeps_what_was_found(depot, scripted):
    server = scripted(guide(), max_steps=2)
    tour = semobj.tour(depot.Desk.send, QUESTION)
    assert (len(server.requests), tour.complete, tour.stops[0].function) == (2, False, "Drone.deliver")
    assert "max_steps" in tour.remarks[-1]
    finished = tour.resume()
    assert (finished.summary, finished.usage.requests) == ("It happens in Drone.deliver.", 3)


def test_a_model_that_cannot_be_used_is_an_error(depot, scripted):
    scripted([refuse(401, "Bad key.")])
    with pytest.raises(ModelError):
        semobj.tour(depot.Desk.send, QUESTION)


@pytest.mark.parametrize("share", ["values", "structure"])
def test_no_secret_reaches_the_model_nor_any_value_if_only_structure_is_shared(depot, scripted, share):
    server = scripted(guide("Drone.stamp"), share=share)
    semobj.tour(depot.Desk.send, "where is the password stamped?", EXAMPLE.replace("9", "4, 'Elm Row'"))
    sent = json.dumps(server.requests)
    assert "Drone.stamp" in sent
    assert "hunter2" not in sent
    assert "sk-Abc" not in sent
    assert ("crc32" in sent, "Elm Row" in sent) == (share == "values",) * 2


def test_a_path_that_ends_in_c_says_where(depot, scripted):
    scripted(guide("Drone.stamp"))
    assert semobj.tour(depot.Desk.send, "where is the crc worked out?").remarks == (
        "In Drone.stamp (carriers.py:20) the path leaves Python for C code: zlib.crc32.",
    )


def test_a_file_with_a_syntax_error_is_skipped_and_named(depot, scripted):
    broken = Path(depot.__file__).with_name("broken.py")
    broken.write_text("x = 1\ndef deliver(:\n")
    scripted(guide())
    tour = semobj.tour(depot.Desk.send, QUESTION)
    assert tour.stops[0].function == "Drone.deliver"
    assert tour.remarks == (f"Skipped {broken}: it has a syntax error at line 2.",)
    with pytest.raises(UsageError, match="syntax error at line 2"):
        semobj.tour(f"{broken}:1", QUESTION)


@pytest.mark.parametrize("profile", ["small", "capable"])
def test_when_nothing_is_found_the_tour_says_where_it_looked(depot, scripted, profile):
    scripted(guide("nothing"), profile=profile)
    tour = semobj.tour(depot.Desk.send, "where do the bananas ripen?")
    assert not tour.stops
    assert tour.summary.startswith("Nothing was found")
    assert "depot.tariff" in tour.summary


@pytest.mark.parametrize(
    ("start", "question", "message"),
    [
        (len, QUESTION, "len has no Python source"),
        (sys, QUESTION, "sys has no Python source"),
        ([1], QUESTION, "list has no Python source"),
        (eval("lambda: 0"), QUESTION, "no Python source"),
        ("missing.py:3", QUESTION, "no file"),
        ((json.__file__, 10**6), QUESTION, "has no line"),
        ("json.dumpz", QUESTION, "nearest names are: dump"),
        (json.dumps, " ", "needs a question"),
        (json.dumps, "why " * 600, "Shorten"),
    ],
    ids=range(9),
)
def test_bad_input_is_refused_before_any_request(scripted, start, question, message):
    server = scripted([])
    with pytest.raises(UsageError, match=message):
        semobj.tour(start, question)
    assert not server.requests
