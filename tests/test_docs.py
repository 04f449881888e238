"""The Python examples of the manual run, page by page, in IPython and against the loopback model.

A page's ```python blocks share one namespace, which starts with `semobj`, `ask`, `tell`, `semantic` and the
demo's `shop`. Comments directly before a block, which a reader does not see, help it run:

    <!-- model: CODE -->                 the model's next reply ends the work with this code
    <!-- model says: TEXT -->            it is prose
    <!-- model calls TOOL: JSON -->      it is any other call
    <!-- setup: PYTHON -->               runs first
    <!-- raises: ERROR -->               the block must end in an error of this name
    <!-- not run: REASON -->             the block must only parse
"""

import ast
import inspect
import json
import re
import sys
import textwrap
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from tests.loopback import Loopback, call, refuse, say

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTE = r"<!--\s*([\w ]+):((?:(?!-->).)*)-->"
EXAMPLE = re.compile(
    rf"(?P<notes>(?:{NOTE}\s*)*)^ *```python\n(?P<code>.*?)^ *```$", re.DOTALL | re.MULTILINE
)
PRELUDE = """\
import semobj
from semobj import ask, semantic, tell
from semobj.frontends.demo import make_shop
shop = make_shop()
"""


def final_call(code, request):
    offered = [tool["function"]["name"] for tool in request.get("tools", ())]
    if not offered:
        return say(f"```python\n{code}\n```")
    return call("change" if "change" in offered else "answer", code=code)


def run_example(shell, replies, notes, code):
    expected = None
    for kind, raw in re.findall(NOTE, notes, re.DOTALL):
        # A text that starts on the comment's own line keeps the indentation of its later lines.
        text = inspect.cleandoc(raw) if raw.startswith("\n") else raw.strip()
        match kind.split():
            case ["model"]:
                replies.append(lambda request, text=text: final_call(text, request))
            case ["model", "says"]:
                replies.append(lambda _, text=text: say(text))
            case ["model", "calls", tool]:
                replies.append(lambda _, tool=tool, text=text: call(tool, **json.loads(text)))
            case ["setup"]:
                shell.run_cell(text, store_history=True).raise_error()
            case ["raises"]:
                expected = text
            case ["not", "run"]:
                ast.parse(shell.transform_cell(code))
                return
            case _:
                pytest.fail(f"unknown note {kind!r}")
    result = shell.run_cell(code, store_history=True)
    error = result.error_before_exec or result.error_in_exec
    assert (error and type(error).__name__) == expected, f"{error!r} in\n{code}"
    assert not replies, f"the model was asked less often than the notes say in\n{code}"


@pytest.fixture
def replies(monkeypatch):
    """The model's script. It is named by the environment, to which a page's `configure` can return."""
    script = []

    def reply(request):
        return script.pop(0)(request) if script else refuse(418, "The example needs another model note.")

    with Loopback(reply) as server:
        monkeypatch.setenv("SEMOBJ_BASE_URL", server.url)
        monkeypatch.setenv("SEMOBJ_MODEL", "scripted")
        yield script


@pytest.fixture
def shell(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}), colors="nocolor")
    shell.run_cell(f"%load_ext semobj\n{PRELUDE}").raise_error()
    yield shell
    shell.run_cell("%unload_ext semobj")
    shell.cleanup()
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda page: page.stem
)
def test_the_examples_run(page, shell, replies):
    text = page.read_text("utf-8")
    examples = list(EXAMPLE.finditer(text))
    assert len(examples) == len(re.findall(r"^ *```python", text, re.MULTILINE))
    for example in examples:
        run_example(shell, replies, example["notes"], textwrap.dedent(example["code"]))


@pytest.mark.parametrize(
    ("notes", "code"), [("", "shop.nothing"), ("<!-- model: 1 -->", "1"), ("<!-- raises: KeyError -->", "1")]
)
def test_a_false_example_fails(shell, replies, notes, code):
    with pytest.raises(AssertionError):
        run_example(shell, replies, notes, code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
