"""Paths, whose content is on disk and not in the object."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from semobj.objects.adapters.records import columns
from semobj.objects.adapters.registry import SAMPLE_SIZE, Column, Name, Part, adapter

_OF_FILES = (
    "@.name",
    "@.suffix",
    "@.parent.name",
    "@.stat().st_size  # in bytes",
    "@.stat().st_mtime  # when it was last changed",
)
_OF_FOLDERS = ("@.name", "len(list(@.iterdir()))  # how much it holds")


@adapter(Path)
def path(path: Path, code: str) -> Iterator[Part]:
    if not path.is_dir():
        yield "pathlib.Path of " + (f"a file of {path.stat().st_size} bytes" if path.exists() else "no file")
        yield Column(f"{code}.name", [path.name])
        yield Column(f"{code}.read_text()", (), note="its content")
        return
    yield "pathlib.Path of a folder"
    yield Column(f"{code}.name", [path.name])
    children = sorted(itertools.islice(path.iterdir(), SAMPLE_SIZE))
    names = [child.name for child in children]
    yield Column(
        "child.name", names, under=f"for child in {code}.iterdir():", complete=len(names) < SAMPLE_SIZE
    )
    below = sorted(itertools.islice(path.rglob("*"), SAMPLE_SIZE))
    for variable, test, fields in (("file", "is_file", _OF_FILES), ("folder", "is_dir", _OF_FOLDERS)):
        members = [one for one in below if getattr(one, test)()]
        yield Name(f"{variable}s", f"[one for one in sorted({code}.rglob('*')) if one.{test}()]")
        heading = f"for {variable} in {variable}s:  # at any depth"
        yield from columns(variable, members, fields, heading, complete=len(below) < SAMPLE_SIZE)
        if variable == "file" and members:  # contents are not sketched
            yield Column("file.read_text(errors='ignore')", (), under=heading, note="its content")
