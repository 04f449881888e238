"""Running one program. Jobs call this, in the child."""

from __future__ import annotations

import contextlib
import io
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from semobj.errors import EvaluationError, SemobjError
from semobj.sandbox.policy import PROGRAM_FILE, RESULT, compile_program

__all__ = ["PROGRAM_FILE", "Ran", "run_program"]


@dataclass(frozen=True)
class Ran:
    """A program's value, and what it printed."""

    value: Any
    printed: str


def run_program(code: str, variables: Mapping[str, object]) -> Ran:
    """Run `code` over the variables. Its value is the last expression, else `answer`, else `None`."""
    namespace = {"__name__": "__program__", **variables}
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            exec(compile_program(code), namespace)
    except SemobjError:
        raise
    except (Exception, SystemExit) as error:
        lines = [n for f, n in traceback.walk_tb(error.__traceback__) if f.f_code.co_filename == PROGRAM_FILE]
        where = f" (line {lines[-1]})" if lines else ""
        raise EvaluationError(f"{type(error).__name__}: {error}{where}") from error
    value = namespace.get(RESULT)
    return Ran(namespace.get("answer") if value is None else value, printed.getvalue()[:4000])
