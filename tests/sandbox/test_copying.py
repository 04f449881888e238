import functools
import logging
import queue
import socket
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from semobj.config import Settings
from semobj.errors import EvaluationError, UsageError
from semobj.sandbox.isolation import mode_for
from tests.sandbox.subjects import Library, Named, Node, ShelfError, Tally, Wrapper, evaluate

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def test_a_part_that_cannot_be_copied_is_named_and_the_rest_works():
    with socket.socket() as connection:
        subject = {"tally": Tally(), "peers": [connection], "jobs": queue.Queue()}
        subject["jobs"].put(1)
        code = "obj['tally'].total(), obj['jobs'].get(), obj['peers'][0]"
        assert evaluate(subject, code, "copy") == (3, 1, connection)
        with pytest.raises(
            EvaluationError, match=r"obj\['peers'\]\[0\] \(socket.socket\) could not be copied"
        ):
            evaluate(subject, "hasattr(obj['peers'][0], 'family')", "copy")
        with pytest.raises(
            EvaluationError, match=r"obj\['tally'\].lock \(_thread.lock\) could not be copied"
        ):
            evaluate(subject, "obj['tally'].lock.locked()", "copy")


def test_an_exception_keeps_its_frames_and_causes(isolated):
    def shelve(library, width):
        try:
            library.stock["Kim"]
        except KeyError as error:
            raise ShelfError(3, width=width) from error

    library = Library()
    with pytest.raises(ShelfError) as caught:
        shelve(library, 40)
    error = caught.value.with_traceback(caught.tb.tb_next)
    code = """
import traceback
frame = obj.__traceback__.tb_frame
place = traceback.extract_tb(obj.__traceback__)[0]
str(obj), obj.width, obj.__cause__, frame, frame.f_locals['library'], frame.f_lineno, place.name, place.line
"""
    frame = error.__traceback__.tb_frame
    place = frame.f_lineno, "shelve", "raise ShelfError(3, width=width) from error"
    assert evaluate(error, code, isolated) == ("shelf 3 is full", 40, error.__cause__, frame, library, *place)


def test_what_plain_pickle_gets_wrong_is_copied():
    ada, bob = Named("ada"), Named("bob")
    ada.friends.add(bob)
    bob.friends.add(ada)
    logger = logging.getLogger("copied")
    logger.setLevel(logging.ERROR)
    subject = ada, Wrapper([1, 1]), logger, weakref.ref(bob)
    code = "ada, wrapper, logger, bob = obj\nada in bob().friends, wrapper.count(1), logger.level"
    assert evaluate(subject, code, "copy") == (True, 2, logging.ERROR)


def test_an_object_that_logs_can_be_asked(tmp_path, isolated):
    logger = logging.Logger("shop")
    logger.addHandler(logging.StreamHandler())
    logger.addHandler(to_file := logging.FileHandler(tmp_path / "log"))
    assert evaluate(logger, "obj.error('asked')\n1", isolated) == 1
    to_file.close()
    assert (tmp_path / "log").read_text() == ""


def test_a_long_chain_is_copied():
    last = Node()
    first = functools.reduce(lambda following, _: Node(following), range(20_000), last)
    assert evaluate(first, "while obj.following:\n    obj = obj.following\nobj", "copy") is last


def test_the_environment_is_current_and_masked(monkeypatch, isolated):
    evaluate(None, "1", isolated)  # A spare worker starts before the change.
    monkeypatch.setenv("SHOP_REGION", "north")
    monkeypatch.setenv("SHOP_API_KEY", "k3y-0f-th3-sh0p-12345")
    code = (
        "import os\nprint(os.environ['SHOP_REGION'], os.environ['SHOP_API_KEY'])\nimport sys\nstr(sys.stdout)"
    )
    assert evaluate(None, code, isolated) == "north k3y-0f-th3-sh0p-12345\n"
    masked = evaluate(None, code, isolated, masked=True)
    assert masked.startswith("north")
    assert "k3y" not in masked


@linux
def test_polars_is_copied_unless_a_mode_is_asked_for():
    import polars

    frame = polars.DataFrame({"k": [1, 1, 2]})
    frame.group_by("k").len()
    assert mode_for({"obj": {"sales": frame}}, Settings()) == "copy"
    assert mode_for({"obj": frame}, Settings(isolation="none")) == "none"
    assert mode_for({"obj": Library()}, Settings()) == "fork"
    counts, same = evaluate(frame, "obj.group_by('k').len().sort('k'), obj")
    assert counts.rows() == [(1, 2), (2, 1)]
    assert same is frame


@linux
def test_a_fork_that_waits_for_another_thread_gives_way_to_a_copy():
    tally = Tally()
    threading.Thread(target=tally.lock.acquire).start()
    while not tally.lock.locked():
        pass
    assert evaluate(tally, "obj.total()") == 3
    with pytest.raises(EvaluationError, match=r'waits for a lock.*isolation="copy"'):
        evaluate(tally, "obj.total()", "fork")


def test_a_used_thread_pool_still_works(isolated):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        assert evaluate(pool, "list(obj.map(abs, [-1, -2]))", isolated) == [1, 2]


def test_other_systems_copy(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert mode_for({}, Settings()) == "copy"
    with pytest.raises(UsageError, match="needs Linux"):
        mode_for({}, Settings(isolation="fork"))


def test_an_object_that_cannot_be_loaded_says_so():
    class Fragile:
        def __init__(self):
            self.n = 1

        def __setstate__(self, state):
            raise ValueError("no licence")

    with pytest.raises(EvaluationError, match=r"could not be copied.*no licence.*isolation="):
        evaluate(Fragile(), "1", "copy")


def test_a_container_s_own_methods_do_not_run_on_the_copy(isolated):
    class Doubling(dict):
        def __setitem__(self, key, value):
            super().__setitem__(key, value * 2)

    subject = Doubling()
    subject["n"] = 1
    assert evaluate(subject, "obj['n']", isolated) == 2


def test_a_weak_proxy_leads_to_the_copy_of_its_object():
    tally = Tally()
    assert evaluate([tally, weakref.proxy(tally)], "obj[1].total()", "copy") == tally.total()
