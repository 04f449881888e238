"""Asking jedi about calls that were matched by name alone. It is too slow to ask about every call."""

import contextlib
import gc
import linecache
import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from semobj.source.navigation.codebase import root_of
from semobj.source.navigation.links import Link

_SECONDS = 2.0

Meanings = list[tuple[str, int]]
"""The files and lines where a name may be defined."""


class Position(NamedTuple):
    file: str
    line: int
    column: int


def position_of(link: Link) -> Position:
    """Return where a guessed name stands. The syntax tree counts bytes, and jedi characters."""
    source, line = link.origin.definition.source, link.origin.line
    before = source.lines[line - 1].encode(errors="replace")[: link.column]
    return Position(source.file, line, len(before.decode(errors="replace")))


def inferred(positions: Iterable[Position], _variables: object = None) -> dict[Position, Meanings]:
    """Return what the names mean, for as many as there is time.

    Call this only in the sandbox. jedi imports compiled modules, is changed here, and cannot be stopped.
    """
    found: dict[Position, Meanings] = {}
    worker = threading.Thread(target=found.update, args=[_infer(dict.fromkeys(positions))], daemon=True)
    worker.start()
    worker.join(_SECONDS)
    return found.copy()


def _infer(positions: Iterable[Position]) -> Iterator[tuple[Position, Meanings]]:
    import jedi  # type: ignore[import-untyped]
    import parso.cache

    # The sandbox refuses writes, and jedi has no setting to keep its cache in memory.
    for name in ("_load_from_file_system", "_save_to_file_system", "_remove_cache_and_update_lock"):
        setattr(parso.cache, name, lambda *arguments, **options: None)
    jedi.settings.dynamic_params = jedi.settings.dynamic_array_additions = False
    gc.disable()
    scripts = {}
    for position in positions:
        with contextlib.suppress(Exception):  # jedi raises all kinds on code that it does not understand.
            if (file := position.file) not in scripts:
                scripts[file] = jedi.Script(
                    "".join(linecache.getlines(file)),
                    path=file,
                    project=jedi.Project(root_of(file).parent),
                    environment=jedi.InterpreterEnvironment(),
                )
            names = scripts[file].goto(position.line, position.column, follow_imports=True)
            yield position, [(str(name.module_path), name.line or 0) for name in names]
