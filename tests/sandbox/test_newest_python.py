"""What Python 3.15 adds to the objects that a user can have."""

import builtins
import functools
import sys
from types import SimpleNamespace

import pytest

from semobj import evaluate
from semobj.changes.rehearsal import rehearse
from semobj.config import Settings, configure
from semobj.errors import SecretUsed
from semobj.sandbox.masked import run_masked
from semobj.sandbox.program import run_program
from semobj.tools.workbench import Workbench

pytestmark = pytest.mark.skipif(sys.version_info < (3, 15), reason="needs frozendict and sentinel")


@pytest.fixture(params=["fork", "copy"])
def settings(request):
    return Settings(isolation=request.param, timeout=60)


@pytest.fixture(params=["plain", "subclass"])
def service(request):
    kind = builtins.frozendict if request.param == "plain" else type("Options", (builtins.frozendict,), {})
    options = kind(password="".join(["sword", "fish"]), port=5, tags=[1])
    return SimpleNamespace(options=options, rows=[builtins.frozendict(n=1)])


def run(code, subject, settings):
    return run_masked(functools.partial(run_program, code), {"obj": subject}, settings, live=True).value


def test_a_secret_in_a_frozendict_is_masked_and_the_rest_can_be_read(service, settings):
    with pytest.raises(SecretUsed):
        run("obj.options['password'][::-1]", service, settings)
    options, port = run("obj.options, obj.options['port']", service, settings)
    assert (options is service.options, port, options["password"]) == (True, 5, "swordfish")
    assert "fish" not in Workbench({"obj": service}, settings, "", 2000).sketch.text


def test_a_new_frozendict_comes_back_and_can_be_stored(service, settings):
    made = run("frozendict(row=obj.rows[0])", service, settings)
    assert (type(made), made["row"] is service.rows[0]) == (builtins.frozendict, True)
    change = rehearse("obj.options['tags'].append(2); obj.rows[0] |= {'n': 7}", {"obj": service}, settings)
    assert sorted(change.diff.splitlines()) == ["options['tags'][1]: inserted 2", "rows[0]['n']: 1 -> 7"]
    change.apply()
    assert (service.rows, service.options["tags"]) == ([{"n": 7}], [1, 2])


def test_a_sentinel_of_a_script_is_copied_and_comes_back_as_itself():
    exec("unset = sentinel('unset')", script := {"__name__": "__main__"})
    configure(isolation="copy", timeout=60)
    assert evaluate([script["unset"]] * 2, "obj[0] is obj[1], obj[0]") == (True, script["unset"])
