"""A real Jupyter kernel."""

import nbformat
from nbclient import NotebookClient

from tests.loopback import call, say


def test_a_notebook_is_executed_and_its_outputs_are_saved(model):
    model.script(
        say("<i>Looking</i>") + call("evaluate", code="len(obj)"),
        call("answer", code="obj[-1]"),
        call("change", code="obj[0].append('new')"),
        *[call("decline", reason="No colours here.")] * 2,
    )
    sources = [
        "%load_ext semobj\nrows = [['a'], ['<script>$1 and $2']]",
        "%%ask rows\nwhich is last?",
        "assert _ is rows[-1]",
        "rows ! add 'new' to the first",
        "assert rows[0] == ['a']\n_",
        "%ask rows what colour?",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    NotebookClient(notebook, timeout=90, allow_errors=True).execute()
    _, asked, checked, told, change, declined = (cell.outputs for cell in notebook.cells)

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
