"""Finding each probe's expression in its function, and rewriting the function around it."""

import ast
import difflib
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from types import FunctionType

from semobj.errors import UsageError
from semobj.source.syntax import FunctionNode, first_line
from semobj.tracing.functions import functions_of
from semobj.tracing.probes import Probe, normal
from semobj.tracing.rewriting import (
    Rewriter,
    Target,
    bindings_of,
    has_value,
    hook_call,
    load,
    parameters_of,
    parts_of,
)
from semobj.tracing.sources import Patch, SourceFile


@dataclass(frozen=True)
class Listing:
    """The source of a probed function."""

    function: str
    file: str
    line: int
    lines: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class Spot:
    """One line on which a probe's expression stands."""

    probe: Probe
    listing: Listing
    line: int


def place(wanted: Sequence[tuple[object, Probe]]) -> tuple[list[Spot], list[Patch]]:
    """Return the spots, whose hooks go by their index, and the code that calls the hooks."""
    source_of = functools.cache(SourceFile)

    @functools.cache
    def parsed(function: FunctionType) -> _Parsed:
        return _Parsed(
            function, source_of(function.__code__.co_filename, str(function.__globals__.get("__name__")))
        )

    spots: dict[Spot, int] = {}
    probed: defaultdict[SourceFile, set[_Parsed]] = defaultdict(set)
    rewriter = _Probing()
    for target, probe in wanted:
        for function, node in _find(target, probe, parsed):
            index = spots.setdefault(Spot(probe, function.listing, _lines_of(node)[0]), len(spots))
            rewriter.watched[node][index] = probe
            probed[function.source].add(function)
    patches = []
    for source, functions in probed.items():
        rewriter.tested = {node for one in functions for node in _tested_in(one.definition)}
        patches.append(source.patch((one.listing.line for one in functions), rewriter.rewrite))
    return list(spots), patches


class _Parsed:
    """A function's source, and what can be probed in it."""

    def __init__(self, function: FunctionType, source: SourceFile) -> None:
        self.source = source
        self.definition = definition = source.definition_of(function.__code__)
        start = first_line(definition)
        lines = tuple(line.rstrip() for line in source.lines[start - 1 : definition.end_lineno])
        self.listing = Listing(function.__code__.co_qualname, source.file, start, lines)
        self.expressions: defaultdict[str, list[ast.AST]] = defaultdict(list)
        self._own = _variables_of(definition)
        self._add(parameters_of(definition), set())
        self._walk(
            definition, definition.body if isinstance(definition.body, list) else [definition.body], set()
        )

    def _walk(self, parent: ast.AST, parts: Iterable[ast.AST], hidden: set[str]) -> None:
        """`hidden` are the variables that an inner function has of its own, under the same name."""
        for node in parts:
            if has_value(node, parent) or isinstance(node, Target):
                self._add([(ast.unparse(node), node)], hidden)
            self._add(bindings_of(node), hidden)
            if isinstance(node, FunctionNode):
                inner = hidden | self._own & _variables_of(node)
                self._add(parameters_of(node), inner)
                self._walk(node, [node.args], hidden)
                self._walk(node, (one for one in parts_of(node) if one is not node.args), inner)
            else:
                self._walk(node, parts_of(node), hidden)

    def _add(self, found: Iterable[tuple[str, ast.AST]], hidden: set[str]) -> None:
        for text, node in found:
            if text not in hidden:
                self.expressions[text].append(node)


