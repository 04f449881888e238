"""From an exception that has happened to an example that makes it happen again."""

from __future__ import annotations

import ast
import traceback
from collections.abc import Iterator
from types import FrameType

from semobj.agent.debugging.diagnosis import diagnosing
from semobj.config import Settings
from semobj.errors import EvaluationError, UsageError
from semobj.models.protocol import Model
from semobj.source.ownership import is_user_file
from semobj.tours.driving import Search
from semobj.tracing.example import Example, error_text, stack_of
from semobj.tracing.sources import FunctionNode, Source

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
        for code in _statements_at(frame, line):
            try:
                again = Example.of(code, namespace).outcome(settings)
            except (UsageError, EvaluationError):
                continue
            # A cell's statement that fails by itself has no frame of its own when it runs as an example.
            is_itself = len(again.stack) == 1 and stack[-1] == ("<module>", frame.f_code.co_filename, line)
            if (is_itself or again.stack[-1:] == stack[-1:]) and again.error == error_text(error):
                return diagnosing(code, question, namespace, settings, model)
    return None


def _statements_at(frame: FrameType, line: int) -> Iterator[str]:
    """Yield the innermost statement on a line, as code that can stand alone."""
    source = Source(frame.f_code.co_filename, str(frame.f_globals.get("__name__")))
    around = [
        node
        for node in ast.walk(source.statement_at(line) or ast.Pass(lineno=0, end_lineno=0))
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    match around[-1:]:
        case [ast.Return(ast.expr() as part) | ast.If(part) | ast.While(part)]:
            yield ast.unparse(part)
        case [statement] if not isinstance(statement, FunctionNode):
            yield ast.unparse(statement)
