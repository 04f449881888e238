"""Which branches of a function ran, and what kept a line from running."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from semobj.errors import UsageError
from semobj.source.syntax import Exit, FunctionNode, Loop, first_line
from semobj.tracing.showing import times

_BLOCKS = {"body": "its body", "orelse": "its else", "finalbody": "its finally"}


@dataclass(frozen=True)
class Obstacle:
    """The line that decided against another."""

    line: int
    why: str


def runs_of(statement: ast.AST, counts: Counter[int]) -> int:
    """Return how often a statement began. `global` and the like have no code of their own."""
    lines = range(getattr(statement, "lineno", 0), getattr(statement, "end_lineno", 0) + 1)
    ran = [counts[line] for line in lines if counts[line]] or [0]
    return ran[0] if hasattr(statement, "body") else min(ran)


def branches(function: FunctionNode, counts: Counter[int]) -> Iterator[tuple[int, str]]:
    """Yield each line that chooses, with how often each of its ways was taken."""
    for node in sorted(ast.walk(function), key=lambda one: getattr(one, "lineno", 0)):
        if isinstance(node, ast.If | Loop | ast.ExceptHandler):
            if not counts[node.lineno] and not runs_of(node, counts):
                yield node.lineno, "never reached"
            elif node.body[0].lineno == node.lineno:
                yield node.lineno, f"reached {times(counts[node.lineno])}"
            else:
                taken = [
                    f"{name} {_ran(getattr(node, field), counts)}"
                    for field, name in _BLOCKS.items()
                    if getattr(node, field, None)
                ]
                reached = [f"reached {times(counts[node.lineno])}"] * isinstance(node, ast.If)
                yield node.lineno, ", ".join(reached + taken)
        elif isinstance(node, ast.Match):
            yield from ((one.pattern.lineno, f"its body {_ran(one.body, counts)}") for one in node.cases)


def _entries(block: list[ast.stmt], counts: Counter[int]) -> int:
    # A loop's first line runs once more for each round, so another statement tells better.
    ran = sorted((one for one in block if runs_of(one, counts)), key=lambda one: isinstance(one, Loop))
    return runs_of(ran[0], counts) if ran else 0


def _ran(block: list[ast.stmt], counts: Counter[int]) -> str:
    if not (count := _entries(block, counts)):
        return "never ran"
    return "ran" if all(isinstance(one, Loop) for one in block) else f"ran {times(count)}"


def obstacle(function: FunctionNode, line: int, counts: Counter[int]) -> Obstacle:
    """Find the last thing that ran on the way to a line that did not, in a function that was called."""
    if not first_line(function) <= line <= (function.end_lineno or 0):
        raise UsageError(
            f"Line {line} is outside that function, "
            f"which has lines {first_line(function)} to {function.end_lineno}."
        )
    holder: ast.AST = function
    while True:
        block, inner = _block_with(holder, line)
        if isinstance(inner, ast.ExceptHandler):
            if not _entries(inner.body, counts):
                return Obstacle(inner.lineno, "nothing raised such an exception")
        elif not (inner and runs_of(inner, counts)):
            break
        holder = inner
    if inner and (before := [one for one in block[: block.index(inner)] if runs_of(one, counts)]):
        return _left_at(before[-1], counts)
    return _not_entered(holder, block) or Obstacle(function.lineno, "the function got no further")


def _block_with(holder: ast.AST, line: int) -> tuple[list[ast.AST], ast.AST | None]:
    blocks = [getattr(holder, name, []) for name in (*_BLOCKS, "handlers")]
    blocks += [one.body for one in getattr(holder, "cases", ())]
    for block in (one for one in blocks if isinstance(one, list)):
        for statement in block:
            if statement.lineno <= line <= statement.end_lineno:
                return block, statement
    return [], None


def _not_entered(holder: ast.AST, block: list[ast.AST]) -> Obstacle | None:
    match holder:
        case ast.If() | ast.While():
            return Obstacle(
                holder.lineno, "its test never held" if block is holder.body else "its test always held"
            )
        case ast.For() | ast.AsyncFor():
            return Obstacle(
                holder.lineno,
                "the loop had no items" if block is holder.body else "the loop was always left early",
            )
        case ast.Match():
            return Obstacle(holder.lineno, "that case never matched")
        case ast.Try():
            return Obstacle(holder.lineno, "its body always raised or left")
    return None


def _left_at(statement: ast.AST, counts: Counter[int]) -> Obstacle:
    for node in ast.walk(statement):
        for field in ("body", "orelse"):
            block = getattr(node, field, None)
            if (
                isinstance(block, list)
                and block
                and isinstance(block[-1], Exit)
                and runs_of(block[-1], counts)
            ):
                word = re.match(r"\w+", ast.unparse(block[-1]))
                return Obstacle(
                    getattr(node, "lineno", block[-1].lineno),
                    f"it led to the {word and word[0]} on line {block[-1].lineno}",
                )
    how = "it always left here" if isinstance(statement, Exit) else "it raised here, or was never resumed"
    return Obstacle(getattr(statement, "lineno", 0), how)
