"""Fetch the default model from the Hugging Face hub, once."""

import errno
import hashlib
import math
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import httpx2
from filelock import FileLock, Timeout
from tqdm import tqdm

from semobj.config import LONGEST_WAIT
from semobj.errors import ModelError
from semobj.models.embedded.server import USE_A_SERVER, spare_memory
from semobj.models.notice import announce

READY_REPOSITORY = "ggml-org/SmolLM3-3B-GGUF"
READY_FILE = "SmolLM3-Q4_K_M.gguf"
SOURCE_REPOSITORY = "HuggingFaceTB/SmolLM3-3B"
SOURCE_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model-00001-of-00002.safetensors",
    "model-00002-of-00002.safetensors",
)
CONVERTED_FILE = "SmolLM3-3B-Q4_0.gguf"
LOCK = "download.lock"
STAGING = "downloading"

_MODEL_BYTES = 1_920_000_000  # Either file, near enough.


class DownloadRefused(ModelError):
    """The hub was reached, and will not serve the model."""


class _Progress(tqdm):  # type: ignore[type-arg]
    """A text bar, which needs no widgets in a notebook and leaves no thread in a process that will fork."""

    monitor_interval = 0


@dataclass(frozen=True)
class _Remote:
    """A file on the hub, and where it goes."""

    url: str
    size: int
    etag: str
    target: Path

    @property
    def partial(self) -> Path:
        # Named after the version, so that a file which changed on the hub is not resumed.
        version = hashlib.sha256(self.etag.encode()).hexdigest()[:12]
        return self.target.with_name(f"{self.target.name}.{version}.part")

    @property
    def missing(self) -> int:
        if self.target.exists():
            return 0
        return self.size - (self.partial.stat().st_size if self.partial.exists() else 0)


def default_file(folder: Path) -> Path:
    """Return the default model's file in `folder`, which may not be there yet."""
    converted = folder / CONVERTED_FILE
    return converted if converted.exists() else folder / READY_FILE


def fetch_default(folder: Path) -> None:
    """Make sure that `default_file(folder)` exists. Once it does, this uses no network."""
    if default_file(folder).exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        announce("waiting for another process, which is downloading the model.")
        lock.acquire()
    try:
        if not default_file(folder).exists():
            spare_memory(_MODEL_BYTES)  # Nobody should wait for a model that then cannot start.
            _fetch(folder)
    finally:
        lock.release()


def _fetch(folder: Path) -> None:
    staging = folder / STAGING
    staging.mkdir(exist_ok=True)
    try:
        download_files(READY_REPOSITORY, (READY_FILE,), staging, room_after=0)
        (staging / READY_FILE).replace(folder / READY_FILE)
    except DownloadRefused:
        from semobj.models.embedded.convert import convert

        announce(f"the hub does not serve {READY_FILE}, so the publisher's weights will be converted here.")
        download_files(SOURCE_REPOSITORY, SOURCE_FILES, staging, room_after=_MODEL_BYTES)
        with _Progress(desc="Converting", total=100, unit="%") as bar:
            convert(staging, folder / CONVERTED_FILE, lambda share: bar.update(int(100 * share) - bar.n))
    shutil.rmtree(staging)


def download_files(repository: str, names: tuple[str, ...], folder: Path, *, room_after: int) -> None:
    """Download what `folder` lacks of these files, if that leaves `room_after` bytes of the disk free."""
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

    try:
        files = [_look_up(repository, name, folder) for name in names]
        missing, total = sum(file.missing for file in files), sum(file.size for file in files)
        _check_disk(folder, missing + room_after)
        size = size_text(total) if missing == total else f"the last {size_text(missing)}"
        announce(f"downloading {repository} ({size}) to {folder.parent}. If interrupted, it resumes.")
        for file in files:
            if not file.target.exists():
                _transfer(file)
    except HfHubHTTPError as error:
        status = error.response.status_code
        if status in (401, 403, 404, 410, 451):
            raise DownloadRefused(
                f"The hub refuses to serve {repository} (HTTP {status}). "
                f"Name a GGUF file that you have in semobj.configure(model=...), or {USE_A_SERVER}."
            ) from None
        raise _unreachable(f"HTTP {status}") from None
    except (httpx2.HTTPError, OfflineModeIsEnabled) as error:
        raise _unreachable(str(error) or type(error).__name__) from None


def _look_up(repository: str, name: str, folder: Path) -> _Remote:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    url = hf_hub_url(repository, name, endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None)
    metadata = get_hf_file_metadata(
        url, token=False, timeout=min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    )
    if metadata.size is None or metadata.etag is None:
        raise _unreachable("the reply did not come from a model hub")
    return _Remote(url, metadata.size, metadata.etag, folder / name)


def _transfer(file: _Remote) -> None:
    # hf_hub_download deletes what it has when it is interrupted. The function beneath it can resume.
    from huggingface_hub.file_download import http_get

    with file.partial.open("ab") as stream:
        http_get(
            file.url,
            stream,
            resume_size=stream.tell(),
            expected_size=file.size,
            displayed_filename=file.target.name,
            tqdm_class=_Progress,
        )
    if re.fullmatch("[0-9a-f]{64}", file.etag):  # A large file's tag is its checksum.
        with file.partial.open("rb") as written:
            checksum = hashlib.file_digest(written, "sha256").hexdigest()
        if checksum != file.etag:
            file.partial.unlink()
            raise ModelError(f"{file.target.name} arrived damaged. Ask again to download it anew.")
    file.partial.replace(file.target)


def _check_disk(folder: Path, needed: int) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise OSError(
            errno.ENOSPC, f"it needs {size_text(needed)} of disk space, and {size_text(free)} is free"
        )


def _unreachable(cause: str) -> ModelError:
    return ModelError(
        f"The embedded model could not be downloaded ({cause[:200]}). "
        f"Check the network and ask again, which resumes the download; or {USE_A_SERVER}."
    )


def size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"
