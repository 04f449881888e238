"""A model's program as text and tree, with edits that leave the rest of the text as it was."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """What is wrong with a program, in words for the model, with the mended program if that is known."""

    text: str
    fix: str | None = None
    blocks: bool = False
    """Nobody may stand by the program: it failed, or broke a hard rule. Otherwise this is a doubt."""
    optional: bool = False
    """The fix is an improvement, and the program stands without it."""
    absent: str | None = None
    """A name that the program counted on, and that the subject does not have anywhere."""
    repairable: bool = True
    """Telling a small model of it may lead to a better program."""


class Code:
    """A program that parses."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = ast.parse(text)
        self._parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def nodes[N: ast.AST](self, kind: type[N]) -> Iterator[N]:
        return (node for node in ast.walk(self.tree) if isinstance(node, kind))

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield the nodes that contain this one, innermost first."""
        while node in self._parents:
            node = self._parents[node]
            yield node

    def at(self, span: tuple[int | None, ...]) -> ast.expr | None:
        """Return the expression at a position that a code object reports: lines, then columns."""
        line, end_line, column, end_column = span
        ending_there = [
            n for n in self.nodes(ast.expr) if (n.end_lineno, n.end_col_offset) == (end_line, end_column)
        ]
        # In a chain that spans lines, Python reports only the last link as the start.
        exact = (node for node in ending_there if (node.lineno, node.col_offset) == (line, column))
        return next(exact, ending_there[-1] if ending_there else None)

    @property
    def result(self) -> ast.expr | None:
        """The expression that gives the program's value."""
        match self.tree.body[-1:]:
            case [ast.Expr(value) | ast.Assign([ast.Name("answer")], value)]:
                return value
        return None

    def origin(self, node: ast.expr | None) -> ast.expr | None:
        """Follow a name to the one expression that was assigned to it."""
        if isinstance(node, ast.Name):
            stores = [n for n in self.nodes(ast.Name) if n.id == node.id and isinstance(n.ctx, ast.Store)]
            if len(stores) == 1 and isinstance(assignment := self._parents[stores[0]], ast.Assign):
                return assignment.value
        return node

    def strings(self) -> list[str]:
        return [node.value for node in self.nodes(ast.Constant) if isinstance(node.value, str)]

    def replaced(self, *edits: tuple[ast.expr | ast.stmt, str]) -> str:
        """Return the text with each of these separate nodes written anew."""
        lines = self.text.encode().splitlines(keepends=True)
        source = b"".join(lines)
        for node, text in sorted(edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True):
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
            source = source[:start] + text.encode() + source[end:]
        return source.decode()

    def replaced_everywhere(self, node: ast.expr, text: str) -> str:
        """Write anew each place that has the same expression as this node."""
        wanted = ast.unparse(node)
        return self.replaced(
            *((same, text) for same in self.nodes(type(node)) if ast.unparse(same) == wanted)
        )

    def with_result(self, form: str) -> str | None:
        """Return the text with the result put into a form such as "{}[0]"."""
        return self.replaced((self.result, form.format(operand(self.result)))) if self.result else None


def operand(node: ast.expr) -> str:
    """Write an expression so that an attribute or index can follow it."""
    text = ast.unparse(node)
    tight = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.ListComp | ast.List | ast.GeneratorExp
    return (
        text
        if isinstance(node, tight) or (re.fullmatch(r"\(.*\)", text) and isinstance(node, ast.Tuple))
        else f"({text})"
    )


def names_in(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
