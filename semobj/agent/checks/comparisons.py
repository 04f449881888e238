"""Watching a program's comparisons, to catch a filter that can never hold."""

import ast
import copy
import datetime
import enum
import numbers
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from semobj.objects.kinds import is_a, is_missing, is_scalar
from semobj.objects.preview import preview
from semobj.objects.sketch import Sketch
from semobj.objects.state import fields_of
from semobj.objects.summary import summarise
from semobj.tools.code import Code, Finding, operand

_TESTS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, container: item in container,
    ast.NotIn: lambda item, container: item not in container,
}
_GUARDS = (" != ''", " != 'nan'")
"""Tests that keep out missing values, of which there may well be none."""
_WATCH = "_watched"
_MOST_KEPT = 2000


@dataclass
class _Comparison:
    """One comparison in the program. Once it has matched, the program skips the watching."""

    node: ast.Compare
    matched: bool = False
    pairs: list[tuple[Any, Any]] = field(default_factory=list)

    def __call__(self, left: Any, right: Any) -> Any:
        kind = type(self.node.ops[0])
        outcome = _TESTS[kind](left, right)
        negated = kind in (ast.NotEq, ast.NotIn)
        if type(outcome) is bool:
            self.matched = outcome != negated
        elif is_a(outcome, "pandas.Series", "numpy.ndarray", "numpy.bool"):
            self.matched = bool((~outcome if negated else outcome).any())
        else:
            self.matched = True  # an expression of a query library, which is not decided here
        if not self.matched and len(self.pairs) < _MOST_KEPT:
            self.pairs.append((left, right))
        return outcome


