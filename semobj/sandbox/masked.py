"""Running model code over masked secrets, and declining what was computed from them."""

import dataclasses
import functools
import inspect
import sys
import traceback
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

from semobj.config import Settings
from semobj.errors import EvaluationError, SecretUsed
from semobj.objects.secrets import HIDDEN
from semobj.sandbox.child import Live
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.masking import holds_mask
from semobj.sandbox.masks import ADVICE, MaskedSecret, in_program, ledger
from semobj.sandbox.policy import PROGRAM_FILE


def run_masked[T](
    job: Callable[[dict[str, Any]], T],
    variables: Mapping[str, object],
    settings: Settings,
    *,
    live: Live = False,
    code: str | None = None,
) -> T:
    """Run `job` like `run_isolated`, but raise `SecretUsed` if its result depends on a secret.

    The job runs once. A mask is an opaque object, so a program can depend on it in only four ways:

    - It operates on the mask, or reads a secret column or file. That raises and is noted, caught or not.
    - It hands the mask to C code that wants real text. That is a `TypeError`, which a tracer notes.
    - It turns the mask into text. That is noted, and then the program may print but have no value.
    - It returns the mask, alone or in a new object. The value is searched, except for the caller's own
      objects, which go back by identity with their real secrets.

    The value is the result's `.value` if the result is a dataclass with such a field, else the result.
    A result that is plain text is a report for the model, in which a mask may show as a mask. Only code
    under `run_program` is watched, so a job may preview masks freely.
    """
    try:
        return run_isolated(functools.partial(_watched, job), variables, settings, live=live, code=code)
    except EvaluationError as error:
        if MaskedSecret.__name__ in str(error):  # C code refused a mask, or a copy would have carried one
            raise SecretUsed(ADVICE) from None
        raise


def _watched[T](job: Callable[[dict[str, Any]], T], variables: dict[str, Any]) -> T:
    if ledger.in_subject:  # tracing slows a program down
        sys.settrace(_trace)
    try:
        result = job(variables)
    except Exception:
        if ledger.used:
            raise SecretUsed(ADVICE) from None
        raise
    finally:
        if ledger.in_subject:
            sys.settrace(None)
    if ledger.used or (ledger.masks and _is_false(result)):
        raise SecretUsed(ADVICE)
    return result


def _is_false(result: Any) -> bool:
    if type(result) is str:
        return ledger.rendered and HIDDEN not in result
    has_value = dataclasses.is_dataclass(type(result)) and hasattr(result, "value")
    value = result.value if has_value else result
    return (ledger.rendered and value is not None) or holds_mask(value)


def _trace(frame: FrameType, event: str, raised: Any) -> Any:
    frame.f_trace_lines = False
    if event == "exception" and issubclass(raised[0], TypeError):
        passed = [frame, *(one for one, _ in traceback.walk_tb(raised[2]))]
        # C code names the real type. Python code, such as `json`, names the type that the mask claims.
        named = any(type(part) is str and MaskedSecret.__name__ in part for part in raised[1].args)
        held = passed[-1].f_code.co_flags & inspect.CO_OPTIMIZED and passed[-1].f_locals.values()
        if named or MaskedSecret in map(type, held or ()):
            ledger.used |= in_program() or any(one.f_code.co_filename == PROGRAM_FILE for one in passed)
    return _trace
