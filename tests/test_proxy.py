import copy
import io
import pickle
import pprint

import pytest
from IPython.core.completer import IPCompleter, provisionalcompleter
from IPython.lib.pretty import pretty
from rich.console import Console

from semobj import Semantic, SemanticProxy, semantic
from tests.library import Library
from tests.loopback import call


def test_a_message_returns_the_very_object(scripted, library):
    server = scripted([call("answer", code="max(books, key=lambda book: book.pages)")])
    assert semantic(library).longestBook() is library.shelves[1].books[0]
    assert server.requests[0]["messages"][-1]["content"] == "Message: longest book"


def test_arguments_arrive_as_live_objects(scripted, library):
    code = "[b for b in books if b.borrower is given_reader and b.bought.year >= since]"
    server = scripted([call("answer", code=code)])
    found = semantic(library).books_lent_to(semantic(library.readers["Bo"]), since=2022)
    assert found == [library.shelves[1].books[2]]
    task = server.requests[0]["messages"][-1]["content"]
    assert "books lent to `given_reader`, since 2022" in task


def test_an_argument_may_have_any_name(scripted):
    scripted([call("answer", code="len(obj) + self + obj_")])
    assert semantic([1, 2]).sizePlus(self=3, obj=4) == 9


def test_real_attributes_pass_through(library):
    proxy = semantic(library)
    assert isinstance(proxy, SemanticProxy)
    assert proxy.shelves is library.shelves
    proxy.opened = 1901
    assert library.opened == 1901


def test_only_a_call_reaches_the_model(scripted, library):
    server = scripted([])
    proxy = semantic(library)
    assert "shelves" in dir(proxy)
    assert repr(proxy).startswith("semantic(")
    assert copy.copy(proxy).shelves is library.shelves
    assert copy.deepcopy(proxy).shelves is not library.shelves
    assert pickle.loads(pickle.dumps(proxy))._motto == "Read on"
    assert "call it" in repr(proxy.anyName)
    pprint.pformat(proxy), pretty(proxy), Console(file=io.StringIO()).print(proxy)
    with provisionalcompleter():
        completer = IPCompleter(namespace={"proxy": proxy}, use_jedi=False)
        assert any("shelves" in one.text for one in completer.completions("proxy.sh", 8))
    with pytest.raises(TypeError):
        dict(proxy)
    assert server.requests == []


def test_a_message_that_was_not_called_is_no_truth_value(library):
    with pytest.raises(TypeError, match=r"isOpen\(\)"):
        bool(semantic(library).isOpen)


class Talkative(Semantic, Library):
    opening_hours = 9

    @property
    def broken_part(self):
        return self._absent


def test_the_mixin_sends_unknown_calls(scripted):
    scripted([call("answer", code="len(obj.shelves)")])
    assert Talkative().numberOfShelves() == 2


@pytest.mark.parametrize(
    "name", ["read", "_private_thing", "__array__", "openingHours", "opening_huors", "to_json"]
)
def test_the_mixin_leaves_duck_typing_and_typos_alone(name):
    assert not hasattr(Talkative(), name)


@pytest.mark.parametrize("wrap", [semantic, lambda subject: subject])
def test_a_failing_property_keeps_its_own_error(wrap):
    with pytest.raises(AttributeError, match="_absent"):
        _ = wrap(Talkative()).broken_part
