"""The embedded back end: SmolLM3-3B, or a GGUF file of the user's choice, on llama.cpp."""

import contextlib
import importlib.util
import time
from collections.abc import Generator
from pathlib import Path

import httpx2

from semobj.errors import ModelError
from semobj.models.embedded import download
from semobj.models.embedded.engine import Engine
from semobj.models.embedded.generation import Generation
from semobj.models.embedded.server import USE_A_SERVER, Running, Server
from semobj.models.exchange import exchange
from semobj.models.notice import announce
from semobj.models.protocol import Delta, Reply, Request


def require_engine() -> None:
    if importlib.util.find_spec("xllamacpp") is None:
        raise ModelError(
            "The embedded model's engine, xllamacpp, is not installed; some platforms have no wheel of it. "
            f"Build it with pip install xllamacpp, or {USE_A_SERVER}."
        )


class EmbeddedModel:
    """Runs `file`, or else the default model, which it keeps under the folder `cache`."""

    embedded = True

    def __init__(self, cache: Path, file: Path | None = None) -> None:
        self._cache = cache
        self._chosen_file = file
        self._announced = False

    @property
    def file(self) -> Path:
        """Where the model file is, or is expected to be once it has been downloaded."""
        return self._chosen_file or download.default_file(self._cache / "models")

    @property
    def name(self) -> str:
        return self.file.stem

    def prepare(self) -> None:
        self._serve()

    def complete(self, request: Request, seconds: float) -> Generator[Delta, None, Reply]:
        running = self._serve()
        server = Server(self.file, self._cache)
        smollm3 = b"smollm3" in self._header()
        pieces = exchange(
            lambda client: Generation(
                Engine(client, running, server.turn, server.prefixes), request, smollm3=smollm3
            ).run(),
            time.monotonic() + seconds,
            use_proxy=False,
        )
        try:
            with contextlib.closing(pieces):
                while not isinstance(piece := next(pieces), Reply):
                    yield piece
                return piece
        except TimeoutError:
            raise ModelError(
                f"The embedded model did not finish within {seconds:.0f} s. "
                f"Allow it longer with semobj.configure(max_seconds=...), or {USE_A_SERVER}."
            ) from None
        except httpx2.TransportError:
            raise ModelError(
                "The embedded model's server stopped, perhaps for lack of memory. Ask again to restart it."
            ) from None

    def _serve(self) -> Running:
        require_engine()
        if not self._announced:
            self._announced = True
            name = self.name if self._chosen_file or self.file.exists() else "SmolLM3-3B"
            announce(f"using the embedded model {name}. Your data stays on this machine.")
        try:
            if not self._chosen_file:
                download.fetch_default(self._cache / "models")
            if not self._header().startswith(b"GGUF"):
                raise ModelError(f"{self.file} is not a GGUF model file. Delete it, or choose another model.")
            return Server(self.file, self._cache).find_or_start()
        except OSError as error:
            raise ModelError(
                f"The embedded model cannot be set up: {error}. "
                f"Its files go to {self._cache}; set SEMOBJ_CACHE to use another folder."
            ) from None

    def _header(self) -> bytes:
        """Return the start of the file, which names its format and architecture."""
        with self.file.open("rb") as stream:
            return stream.read(80)
