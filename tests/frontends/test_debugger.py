"""`ask` in real debuggers, each in a process of its own."""

import json
import os
import subprocess
import sys

import pytest

from tests.loopback import call

PROGRAM = """\
def price_of(item, prices):
    price = prices.get(item)
    {halt}
    print("went on with", price)
    return price * 2

def test_total():
    basket = ["quill"]
    return price_of(basket[0], {{"pen": 3}})

if __name__ == "__main__":
    test_total()
"""
ONE_LINER = "!__import__('semobj').extend_pdb()"
FRAMES = "import traceback\nframes = [f for f, _ in traceback.walk_tb(getattr(obj, '__traceback__', obj))]\n"


@pytest.fixture
def debug(model, tmp_path):
    def debug(arguments, typed, *, halt="pass", isolation=""):
        (tmp_path / "till.py").write_text(PROGRAM.format(halt=halt))
        (tmp_path / ".pdbrc").write_text(f"{ONE_LINER}\n")
        done = subprocess.run(
            [sys.executable, *arguments],
            input="".join(f"{line}\n" for line in typed),
            cwd=tmp_path,
            env={**os.environ, "SEMOBJ_ISOLATION": isolation, "IPY_TEST_SIMPLE_PROMPT": "1"},
            capture_output=True,
            text=True,
            timeout=90,
        )
        return done.stdout + done.stderr

    return debug


def answers(model, *codes):
    model.script(*(call("answer", code=FRAMES + code) for code in codes))


@pytest.mark.parametrize("isolation", ["fork", "copy"])
def test_at_a_breakpoint_with_no_ipython(debug, model, isolation):
    answers(model, "frames[-2].f_locals['basket']", "frames[-1].f_code.co_name.upper()")
    typed = ["price = 21", "ask what was bought;; $5?", "", "ask /bind it", "p it is not None, it * 2"]
    typed += ["ask", "next", "up", "ask where am I?", "import sys; print('IPython' in sys.modules, 'loaded')"]
    output = debug(["till.py"], [*typed, "c"], halt="breakpoint()", isolation=isolation)
    assert "what was bought;; $5?" in json.dumps(model.requests[0])
    assert "(True, ['quill', 'quill'])" in output, output
    assert "Conversation mode needs a terminal" in output
    assert "went on with 21" in output
    assert "'TEST_TOTAL'" in output
    assert "False loaded" in output
    assert len(model.requests) == 2


def test_a_variable_named_ask_and_errors(debug, model):
    model.script(call("decline", reason="No colours here."))
    output = debug(["till.py"], ["ask what colour?", "ask = 20", "ask + 1", "q"], halt="breakpoint()")
    assert "CannotAnswer: No colours here.\n(Pdb) (Pdb) 21\n" in output


@pytest.mark.parametrize(
    ("arguments", "halt"),
    [
        (["-m", "pytest", "--pdb", "-p", "no:cacheprovider", "till.py"], "pass"),
        (["till.py"], "import ipdb; ipdb.set_trace()"),
        (["-m", "IPython", "--ext=semobj", "--pdb", "-c", "import till; till.test_total()"], "pass"),
    ],
    ids=["pytest", "ipdb", "%debug"],
)
def test_other_debuggers(debug, model, arguments, halt):
    answers(model, *["' '.join(f.f_code.co_name for f in frames).removeprefix('<module> ')"] * 2)
    output = debug(arguments, ["ask who called?", "up", "ask who called?", "q"], halt=halt)
    assert "'test_total price_of'" in output and "'test_total'\n" in output, output
    assert "who called?" in json.dumps(model.requests[0])
    assert ("TypeError" in json.dumps(model.requests[1])) == (halt == "pass")
