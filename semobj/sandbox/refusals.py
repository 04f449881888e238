"""How a refusal reads, and the record of refusals that a program cannot erase with try and except."""

import errno
import os
import sys
import traceback
from typing import NoReturn

from semobj.errors import EvaluationError

_ADVICE = (
    "A question changes nothing: use `tell` to make a change, "
    'or configure(isolation="none") if the object needs the outside world.'
)
# What C code reports when the kernel or a replaced descriptor stops it. Only the text is common to all.
_SYMPTOMS = {
    os.strerror(errno.EROFS): "changing a file",
    os.strerror(errno.EBADF): "using a file, pipe or socket of the real process",
    os.strerror(errno.ENOTSOCK): "using a socket of the real process",
    os.strerror(errno.EPERM): "a system call with an effect outside the evaluation",
    "readonly database": "writing to a database file",
    "disk I/O error": "writing to a database file",
}

noticed: list[EvaluationError] = []
"""What was refused in this process since the current program began."""
symptoms: dict[str, str] = {}
"""Empty outside a guarded child, where such errors are real."""


class Refused(EvaluationError, PermissionError):
    """The code tried to act on the world outside its evaluation."""


def record(error: EvaluationError) -> None:
    """Fail the current program with this error, unless the value cannot depend on it."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        # Libraries probe the system when they are imported, and a log line that is lost changes no answer.
        if frame.f_globals.get("__name__") in ("importlib._bootstrap", "_frozen_importlib", "logging"):
            return
        if frame.f_code.co_name == "run_program":
            break
    noticed.append(error)


def notice(what: str) -> Refused:
    """Record that something is refused, as in "deleting 'a.txt'"."""
    record(refusal := Refused(f"Refused: {what}. {_ADVICE}"))
    return refusal


def refuse(what: str) -> NoReturn:
    """Record a refusal and raise it."""
    raise notice(what)


def expect_symptoms() -> None:
    """From now on, take the errors that the guards cause for refusals."""
    symptoms.update(_SYMPTOMS)


def notice_symptom(error: BaseException) -> None:
    """Record a refusal if the error shows one that no Python code saw."""
    if isinstance(error, OSError) or type(error).__module__ != "builtins":
        for symptom, what in symptoms.items():
            if symptom in str(error):
                notice(f"{what} ({error})")
