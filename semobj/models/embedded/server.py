"""Find the running server of a model file, or start one. All of a user's processes share it."""

import contextlib
import hashlib
import json
import os
import platform
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from filelock import FileLock

from semobj.errors import ModelError
from semobj.models.embedded.prefixes import Prefixes

CONTEXT_TOKENS = 8192
IDLE_SECONDS = 15 * 60
USE_A_SERVER = "use a model server: semobj.configure(base_url=..., model=...)"

_WORKING_BYTES = 10**9  # The context and the engine's buffers, on top of the weights.
_PROMPT_CACHE_MIB = 2048
# A thread that spins for long keeps its core from the one it waits for, as soon as another program is busy.
BRIEF_SPIN = {"GOMP_SPINCOUNT": "500"}


@dataclass(frozen=True)
class Running:
    """A server that was alive a moment ago."""

    pid: int
    url: str
    key: str = field(repr=False)


def spare_memory(model_bytes: int) -> int:
    """Return the bytes that a model of this size leaves free, or raise if it does not fit."""
    needed, free = model_bytes + _WORKING_BYTES, psutil.virtual_memory().available
    if free < needed:
        raise ModelError(
            f"The embedded model needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            f"Close other programs, or {USE_A_SERVER}."
        )
    return free - needed


class Server:
    """The server of one model file, known through a state file under the folder `cache`."""

    def __init__(self, model: Path, cache: Path) -> None:
        self._model = model
        self.prefixes = Prefixes(cache / "prefixes", model)
        # A replaced model file needs a new server, and so does each machine that shares a home folder.
        identity = repr((str(model), model.stat().st_mtime_ns, platform.node()))
        self.state_file = cache / "servers" / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.json"
        self.turn = FileLock(self.state_file.with_suffix(".turn"))

    def find(self) -> Running | None:
        """Return the server if it runs. A dead one's port may be anyone's, and must not get the key."""
        with contextlib.suppress(OSError, ValueError, TypeError, psutil.Error):
            running = Running(**json.loads(self.state_file.read_bytes()))
            if str(self.state_file) in psutil.Process(running.pid).cmdline():
                os.utime(self.state_file)
                return running
        return None

    def find_or_start(self) -> Running:
        if running := self.find():
            return running
        self.state_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.state_file.with_suffix(".lock")):
            return self.find() or self._start()

    def stop(self) -> None:
        """End the server, which has nothing to save, and wait until it has let go of its files."""
        if running := self.find():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(running.pid)
                process.kill()
                process.wait(2)
        self.state_file.unlink(missing_ok=True)

    def _start(self) -> Running:
        spare = spare_memory(self._model.stat().st_size)
        options = {
            "model": str(self._model),
            "prefixes": str(self.prefixes.folder),
            "context": CONTEXT_TOKENS,
            "cache_mib": min(_PROMPT_CACHE_MIB, spare // 2 // 2**20),
            "idle_seconds": IDLE_SECONDS,
        }
        daemon = Path(__file__).with_name("daemon.py")
        log_file = self.state_file.with_suffix(".log")
        self.state_file.unlink(missing_ok=True)
        with (
            log_file.open("wb") as log,
            subprocess.Popen(
                [sys.executable, "-P", daemon, self.state_file, json.dumps(options)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.state_file.anchor,
                env=os.environ | BRIEF_SPIN,
            ) as launcher,
        ):
            assert launcher.stdout
            launcher.stdout.readline()  # Returns when the server is ready, or dead.
        if running := self.find():
            return running
        last_words = log_file.read_text(errors="replace").strip().rpartition("\n")[2][:200]
        raise ModelError(
            f"The embedded model did not start ({last_words or 'killed, perhaps for lack of memory'}). "
            f"See {log_file}. If {self._model} is damaged, delete it; or {USE_A_SERVER}."
        )
