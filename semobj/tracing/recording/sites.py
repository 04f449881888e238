"""The places in the source at which a recording notes something."""

import ast
import functools
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from semobj.source.syntax import Comprehension, Exit, FunctionNode
from semobj.tracing.example import Frame
from semobj.tracing.rewriting import Target, has_value, parts_of

if TYPE_CHECKING:
    from semobj.tracing.recording.events import Event

_SHARED_NODES = (ast.expr_context, ast.operator, ast.cmpop, ast.boolop, ast.unaryop)


class Site:
    """A node of a syntax tree, with the events that happened at it."""

    def __init__(self, node: Any, parent: Site | None, file: str, module: str) -> None:
        self.node, self.parent, self.file, self.module = node, parent, file, module
        self.line: int = getattr(node, "lineno", parent.line if parent else 1)
        self.events: list[Event] = []
        self.children = [
            Site(one, self, file, module) for one in parts_of(node) if not isinstance(one, _SHARED_NODES)
        ]

    def walk(self) -> Iterator[Site]:
        yield self
        for child in self.children:
            yield from child.walk()

    def ancestors(self) -> Iterator[Site]:
        site = self.parent
        while site:
            yield site
            site = site.parent

    def child(self, node: ast.AST) -> Site:
        return next(one for one in self.children if one.node is node)

    @functools.cached_property
    def above(self) -> Any:
        """The parent's node."""
        return self.parent.node if self.parent else None

    @functools.cached_property
    def scope(self) -> Site:
        """The function, lambda, generator expression or module whose code this is."""
        path = [self, *self.ancestors()]
        nodes = [one.node for one in path]
        for inner, outer in itertools.pairwise(path):
            if isinstance(outer.node, ast.GeneratorExp):
                is_inside = outer.node.generators[0].iter not in nodes
            else:  # Defaults and decorators are evaluated outside.
                is_body = isinstance(inner.node, ast.stmt) or inner.node is getattr(outer.node, "body", None)
                is_inside = isinstance(outer.node, FunctionNode) and (
                    is_body or isinstance(self.node, ast.arg)
                )
            if is_inside:
                return outer
        return path[-1]

    @functools.cached_property
    def statement(self) -> Site:
        return next((one for one in [self, *self.ancestors()] if isinstance(one.node, ast.stmt)), self)

    @functools.cached_property
    def function(self) -> str:
        """The qualified name of the `def` or class around it. A lambda counts as part of that."""
        named = [
            one.node
            for one in self.ancestors()
            if isinstance(one.node, ast.stmt) and hasattr(one.node, "body")
        ]
        parts = [
            one.name + ".<locals>" * (not isinstance(one, ast.ClassDef))
            for one in reversed(named)
            if hasattr(one, "name")
        ]
        return ".".join(parts).removesuffix(".<locals>") or "<module>"

    @property
    def frame(self) -> Frame:
        return Frame(self.function, self.file, self.line)

    @functools.cached_property
    def text(self) -> str:
        """The expression, or the first line of the statement."""
        node = self.node
        return node.arg if isinstance(node, ast.arg) else ast.unparse(node).strip().partition("\n")[0]

    @functools.cached_property
    def has_value(self) -> bool:
        return bool(self.parent) and has_value(self.node, self.above)

    @functools.cached_property
    def parts(self) -> list[Site]:
        """The nearest expressions inside it that are evaluated when it is."""
        if isinstance(self.node, ast.Lambda):
            return []
        if isinstance(self.node, Comprehension | ast.GeneratorExp):
            return [self.child(one).child(one.iter) for one in self.node.generators]
        inner = (one for one in self.children if not isinstance(one.node, ast.stmt | ast.ExceptHandler))
        return [part for one in inner for part in ([one] if one.has_value else one.parts)]

    @functools.cached_property
    def feeds(self) -> list[Site]:
        """For a target, the expression that gives it its value."""
        for one in self.ancestors():
            for field in ("iter", "context_expr", "subject", "value"):
                giver = getattr(one.node, field, None)
                if isinstance(giver, ast.expr) and not isinstance(one.node, ast.Starred | Target):
                    return [one.child(giver)]
            if isinstance(one.node, ast.stmt):
                break
        return []

    @functools.cached_property
    def is_result(self) -> bool:
        """Whether its value goes to whoever called or resumed its code."""
        above = self.above
        return isinstance(above, ast.Return | ast.Yield | ast.Lambda | ast.GeneratorExp) and self.has_value

    @functools.cached_property
    def is_test(self) -> bool:
        above = self.above
        return getattr(above, "test", None) is self.node or self.node in getattr(above, "ifs", ())

    @functools.cached_property
    def is_asked_for_truth(self) -> bool:
        match self.above:
            case ast.UnaryOp(ast.Not()):
                return True
            case ast.BoolOp(values=values) if self.parent:
                return values[-1] is not self.node or self.parent.is_asked_for_truth
        return self.is_test

    @functools.cached_property
    def is_iterated(self) -> bool:
        return getattr(self.above, "iter", None) is self.node

    @functools.cached_property
    def guards(self) -> list[Site]:
        """The tests and loops that decide whether it runs, innermost first."""
        found, inner = [], self
        for outer in self.ancestors():
            if isinstance(inner.node, ast.stmt):
                earlier = outer.children[: outer.children.index(inner)]
                leaving = (one for one in earlier if isinstance(one.node, ast.If) and one.has_exit)
                found += [one.child(one.node.test) for one in leaving][::-1]
            deciding = [one for one in outer.children if one.is_test or one.is_iterated]
            if isinstance(outer.node, Comprehension | ast.GeneratorExp) and inner.has_value:
                deciding = [one for clause in outer.children for one in clause.children if one.is_test]
            found += [one for one in deciding if inner not in deciding]
            if isinstance(outer.node, FunctionNode):
                break
            inner = outer
        return found

    @functools.cached_property
    def has_exit(self) -> bool:
        return any(isinstance(one.node, Exit) for one in self.walk())
