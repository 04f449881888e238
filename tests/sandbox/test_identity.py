import sys

import numpy
import pytest

from semobj import UsageError, ask, semantic, tell
from semobj.sandbox.identity import glance, reachable
from tests.sandbox.subjects import Book, Library, Slotted

ELSEWHERE = ["a global"]


def test_the_walk_sees_into_slots_object_arrays_generators_and_frames():
    held = [Book(str(n), n) for n in range(4)]
    slotted = Slotted()
    slotted.left = held[0]
    roots = [
        slotted,
        numpy.array([None, held[1]]),
        (b for b in [held[2]]),
        (lambda book: sys._getframe())(held[3]),
    ]
    assert all(id(book) in reachable([root]) for book, root in zip(held, roots, strict=True))


def test_the_walk_does_not_enter_modules_classes_functions_or_callers():
    def frame():
        return sys._getframe()

    found = reachable([sys.modules[__name__], Library, frame, frame()])
    assert len(found) == 4
    assert id(ELSEWHERE) not in found


def test_a_glance_is_bounded_and_says_whether_it_saw_everything():
    library = Library()
    assert glance([library]) == (reachable([library]), True)
    found, whole = glance([[[n] for n in range(50_000)]])
    assert len(found) < 1000
    assert not whole


def test_a_walk_may_stop_at_the_level_where_it_has_enough():
    rows = [[[n]] for n in range(5)]
    assert reachable([rows], 3).keys() == set(map(id, [rows, *rows]))


@pytest.mark.parametrize("depth", [0, 500])
@pytest.mark.parametrize("act", [ask, tell, lambda subject, _: semantic(subject).numberOfParts()])
def test_a_class_that_cannot_be_hashed_is_named(scripted, act, depth):
    class Comparable(type):
        def __eq__(cls, other):
            return cls is other

    scripted([])
    subject = Comparable("Part", (), {})()
    for _ in range(depth):
        subject = [subject]
    with pytest.raises(UsageError, match="metaclass Comparable"):
        act(subject, "how many parts?")
