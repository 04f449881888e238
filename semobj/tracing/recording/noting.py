"""Putting the calls that note events into a syntax tree."""

import ast
from collections.abc import Collection
from typing import Any

from semobj.source.syntax import first_line
from semobj.tracing.recording.sites import Site
from semobj.tracing.rewriting import Rewriter, Target, hook_call, load


class Noting(Rewriter):
    """Rewrites the functions of one file that start on the given lines, or all of it."""

    def __init__(self, numbered: list[Site], first_lines: Collection[int] | None) -> None:
        self._numbered = numbered
        self._first_lines = first_lines
        self._sites: dict[ast.AST, Site] = {}

    def add(self, root: Site) -> None:
        self._sites.update((site.node, site) for site in root.walk())

    def rewrite(self, node: Any, parent: ast.AST | None = None) -> list[Any]:
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if is_function and self._first_lines is not None:
            lines = range(first_line(node), (node.end_lineno or 0) + 1)
            if not any(line in lines for line in self._first_lines):
                return [node]
        rewritten = super().rewrite(node, parent)
        if isinstance(node, ast.With | ast.AsyncWith):  # A context manager may swallow an exception too.
            noting = [ast.Expr(hook_call("caught", node, self._number(node))), ast.Raise()]
            rewritten[0].body = [ast.Try(rewritten[0].body, [ast.ExceptHandler(None, None, noting)], [], [])]
        return rewritten

    def read(self, node: ast.expr, rewritten: ast.expr) -> ast.expr:
        return hook_call("read", node, self._number(node), rewritten)

    def bound(self, name: str, node: ast.AST) -> list[ast.expr]:
        if node not in self._sites:  # a capture in a pattern
            return []
        return [hook_call("bound", node, self._number(node), ast.Constant(name), load(name))]

    def holder(self, target: Target, rewritten: ast.expr) -> ast.expr:
        return hook_call("holder", target, self._number(target), rewritten)

    def caught(self, handler: ast.ExceptHandler) -> list[ast.expr]:
        return [hook_call("caught", handler, self._number(handler))]

    def _number(self, node: ast.AST) -> int:
        self._numbered.append(self._sites[node])
        return len(self._numbered) - 1
