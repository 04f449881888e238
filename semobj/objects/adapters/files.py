"""Paths, whose content is on disk and not in the object."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from semobj.objects.adapters.registry import SAMPLE_SIZE, Column, Part, adapter


@adapter(Path)
def path(path: Path, code: str) -> Iterator[Part]:
    if not path.is_dir():
        yield "pathlib.Path of " + (f"a file of {path.stat().st_size} bytes" if path.exists() else "no file")
        yield Column(f"{code}.name", [path.name])
        return
    yield "pathlib.Path of a folder"
    yield Column(f"{code}.name", [path.name])
    children = sorted(itertools.islice(path.iterdir(), SAMPLE_SIZE))
    names = [child.name for child in children]
    yield Column(
        "child.name", names, under=f"for child in {code}.iterdir():", complete=len(names) < SAMPLE_SIZE
    )
    below = sorted(itertools.islice(path.rglob("*"), SAMPLE_SIZE))
    files = [one for one in below if one.is_file()]
    loop, whole = (
        f"for path in {code}.rglob('*'):  # files and folders at any depth",
        len(below) < SAMPLE_SIZE,
    )
    columns: dict[str, Sequence[object]] = {
        "path.is_file()": [one.is_file() for one in below],
        "path.name": [one.name for one in below],
        "path.suffix": [one.suffix for one in files],
        "path.parent.name": [one.parent.name for one in below],
        "path.stat().st_size": [one.stat().st_size for one in files],
    }
    for expression, values in columns.items():
        yield Column(expression, values, under=loop, complete=whole)
