"""Asking the user yes or no."""

import builtins
import sys
from types import BuiltinFunctionType


def consent(question: str) -> bool | None:
    """Return the user's answer, or None if there is nobody to ask."""
    at_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    # A notebook replaces `input`. Otherwise a pipe holds a script or its data, not a person's consent.
    if not at_terminal and isinstance(builtins.input, BuiltinFunctionType):
        return None
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except NotImplementedError:  # a notebook that runs unattended
        return None
    except EOFError:
        return False if at_terminal else None
