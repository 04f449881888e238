"""The engine's state after a fixed prefix, kept on disk so that no server reads that prefix twice."""

import contextlib
import hashlib
import uuid
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

LARGEST_BYTES = 500_000_000


class Prefixes:
    """The saved prefixes of one model file. Whatever goes wrong with them costs only time."""

    def __init__(self, folder: Path, model: Path) -> None:
        self.folder = folder
        self._model = str(model), model.stat().st_mtime_ns

    def find(self, tokens: Sequence[int]) -> str | None:
        """Return the name of a sound file for these tokens."""
        with contextlib.suppress(OSError):
            for file in self.folder.glob(f"{self._key(tokens)}-*"):
                # The engine would take damaged numbers for what it had read, and answer wrongly.
                if file.name == self._name(tokens, file):
                    with contextlib.suppress(OSError):
                        file.touch()
                    return file.name
        return None

    def add(self, tokens: Sequence[int], write: Callable[[str], bool]) -> None:
        """Keep what `write` puts under the name that it is given, if it reports success."""
        draft = self.folder / f"{uuid.uuid4().hex}.draft"
        with contextlib.suppress(OSError):
            self.folder.mkdir(mode=0o700, exist_ok=True)
            try:
                if write(draft.name):
                    for outdated in self.folder.glob(f"{self._key(tokens)}-*"):
                        outdated.unlink()
                    draft.replace(self.folder / self._name(tokens, draft))
            finally:
                draft.unlink(missing_ok=True)
            self._prune()

    def _key(self, tokens: Sequence[int]) -> str:
        return hashlib.sha256(repr((self._model, list(tokens))).encode()).hexdigest()[:32]

    def _name(self, tokens: Sequence[int], file: Path) -> str:
        return f"{self._key(tokens)}-{zlib.crc32(file.read_bytes()):08x}.kv"

    def _prune(self) -> None:
        room = LARGEST_BYTES
        for file in sorted(self.folder.iterdir(), key=lambda file: -file.stat().st_mtime_ns):
            room -= file.stat().st_size
            if room < 0:
                file.unlink()
