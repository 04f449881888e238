"""Choose the model: by explicit settings, else by OPENAI_API_KEY, else the embedded one."""

from __future__ import annotations

import functools
from pathlib import Path

from semobj.config import Settings, cache_folder
from semobj.errors import UsageError
from semobj.models.protocol import Model


def choose_model(settings: Settings) -> Model:
    """Return the model for these settings. Equal settings give the same object, and nothing is started."""
    if settings.model in (None, "local"):
        return _embedded(cache_folder(), None)
    file = Path(str(settings.model)).expanduser().resolve()
    if not file.is_file():
        raise UsageError(f"There is no model file {file}.")
    return _embedded(cache_folder(), file)


@functools.cache
def _embedded(cache: Path, file: Path | None) -> Model:
    from semobj.models.embedded.model import EmbeddedModel

    return EmbeddedModel(cache, file)
