import collections
import hashlib
import io
import itertools
import os
from types import SimpleNamespace as Bag

import pytest

from semobj.errors import ChangeError

CALLS = 0
SEEN = []


class Service:
    def count(self):
        global CALLS
        CALLS += 1

    def note(self):
        SEEN.append(1)


class Boxed:
    """Its copy holds another list than the one that it has."""

    def __init__(self, items):
        self.items = items

    def __reduce__(self):
        return Boxed, (list(self.items),)


def counter():
    total = 0

    def bump():
        nonlocal total
        total += 1

    return bump


def test_a_file_write_needs_consent_and_then_runs_for_real(tell_both, tmp_path):
    obj = Bag(path=tmp_path / "out.txt", saved=False, closed=False)
    change = tell_both(obj, "obj.saved = True\nobj.path.write_text('hi')\nobj.closed = True")
    [effect] = change.effects
    assert "out.txt" in effect and "tell" not in effect and effect in change.diff
    assert "saved: False -> True" in change.diff and not change.empty
    with pytest.raises(ChangeError, match="allow_effects=True"):
        change.apply()
    assert not obj.path.exists() and not obj.saved
    change.apply(allow_effects=True)
    assert (obj.path.read_text(), obj.saved, obj.closed) == ("hi", True, True)
    change.undo()
    assert (obj.path.read_text(), obj.saved, obj.closed) == ("hi", False, False)


def test_a_real_run_that_fails_restores_the_objects(tell, tmp_path):
    obj = Bag(path=tmp_path / "missing" / "out.txt", saved=False)
    change = tell(obj, "obj.saved = True\nobj.path.write_text('hi')")
    with pytest.raises(ChangeError, match="FileNotFoundError"):
        change.apply(allow_effects=True)
    assert (obj.saved, change.state) == (False, "pending")


EFFECTS = {
    "next(obj.generator)": "generator",
    "next(obj.items)": "items: the list_iterator is advanced",
    "next(obj.ids)": "ids: the count is advanced",
    "obj.text.write('x')": "text: the StringIO",
    "obj.digest.update(b'x')": "digest",
    "obj.service.count()": "CALLS is assigned",
    "obj.service.note()": "SEEN",
    "obj.bump()": "bump",
    "obj.module.extra = 1": "collections.extra is assigned",
    "import os\nos.environ['COLOUR'] = 'red'": "os.environ",
    "obj.box.__class__ = type(obj.service)": "box: it gets another class",
    "type(obj.service).__len__ = lambda _: 0": "a new function",
    "obj.hook = lambda: 1": "a new function",
    "obj.lazy = filter(None, [1])": "a new filter",
    "try:\n    open(obj.path, 'w')\nexcept OSError:\n    pass": "writing to",
}


def subject(tmp_path):
    return Bag(
        generator=(number for number in range(9)),
        items=iter([1, 2]),
        ids=itertools.count(),
        text=io.StringIO(),
        digest=hashlib.sha256(),
        service=Service(),
        box=Boxed([]),
        bump=counter(),
        module=collections,
        path=tmp_path / "out.txt",
    )


@pytest.mark.parametrize(("code", "named"), EFFECTS.items())
def test_nothing_is_dropped_in_silence(tell, tmp_path, code, named):
    assert named in tell(subject(tmp_path), code).effects[0]
    assert (CALLS, SEEN, os.environ.get("COLOUR")) == (0, [], None)


def test_effects_are_noticed_together(tell_both, tmp_path):
    # On a copy, these stop the code.
    stopping = ["generator", "digest", "obj.ids"]
    codes = [code for code in EFFECTS if not any(name in code for name in stopping)]
    codes.append("next(obj.generator)")
    effects = "\n".join(tell_both(subject(tmp_path), "\n".join(codes)).effects)
    assert [code for code in codes if EFFECTS[code] not in effects] == []


def test_parts_that_the_code_leaves_alone_are_no_effect(tell_both, tmp_path):
    with open(tmp_path / "log", "w") as file:
        obj = Bag(parts=subject(tmp_path), file=file, done=False)
        assert tell_both(obj, "obj.done = not obj.parts.text.getvalue()").diff == "done: False -> True"


def test_writing_to_an_open_file(tell, tmp_path):
    with open(tmp_path / "log", "w") as file:
        assert tell(Bag(file=file), "obj.file.write('x')").effects


def test_an_edit_that_a_copy_cannot_trace_back_is_not_lost(tell_both):
    obj = Boxed([1])
    tell_both(obj, "obj.items.append(2)").apply(allow_effects=True)
    assert obj.items == [1, 2]
