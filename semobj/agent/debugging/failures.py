"""From an exception that has happened to an example that makes it happen again."""

import ast
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from semobj.agent.debugging.diagnosis import diagnosing
from semobj.config import Settings
from semobj.errors import EvaluationError, UsageError
from semobj.models.protocol import Model
from semobj.source.ownership import is_user_file
from semobj.source.syntax import FunctionNode
from semobj.tours.driving import Search
from semobj.tracing.example import Example, error_text, stack_of
from semobj.tracing.sources import SourceFile

_MOST_TRIED = 3


def diagnosing_failure(
    error: BaseException, question: str, settings: Settings, model: Model
) -> Search | None:
    """Return the search for a cause, if running the failing statement again gives the same failure.

    The outermost statement is tried first, since it holds the most of what led to the failure.
    """
    stack = stack_of(error)
    steps = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_user_file(frame.f_code.co_filename)
    ]
    for frame, line in steps[:_MOST_TRIED]:
        namespace = {**frame.f_globals, **frame.f_locals}
        statement = _statement_at(frame, line)
        is_last = stack[-1] == (frame.f_code.co_qualname, frame.f_code.co_filename, line)
        is_assertion = is_last and isinstance(statement, ast.Assert) and isinstance(error, AssertionError)
        # A statement that fails by itself has no frame of its own when it runs as an example.
        may_fail_by_itself = is_assertion or (is_last and frame.f_code.co_name == "<module>")
        for code in _for_assertion(statement, frame) if is_assertion else _standing_alone(statement):
            try:
                again = Example.of(code, namespace).outcome(settings)
            except UsageError, EvaluationError:
                continue
            is_there = again.stack[-1:] == stack[-1:] or (may_fail_by_itself and len(again.stack) == 1)
            # pytest gives an assertion a message of its own.
            is_alike = is_assertion and again.error.startswith("AssertionError")
            if is_there and (is_alike or again.error == error_text(error)):
                return diagnosing(code, question, namespace, settings, model)
    return None


def _statement_at(frame: FrameType, line: int) -> ast.stmt | None:
    """Return the innermost statement on a line."""
    source = SourceFile(frame.f_code.co_filename, str(frame.f_globals.get("__name__")))
    around = [
        node
        for node in ast.walk(source.statement_at(line) or ast.Pass(lineno=0, end_lineno=0))
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    return around[-1] if around else None


def _standing_alone(statement: ast.stmt | None) -> Iterator[str]:
    match statement:
        case ast.Return(ast.expr() as part) | ast.If(part) | ast.While(part):
            yield ast.unparse(part)
        case ast.stmt() if not isinstance(statement, FunctionNode):
            yield ast.unparse(statement)


def _for_assertion(statement: Any, frame: FrameType) -> Iterator[str]:
    """A test's values are mostly made above its `assert`, so the whole test is called first."""
    code = frame.f_code
    if code.co_name != "<module>":
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        arguments = ", ".join(f"{name}={name}" for name in names if name != "self")
        yield f"{'self.' * ('self' in names)}{code.co_name}({arguments})"
    if code.co_name == "<module>" or any(isinstance(node, ast.Call) for node in ast.walk(statement)):
        yield ast.unparse(statement)
