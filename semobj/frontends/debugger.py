"""`ask` in pdb, and so in all that derives from it: ipdb, `%debug` and pytest's debugger."""

import contextlib
import pdb
import re
import sys
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from semobj.errors import SemobjError
from semobj.frontends import commands, syntax
from semobj.frontends.chat import Chat, Place
from semobj.frontends.shell import is_notebook
from semobj.frontends.stacks import as_traceback, without_runners

# IPython's debugger has by then taken a line that ends in `?` for a request for help.
_ASK = re.compile(r"\s*(?:(pinfo2?) )?(ask\s+\S.*)", re.DOTALL)
_MARKS = {None: "", "pinfo": "?", "pinfo2": "??"}
_PDB: Any = pdb.Pdb
_precmd, _forget = _PDB.precmd, _PDB.forget


def extend_pdb() -> None:
    """Give every pdb in this process the command `ask`, even one that is already at its prompt."""
    _PDB.do_ask, _PDB.precmd, _PDB.forget = do_ask, _keep_question, _forget_conversations


def restore_pdb() -> None:
    del _PDB.do_ask
    _PDB.precmd, _PDB.forget = _precmd, _forget


def _keep_question(debugger: Any, line: str) -> Any:
    found = _ASK.fullmatch(line)
    return found[2] + _MARKS[found[1]] if found else _precmd(debugger, line)


def _forget_conversations(debugger: Any) -> None:
    vars(debugger).pop("_semobj_chats", None)  # they would keep the frames' variables alive
    _forget(debugger)


def do_ask(debugger: Any, question: str) -> Any:
    """ask [question]

    Ask about the stack and its local variables, up to the selected frame. Nothing changes.
    With no question, open a conversation. "ask /help" lists its commands.
    """
    if _is_python(debugger, question):
        return debugger.default(debugger.lastcmd)
    debugger.lastcmd = ""  # An empty line repeats the last command, and this one may cost money.
    chat = _chat(debugger)
    # A debugger may have a stream of its own.
    with (
        contextlib.redirect_stdout(debugger.stdout),
        without_runners(chat.place.whole, debugger.curframe),
        _untraced(debugger),
    ):
        # The debugger runs inside a trace function, where the sandbox could start no tracer of its own.
        sys.call_tracing(_talk, (chat, question))
    return None


def _is_python(debugger: Any, question: str) -> bool:
    """Tell whether the line is about a variable named `ask`."""
    if not syntax.parse(debugger.lastcmd):
        return False
    return (
        "ask" in debugger.curframe.f_locals
        or "ask" in debugger.curframe.f_globals
        or question.startswith("=")
    )


def _talk(chat: Chat, question: str) -> None:
    try:
        if question:
            commands.obey(chat, question)
        else:
            chat.open("ask why is this None?")
    except SemobjError as error:
        from semobj.display.passages import of_error

        chat.show(of_error(error))
    except KeyboardInterrupt:
        chat.note("Interrupted.")
    except Exception:  # It would otherwise be raised inside the halted program.
        chat.note(traceback.format_exc(), "warning")


def _chat(debugger: Any) -> Chat:
    """Return the conversation for this stop and frame."""
    frame = debugger.curframe
    chats: dict[int, Chat] = vars(debugger).setdefault("_semobj_chats", {})
    if debugger.curindex not in chats:
        stack = debugger.stack[: debugger.curindex + 1]
        shell = getattr(debugger, "shell", None)
        error = _error_in(frame)
        place = Place(frame.f_code.co_name, as_traceback(stack) if error is None else error, "")
        chats[debugger.curindex] = Chat(place, shell if is_notebook(shell) else None, frame.f_locals)
    return chats[debugger.curindex]


def _error_in(frame: FrameType) -> BaseException | None:
    """Return the exception that has passed through this frame, if the frame has not gone on from it."""
    is_running = any(frame is one for one, _ in traceback.walk_stack(sys._getframe()))
    for error in (sys.exception(), getattr(sys, "last_value", None)):
        lines = dict(traceback.walk_tb(error.__traceback__)) if error is not None else {}
        if frame in lines and (not is_running or lines[frame] == frame.f_lineno):
            return error
    return None


@contextlib.contextmanager
def _untraced(debugger: Any) -> Iterator[None]:
    """Keep the debugger from stepping into semobj."""
    monitor = getattr(debugger, "monitoring_tracer", None)  # pdb's way to trace, where it has no `settrace`
    is_monitoring, tracer = monitor and monitor._enabled, sys.gettrace()
    if is_monitoring:
        debugger.stop_trace()
    sys.settrace(None)
    try:
        yield
    finally:
        sys.settrace(tracer)
        if is_monitoring:
            debugger.start_trace()
