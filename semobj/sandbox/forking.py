"""`isolation="fork"`: each job runs in a guarded copy-on-write child. Linux only."""

import contextlib
import gc
import math
import os
import select
import signal
import sqlite3
import threading
import time
import warnings
from collections.abc import Iterator, Mapping, MappingView, Sequence, Set, Sized
from itertools import compress, count
from pathlib import Path
from typing import Any, NoReturn

from semobj.errors import EvaluationError
from semobj.objects.kinds import is_library_class, is_scalar_class, per_class
from semobj.sandbox.audit import install_audit_hook
from semobj.sandbox.child import NEEDS_PINS, Task, detach, failure, framed, outcome, perform
from semobj.sandbox.databases import (
    connections_among,
    flush_privately,
    guard_connection,
    open_files_read_only,
)
from semobj.sandbox.identity import reachable
from semobj.sandbox.kernel import KernelGuards, die_with_parent, kernel_guards
from semobj.sandbox.limits import Deadlocked, crashed, timed_out, total_memory
from semobj.sandbox.unsharing import cap_memory, make_mappings_private, replace_descriptors

_LOOK_EVERY = 0.1
_PROGRAMS_KEPT = 256
_pins_needed: dict[int, float] = {}
"""By the hash of a program, how many of the nearest objects its last result needed."""
_forking = threading.Lock()
"""filelock refuses a fork while another thread is in the middle of one."""
_FUTEX = {"x86_64": "202", "aarch64": "98"}.get(os.uname().machine)


def run_forked(task: Task, nearby: dict[int, object], whole: bool, code: str | None) -> Any:
    """Run the task in a child. `nearby` and `whole` are a `glance` at its variables."""
    connections = connections_among(nearby.values())
    for kind in set(map(type, nearby.values())):
        _classify(kind)
    # An id is only sure to name the same object in both processes if that object is held across the fork.
    # Holding a large graph is slow, so the job runs with its near part, and again only if it needs more.
    if whole or not task.live:
        pins = nearby if task.live else {}
        return outcome(_reply_of_child(task, pins, connections, whole=True), pins.__getitem__)
    needed = math.inf if task.live == "surely" else _pins_needed.get(hash(code), 0)
    pins = reachable(task.variables.values(), needed) if needed else nearby
    if (reply := _reply_of_child(task, pins, connections, whole=len(pins) < needed)) != NEEDS_PINS:
        return outcome(reply, pins.__getitem__)
    pins = reachable(task.variables.values())
    used: dict[int, object] = {}
    reply = _reply_of_child(task, pins, connections, whole=True)
    value = outcome(reply, lambda key: used.setdefault(key, pins[key]))
    if code:
        farthest = max(compress(count(1), map(used.__contains__, pins)), default=0)
        _pins_needed[hash(code)] = farthest if farthest > needed else math.inf
        for oldest in list(_pins_needed)[:-_PROGRAMS_KEPT]:
            _pins_needed.pop(oldest, None)
    return value


@per_class
def _classify(kind: type) -> None:
    """Fill the caches that jobs consult. What a child works out is lost with it, and costs milliseconds."""
    is_scalar_class(kind)
    is_library_class(kind)
    for abstract in (Iterator, Mapping, MappingView, Sequence, Set, Sized):
        issubclass(kind, abstract)


def _reply_of_child(
    task: Task, pins: dict[int, object], connections: list[sqlite3.Connection], *, whole: bool
) -> bytes:
    guards, parent, pid = kernel_guards(), os.getpid(), 0
    total_memory()  # cached here for every child
    # A child that deadlocks is noticed and stopped.
    warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning, __name__)
    with contextlib.ExitStack() as cleanup:
        try:
            with _interrupt_deferred():
                reader, writer = os.pipe()
                cleanup.callback(os.close, reader)
                try:
                    with _forking:
                        pid = os.fork()
                    if pid == 0:
                        _be_child(task, pins, whole, connections, guards, parent, writer)
                finally:
                    os.close(writer)
            reply = _receive(reader, pid, task.timeout)
            # Freeing a child's memory takes a quarter of a short job's time. Its locks go only after that.
            if task.hurried and reply is not None and not connections:
                with _interrupt_deferred(), contextlib.suppress(RuntimeError):  # no thread can be started
                    threading.Thread(target=_stop, args=[pid], daemon=True).start()
                    pid = 0
        except OSError as error:
            raise EvaluationError(f"The system could not start a process for the code: {error}.") from error
        finally:
            exit_code = _stop(pid) if pid else None
    if reply is None:
        raise crashed(exit_code)
    return reply


def _be_child(
    task: Task,
    pins: dict[int, object],
    whole: bool,
    connections: list[sqlite3.Connection],
    guards: KernelGuards,
    parent: int,
    writer: int,
) -> NoReturn:
    try:
        gc.freeze()  # The parent's garbage is not ours to finalize, and visiting it would copy its pages.
        try:
            die_with_parent(parent)
            detach()
            make_mappings_private()
            cap_memory()
            replaced = replace_descriptors(keep=(writer, guards.files.fileno() if guards.files else -1))
            guards.enforce()
            for connection in connections:
                guard_connection(connection)
            open_files_read_only()
            flush_privately()
            install_audit_hook(replaced)
        except Exception as error:
            reply = failure(
                EvaluationError(f'The sandbox could not be set up ({error}). Try isolation="copy".')
            )
        else:
            reply = perform(task, pins, forked=True, whole=whole)
        with open(writer, "wb") as pipe:
            pipe.writelines(framed(reply))
    finally:
        os._exit(0)


def _receive(reader: int, pid: int, timeout: float) -> bytes | None:
    """Return the child's reply, or `None` if it ended without one."""
    deadline = time.monotonic() + timeout
    poller = select.poll()
    poller.register(reader, select.POLLIN)
    received, stuck_looks = bytearray(), 0
    while len(received) < 8 + int.from_bytes(received[:8]):
        if (left := deadline - time.monotonic()) <= 0:
            raise timed_out(timeout)
        if not poller.poll(1000 * min(left, _LOOK_EVERY)):
            stuck_looks = stuck_looks + 1 if _is_stuck(pid) else 0
            if stuck_looks == 3:
                raise Deadlocked
        elif chunk := os.read(reader, 1 << 16):
            received += chunk
        else:
            return None
    return bytes(received[8:])


def _is_stuck(pid: int) -> bool:
    """Tell whether every thread waits on a lock with no time limit, which only a thread could release."""
    try:
        calls = [path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/syscall")]
    except OSError:
        return False
    return bool(calls) and all(call[:1] == [_FUTEX] and call[4] == "0x0" for call in calls)


def _stop(pid: int) -> int | None:
    # A program that ignores SIGCHLD has its children reaped for it.
    with _interrupt_deferred(), contextlib.suppress(ProcessLookupError, ChildProcessError):
        os.kill(pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return None


@contextlib.contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Hold back Ctrl-C, which between `fork` and storing its result would lose the child."""
    if threading.current_thread() is not threading.main_thread() or not signal.getsignal(signal.SIGINT):
        yield
        return
    interrupts = []
    handler = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if interrupts:
            signal.raise_signal(signal.SIGINT)
