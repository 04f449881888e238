"""Running one program. Jobs call this, in the child."""

import ast
import contextlib
import io
import traceback
from collections.abc import Iterator, Mapping, MappingView
from dataclasses import dataclass
from types import CodeType, GeneratorType
from typing import Any

from semobj.errors import EvaluationError, SemobjError
from semobj.objects.kinds import is_a
from semobj.sandbox import refusals
from semobj.sandbox.identity import reachable
from semobj.sandbox.overwritten import watch_containers
from semobj.sandbox.packing import listed
from semobj.sandbox.policy import PROGRAM_FILE, checked_tree

__all__ = ["PROGRAM_FILE", "Ran", "run_program"]

PRINT_LIMIT = 4000
# No program can spell these names.
_FINISH = "<finish>"
_VALUE = "<value>"


@dataclass(frozen=True)
class Ran:
    """A program's value, and what it printed."""

    value: Any
    printed: str


class _Printed(io.TextIOBase):
    """Keeps the start of what is printed, and counts the rest."""

    def __init__(self) -> None:
        self._kept = ""
        self._length = 0

    def write(self, text: str) -> int:
        if self._length < PRINT_LIMIT:
            self._kept += text[: PRINT_LIMIT - self._length]
        self._length += len(text)
        return len(text)

    def __str__(self) -> str:
        cut = self._length - len(self._kept)
        return f"{self._kept}\n... ({cut:,} more characters were printed)" if cut else self._kept


def run_program(code: str | ast.Module, variables: Mapping[str, object]) -> Ran:
    """Run `code` over the variables. Its value is the last expression, else `answer`, else `None`.

    An iterator that the code made, or a dict view, becomes a list. Whatever goes wrong is an
    `EvaluationError`, whose `__cause__` is the exception that the code raised, if it raised one.
    """

    def finish(*last: object) -> object:
        value = last[0] if last else namespace.get("answer")
        is_lazy = issubclass(type(value), MappingView) or _is_new_iterator(value, variables)
        return listed(value) if is_lazy else value

    namespace = {"__name__": "__main__", **variables, _FINISH: finish}
    printed = _Printed()
    refusals.noticed.clear()
    try:
        tree = checked_tree(code)
        as_changed = watch_containers(tree)
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            exec(_compile(tree), namespace)
    except (Exception, SystemExit) as error:
        refusals.notice_symptom(error)
        if refusals.noticed:
            raise _first_refusal() from error
        if isinstance(error, SemobjError):
            raise
        raise EvaluationError(describe(error)) from error
    if refusals.noticed:  # The code went on as if the operation had failed by itself, so its value is false.
        raise _first_refusal() from refusals.noticed[0]
    return Ran(as_changed(namespace[_VALUE]), str(printed))


def describe(error: BaseException) -> str:
    """Say what was raised, and on which line of the program."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == PROGRAM_FILE]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename == PROGRAM_FILE:
        text, lines = error.msg, [error.lineno or 1]
    elif isinstance(error, MemoryError):
        text = text or "the code needs more memory than an evaluation may take"
    return f"{type(error).__name__}{': ' if text else ''}{text}" + (f" (line {lines[-1]})" if lines else "")


def _first_refusal() -> EvaluationError:
    first = refusals.noticed[0]
    return type(first)(str(first))


def _compile(tree: ast.Module) -> CodeType:
    # The program finishes its own value, so that an error in a lazy one has a line in the program.
    last = tree.body[-1] if tree.body else ast.Pass()
    values = [last.value] if isinstance(last, ast.Expr) else []
    ending = ast.Assign([ast.Name(_VALUE, ast.Store())], ast.Call(ast.Name(_FINISH, ast.Load()), values, []))
    body = [*tree.body[: len(tree.body) - len(values)], ast.copy_location(ending, last)]
    return compile(ast.fix_missing_locations(ast.Module(body, [])), PROGRAM_FILE, "exec", dont_inherit=True)


def _is_new_iterator(value: Any, variables: Mapping[str, object]) -> bool:
    if type(value) is GeneratorType and value.gi_code.co_filename == PROGRAM_FILE:
        return True
    if is_a(value, "sqlalchemy.CursorResult") and not value.returns_rows:  # It would raise when read.
        return False
    return issubclass(type(value), Iterator) and id(value) not in reachable(variables.values())
