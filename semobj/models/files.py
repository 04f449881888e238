"""The model files that semobj downloads: finding, measuring and removing them."""

import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from semobj.config import cache_folder
from semobj.errors import ModelError
from semobj.models import embedding
from semobj.models.embedded import download
from semobj.models.embedded.server import Server


def bytes_in(path: Path) -> int:
    """Return the size of a file, or of all that a folder holds."""
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def remove_chat_model() -> int:
    """Stop and delete the default model, and return the bytes freed. The user's own files stay."""
    folder = cache_folder() / "models"
    files = [folder / download.READY_FILE, folder / download.CONVERTED_FILE]
    for file in filter(Path.exists, files):
        Server(file, cache_folder()).stop()
    prefixes = [file for file in cache_folder().glob("prefixes/*") if file.suffix in (".kv", ".draft")]
    return _remove(folder, [*files, folder / download.STAGING, *prefixes])


def remove_embedding_model() -> int:
    folder = embedding.folder()
    return _remove(folder, [path for path in folder.glob("*") if path.name != download.LOCK])


def _remove(folder: Path, paths: list[Path]) -> int:
    if not (paths := [path for path in paths if path.exists()]):
        return 0
    try:
        with FileLock(folder / download.LOCK, blocking=False):
            freed = sum(map(bytes_in, paths))
            for path in paths:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    except Timeout:
        raise ModelError("Another process is downloading the model. Stop it, and try again.") from None
    except OSError as error:
        raise ModelError(f"Cannot remove {error.filename}: {error.strerror}. Delete it by hand.") from None
    return freed
