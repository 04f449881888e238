"""Parsing source, the kinds of node in its tree, and their positions."""

import ast
import contextlib
import warnings
from collections.abc import Sequence

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Loop = ast.For | ast.AsyncFor | ast.While
Exit = ast.Return | ast.Raise | ast.Break | ast.Continue
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp


def parsed(text: str) -> ast.Module | None:
    """Parse source that may be broken, without warning of what its author wrote."""
    with (
        contextlib.suppress(SyntaxError, ValueError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.parse(text)
    return None


def first_line(node: ast.AST) -> int:
    """Return the line that Python counts as a definition's first, which may be a decorator's."""
    return min(getattr(one, "lineno", 1) for one in [node, *getattr(node, "decorator_list", ())])


def span_of(node: ast.AST) -> tuple[int | None, ...]:
    """Return a node's position as a code object reports it."""
    return tuple(
        getattr(node, part, None) for part in ("lineno", "end_lineno", "col_offset", "end_col_offset")
    )


def comment_above(lines: Sequence[str], line: int) -> Sequence[str]:
    """Return the lines of comment that stand directly above a line."""
    start = line - 1
    while start and lines[start - 1].lstrip().startswith("#"):
        start -= 1
    return lines[start : line - 1]
