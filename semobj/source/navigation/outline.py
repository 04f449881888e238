"""A definition, its statements, and the names that it mentions."""

import ast
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from semobj.source.syntax import Loop, first_line

if TYPE_CHECKING:
    from semobj.source.navigation.parsing import Source

Kind = Literal["module", "class", "function", "value"]
Role = Literal["call", "read", "store"]

UNKNOWN = "?"
"""Stands for a receiver that is no plain name, as in `rows[0].total`."""
SUPER = "super()"

_NOT_RUN = frozenset({"annotation", "returns", "ctx", "op", "ops"})


class Mention(NamedTuple):
    """A name in the source. In `self.rows.append(x)`, the receiver of `append` is `("self", "rows")`."""

    name: str
    receiver: tuple[str, ...]
    role: Role
    line: int
    column: int


class Spot(NamedTuple):
    """A line, with the definition that it belongs to."""

    definition: Definition
    line: int

    @property
    def is_head(self) -> bool:
        return self.line == self.definition.line

    @property
    def code(self) -> str:
        return "".join(self.definition.source.lines[self.line - 1 : self.line]).strip()


class Definition:
    """A module, class or function, or a value that is assigned at the top of a module or class."""

    def __init__(self, source: Source, parent: Definition | None, kind: Kind, name: str, node: ast.AST):
        self.source, self.parent, self.kind, self.name, self.node = source, parent, kind, name, node
        self.line: int = getattr(node, "lineno", 1)
        self.first = first_line(node)
        self.last: int = getattr(node, "end_lineno", len(source.lines))
        self.children: list[Definition] = []
        self.qualname = name
        if parent and parent.parent:
            self.qualname = f"{parent.qualname}{'.<locals>' * (parent.kind == 'function')}.{name}"

    def __repr__(self) -> str:
        return f"<{self.source.module}:{self.qualname}>"

    @property
    def head(self) -> Spot:
        return Spot(self, self.line)

    @property
    def scope(self) -> str:
        """The qualified name of the code that runs these lines."""
        return self.parent.qualname if self.parent and self.kind == "value" else self.qualname

    @property
    def holder(self) -> Definition | None:
        """The class that `self` stands for here."""
        around = self.parent
        while around and around.kind != "class":
            around = around.parent
        return around

    @property
    def body_line(self) -> int:
        """The first line after the header of a function or class."""
        body = getattr(self.node, "body", None)
        return body[0].lineno if body else self.line

    @cached_property
    def members(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        for child in self.children:
            found.setdefault(child.name, []).append(child)
        return found

    @cached_property
    def docstring_lines(self) -> range:
        match self.node:
            case ast.AST(body=[ast.Expr(ast.Constant(str())) as text, *_]):  # type: ignore[misc]
                return range(text.lineno, (text.end_lineno or text.lineno) + 1)
        return range(0)

    @cached_property
    def own_lines(self) -> list[int]:
        """The lines that are neither blank, nor the docstring, nor part of a definition inside."""
        other = set(self.docstring_lines).union(*(range(one.first, one.last + 1) for one in self.children))
        lines = self.source.lines
        return [
            line for line in range(self.first, self.last + 1) if line not in other and lines[line - 1].strip()
        ]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """The syntax that runs as part of this definition."""
        inner = {child.node for child in self.children}
        found = [self.node]
        for node in found:
            for field in node._fields:
                if field not in _NOT_RUN:
                    value = getattr(node, field, None)
                    for part in value if isinstance(value, list) else (value,):
                        if isinstance(part, ast.AST) and part not in inner:
                            found.append(part)
        return found

    @cached_property
    def mentions(self) -> list[Mention]:
        called, found = set(), []
        for node in self.nodes:  # a call comes before its parts
            if isinstance(node, ast.Call):
                called.add(node.func)
            elif isinstance(node, ast.Name | ast.Attribute):
                role: Role = "call" if node in called else "read"
                role = "store" if isinstance(node.ctx, ast.Store) else role
                *receiver, name = dotted(node)
                column = (node.end_col_offset or 0) - len(name.encode())
                found.append(Mention(name, tuple(receiver), role, node.end_lineno or node.lineno, column))
        return sorted(found, key=lambda mention: (mention.line, mention.column))

    @cached_property
    def parameters(self) -> list[str]:
        return [node.arg for node in self.nodes if isinstance(node, ast.arg)]

    @cached_property
    def variables(self) -> set[str]:
        """The names that are local to this function."""
        if self.kind != "function":
            return set()
        stored = {one.name for one in self.mentions if one.role == "store" and not one.receiver}
        shared = {name for node in self.nodes if isinstance(node, ast.Global) for name in node.names}
        return (stored | set(self.parameters)) - shared

    @cached_property
    def declarations(self) -> dict[tuple[str, ...], list[tuple[str, ...]]]:
        """By variable or field, the dotted names in its annotation and of whatever is called to make it."""
        found: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
        for node in self.nodes:
            match node:
                case ast.arg(name, ast.expr() as kind):
                    found.setdefault((name,), []).extend(_named_by(kind))
                case ast.AnnAssign(target, kind) | ast.Assign([target], ast.Call(kind)):
                    found.setdefault(dotted(target), []).extend(_named_by(kind))
        return found

    @property
    def is_protocol(self) -> bool:
        return self.kind == "class" and "Protocol" in self.head.code

    def statement_at(self, line: int) -> range:
        """Return the lines of the statement at this line, or of its header if it has a body."""
        around = self._statements_around(line)
        if not around:
            return range(line, line + 1)
        first, body = around[-1].lineno, getattr(around[-1], "body", None)
        last = max(first, body[0].lineno - 1) if body else around[-1].end_lineno or first
        return range(first, last + 1) if line <= last else range(line, line + 1)

    def controls_around(self, line: int) -> list[int]:
        """Return the lines of the conditions and loops that govern this line, outermost first."""
        controls = ast.If | Loop | ast.ExceptHandler | ast.Match
        own = self.statement_at(line)
        return [
            node.lineno
            for node in self._statements_around(line)
            if isinstance(node, controls) and node.lineno not in own and not _is_passed_over(node, line)
        ]

    def _statements_around(self, line: int) -> list[ast.stmt | ast.ExceptHandler]:
        return [node for node in self._statements if node.lineno <= line <= (node.end_lineno or 0)]

    @cached_property
    def _statements(self) -> list[ast.stmt | ast.ExceptHandler]:
        return [node for node in self.nodes if isinstance(node, ast.stmt | ast.ExceptHandler)]


def dotted(node: ast.expr) -> tuple[str, ...]:
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Attribute):
        return (*dotted(node.value), node.attr)
    is_super = isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "super"
    return (SUPER if is_super else UNKNOWN,)


def _named_by(annotation: ast.expr) -> list[tuple[str, ...]]:
    match annotation:
        case ast.BinOp(left, _, right):
            return _named_by(left) + _named_by(right)
        case ast.Subscript(ast.Name("Optional"), inner):
            return _named_by(inner)
        case ast.Constant(str(text)):
            return [tuple(text.split("."))]
    return [dotted(annotation)]


def _is_passed_over(node: ast.AST, line: int) -> bool:
    """Tell whether the line belongs to a later `elif` of this `if`."""
    match node:
        case ast.If(orelse=[ast.If() as later]):
            return later.col_offset == node.col_offset and line >= later.lineno
    return False