class Watch(ast.NodeTransformer):
    """A program whose tests for equality and membership are recorded. Lines and columns stay as they were."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._comparisons: list[_Comparison] = []
        self.tree: ast.Module = ast.fix_missing_locations(self.visit(ast.parse(code.text)))
        self.variables = {_WATCH: self._comparisons}

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        if len(node.ops) > 1 or type(node.ops[0]) not in _TESTS:
            self.generic_visit(node)
            return node
        plain = copy.deepcopy(node)
        this = f"{_WATCH}[{len(self._comparisons)}]"
        self._comparisons.append(_Comparison(copy.deepcopy(node)))
        self.generic_visit(node)
        watcher, matched = (ast.parse(text, mode="eval").body for text in (this, f"{this}.matched"))
        for added in (*ast.walk(watcher), *ast.walk(matched)):
            ast.copy_location(added, node)
        watched = ast.copy_location(ast.Call(watcher, [node.left, *node.comparators], []), node)
        return ast.copy_location(ast.IfExp(matched, plain, watched), node)

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        """A comprehension has no frame of its own, so an error would wipe the variables that a hint needs."""
        self.generic_visit(node)
        lazily = ast.copy_location(ast.GeneratorExp(node.elt, node.generators), node)
        return ast.copy_location(ast.List([ast.Starred(lazily, ast.Load())], ast.Load()), node)

    def findings(self, sketch: Sketch, *, structure_only: bool) -> Iterator[Finding]:
        """Say which comparisons never matched for a reason that makes the result false."""
        for comparison in self._comparisons:
            if comparison.pairs and not comparison.matched and not self._has_matching_alternative(comparison):
                finding = _never_matched(comparison, self._code, sketch, structure_only)
                if finding:
                    yield finding

    def _has_matching_alternative(self, comparison: _Comparison) -> bool:
        """In `x in a or x in b`, one side may well never match."""
        either = (node for node in self._code.nodes(ast.BoolOp) if isinstance(node.op, ast.Or))
        texts = [set(map(ast.unparse, node.values)) for node in either]
        constants = {ast.dump(node) for node in ast.walk(comparison.node) if isinstance(node, ast.Constant)}
        return any(
            {ast.unparse(comparison.node), ast.unparse(other.node)} <= sides
            and constants & {ast.dump(node) for node in ast.walk(other.node)}
            for other in self._comparisons
            if other.matched
            for sides in texts
        )


def _never_matched(
    comparison: _Comparison, code: Code, sketch: Sketch, structure_only: bool
) -> Finding | None:
    node = comparison.node
    left, right = node.left, node.comparators[0]
    lefts, rights = (_spread([pair[side] for pair in comparison.pairs]) for side in (0, 1))
    never = f"`{ast.unparse(node)}` never matches"
    if isinstance(node.ops[0], ast.In | ast.NotIn):
        if any(isinstance(container, str) for container in rights):
            rights = [word for text in rights for word in str(text).split()]
        else:
            rights = _members([pair[1] for pair in comparison.pairs[:200]])
    if not lefts or not rights or ast.unparse(node).lower().endswith(_GUARDS):
        return None
    for varying, values, fixed, wanted in ((left, lefts, right, rights), (right, rights, left, lefts)):
        in_container = varying is right and isinstance(node.ops[0], ast.In | ast.NotIn)
        if not in_container and (step := _naming_field(values, wanted, sketch)):
            text = operand(varying) + step
            return Finding(f"{never}; compare `{text}`.", code.replaced((varying, text)))
        if (
            isinstance(fixed, ast.Constant)
            and (meant := _literal_meant(fixed.value, values))
            and not structure_only
        ):
            return Finding(f"{never}; write {meant}.", code.replaced((fixed, meant)))
    if not {_family(value) for value in lefts} & {_family(value) for value in rights}:
        kinds = f"{type(lefts[0]).__name__} with {type(rights[0]).__name__}"
        return Finding(f"{never}, because it compares {kinds}.")
    for values, fixed in ((lefts, right), (rights, left)):
        literals = [
            n.value for n in ast.walk(fixed) if isinstance(n, ast.Constant) and isinstance(n.value, str)
        ]
        if literals and isinstance(fixed, ast.Constant | ast.List | ast.Tuple | ast.Set):
            return _unknown_value(never, literals[0], node, values, sketch, structure_only)
    if isinstance(node.ops[0], ast.Eq) and _family(lefts[0]) is str and len(set(map(str, rights))) > 1:
        return Finding(f"{never}, so the two sides may not be the same kind of name.")
    return None


def _unknown_value(
    never: str, literal: str, node: ast.Compare, seen: list[Any], sketch: Sketch, structure_only: bool
) -> Finding | None:
    mention = next((one for one in sketch.mentions if literal in one.spellings), None)
    if mention is None:
        there = summarise(seen, complete=False, structure_only=structure_only)
        return Finding(f"{never}; the values there are {there}.")
    compared = ast.unparse(node)
    last_steps = (place.rpartition(".")[2].rpartition("[")[2] for place in mention.places)
    if any(step in compared for step in last_steps):
        return None  # the value is in that field, and an earlier condition ruled its records out
    return Finding(f"{never}; {preview(literal, 40)} is a value of `{mention.places[0]}`.")


def _spread(operands: list[Any]) -> list[Any]:
    """List the values that took part, with columns taken apart."""
    if is_a(operands[0], "pandas.Series", "pandas.Index", "numpy.ndarray"):
        operands = operands[0][:_MOST_KEPT].tolist() if operands[0].ndim else []
    return [value for value in operands if not is_missing(value)]


def _members(containers: list[Any]) -> list[Any]:
    plain = (one for one in containers if isinstance(one, list | tuple | set | frozenset | dict))
    return [
        item
        for one in {id(one): one for one in plain}.values()
        for item, _ in zip(one, range(200), strict=False)
    ]


def _family(value: object) -> object:
    for family in (enum.Enum, str, numbers.Number, datetime.datetime):
        if isinstance(value, family):
            return family
    return type(value)


def _naming_field(records: list[Any], wanted: list[Any], sketch: Sketch) -> str | None:
    """Find the one field of the records that holds what they were compared with."""
    names = {_folded(value) for value in wanted if type(value) is str}
    if isinstance(records[0], enum.Enum):
        if any(_folded(member.name) in names for member in type(records[0])):
            return ".name"
        return ".value" if any(member.value in wanted[:1] for member in type(records[0])) else None
    fields = {field.name for field in sketch.fields}
    steps = {
        f"[{name!r}]" if isinstance(record, dict) else f".{name}"
        for record in records
        if not is_scalar(record)
        for name, value in (record if isinstance(record, dict) else fields_of(record)).items()
        if name in fields and type(value) is str and _folded(value) in names
    }
    return steps.pop() if len(steps) == 1 else None


def _folded(text: str) -> str:
    """Forget letter case and how words are joined. Signs stay, since "A+" is not "A-"."""
    return re.sub(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])", " ", text.strip().casefold())


def _literal_meant(literal: object, values: list[Any]) -> str | None:
    """Write the literal as the data has it: in the same letter case, or as the same type."""
    if not isinstance(literal, str):
        return (
            repr(str(literal))
            if type(literal) is int and any(v == str(literal) for v in values if type(v) is str)
            else None
        )
    for value in values:
        if type(value) is str and value != literal and _folded(value) == _folded(literal):
            return repr(value)
        if type(value) is int and str(value) == literal:
            return literal
        if type(value) is datetime.date and str(value) == literal:
            return f"date.fromisoformat({literal!r})"
    return None
