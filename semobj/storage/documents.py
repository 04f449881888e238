"""JSON files that name their format and its version, and are never seen half written."""

import json
import os
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semobj.errors import StorageError

LARGEST_BYTES = 50_000_000


def write_atomically(path: str | os.PathLike[str], text: str) -> Path:
    """Replace a file's text in one step, keeping its permissions and any link to it."""
    file = Path(path).expanduser().resolve()
    draft = file.with_name(f".{file.name}.{uuid.uuid4().hex}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as stream:
                if file.exists():
                    draft.chmod(file.stat().st_mode)
                stream.write(text)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot write {file}: {error.strerror}. Choose another place.") from None
    return file


@dataclass(frozen=True)
class Format:
    """A kind of saved file, such as a tour, and the newest version of it that this release knows."""

    kind: str
    version: int

    def save(self, path: str | os.PathLike[str], fields: Mapping[str, Any]) -> Path:
        document = {"format": f"semobj {self.kind}", "version": self.version, **fields}
        return write_atomically(path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")

    def load[T](self, path: str | os.PathLike[str], build: Callable[[dict[str, Any]], T]) -> T:
        """Return `build(fields)`. A field that it finds missing or mistyped counts as damage."""
        file = Path(path).expanduser()
        try:
            if file.stat().st_size > LARGEST_BYTES:
                raise StorageError(
                    f"{file} is over {LARGEST_BYTES // 10**6} MB, the limit for a {self.kind}."
                )
            document = json.loads(file.read_bytes())
            if not isinstance(document, dict) or document.get("format") != f"semobj {self.kind}":
                raise StorageError(f"{file} is not a saved {self.kind}. Check the file's name.")
            if document["version"] > self.version:
                raise StorageError(f"{file} was saved by a newer semobj. Upgrade semobj to open it.")
            return build(document)
        except OSError as error:
            raise StorageError(f"Cannot read {file}: {error.strerror}. Check the file's name.") from None
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise StorageError(
                f"{file} is damaged ({type(error).__name__}: {error}), and was left as it is. "
                "Mend it, or restore a copy."
            ) from None


def checked[T](field: object, kind: type[T]) -> T:
    """Return a loaded field. For a `build`, where a field of another type is damage."""
    if not isinstance(field, kind):
        raise TypeError(f"{kind.__name__} was expected, not {type(field).__name__}")
    return field


def checked_texts(field: object) -> tuple[str, ...]:
    return tuple(checked(one, str) for one in checked(field, list))
