"""`isolation="copy"`: each job runs in a freshly spawned worker, on a pickled copy of its variables."""

import contextlib
import functools
import os
import pickle
import queue
import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import psutil

from semobj.errors import EvaluationError
from semobj.sandbox.child import Task, framed, outcome, unframed
from semobj.sandbox.cloning import clone
from semobj.sandbox.limits import crashed, memory_allowance, timed_out
from semobj.sandbox.worker import STARTED, not_copied

_LOOK_EVERY = 0.05
_LOAD_SECONDS = 120
# What Python and its libraries need in order to start. The rest arrives with the task, and can be masked.
_STARTUP_VARIABLES = re.compile(
    r"PATH|HOME|LANG|LC_\w+|SYSTEMROOT|USERPROFILE|APPDATA|PYTHON(HOME|UTF8|HASHSEED|PYCACHEPREFIX)|(DY)?LD_LIBRARY_PATH"
    r"|\w+_(NUM|MAX)_THREADS"
)
_spares: defaultdict[int, list[_Worker]] = defaultdict(list)  # by process, as a fork cannot use its parent's


class _Worker:
    """A process, and the thread that talks to it. Linux ties the process's life to that thread."""

    def __init__(self, likely_modules: Iterable[str] = ()) -> None:
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes | EvaluationError] = queue.SimpleQueue()
        self._spawned = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(
            target=self._talk, args=[sorted(likely_modules)], name="semobj worker", daemon=True
        )
        self._thread.start()

    def _talk(self, likely_modules: list[str]) -> None:
        environment = {
            name: value for name, value in os.environ.items() if _STARTUP_VARIABLES.fullmatch(name)
        }
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        program = "from semobj.sandbox.worker import main; main()"
        try:
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-c", program, str(os.getpid()), *likely_modules],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            self._replies.put(EvaluationError(f"The system could not start a process for the code: {error}."))
            return
        finally:
            self._spawned.set()
        assert process.stdin and process.stdout
        last_words = b""
        with contextlib.suppress(OSError), process:  # The worker may be gone at any point.
            while (line := process.stdout.readline()) not in (STARTED, b""):
                last_words = line.strip()
            if line and (request := self._requests.get()):
                process.stdin.writelines(framed(request))
                process.stdin.flush()
                while (reply := unframed(process.stdout)) is not None:
                    self._replies.put(reply)
        reason = last_words.decode(errors="replace")
        failed = EvaluationError(f"The sandbox's process could not start: {reason}")
        self._replies.put(failed if reason else crashed(process.returncode))

    def is_ready(self) -> bool:
        self._spawned.wait()
        return self._process is not None and self._process.poll() is None

    def ask(self, request: bytes, timeout: float) -> bytes:
        self._requests.put(request)
        # Starting and loading are not the code's doing, so its time begins with the first, empty reply.
        self._next_reply(max(timeout, _LOAD_SECONDS), psutil.virtual_memory().total)
        resident = self._resident()
        return self._next_reply(timeout, resident + memory_allowance(resident))

    def _next_reply(self, seconds: float, memory_cap: int) -> bytes:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                if isinstance(reply := self._replies.get(timeout=min(left, _LOOK_EVERY)), EvaluationError):
                    raise reply
                return reply
            if self._resident() > memory_cap:
                raise EvaluationError("MemoryError: the code needs more memory than an evaluation may take")
        raise timed_out(seconds)

    def _resident(self) -> int:
        with contextlib.suppress(psutil.Error):
            if self._process:  # On Windows, a virtual environment's Python is a launcher with a child.
                process = psutil.Process(self._process.pid)
                family = [process, *(process.children() if sys.platform == "win32" else ())]
                return sum(one.memory_info().rss for one in family)
        return 0

    def stop(self) -> None:
        self._requests.put(None)
        self._spawned.wait()
        if self._process:
            self._process.kill()
        self._thread.join()


def run_copied(task: Task) -> Any:
    """Run the task in a worker, and start the next one, so that it is warm when it is needed."""
    spares = _spares[os.getpid()]
    worker = _take(spares)
    try:
        try:
            cloner = clone(list(task.variables.values()), task)
            setting = pickle.dumps((os.getcwd(), sys.path, dict(os.environ)))
        except Exception as error:
            raise not_copied(error) from error
        reply = worker.ask(setting + cloner.output.getvalue(), task.timeout)
    finally:
        worker.stop()
    if not spares:
        spares.append(_Worker(cloner.modules & sys.modules.keys() - {"__main__"}))
    originals = functools.cache(lambda: dict(cloner.memo.copy().values()))
    return outcome(reply, lambda place: originals()[place])


def _take(spares: list[_Worker]) -> _Worker:
    with contextlib.suppress(IndexError):
        while not (spare := spares.pop()).is_ready():
            spare.stop()
        return spare
    return _Worker()
