"""Parsing source, and reading positions from its tree."""

from __future__ import annotations

import ast
import contextlib
import warnings

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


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
