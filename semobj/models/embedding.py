"""The small local model that turns texts into vectors, by which source code is ranked."""

import functools
import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semobj.config import cache_folder
from semobj.errors import ModelError
from semobj.models.notice import announce

if TYPE_CHECKING:
    from numpy.typing import NDArray

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_MOST_TOKENS = 128
"""The length that the model was trained on."""


def folder() -> Path:
    """Return where the model's files are, or will be."""
    return cache_folder() / "models" / REPOSITORY.partition("/")[2]


def is_supported() -> bool:
    """Tell whether the engine is installed. It has no wheel for some platforms."""
    return importlib.util.find_spec("onnxruntime") is not None


def is_fetched() -> bool:
    return all((folder() / name).exists() for name in (_TOKENIZER, _WEIGHTS))


def fetch() -> None:
    """Download the model (24 MB) unless it is there, or raise `ModelError`."""
    from filelock import FileLock

    from semobj.models.embedded.download import LOCK, download_files

    try:
        (folder() / _WEIGHTS).parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder() / LOCK):
            if not is_fetched():
                download_files(REPOSITORY, (_TOKENIZER, _WEIGHTS), folder(), room_after=0)
    except OSError as error:
        raise ModelError(
            f"The embedding model cannot be saved: {error}. Set SEMOBJ_CACHE to use another folder."
        ) from None


def embed(texts: Sequence[str], *, download: bool = False) -> NDArray[Any] | None:
    """Return a unit vector for each text, or None if the model is not to be had.

    Pass `download=model.embedded`: whoever uses only a hosted model gets no download unasked.
    """
    if not (is_supported() and (is_fetched() or (download and _fetched_once(folder())))):
        return None
    encoder = _encoder(folder())
    return encoder.vectors(texts) if encoder else None


@functools.cache
def _fetched_once(_: Path) -> bool:
    try:
        fetch()
    except ModelError:
        announce("the embedding model could not be downloaded, so source is ranked by its words.")
    return is_fetched()


@functools.cache
def _encoder(files: Path) -> _Encoder | None:
    try:
        return _Encoder(files)
    except Exception:  # Both libraries raise plain exceptions for a damaged file.
        announce(f"the embedding model does not load, so source is ranked by its words. Delete {files}.")
        return None


class _Encoder:
    """Works on the caller's thread alone, since a thread pool would be dead in a forked child."""

    def __init__(self, files: Path) -> None:
        # Without this, importing the engine starts a thread that reports its use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(files / _TOKENIZER)
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(files / _WEIGHTS, options, ["CPUExecutionProvider"])
        self._vector = functools.lru_cache(maxsize=4096)(self._encoded)

    def vectors(self, texts: Sequence[str]) -> NDArray[Any]:
        import numpy as np

        return np.array([self._vector(text) for text in texts])

    def _encoded(self, text: str) -> Any:
        import numpy as np

        # The tokenizer's batch call would start a pool, and it refuses lone surrogates.
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
