"""Hints for an operation on a value of the wrong type: None, or a number or date stored as text."""

import ast
import datetime

from semobj.objects.summary import NUMBERS_AS_TEXT
from semobj.tools.code import Finding, names_in, operand
from semobj.tools.hints.failure import Failure


def with_numbers(failure: Failure) -> Finding | None:
    """The program calculates with numbers that are stored as text."""
    for field in failure.sketch.fields:
        if NUMBERS_AS_TEXT in field.note and f"float({field.code})" not in failure.code.text:
            for node in failure.code.nodes(ast.expr):
                if ast.unparse(node) == field.code:
                    return failure.write(node, f"float({field.code})")
    return None


def bad_operands(failure: Failure, left: ast.expr, right: ast.expr) -> Finding | None:
    for one, other in ((left, right), (right, left)):
        value = failure.value(one)
        if value is None and failure.node:
            return skip_none(failure, one, failure.node)
        if isinstance(value, str) and isinstance(moment := failure.value(other), datetime.date):
            kind = "datetime" if isinstance(moment, datetime.datetime) else "date"
            return failure.write(one, f"{kind}.fromisoformat({ast.unparse(one)})")
    return None


def search_with_gaps(failure: Failure) -> Finding | None:
    """Before pandas 3, searching a missing text gives a missing value, which cannot choose rows."""
    for call in failure.code.nodes(ast.Call):
        is_search = ast.unparse(call.func).endswith((".str.contains", ".str.startswith", ".str.endswith"))
        if is_search and all(keyword.arg != "na" for keyword in call.keywords):
            return failure.write(call, f"{ast.unparse(call)[:-1]}, na=False)")
    return None


def skip_none(failure: Failure, optional: ast.expr, failed: ast.expr) -> Finding:
    guard = f"{operand(optional)} is not None"
    advice = f"`{ast.unparse(optional)}` is None for some; test `{guard}` first."
    # Where a false test keeps or counts an item, whether None belongs there is for the model to say.
    inverting = (ast.Not, ast.Continue, ast.Break, ast.IfExp, ast.Delete)
    everything = list(ast.walk(failure.code.tree))
    replaces = any(
        isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name) for node in everything
    )
    if replaces or any(isinstance(node, inverting) or getattr(node, "orelse", None) for node in everything):
        return Finding(advice)
    for node in (failed, *failure.code.around(failed)):
        if isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.NotEq | ast.NotIn):
            return Finding(advice, failure.code.replaced((node, f"({guard} and {ast.unparse(node)})")))
        if isinstance(node, ast.AugAssign) and names_in(optional):
            return Finding(advice, failure.code.replaced((node, f"if {guard}: {ast.unparse(node)}")))
    return Finding(advice)
