"""Turning a failed program's exception into the exact fix. A small model can do little with a traceback."""

import ast
import contextlib
import sqlite3
from collections.abc import Mapping

from semobj.errors import EvaluationError
from semobj.objects.kinds import is_a, is_iterator
from semobj.objects.preview import clip
from semobj.objects.secrets import redact
from semobj.objects.sketch import Sketch
from semobj.sandbox.program import Ran, run_program
from semobj.tools.code import Code, Finding
from semobj.tools.hints.failure import Failure
from semobj.tools.hints.fields import in_sql, missing
from semobj.tools.hints.indexes import bad_index
from semobj.tools.hints.names import tested_too_early, undefined
from semobj.tools.hints.operands import bad_operands, search_with_gaps, with_numbers


def run_with_hints(code: str, sketch: Sketch, structure_only: bool, variables: Mapping[str, object]) -> Ran:
    """Run a program in the child. Its error comes with a hint."""
    try:
        return run_program(code, variables)
    except EvaluationError as error:
        raise type(error)(explain(error, code, sketch, structure_only=structure_only).text) from None


def explain(error: EvaluationError, text: str, sketch: Sketch, *, structure_only: bool) -> Finding:
    """Say why the program failed, with a hint and perhaps the mended program. Call this in the child."""
    cause = error.__cause__
    said = f"{type(cause or error).__name__} (its message is not shared)" if structure_only else str(error)
    said = clip(redact(said), 400)
    hint = None
    if cause is not None:
        # A hint is a courtesy, and looking for one runs the subject's code, which may raise anything.
        with contextlib.suppress(Exception):
            hint = _hint(Failure(cause, Code(text), sketch, structure_only))
    if hint is None:
        return Finding(said, blocks=True)
    return Finding(f"{said}. {redact(hint.text)}", hint.fix, blocks=True, absent=hint.absent)


def _hint(failure: Failure) -> Finding | None:
    error, node = failure.error, failure.node
    match error, node:
        case UnboundLocalError(), ast.Name(name) if mended := tested_too_early(failure, node, name):
            return mended
        case NameError(), ast.Name(name):
            return undefined(failure, name)
        case AttributeError(), ast.Attribute(owner, name, ast.Load()):
            return missing(failure, node, owner, name)
        case sqlite3.OperationalError(), _:
            return in_sql(failure, str(error))
        case _ if isinstance(wrapped := getattr(error, "orig", None), sqlite3.OperationalError):
            return in_sql(failure, str(wrapped))
        case _, ast.Call(_, [ast.Constant(str()) as query, *_]) if is_a(
            error, "sqlalchemy.ArgumentError", "sqlalchemy.ObjectNotExecutableError"
        ):
            return failure.write(query, f"sqlalchemy.text({ast.unparse(query)})")
        case KeyError() | TypeError() | IndexError(), ast.Subscript(owner, index) if not (
            isinstance(error, KeyError) and is_a(failure.value(owner), "pandas._LocationIndexer")
        ):
            return bad_index(failure, node, owner, failure.value(index), index)
        case TypeError(), ast.Call(ast.Attribute() as stored, []) if "not callable" in str(error):
            return failure.write(node, ast.unparse(stored))
        case TypeError(), ast.Call(ast.Name("len"), [lazy]) if is_iterator(failure.value(lazy)):
            return failure.write(node, f"len(list({ast.unparse(lazy)}))")
        case TypeError() | AttributeError(), ast.Compare(_, [ast.In() | ast.NotIn()], [text]) if any(
            field.code == f"str({ast.unparse(text)})" for field in failure.sketch.fields
        ):
            return failure.write(text, f"str({ast.unparse(text)})")
        case TypeError(), _ if "'str'" in str(error) and (mended := with_numbers(failure)):
            return mended
        case TypeError(), ast.Compare(left, _, [right]) | ast.BinOp(left, _, right):
            return bad_operands(failure, left, right)
        case ValueError(), _ if "non-boolean array" in str(error):
            return search_with_gaps(failure)
        case StopIteration(), _:
            return Finding("Nothing met the condition of next(...).")
    return None
