"""The process that `isolation="copy"` spawns. It guards itself, waits for one task, and replies."""

import contextlib
import faulthandler
import gc
import importlib
import io
import os
import pickle
import signal
import sys
import threading
import time
from typing import IO

from semobj.errors import EvaluationError
from semobj.sandbox.audit import install_audit_hook
from semobj.sandbox.child import detach, failure, framed, perform, unframed
from semobj.sandbox.cloning import load_clone
from semobj.sandbox.databases import open_files_read_only
from semobj.sandbox.identity import ATOMS
from semobj.sandbox.placeholders import name_placeholders

STARTED = b"semobj worker\n"
_GRACE = 5


def main() -> None:
    """The arguments are the parent's process id, then the modules that the task is likely to need."""
    parent, *likely = sys.argv[1:]
    requests, replies = (open(os.dup(0), "rb"), open(os.dup(1), "wb"))  # noqa: SIM115
    sink = os.open(os.devnull, os.O_RDWR)
    for number in (0, 1, 2):
        os.dup2(sink, number)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _send(replies, b"\n" + STARTED)
    if sys.platform == "linux":
        from semobj.sandbox.kernel import die_with_parent, kernel_guards

        die_with_parent(int(parent))
        kernel_guards().enforce()
    detach()
    open_files_read_only()
    install_audit_hook()
    # An import runs the user's code, so it comes after the guards.
    for module in ("semobj.sandbox.isolation", *likely):
        with contextlib.suppress(BaseException):
            importlib.import_module(module)
    if (request := unframed(requests)) is not None:
        threading.Thread(target=_exit_at_end_of, args=[requests], daemon=True).start()
        _send(replies, *framed(_serve(io.BytesIO(request), replies)))
    os._exit(0)


def _serve(request: io.BytesIO, replies: IO[bytes]) -> bytes:
    gc.disable()  # Loading makes no garbage.
    try:
        folder, sys.path[:], environment = pickle.load(request)
        os.chdir(folder)
        os.environ.update(environment)
        if sys.platform != "win32":
            time.tzset()
        unpickler = pickle.Unpickler(request)
        _, of_variables = load_clone(unpickler)
        task, copies = load_clone(unpickler)
        name_placeholders(task.variables)
    except BaseException as error:
        _send(replies, *framed(b""))
        return failure(not_copied(error))
    gc.enable()
    detach()  # again, for the modules that were imported since
    # A class of the user's `__main__` was copied too, and a new instance must get the real one.
    kept = {
        place: one
        for place, one in copies.items()
        if issubclass(type(one), type) or (task.live and place in of_variables and type(one) not in ATOMS)
    }
    places = {id(one): place for place, one in kept.items()}
    # This watchdog needs no GIL, so it ends even a long C call that has outlived the parent.
    faulthandler.dump_traceback_later(min(task.timeout, 1e6) + _GRACE, exit=True, file=2)
    _send(replies, *framed(b""))
    return perform(
        task, {id(one): one for one in kept.values()}, forked=False, key=lambda one: places[id(one)]
    )


def not_copied(error: BaseException) -> EvaluationError:
    """Return the error for an object that could not be pickled or loaded."""
    return EvaluationError(
        f"The object could not be copied into the sandbox ({type(error).__name__}: {error}). "
        'Ask about a part of it, or configure isolation="fork" (on Linux) or isolation="none".'
    )


def _send(replies: IO[bytes], *parts: bytes) -> None:
    replies.writelines(parts)
    replies.flush()


def _exit_at_end_of(requests: IO[bytes]) -> None:
    requests.read()
    os._exit(1)
