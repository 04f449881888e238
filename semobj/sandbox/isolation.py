"""Running a job where it cannot change the caller's objects."""

from __future__ import annotations

import importlib
import importlib.util
import io
import os
import pickle
import signal
from collections.abc import Callable, Mapping
from multiprocessing import Pipe
from typing import Any, Literal, TypeVar, cast

from semobj.config import Settings
from semobj.errors import EvaluationError, SemobjError
from semobj.sandbox.identity import reachable

T = TypeVar("T")
Mode = Literal["fork", "copy", "none"]


def mode_for(variables: Mapping[str, object], settings: Settings) -> Mode:
    """Return the kind of isolation that these variables get."""
    return "fork"


def run_isolated(
    job: Callable[[dict[str, Any]], T],
    variables: Mapping[str, object],
    settings: Settings,
    *,
    live: bool = False,
    masked: bool = True,
    code: str | None = None,
) -> T:
    """Run `job` on a private view of the variables and return its result."""
    pins = reachable(variables.values()) if live else {}

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            return id(value) if id(value) in pins else None

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: int) -> object:
            return pins[key]

    ours, theirs = Pipe(duplex=False)
    if (pid := os.fork()) == 0:
        try:
            packed = io.BytesIO()
            try:
                view = dict(variables)
                if masked and importlib.util.find_spec("semobj.sandbox.masking"):
                    importlib.import_module("semobj.sandbox.masking").mask_secrets(view)
                Packer(packed).dump((job(view), None))
            except Exception as error:
                failure = error if isinstance(error, SemobjError) else EvaluationError(repr(error))
                packed = io.BytesIO(pickle.dumps((None, failure)))
            theirs.send_bytes(packed.getvalue())
        finally:
            os._exit(0)
    theirs.close()
    try:
        if not ours.poll(settings.timeout):
            raise EvaluationError(f"The code ran out of time after {settings.timeout:g} s.")
        result, raised = Unpacker(io.BytesIO(ours.recv_bytes())).load()
    except EOFError:
        raise EvaluationError("The code crashed.") from None
    finally:
        ours.close()
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    if raised:
        raise raised
    return cast(T, result)
