"""`semobj doctor`: what is in use, what protects the user, and whether it works."""

import importlib.metadata
import os
import platform
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from semobj import api, config, recipes
from semobj.errors import EvaluationError, SemobjError, UsageError
from semobj.frontends.mcp_extra import require_sdk
from semobj.models import embedding
from semobj.models.choice import choose_model, reason_for_choice
from semobj.models.embedded.download import size_text
from semobj.models.embedded.model import EmbeddedModel, require_engine
from semobj.models.files import bytes_in
from semobj.models.hosted import HostedModel
from semobj.models.protocol import Message, Model, Request
from semobj.plaintext import visible
from semobj.sandbox.isolation import guards_in_force, mode_for

_REQUEST_SECONDS = 60


class _Finding(NamedTuple):
    topic: str
    text: str
    is_fault: bool = False


def main() -> int:
    """Print each finding as it is made, and return 1 if any is a fault."""
    version = importlib.metadata.version("semobj")
    print(f"semobj {version}, Python {platform.python_version()}, {platform.system()} {platform.machine()}")
    faults = 0
    for topic, text, is_fault in _findings():
        print(f"{topic:11} {'FAULT: ' if is_fault else ''}{visible(text)}", flush=True)
        faults += is_fault
    print(f"\n{faults} to mend." if faults else "\nNo faults.")
    return int(faults > 0)


def _findings() -> Iterator[_Finding]:
    try:
        settings = config.current()
    except UsageError as error:
        yield _Finding("Settings", str(error), is_fault=True)
        return
    model = _checked("Model", lambda: _model(settings))
    yield model
    if not model.is_fault:
        yield _Finding("Your data", _destination(choose_model(settings), settings))
    yield _checked("Isolation", lambda: _isolation(settings))
    yield _Finding("Guards", _guards())
    yield _folder("Model files", config.cache_folder(), "SEMOBJ_CACHE")
    yield _folder("Your files", config.home_folder(), "SEMOBJ_HOME")
    yield _checked("Recipes", recipes.status)
    yield _Finding("Ranking", _ranking())
    yield _checked("MCP", _mcp)._replace(is_fault=False)
    if not model.is_fault:
        yield _checked("Request", lambda: _request(choose_model(settings)))


def _checked(topic: str, check: Callable[[], str]) -> _Finding:
    try:
        return _Finding(topic, check())
    except SemobjError as error:
        return _Finding(topic, str(error), is_fault=True)


def _model(settings: config.Settings) -> str:
    model = choose_model(settings)
    if isinstance(model, HostedModel):
        place = f"at {model.endpoint.host}"
    else:
        require_engine()
        place = "(embedded)"
    return f"{model.name} {place}, because {reason_for_choice(settings)}."


def _destination(model: Model, settings: config.Settings) -> str:
    if not isinstance(model, HostedModel):
        return "stays on this machine."
    endpoint = model.endpoint
    shared = "the structure of objects" if settings.share == "structure" else "sketches, source and results"
    route = ""
    if endpoint.is_loopback:
        route = ", on this machine"
    elif endpoint.url.lower().startswith("http:"):
        route = ", UNENCRYPTED"
    return f"questions and {shared} go to {endpoint.host}{route}. Secrets are masked."


def _isolation(settings: config.Settings) -> str:
    if (mode := mode_for({}, settings)) == "none":
        return "none: code runs on your objects once you approve it. Unset SEMOBJ_ISOLATION to isolate it."
    numbers = [1, 2, 3]
    if api.evaluate(numbers, "obj.pop()") != 3 or numbers != [1, 2, 3]:
        raise EvaluationError(f"{mode} let a trial change through. Set SEMOBJ_ISOLATION to another kind.")
    return f"{mode}. A trial change did not reach its object."


def _guards() -> str:
    guards = guards_in_force()
    if "seccomp" in guards:
        return f"{', '.join(guards)}. Objects, files, processes and the network are protected."
    return f"{', '.join(guards)}. Objects are protected; files and the network only from Python code."


def _folder(topic: str, folder: Path, variable: str) -> _Finding:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        return _Finding(
            topic, f"{folder} cannot be written. Set {variable} to another folder.", is_fault=True
        )
    return _Finding(topic, f"{folder} ({size_text(bytes_in(folder))}); {variable} moves it.")


def _ranking() -> str:
    if not embedding.is_supported():
        return "source is ranked by its words, since onnxruntime is not installed."
    if not embedding.is_fetched():
        return "source is ranked by its words. To rank it by meaning too, run: semobj fetch embedding"
    return "source is ranked by its words and their meaning."


def _mcp() -> str:
    require_sdk()
    return "installed."


def _request(model: Model) -> str:
    if isinstance(model, EmbeddedModel) and not model.file.exists():
        return "not tried. The model is downloaded by the first question, or now by: semobj fetch"
    model.prepare()
    request = Request(messages=(Message("user", "Reply with the word OK."),), max_tokens=16)
    started = time.monotonic()
    list(model.complete(request, _REQUEST_SECONDS))
    return f"answered in {time.monotonic() - started:.1f} s."
