"""Choose the model: by explicit settings, else by OPENAI_API_KEY, else the embedded one."""

import functools
import os
from pathlib import Path

from semobj.config import Settings, cache_folder
from semobj.errors import UsageError
from semobj.models.endpoint import OPENAI_URL, Endpoint, origin
from semobj.models.protocol import Model

DEFAULT_HOSTED_MODEL = "gpt-6-luna"


def model_name(settings: Settings) -> str:
    """Return the `model` setting, or what stands in for it. This loads no back end, and never raises."""
    is_hosted = settings.base_url or settings.api_key or _found_key()
    return settings.model or (DEFAULT_HOSTED_MODEL if is_hosted else "local")


def reason_for_choice(settings: Settings) -> str:
    if given := [name for name in ("model", "base_url", "api_key") if getattr(settings, name)]:
        return f"you set {' and '.join(given)}"
    return "OPENAI_API_KEY is set" if _found_key() else "no model, server or key is set"


def choose_model(settings: Settings) -> Model:
    """Return the model for these settings. The same choice gives the same object, and nothing is started."""
    name = settings.model
    found_key = _found_key()
    found_url = os.environ.get("OPENAI_BASE_URL", "").strip()
    server_was_named = bool(settings.base_url or settings.api_key)

    if model_name(settings) == "local":
        return _embedded(cache_folder(), None)
    if name and not settings.base_url and (file := _model_file(name)):
        return _embedded(cache_folder(), file)
    if settings.base_url and not name:
        raise UsageError(
            "base_url is set, but model is not. Name one of that server's models "
            "with semobj.configure(model=...) or SEMOBJ_MODEL."
        )
    if not (server_was_named or found_key or found_url):
        raise UsageError(
            f"The model {name!r} needs a key or a server: set OPENAI_API_KEY, api_key or base_url. "
            'The embedded model, model="local", needs neither.'
        )

    url = settings.base_url or found_url or OPENAI_URL
    is_home_of_found_key = origin(url) == origin(found_url or OPENAI_URL)
    key = settings.api_key or (found_key if is_home_of_found_key else "")
    endpoint = Endpoint(url, model_name(settings), key, is_home_of_found_key)
    api = settings.api or ("responses" if endpoint.is_openai else "chat")
    return _hosted(endpoint, api, ask_first=not (name or server_was_named))


def _found_key() -> str:
    return os.environ.get("OPENAI_API_KEY", "").strip()


def _model_file(name: str) -> Path | None:
    path = os.path.expanduser(name)
    if not (name.lower().endswith(".gguf") or os.path.isabs(path)):
        return None
    if not os.path.isfile(path):
        raise UsageError(f'There is no model file {path}. Give the path of a GGUF file, or model="local".')
    # Links are not followed: in a download cache they lead to files that are named by their checksum.
    return Path(os.path.abspath(path))


@functools.cache
def _embedded(cache: Path, file: Path | None) -> Model:
    from semobj.models.embedded.model import EmbeddedModel

    return EmbeddedModel(cache, file)


@functools.cache
def _hosted(endpoint: Endpoint, api: str, *, ask_first: bool) -> Model:
    from semobj.models import chat, responses
    from semobj.models.hosted import HostedModel

    return HostedModel(endpoint, responses if api == "responses" else chat, ask_first=ask_first)
