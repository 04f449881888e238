"""What a forked child and a spawned worker have in common: running the job and packing its outcome."""

import faulthandler
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import IO, Any, Literal

from semobj.errors import EvaluationError, SemobjError
from semobj.sandbox import overwritten, refusals
from semobj.sandbox.identity import loaded_classes
from semobj.sandbox.packing import Key, NeedsPins, pack
from semobj.sandbox.program import describe
from semobj.sandbox.unpacking import unpack

Job = Callable[[dict[str, Any]], Any]
Live = bool | Literal["surely"]
_RETURNED, _RAISED, NEEDS_PINS = b"=", b"!", b"?"
_MESSAGE_LIMIT = 4000


@dataclass(frozen=True)
class Task:
    """A job, and how to run it."""

    job: Job
    variables: dict[str, Any]
    timeout: float
    live: Live
    mask: Callable[[dict[str, Any]], None] | None
    hurried: bool = False


def detach() -> None:
    """Cut the child's ties to the user's terminal, kernel, debugger and thread pools."""
    sys.settrace(None)
    sys.setprofile(None)
    threading.settrace(None)  # type: ignore[arg-type, unused-ignore]
    sys.monitoring.clear_tool_id(sys.monitoring.DEBUGGER_ID)
    sys.breakpointhook = lambda *_, **__: None
    sys.dont_write_bytecode = True
    faulthandler.disable()
    signal.set_wakeup_fd(-1)
    # Log handlers hold these very streams, and a kernel's would wait for a thread that is not here.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "__dict__"):
            vars(stream).update(write=len, flush=lambda: None)
    for pool in loaded_classes("concurrent.futures.thread", "ThreadPoolExecutor"):
        pool.submit = _submit_inline
    refusals.expect_symptoms()


def _submit_inline(_: object, call: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
    future: Future[Any] = Future()
    try:
        future.set_result(call(*arguments, **options))
    except Exception as error:
        future.set_exception(error)
    return future


def perform(task: Task, pins: dict[int, object], *, forked: bool, whole: bool = True, key: Key = id) -> bytes:
    """Run the job, and return the reply for `outcome`. See `pack` for the other arguments."""
    try:
        if task.mask:
            task.mask(task.variables)
        overwritten.watched = pins
        return _RETURNED + pack(task.job(task.variables), pins, forked=forked, whole=whole, key=key)
    except NeedsPins:
        return NEEDS_PINS
    except BaseException as error:
        return failure(error)


def failure(error: BaseException) -> bytes:
    """Return the reply that raises this error in the parent."""
    if not isinstance(error, SemobjError):
        error = EvaluationError(describe(error))
    if len(text := str(error)) > _MESSAGE_LIMIT:
        error.args = (f"{text[: _MESSAGE_LIMIT - 200]} ... {text[-200:]}",)
    return _RAISED + pack(error, {}, forked=False)


def outcome(reply: bytes, live: Callable[[int], object]) -> Any:
    """In the parent, return the job's result or raise its error."""
    value = unpack(reply[1:], live)
    if reply[:1] == _RETURNED:
        return value
    raise value if isinstance(value, SemobjError) else EvaluationError("The code sent a broken reply.")


def framed(message: bytes) -> Iterable[bytes]:
    """Return a message with its length in front, so that its reader need not wait for the pipe to close."""
    return len(message).to_bytes(8), message


def unframed(pipe: IO[bytes]) -> bytes | None:
    """Wait for one `framed` message. Return `None` if the pipe closes first."""
    header = pipe.read(8)
    message = pipe.read(length := int.from_bytes(header))
    return message if len(header) == 8 and len(message) == length else None
