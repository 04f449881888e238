"""Having the embedded model read a subject's sketch while its question is still being typed."""

import contextlib
import dataclasses
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence

from semobj.agent.profiles import profile_for
from semobj.agent.question import Question, Turn
from semobj.config import Settings
from semobj.errors import SemobjError
from semobj.models.protocol import Model
from semobj.tools.workbench import Workbench

_READER = """
import pickle, sys
model, request, seconds = pickle.load(sys.stdin.buffer)
for _ in model.complete(request, seconds):
    pass
"""


@contextlib.contextmanager
def reading_ahead(
    model: Model, settings: Settings, variables: Mapping[str, object], turns: Sequence[Turn]
) -> Iterator[None]:
    """Fill the model's prompt cache with all that comes before the next question, until the block is left.

    It does nothing for a hosted model, which would charge for it, nor before the model is downloaded.
    The request is sent by a process of its own, which can be stopped at once and leaves no thread behind.
    """
    from semobj.models.embedded.model import EmbeddedModel  # It loads an HTTP client.

    with contextlib.ExitStack() as stack:
        if isinstance(model, EmbeddedModel) and model.file.exists():
            # The question itself will meet the same fault, and report it.
            with contextlib.suppress(SemobjError, OSError):
                stack.enter_context(_reading(_order(model, settings, variables, turns)))
        yield


def _order(model: Model, settings: Settings, variables: Mapping[str, object], turns: Sequence[Turn]) -> bytes:
    profile = profile_for(settings, model)
    bench = Workbench(variables, settings, "", profile.sketch_room)
    request = profile.strategy(profile, bench, Question("?"), turns).next_request()
    request = dataclasses.replace(request, max_tokens=1, grammar="", prefill="")
    return pickle.dumps((model, request, settings.max_seconds))


@contextlib.contextmanager
def _reading(order: bytes) -> Iterator[None]:
    reader = subprocess.Popen(
        [sys.executable, "-P", "-c", _READER],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
    )
    # The order may be larger than a pipe, and the user must not wait until the reader has started.
    feeder = threading.Thread(target=reader.communicate, args=[order], daemon=True)
    feeder.start()
    try:
        yield
    finally:
        reader.kill()
        feeder.join()
