"""The line where a search begins, however it was pointed at."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from types import FrameType

from semobj.errors import UsageError
from semobj.objects.kinds import is_code
from semobj.source.locate import resolve
from semobj.source.navigation.codebase import Codebase
from semobj.source.navigation.live import definition_of, unwrapped
from semobj.source.navigation.names import Names
from semobj.source.navigation.outline import Definition, Spot
from semobj.source.ownership import file_of

_FILE_AND_LINE = re.compile(r"""(?:File )?["']?(.+\.pyw?)["']?(?:(?::|#L|, line )(\d+)(?::\d+)?:?)?""")


def names_a_file(text: str) -> bool:
    """Tell whether the text is a Python file's path, with or without a line."""
    return bool(_FILE_AND_LINE.fullmatch(text.strip()))


def locate(start: object, namespace: Mapping[str, object], codebase: Codebase) -> tuple[Spot, object]:
    """Return the starting line, and the live object behind it, if there is one.

    `start` is an object, its name, a frame, a path, `"file.py:12"` or `("file.py", 12)`.
    """
    if type(start) is FrameType:
        return _in_file(file_of(start.f_code.co_filename), start.f_lineno, codebase), dict(start.f_locals)
    if type(start) is tuple and len(start) == 2 and isinstance(start[0], str | os.PathLike):
        return _in_file(os.fspath(start[0]), start[1], codebase), None
    if issubclass(type(start), Path):
        return _in_file(str(start), None, codebase), None
    if type(start) is str:
        if place := _FILE_AND_LINE.fullmatch(start.strip()):
            return _in_file(place[1], int(place[2]) if place[2] else None, codebase), None
        try:
            start = resolve(start, namespace.get("obj"), namespace)
        except UsageError:
            if found := _not_imported(str(start), codebase):
                return found.head, None
            raise
    if not (found := definition_of(start, codebase)):
        raise UsageError(_why_no_source(unwrapped(start), codebase))
    return found.head, start


def _in_file(name: str, line: object, codebase: Codebase) -> Spot:
    file = name if name in codebase.cells else _existing(name, codebase)
    if not (source := codebase.open(file)):
        raise UsageError(f"{file} cannot be searched: {codebase.skipped[file]}. Mend it, or start elsewhere.")
    if line is None:
        return source.top.head
    count = len(source.text.rstrip("\n").split("\n"))
    if type(line) is not int or not 1 <= line <= count:
        raise UsageError(f"{file} has no line {line!r}. Give a number from 1 to {count}.")
    return source.spot_at(line)


def _existing(name: str, codebase: Codebase) -> str:
    """Find a path from the working folder, or as a module's, the way that tours print it."""
    path = os.path.abspath(os.path.expanduser(name))
    module = re.sub(r"[/\\]", ".", name.removesuffix(".py")).removesuffix(".__init__")
    if not (file := path if os.path.isfile(path) else codebase.module_path(module)):
        raise UsageError(f"There is no file {path}. Check its name.")
    return file


def _not_imported(name: str, codebase: Codebase) -> Definition | None:
    names = Names(codebase)
    top, *rest = re.split(r"[.:]", name.strip())
    meanings = names.descend(names.module(top), rest)
    return next((one for one in meanings if isinstance(one, Definition)), None)


def _why_no_source(start: object, codebase: Codebase) -> str:
    name = getattr(start if is_code(start) else type(start), "__name__", "The start")
    for file, reason in codebase.broken:
        return f"{name} is in {file}, which cannot be searched: {reason}. Mend it, or start elsewhere."
    return (
        f"{name} has no Python source: it is written in C, or was made from text that is gone. "
        "Start at Python code that uses it."
    )
