from collections import deque
from types import SimpleNamespace as Bag

import pytest


@pytest.mark.parametrize(
    ("code", "diff"),
    [
        ("del obj.xs[0]", "xs[0]: removed 0"),
        ("obj.xs.insert(1, 'a')", "xs[1]: inserted 'a'"),
        ("obj.xs[5] = 5.0", "xs[5]: 5 -> 5.0"),
        ("obj.xs.insert(0, obj.xs.pop(7))", "xs[7]: moved to [0]: 7"),
        ("obj.xs.reverse()", "xs: reordered"),
        ("obj.xs = [x for x in obj.xs if x not in (3, 80)]", "xs[3]: removed 3\nxs[80]: removed 80"),
        ("obj.bits[2], obj.bits[91] = 1, 0", "bits[2]: 0 -> 1\nbits[91]: 1 -> 0"),
        ("del obj.bits[41], obj.bits[2]", "bits[2]: removed 0\nbits[41]: removed 1"),
        ("obj.d['c'] = obj.d.pop('a')", "d['a']: removed 1\nd['c']: added 1"),
        ("obj.d['a'] = obj.d.pop('a')", "d: reordered"),
        ("obj.tags ^= {'x', 'y'}", "tags: removed 'x'\ntags: added 'y'"),
        ("obj.q = type(obj.q)(obj.q, 5)", "q.maxlen: None -> 5"),
        ("del obj.d", "d: removed {'a': 1, 'b': 2}"),
    ],
)
def test_lines(tell, code, diff):
    obj = Bag(xs=list(range(100)), bits=[0, 1] * 50, d={"a": 1, "b": 2}, tags={"x"}, q=deque([1]))
    assert tell(obj, code).diff == diff


def test_a_summary_hides_no_kind_of_edit(tell):
    obj = Bag(users=[Bag(score=0, admin=False) for _ in range(2000)], old=list(range(50)))
    code = "for user in obj.users: user.score += 1\nobj.users[1500].admin = True\ndel obj.old[:45]"
    lines = tell(obj, code).diff.splitlines()
    assert len(lines) < 20
    wanted = {
        "2,046 edits:",
        "users[*].score: 2,000 changed",
        "users[1500].admin: False -> True",
        "old[*]: 45 removed",
    }
    assert wanted <= set(lines)


def test_long_texts_show_where_they_differ(tell):
    assert "end" in tell(Bag(text="word " * 500), "obj.text += 'end'").diff


def test_control_characters_cannot_forge_a_line(tell):
    class Sly:
        def __repr__(self):
            return "\x1b[2J"

    diff = tell(Bag(kept=Sly()), "setattr(obj, 'a\\nb\\u202e', obj.kept)").diff
    assert diff == "a\\nb\\u202e: added \\x1b[2J"