def _find(
    target: object, probe: Probe, parsed: Callable[[FunctionType], _Parsed]
) -> list[tuple[_Parsed, ast.AST]]:
    wanted = normal(probe.expression) or ""
    searched: list[_Parsed] = []
    for group in functions_of(target):
        problems = []
        for function in group:
            try:
                searched.append(parsed(function))
            except UsageError as problem:  # A dataclass has generated methods among its own.
                problems.append(problem)
        if problems and not searched:
            raise problems[0]
        present = [(one, node) for one in searched for node in one.expressions.get(wanted, ())]
        if found := [(one, node) for one, node in present if probe.line in (None, *_lines_of(node))]:
            return found
    name = getattr(target, "__qualname__", None) or type(target).__name__
    if not searched:
        raise UsageError(
            f"{name} has no Python source: it is built in, compiled or no function. "
            "Probe the call to it, in the function that calls it."
        )
    name = name if isinstance(target, type) else searched[0].listing.function
    if lines := sorted({_lines_of(node)[0] for _, node in present}):
        raise UsageError(
            f"In {name}, {wanted} is not on line {probe.line}. It is on line {', '.join(map(str, lines))}."
        )
    others = {text for one in searched for text in one.expressions if len(text) < 120}
    near = "; ".join(difflib.get_close_matches(wanted, others, 5, 0))
    raise UsageError(f"{name} has no expression {wanted}. The nearest ones are: {near}")


def _lines_of(node: ast.AST) -> range:
    first = getattr(node, "lineno", 0)
    return range(first, (node.end_lineno or first if isinstance(node, ast.expr) else first) + 1)


def _variables_of(function: FunctionNode) -> set[str]:
    names, shared = {name for name, _ in parameters_of(function)}, set()
    queue = list(parts_of(function))
    for node in queue:
        names.update(name for name, _ in bindings_of(node))
        if isinstance(node, ast.Nonlocal | ast.Global):
            shared.update(node.names)
        if not isinstance(node, FunctionNode):
            queue += parts_of(node)
    return names - shared


def _tested_in(function: FunctionNode) -> Iterator[ast.AST]:
    """Yield the expressions of which only the truth is used."""
    queue: list[ast.AST | None] = []
    for node in ast.walk(function):
        queue += [getattr(node, "test", None), getattr(node, "guard", None), *getattr(node, "ifs", ())]
    for part in queue:
        match part:
            case ast.BoolOp(values=values):
                queue += values
            case ast.UnaryOp(ast.Not(), operand):
                queue.append(operand)
            case ast.IfExp(_, body, orelse):
                queue += [body, orelse]
    return filter(None, queue)


class _Probing(Rewriter):
    def __init__(self) -> None:
        self.watched: defaultdict[ast.AST, dict[int, Probe]] = defaultdict(dict)
        self.tested: set[ast.AST] = set()

    def read(self, node: ast.expr, rewritten: ast.expr) -> ast.expr:
        probes = self.watched.get(node, {})
        if probes and node in self.tested:
            rewritten = _asked_once(rewritten, is_whole=True)
        # Timers come first, so that they do not time the other probes.
        for index, probe in sorted(probes.items(), key=lambda one: one[1].kind != "time"):
            if probe.kind == "time":
                rewritten = hook_call(f"timed {index}", node, hook_call("now", node), rewritten)
            else:
                rewritten = hook_call(f"hit {index}", node, rewritten)
        return rewritten

    def bound(self, name: str, node: ast.AST) -> list[ast.expr]:
        return [hook_call(f"bound {index}", node, load(name)) for index in self.watched.get(node, ())]

    def holder(self, target: Target, rewritten: ast.expr) -> ast.expr:
        for index in self.watched.get(target, ()):
            rewritten = hook_call(f"holder {index}", target, rewritten)
        return rewritten


def _asked_once(node: ast.expr, *, is_whole: bool = False) -> ast.expr:
    """`if a or b` asks `a` for its truth once, but `if f(a or b)` would ask twice."""
    match node:
        case ast.BoolOp():
            node.values = [_asked_once(one) for one in node.values]
        case ast.IfExp():
            node.body, node.orelse = _asked_once(node.body), _asked_once(node.orelse)
        case ast.UnaryOp(ast.Not()):
            node.operand = _asked_once(node.operand)
        case _ if not is_whole:
            return hook_call("once", node, node)
    return node
