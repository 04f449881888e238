"""The program that serves one GGUF file until it has been idle for a while.

It runs as a script and imports nothing from semobj. Its first process only starts a second and exits,
so the server is nobody's child: it outlives the kernel that wanted it, and that kernel's Ctrl-C.
"""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any


def detach(arguments: list[str]) -> None:
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    subprocess.Popen(
        [sys.executable, "-P", __file__, "serve", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=sys.stdout,
        stderr=sys.stderr,
        start_new_session=True,
        creationflags=flags,
    )


def serve(state_file: Path, *, idle_seconds: float, **options: Any) -> None:
    # Standard output is the starter's pipe. It gets one line, and whatever the engine prints goes to the log.
    starter = os.dup(1)
    os.dup2(2, 1)
    key = secrets.token_urlsafe(32)
    import xllamacpp

    server = xllamacpp.Server(parameters(key, **options))
    state = json.dumps({"pid": os.getpid(), "url": server.listening_address, "key": key})
    descriptor, draft = tempfile.mkstemp(dir=state_file.parent)  # Only its owner can read such a file.
    with open(descriptor, "w") as stream:
        stream.write(state)
    os.replace(draft, state_file)
    with contextlib.suppress(OSError):  # The starter has left, but another process may want the model.
        os.write(starter, b"ready\n")
    os.close(starter)
    with contextlib.suppress(OSError):  # A removed state file means that nobody can find us.
        _wait_until_idle(server, state_file, state, idle_seconds)
        if state_file.read_text() == state:
            state_file.unlink()
    os._exit(0)  # There is nothing to save, and the engine's own shutdown waits for open connections.


def parameters(key: str, *, model: str, prefixes: str, context: int, cache_mib: int) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = model
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.ui = False
    params.verbosity = 1
    params.endpoint_metrics = True
    params.n_ctx = context
    params.n_parallel = 1
    params.n_gpu_layers = -1  # As many as fit.
    params.cache_ram_mib = cache_mib
    params.slot_save_path = os.path.join(prefixes, "")
    # The engine looks into its prompt cache only when the last prompt covers less than this share of the
    # new one. At its default of 0.1, two objects behind the same instructions would be read again each time.
    params.slot_prompt_similarity = 0.9
    if all(device["name"] in ("CPU", "BLAS") for device in xllamacpp.get_device_info()):
        # A request can be cancelled only between batches, and a CPU gains little from large ones.
        params.n_batch = params.n_ubatch = 32
    return params


def _wait_until_idle(server: Any, state_file: Path, state: str, idle_seconds: float) -> None:
    last_activity, last_change = None, time.monotonic()
    while state_file.read_text() == state:
        # Clients touch the state file before a request, so the server does not leave just then.
        metrics = server.handle_metrics()
        activity = metrics, state_file.stat().st_mtime_ns
        if activity != last_activity or "requests_processing 0" not in metrics:
            last_activity, last_change = activity, time.monotonic()
        elif time.monotonic() - last_change > idle_seconds:
            return
        time.sleep(min(2, idle_seconds / 4))


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(Path(sys.argv[2]), **json.loads(sys.argv[3]))
    else:
        detach(sys.argv[1:])
