"""What every magic needs of IPython."""

import contextlib
import difflib
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from semobj.errors import SemobjError, UsageError

if TYPE_CHECKING:
    from semobj.display.transcript import Transcript

_STARTING = "starting..."


def is_notebook(shell: object) -> bool:
    return hasattr(shell, "kernel")


def transcript_for(shell: object) -> Transcript:
    """Return a new transcript in the shell's medium. With no shell, that is the terminal."""
    if is_notebook(shell):
        from semobj.display.notebook import NotebookTranscript

        return NotebookTranscript()
    # The first import takes a tenth of a second, and far longer on a busy machine.
    is_slow = "semobj.display.terminal" not in sys.modules and sys.stdout.isatty()
    if is_slow:
        print(_STARTING, end="\r", flush=True)
    from semobj.display.terminal import TerminalTranscript

    if is_slow:
        print(" " * len(_STARTING), end="\r", flush=True)
    return TerminalTranscript()


def keep(shell: Any, value: object) -> None:
    """Make a value the cell's result without displaying it, which would run its `repr`."""
    shell.displayhook.update_user_ns(value)
    shell.displayhook.fill_exec_result(value)


def names_in_scope(shell: Any, scope: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return one namespace, so that a comprehension in an expression sees local names too."""
    return {**shell.user_global_ns, **(scope or {})}


def evaluate(shell: Any, expression: str, scope: Mapping[str, Any] | None) -> Any:
    """Evaluate the subject of a magic."""
    names = names_in_scope(shell, scope)
    try:
        return eval(expression, names)
    except SemobjError:
        raise
    except NameError as error:
        near = difflib.get_close_matches(error.name or "", names, 1)
        advice = f"Did you mean {near[0]!r}?" if near else "The object comes first, then your words."
        raise UsageError(f"The {error}. {advice}") from None
    except SyntaxError:
        raise UsageError(
            f"{expression} is not a Python expression. The object comes first, "
            "and ends at the first space outside brackets and quotes."
        ) from None
    except Exception as error:
        raise UsageError(f"{expression} raised {type(error).__name__}: {error}") from None


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Let Ctrl-C stop the cell as usual, but with one line in place of a traceback."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt._render_traceback_ = lambda: ["Interrupted."]  # type: ignore[attr-defined]
        raise
