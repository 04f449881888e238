"""A real Jupyter kernel."""

import json

import nbformat
import pytest
from jupyter_client.manager import run_kernel
from nbclient import NotebookClient

from tests.loopback import call, say


@pytest.mark.parametrize("isolation", ["fork", "copy"])
def test_a_notebook_is_executed_and_its_outputs_are_saved(model, monkeypatch, isolation):
    monkeypatch.setenv("SEMOBJ_ISOLATION", isolation)
    model.script(
        say("<i>Looking</i>") + call("evaluate", code="len(obj)"),
        call("answer", code="obj[-1]"),
        call("change", code="obj[0].append('new')"),
        call("decline", reason="No colours here."),
        call("answer", code="[(row[0], len(row)) for row in obj]"),
        call("answer", code="import matplotlib.pyplot as plt\nplt.plot([len(row) for row in obj])"),
    )
    sources = [
        "%load_ext semobj\nrows = [['a'], ['<script>$1 and $2']]",
        "%%ask rows\nwhich is last?",
        "assert _ is rows[-1]",
        "rows ! add 'new' to the first",
        "assert rows[0] == ['a']\n_",
        "%ask rows what colour?",
        "%ask rows",
        "%%ask\nlist them with their sizes",
        "%ask rows plot their sizes",
        "%ask /code",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    NotebookClient(notebook, timeout=90, allow_errors=True).execute()
    _, asked, checked, told, change, declined, tree, table, plot, code = (
        cell.outputs for cell in notebook.cells
    )

    assert [output.name for output in asked if "semobj: using" in output.get("text", "")] == ["stdout"]
    work, answer = (output.data for output in asked if output.output_type != "stream")
    assert work["text/plain"] == "<i>Looking</i>\nevaluate:\n    len(obj)\n  -> 2"
    assert work["text/html"].startswith("<details>") and "&lt;i&gt;Looking" in work["text/html"]
    assert "&lt;script&gt;$1 and $2" in answer["text/html"]
    assert "obj[-1]" in answer["text/plain"]
    assert checked == []
    assert "Not applied" in told[-1].data["text/plain"]
    assert "background-color:rgba(46,160,67" in change[0].data["text/html"]
    assert "\x1b" not in change[0].data["text/plain"]
    assert declined[0].data["text/plain"] == ""
    assert declined[-1].traceback == ["CannotAnswer: No colours here."]
    assert "└─ [1]  ['<script>" in tree[-2].data["text/plain"]
    assert "Ask in the next cell" in tree[-1].data["text/plain"]
    assert table[-1].data["text/html"].count("<tr>") == 3 and "<script>" not in table[-1].data["text/html"]
    assert "; in all " in table[-1].data["text/plain"]
    assert sum("image/png" in output.data for output in plot) == 1
    assert code == []


def test_the_debugger_and_the_next_cell_in_a_kernel(model):
    model.script(*[call("answer", code="len(str(obj)) * 0 + 777")] * 2)
    typed, shown = ["ask what is wrong?", "q"], []
    with run_kernel() as kernel:

        def run(cell):
            return kernel.execute_interactive(
                cell,
                allow_stdin=True,
                stdin_hook=lambda request: kernel.input(typed.pop(0)),
                output_hook=lambda message: shown.append(message["content"].get("data", {})),
                timeout=60,
            )["content"]

        for cell in ("%load_ext semobj", "rows = [1]\nrows[3]", "%debug", "%ask rows what is it?"):
            run(cell)
        [payload] = run("%ask /code")["payload"]
    assert "what is wrong?" in json.dumps(model.requests[0])
    assert sum(one.get("text/plain", "").startswith("777") for one in shown) == 2
    assert payload["text"] == "obj = rows\nlen(str(obj)) * 0 + 777"
