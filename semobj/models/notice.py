"""Tell the user which model is in use and where their data goes."""

from __future__ import annotations

import sys


def announce(text: str) -> None:
    print(f"semobj: {text}", file=sys.stderr, flush=True)


def user_agrees(question: str) -> bool:
    """Ask an interactive user. Where nobody can be asked, the answer is yes."""
    if "ipykernel" not in sys.modules and not all(_is_terminal(stream) for stream in (sys.stdin, sys.stdout)):
        return True
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except NotImplementedError:  # A kernel whose front end takes no input, such as nbclient.
        return True
    except EOFError:
        # At a terminal this is Ctrl-D. Anywhere else there was no one to read the question.
        return not _is_terminal(sys.stdin)


def _is_terminal(stream: object) -> bool:
    return bool(getattr(stream, "isatty", bool)())
