import json
import shutil
from pathlib import Path

import pytest

import semobj
from semobj import StorageError, Tour
from tests.tours.depot import EXAMPLE, QUESTION, guide

VERSION_1 = Path(__file__).with_name("tour-version-1.json")


@pytest.fixture
def tour(depot, scripted):
    scripted(guide(conclusions=["A *drone*.\nStop 1:14 See [this](command:run) <b>\nNext: none"]))
    return semobj.tour(depot.Desk.send, QUESTION, EXAMPLE)


def edited(tour, tmp_path, old, new):
    saved, source = tour.save(tmp_path / "tour.json"), Path(tour.stops[0].file)
    source.write_text(source.read_text().replace(old, new))
    return Tour.load(saved).stops[0]


def test_a_saved_tour_comes_back_the_same(tour, tmp_path):
    loaded = Tour.load(tour.save(tmp_path / "new" / "tour.json"))
    assert (loaded, loaded.usage) == (tour, tour.usage)


def test_a_moved_line_is_found_again_and_not_its_double(tour, tmp_path):
    double = "def other(parcel):\n    if parcel.weight > 5:\n        pass\n\n\nclass Drone"
    stop = edited(tour, tmp_path, "class Drone", double)
    assert (stop.line, stop.stale, stop.function) == (19, False, "Drone.deliver")
    assert [step.line for step in stop.path[-2:]] == [17, 19]


def test_a_renamed_function_is_found_by_its_lines(tour, tmp_path):
    stop = edited(tour, tmp_path, "class Drone", "class Copter")
    assert (stop.function, stop.stale) == ("Copter.deliver", False)


@pytest.mark.parametrize("new", ["weight > 6", "weight > > 5"])
def test_a_line_that_is_gone_is_stale_and_keeps_its_text(tour, tmp_path, new):
    stop = edited(tour, tmp_path, "weight > 5", new)
    assert (stop.stale, stop.code.strip(), stop.path[0].stale) == (True, "if parcel.weight > 5:", False)


def test_a_tour_moves_with_its_project(tour, tmp_path):
    tour.save(tmp_path / "project" / "tours" / "heavy.json")
    shutil.move(tmp_path / "project", tmp_path / "elsewhere")
    [stop] = Tour.load(tmp_path / "elsewhere" / "tours" / "heavy.json").stops
    assert (Path(stop.file), stop.stale) == (tmp_path / "elsewhere" / "depot" / "carriers.py", False)


def test_a_file_holds_no_secret_and_its_lines_are_still_found(depot, scripted, tmp_path):
    scripted(guide("Drone.stamp", ["Here.\nStop 1:19 The password.\nNext: none"]))
    saved = semobj.tour(depot.carriers.Drone.stamp, "which password?").save(tmp_path / "tour.json")
    assert "hunter2" not in saved.read_text()
    assert [(stop.line, stop.stale) for stop in Tour.load(saved).stops] == [(19, False)]


def test_version_1_opens(depot):
    [stop] = Tour.load(VERSION_1).stops
    assert (stop.file, stop.line, stop.values[0].value) == (depot.carriers.__file__, 14, "9")


@pytest.mark.parametrize(
    ("old", "new"),
    [('"line": 14', '"line": "14"'), ('"stops"', '"steps"'), ('"note": "', '"note": 3, "x": "'), ("}", "")],
)
def test_a_damaged_file_says_so(tmp_path, old, new):
    (tmp_path / "tour.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(StorageError, match="damaged"):
        Tour.load(tmp_path / "tour.json")


def test_an_export_has_the_fields_of_codetour(tour, tmp_path):
    document = json.loads(tour.export(tmp_path / "project" / ".tours" / "heavy.tour").read_text())
    assert document.keys() == {"$schema", "title", "description", "steps"}
    assert document["title"] == QUESTION
    assert all(step.keys() == {"title", "description", "file", "line"} for step in document["steps"])
    assert [(step["file"], step["line"]) for step in document["steps"]] == [
        ("depot/desk.py", 17),
        ("depot/desk.py", 19),
        ("depot/carriers.py", 12),
        ("depot/carriers.py", 14),
    ]
    assert document["steps"][0]["description"].startswith(r"A \*drone\*.")
    assert r"See \[this\]\(command\:run\) \<b\>" in document["steps"][-1]["description"]


def test_a_file_outside_the_workspace_is_exported_as_a_uri(tour, tmp_path):
    steps = json.loads(tour.export(tmp_path / "other" / "heavy.tour").read_text())["steps"]
    assert steps[-1]["uri"] == Path(tour.stops[0].file).as_uri()
    assert "file" not in steps[-1]
