"""Size a text in tokens, at once and without the network."""

import functools
import hashlib
import importlib.util
import os
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tiktoken

_TABLE_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
_TABLE_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
_USUAL_TOKEN = re.compile(r"[ _.]?[A-Z]?[a-z]{1,8}| ?[A-Z]{1,4}|\d{1,3}| ?[!-/:-@\[-`{-~]{1,2}\n*|\s{1,16}|.")
_LONGEST_TOKEN = re.compile(r"[^\w\n]?_?[^\W\d_]+|\d{1,3}|[^\w\s]+")


def count_tokens(text: str) -> int:
    """Count with tiktoken if its table is already on disk, and estimate otherwise."""
    encoding = _encoding(_table_folder())
    return len(encoding.encode_ordinary(text) if encoding else _USUAL_TOKEN.findall(text))


def fewest_tokens(text: str) -> int:
    """Return a count that no usual tokenizer goes under, since they all split text at these points."""
    return len(_LONGEST_TOKEN.findall(text))


def _table_folder() -> str:
    default = os.path.join(tempfile.gettempdir(), "data-gym-cache")
    return os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR", default))


@functools.cache
def _encoding(folder: str) -> tiktoken.Encoding | None:
    if importlib.util.find_spec("tiktoken") is None:  # It has no wheel for some platforms.
        return None
    # tiktoken downloads a missing or damaged table with no time-out, and has no way to ask first.
    table = Path(folder, hashlib.sha1(_TABLE_URL.encode()).hexdigest())
    try:
        if not folder or hashlib.sha256(table.read_bytes()).hexdigest() != _TABLE_SHA256:
            return None
    except OSError:
        return None
    import tiktoken

    return tiktoken.get_encoding("o200k_base")
