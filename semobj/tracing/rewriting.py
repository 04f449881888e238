"""Adding calls to a syntax tree without changing what it does. The original tree is left as it is.

No variable is added, so `locals()` and closures stay the same. The calls find their hooks among the
built-ins of the sandbox, under names that no program can spell.
"""

import ast
import builtins
from collections.abc import Iterator
from typing import Any

from semobj.source.syntax import FunctionNode

Target = ast.Attribute | ast.Subscript
Binding = tuple[str, ast.AST]
"""A variable's name, and the node that binds it."""

_NOT_EVALUATED = frozenset({"annotation", "returns", "pattern", "type_params"})
_NO_VALUES = ("Starred", "Slice", "FormattedValue", "Interpolation")
_TEMPLATES = ("JoinedStr", "TemplateStr")


def publish(name: str, hook: object) -> None:
    """Make a hook available to `hook_call`."""
    vars(builtins)[f"<{name}>"] = hook


def hook_call(name: str, at: ast.AST, *arguments: ast.expr | int) -> ast.expr:
    """Call a published hook, at the position of a node."""
    given = [ast.Constant(one) if isinstance(one, int) else one for one in arguments]
    return ast.copy_location(ast.Call(load(f"<{name}>"), given, []), at)


def load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def parts_of(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the children that run."""
    if not isinstance(node, ast.TypeAlias):
        for name, value in ast.iter_fields(node):
            if name not in _NOT_EVALUATED:
                yield from (one for one in _listed(value) if isinstance(one, ast.AST))


def has_value(node: ast.AST, parent: ast.AST) -> bool:
    """Tell whether a node is an expression that a call can be put around."""
    if not isinstance(node, ast.expr) or type(node).__name__ in _NO_VALUES:
        return False
    if isinstance(node, ast.Constant) and (
        isinstance(parent, ast.Expr) or type(parent).__name__ in _TEMPLATES
    ):
        return False
    is_format = getattr(parent, "format_spec", None) is node
    return not is_format and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def bindings_of(node: ast.AST) -> list[Binding]:
    """Return the variables that a statement, clause, walrus or lambda binds."""
    match node:
        case ast.Assign(targets):
            return [one for target in targets for one in _stored(target)]
        case ast.AnnAssign(value=None):
            return []
        case (
            ast.AnnAssign()
            | ast.AugAssign()
            | ast.For()
            | ast.AsyncFor()
            | ast.comprehension()
            | ast.NamedExpr()
        ):
            return _stored(node.target)
        case ast.With(items) | ast.AsyncWith(items):
            return [one for item in items if item.optional_vars for one in _stored(item.optional_vars)]
        case ast.ExceptHandler(name=str(name)) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            return [(name, node)]
        case ast.ClassDef(name):
            return [(name, node)]
        case ast.Import(names) | ast.ImportFrom(names=names):
            return [(one.asname or one.name.partition(".")[0], one) for one in names if one.name != "*"]
        case ast.match_case(pattern):
            captures = (
                (getattr(one, "name", None) or getattr(one, "rest", None), one) for one in ast.walk(pattern)
            )
            return list({name: one for name, one in captures if name}.items())
    return []


def parameters_of(function: FunctionNode) -> list[Binding]:
    given = function.args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [(one.arg, one) for one in every if one]


def _stored(target: ast.expr) -> list[Binding]:
    match target:
        case ast.Name(name):
            return [(name, target)]
        case ast.Starred(inner):
            return _stored(inner)
        case ast.Tuple(parts) | ast.List(parts):
            return [one for part in parts for one in _stored(part)]
    return []


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class Rewriter:
    """A subclass says which calls go where. Each method is given nodes of the original tree."""

    def read(self, node: ast.expr, rewritten: ast.expr) -> ast.expr:
        """Return what is evaluated in place of an expression."""
        raise NotImplementedError

    def bound(self, name: str, node: ast.AST) -> list[ast.expr]:
        """Return calls to make once a variable is bound. Each must give a true value."""
        raise NotImplementedError

    def holder(self, target: Target, rewritten: ast.expr) -> ast.expr:
        """Return what stands for `x` where `x.field` or `x[key]` is assigned or deleted."""
        raise NotImplementedError

    def caught(self, handler: ast.ExceptHandler) -> list[ast.expr]:
        """Return calls to make when a handler starts."""
        return []

    def rewrite(self, node: Any, parent: ast.AST | None = None) -> list[Any]:
        """Return the nodes that take this one's place. Only a statement may become several."""
        if isinstance(node, ast.TypeAlias):
            return [node]
        new = ast.copy_location(type(node)(**dict(self._fields(node))), node)
        calls = [call for binding in bindings_of(node) for call in self.bound(*binding)]
        if isinstance(node, FunctionNode):
            _open_with(new, [call for binding in parameters_of(node) for call in self.bound(*binding)])
        match node:
            case ast.ExceptHandler():
                _open_with(new, [*self.caught(node), *calls])
            case ast.For() | ast.AsyncFor() | ast.With() | ast.AsyncWith():
                new.body[:0] = map(_statement, calls)
            case ast.comprehension():
                new.ifs[:0] = calls
            case ast.match_case(guard=None):
                new.body[:0] = map(_statement, calls)
            case ast.match_case() if calls:
                new.guard = ast.copy_location(ast.BoolOp(ast.And(), [*calls, new.guard]), new.guard)
            case ast.NamedExpr() if calls:
                new = _one_of([new, *calls], 0, node)
            case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
                new.value = self.holder(node, new.value)
            case ast.AugAssign(ast.Name(name) as target):
                old = self.read(target, plain := ast.copy_location(load(name), target))
                return [*[_statement(old)] * (old is not plain), new, *map(_statement, calls)]
            case ast.stmt():
                return [new, *map(_statement, calls)]
        return [self.read(node, new) if parent and has_value(node, parent) else new]

    def _fields(self, node: ast.AST) -> Iterator[tuple[str, Any]]:
        for name, value in ast.iter_fields(node):
            if name not in _NOT_EVALUATED:
                parts = [
                    new
                    for one in _listed(value)
                    for new in (self.rewrite(one, node) if isinstance(one, ast.AST) else [one])
                ]
                value = parts if isinstance(value, list) else parts[0]
            yield name, value


def _statement(call: ast.expr) -> ast.stmt:
    return ast.copy_location(ast.Expr(call), call)


def _one_of(values: list[ast.expr], index: int, at: ast.AST) -> ast.expr:
    return ast.copy_location(
        ast.Subscript(ast.Tuple(values, ast.Load()), ast.Constant(index), ast.Load()), at
    )


def _open_with(node: Any, calls: list[ast.expr]) -> None:
    if isinstance(node, ast.Lambda):
        node.body = _one_of([*calls, node.body], -1, node.body) if calls else node.body
    else:
        start = int(not isinstance(node, ast.ExceptHandler) and ast.get_docstring(node) is not None)
        node.body[start:start] = map(_statement, calls)


class Holder:
    """Stands for `x` in `x.field = ...`, `x[key] += ...` and the like, and reports what passes through.

    Reading the field again afterwards would run a property a second time.
    """

    __slots__ = ("parts",)

    def __init__(self, report: Any, held: Any) -> None:
        """`report` is given "read", "write" or "delete", the held object, the key and the value."""
        _PARTS.__set__(self, (report, held))

    def __getattribute__(self, name: str) -> Any:
        report, held = _PARTS.__get__(self)
        report("read", held, name, value := getattr(held, name))
        return value

    def __getitem__(self, key: object) -> Any:
        report, held = _PARTS.__get__(self)
        report("read", held, key, value := held[key])
        return value

    def __setattr__(self, name: str, value: object) -> None:
        report, held = _PARTS.__get__(self)
        setattr(held, name, value)
        report("write", held, name, value)

    def __setitem__(self, key: object, value: object) -> None:
        report, held = _PARTS.__get__(self)
        held[key] = value
        report("write", held, key, value)

    def __delattr__(self, name: str) -> None:
        report, held = _PARTS.__get__(self)
        delattr(held, name)
        report("delete", held, name, None)

    def __delitem__(self, key: object) -> None:
        report, held = _PARTS.__get__(self)
        del held[key]
        report("delete", held, key, None)


_PARTS = vars(Holder)["parts"]
