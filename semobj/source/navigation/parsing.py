"""One file or notebook cell, divided into its definitions."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property

from semobj.objects.secrets import environment_secrets, hide, occurrences, secret_spans
from semobj.source.navigation.outline import Definition, Kind, Spot, dotted

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")


class Source:
    """A parsed file or notebook cell. Making one raises whatever `ast.parse` does."""

    def __init__(self, file: str, module: str, text: str) -> None:
        self.file, self.module, self.text = file, module, text
        self.lines = text.split("\n")
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        self.top = Definition(self, None, "module", "<module>", tree)
        self.definitions: list[Definition] = []
        self.imports: list[ast.Import | ast.ImportFrom] = []
        self._gather(self.top, tree)

    def spot_at(self, line: int) -> Spot:
        here = self.top
        while inner := next((one for one in here.children if one.first <= line <= one.last), None):
            here = inner
        return Spot(here, line)

    def find(self, qualname: str, line: int = 0) -> Definition | None:
        """Return the definition of this name, and of several the one that is nearest to the line."""
        named = (one for one in self.definitions if one.qualname == qualname)
        return min(named, key=lambda one: abs(one.first - line), default=None)

    @cached_property
    def redacted(self) -> list[str]:
        """The lines without their secrets. A secret is found in the whole text, since it may span lines."""
        pieces = []
        for start, end in (*secret_spans(self.text), *occurrences(self.text, environment_secrets())):
            for part in self.text[start:end].split("\n"):
                pieces.append((start, start + len(part)))
                start += len(part) + 1
        return hide(self.text, pieces).split("\n")

    def _gather(self, parent: Definition, block: ast.AST) -> None:
        for node in _statements_in(block):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self.imports.append(node)
            elif named := _definition_by(node, parent):
                child = Definition(self, parent, *named, node)
                parent.children.append(child)
                self.definitions.append(child)
                self._gather(child, node)
            elif not isinstance(node, _FUNCTIONS):
                self._gather(parent, node)


def _statements_in(node: ast.AST) -> Iterator[ast.AST]:
    for block in _BLOCKS:
        yield from getattr(node, block, ())


def _definition_by(node: ast.AST, parent: Definition) -> tuple[Kind, str] | None:
    if isinstance(node, _FUNCTIONS):
        is_overload = any(dotted(decorator)[-1] == "overload" for decorator in node.decorator_list)
        return None if is_overload else ("function", node.name)
    if isinstance(node, ast.ClassDef):
        return "class", node.name
    if parent.kind != "function":
        match node:
            case ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name), _, ast.expr()):
                return "value", name
    return None
