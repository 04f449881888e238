import json
import random
from pathlib import Path

import pytest

from benchmarks.cases import subjects
from semobj.changes.alignment import NEW, align, differences
from tests.changes.graphs import edits_for, graph, picture

COMMANDS = Path(subjects.__file__).with_name("commands.jsonl")
CASES = [json.loads(line) for line in COMMANDS.read_text().splitlines()]


def check_round_trip(tell, seeds):
    graphs = [graph(seed) for seed in seeds]
    edits, expected = zip(*map(edits_for, seeds), strict=True)
    original, objects = picture(graphs)

    change = tell(graphs, "\n".join(f"n = obj[{index}]\n{code}" for index, code in enumerate(edits)))
    assert picture(graphs)[0] == original
    assert change.effects == ()

    change.apply()
    assert picture(graphs)[0] == picture(list(expected))[0]

    change.undo()
    restored, restored_objects = picture(graphs)
    assert restored == original
    assert list(map(id, restored_objects)) == list(map(id, objects))


@pytest.mark.parametrize("seed", range(15))
def test_random_edits_to_one_graph(tell, seed):
    check_round_trip(tell, [seed])


def test_random_edits_to_many_graphs(tell_both):
    check_round_trip(tell_both, range(100, 250))


def views(objects):
    return [eval(case["view"], {"obj": obj}) for case, obj in zip(CASES, objects, strict=True)]


def all_subjects():
    return [subjects.SUBJECTS[case["subject"]]() for case in CASES]


@pytest.fixture(scope="module")
def references():
    """Return the code of all the commands, and the views before and after running it directly."""
    code = "\n".join(f"obj = subjects[{index}]\n{case['reference']}" for index, case in enumerate(CASES))
    original = views(direct := all_subjects())
    exec(code, {"subjects": direct})
    return code, original, views(direct)


@pytest.mark.filterwarnings("ignore:DatetimeIndex.dayofyear")
def test_reference_commands(tell_both, references):
    code, original, expected = references
    assert all(was != now for was, now in zip(original, expected, strict=True))
    live = all_subjects()
    change = tell_both(None, code, subjects=live)
    assert views(live) == original
    change.apply()
    assert views(live) == expected
    change.undo()
    assert views(live) == original


def test_alignment_accounts_for_every_item():
    rng = random.Random(0)
    for _ in range(2000):
        before, after = ([rng.randrange(5) for _ in range(rng.randrange(9))] for _ in range(2))
        sources = align(before, after)
        kept = [source for source in sources if source != NEW]
        assert all(source == NEW or before[source] == one for source, one in zip(sources, after, strict=True))
        found = [one for one in differences(len(before), sources) if one[0] != "moved"]
        assert sorted(kept + [old for _, old, _ in found if old != NEW]) == list(range(len(before)))
        assert sum(new != NEW for _, _, new in found) == sources.count(NEW)
