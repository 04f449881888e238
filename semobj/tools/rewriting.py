"""A proposed rewrite of a function: its diff, and whether it still gives the same results."""

from __future__ import annotations

import ast
import difflib
import hashlib
import re
from collections.abc import Sequence
from typing import Any

from semobj.errors import EvaluationError
from semobj.objects.preview import preview
from semobj.objects.secrets import redact
from semobj.objects.sketch import Sketch
from semobj.sandbox.program import run_program
from semobj.source.cells import parsed, source_of
from semobj.tools.code import names_in
from semobj.tools.snippets import function_of, scope_of
from semobj.tools.workbench import Workbench

_COMPARED_CHARACTERS = 100_000


def is_rewrite(code: str, subject: object) -> bool:
    """Tell whether the code defines the subject, a function, anew."""
    function, tree = function_of(subject), parsed(code)
    definitions = (
        node
        for node in (tree.body if tree else ())
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    )
    return function is not None and any(node.name == function.__name__ for node in definitions)


def diff_of(rewrite: str, subject: object) -> str:
    """Return the unified diff from the function's source to the rewrite, or nothing if they are the same."""
    function = function_of(subject)
    before, after = redact(source_of(function)).strip().split("\n"), rewrite.strip().split("\n")
    name = function.__qualname__
    return "\n".join(difflib.unified_diff(before, after, name, f"{name}, rewritten", lineterm=""))


def compare(rewrite: str, examples: Sequence[str], bench: Workbench) -> list[str]:
    """Run the examples that call the function before and after the rewrite, and return those that work.

    Raises `EvaluationError` if one gives another value, prints something else, or fails in another way.
    """
    name = function_of(bench.variables["obj"]).__name__
    calls = [one for one in examples if (tree := parsed(one)) and {name, "obj"} & names_in(tree)]
    agreed = []
    for example in calls:
        programs = (example, f"{rewrite}\nobj = {name}\n{example}")
        (old, before), (new, after) = (bench.run(_outcome, code, code=code) for code in programs)
        if old != new:
            raise EvaluationError(f"The rewrite changes the result of {example}: from {before} to {after}.")
        agreed += [example] * (old != before)  # A call that fails in both shows next to nothing.
    return agreed


def _outcome(code: str, _: Sketch, structure_only: bool, variables: dict[str, Any]) -> tuple[str, str]:
    """Return a digest of what the code gives and a preview of it, or twice the name of its error."""
    try:
        ran = run_program(code, scope_of(variables["obj"]) | variables)
    except EvaluationError as error:
        return (failure := type(error.__cause__ or error).__name__), failure
    whole = re.sub(r" at 0x\w+", "", preview(ran.value, _COMPARED_CHARACTERS) + ran.printed)
    digest = hashlib.sha256(whole.encode(errors="replace")).hexdigest()
    return digest, preview(ran.value, 120, structure_only=structure_only)
