"""The files that a search may enter. All are scanned as text, and only those that matter are parsed."""

import contextlib
import importlib.machinery
import importlib.util
import linecache
import math
import os
import re
import sys
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from semobj.source.cells import cells
from semobj.source.navigation.outline import Definition, Spot
from semobj.source.navigation.parsing import Source
from semobj.source.ownership import is_user_file, is_user_module, module_file

_MOST_FILES = 4_000
_LARGEST_FILE = 2_000_000
_SURVEYED_CHARACTERS = 2_000_000
_MOST_CHARACTERS_INSIDE, _MOST_CHARACTERS_OUTSIDE = 4_000_000, 1_000_000
_MORE_FILES_FOR_A_NAME = 8
_TESTS = frozenset({"test", "tests", "testing", "_testing"})


def module_name(file: str) -> str:
    path = Path(file)
    parts = [] if path.stem == "__init__" else [path.stem]
    for folder in path.parents:
        if not (folder / "__init__.py").exists():
            break
        parts.insert(0, folder.name)
    return ".".join(parts)


def short_name(file: str, module: str) -> str:
    """Return a file's path from its outermost package on, whichever system it was written on."""
    if cell := re.search(r"<i?python-input-(\d+)|ipykernel_\d+", file):
        return f"cell {cell[1] or ''}".strip()
    parts = re.split(r"[/\\]", file)
    return "/".join(parts[-1 - module.count(".") - (parts[-1] == "__init__.py") :])


def root_of(file: str) -> Path:
    """Return the outermost package that holds the file, or else the file itself."""
    path = Path(file)
    while (path.parent / "__init__.py").exists() and path.parent != path:
        path = path.parent
    return path


class Codebase:
    """The packages that were included, the user's modules and cells, and whatever those import."""

    def __init__(self) -> None:
        self.opened: dict[str, Source] = {}
        self.skipped: dict[str, str] = {}
        """Why each file could not be parsed."""
        self.roots: list[Path] = []
        self._texts: dict[str, str] = {}
        self._named: dict[str, list[Definition]] = {}
        self._modules: dict[str, str] = {}
        self._room = {True: _MOST_CHARACTERS_INSIDE, False: _MOST_CHARACTERS_OUTSIDE}
        self.cells = list(cells())

    def include(self, file: str) -> None:
        """Search the package around this file too. The user's code comes with all the rest of it."""
        if file in self._texts:
            return
        if file not in self.cells:
            root = root_of(file)
            self._add(root, with_tests=not _TESTS.isdisjoint(Path(file).relative_to(root).parts))
            for neighbour in (
                sorted(root.parent.glob("*.py")) if is_user_file(file) and root.is_file() else ()
            ):
                self._add(neighbour)
        if is_user_file(file):
            self._texts |= cells()
            for name, module in list(sys.modules.items()):
                # `__main__` counts as the user's even where it is the script of an installed tool.
                path = module_file(module) if "." not in name and is_user_module(name) else ""
                if path.endswith(".py") and is_user_file(path):
                    self._add(root_of(path))

    def includes(self, source: Source) -> bool:
        return source.file in self._texts

    def is_python(self, file: str) -> bool:
        """Tell a source file or a cell from an extension, and from the made-up name of generated code."""
        return file.endswith(".py") or file in self.cells

    @property
    def broken(self) -> list[tuple[str, str]]:
        """The skipped files that exist, and so can be mended, each with its reason."""
        return [(file, reason) for file, reason in self.skipped.items() if os.path.isfile(file)]

    @property
    def is_large(self) -> bool:
        """Whether there is more than can be parsed for one question."""
        return sum(map(len, self._texts.values())) > _SURVEYED_CHARACTERS

    def survey(self, words: Collection[str]) -> None:
        """Parse as many files as are cheap, beginning with those that are richest in the rarest words."""
        files = list(self._texts)
        if self.is_large:
            promise = self._promise(words)
            files.sort(key=promise.__getitem__, reverse=True)
        room = _SURVEYED_CHARACTERS
        for file in files:
            if len(self._texts[file]) <= room:
                room -= len(self._texts[file])
                self.open(file)

    def open(self, file: str) -> Source | None:
        if file not in self.opened and file not in self.skipped:
            linecache.checkcache(file)
            try:
                text = "".join(linecache.getlines(file))
                if len(text) > _LARGEST_FILE:
                    raise ValueError(f"it is over {_LARGEST_FILE // 10**6} MB")
                if not text and not (os.path.isfile(file) and os.path.getsize(file) == 0):
                    raise ValueError("it cannot be read as Python source")
                module = "__main__" if file in self.cells else module_name(file)
                self.opened[file] = source = Source(file, module, text)
            except SyntaxError as error:
                self.skipped[file] = f"it has a syntax error at line {error.lineno}"
            except (ValueError, RecursionError, MemoryError) as error:
                self.skipped[file] = str(error) or "it is nested too deeply"
            else:
                self._room[file in self._texts] -= len(text)
                for one in source.definitions:
                    self._named.setdefault(one.name, []).append(one)
        return self.opened.get(file)

    def open_if_cheap(self, file: str) -> Source | None:
        """Open a file unless much has been parsed already. Other packages have their own, smaller, share."""
        return self.open(file) if self._room[file in self._texts] > 0 else self.opened.get(file)

    def named(self, name: str) -> list[Definition]:
        """Return the definitions of this name in the files that are open so far."""
        return [one for one in self._named.get(name, ()) if self.is_current(one)]

    def is_current(self, definition: Definition) -> bool:
        """A cell's definition is out of date once a later cell has made another of its name."""
        if (file := definition.source.file) not in self.cells:
            return True
        name = definition.qualname.partition(".")[0]
        later = map(self.open, self.cells[self.cells.index(file) + 1 :])
        return not any(source and name in source.top.members for source in later)

    def open_users_of(self, name: str) -> None:
        """Open the files that hold a name, unless it is so common that it says little."""
        closed = (file for file, text in self._texts.items() if file not in self.opened and name in text)
        if len(files := list(islice(closed, _MORE_FILES_FOR_A_NAME + 1))) <= _MORE_FILES_FOR_A_NAME:
            for file in files:
                self.open_if_cheap(file)

    def occurrences(self, text: str) -> Iterator[Spot]:
        """Yield the lines of the open files where this text stands, and no word goes on from it."""
        pattern = re.compile(rf"{re.escape(text)}(?![\w=])")
        for source in list(filter(self.includes, self.opened.values())):
            line, position = 1, 0
            for found in pattern.finditer(source.text):
                line, position = line + source.text.count("\n", position, found.start()), found.start()
                yield source.spot_at(line)

    def module_path(self, name: str) -> str:
        """Return a module's source or extension file, or nothing. Nothing is imported."""
        if name not in self._modules:
            self._modules[name] = next(self._places_of(name), "")
        return self._modules[name]

    def _places_of(self, name: str) -> Iterator[str]:
        top, *rest = name.split(".")
        loaded = module_file(sys.modules.get(name))
        folders = [root.parent for root in self.roots if root.stem == top]
        if not folders and loaded:
            yield loaded
        if not folders and top.isidentifier():
            with contextlib.suppress(ValueError, ImportError):
                if spec := importlib.util.find_spec(top):
                    places = spec.submodule_search_locations or [spec.origin or ""]
                    folders = [Path(place).parent for place in places if os.path.isabs(place)]
        for folder in folders:
            stem = folder.joinpath(top, *rest)
            for ending in (f"{os.sep}__init__.py", ".py", *importlib.machinery.EXTENSION_SUFFIXES):
                if os.path.isfile(f"{stem}{ending}"):
                    yield f"{stem}{ending}"
        yield loaded

    def _add(self, root: Path, *, with_tests: bool = False) -> None:
        if root in self.roots:
            return
        self.roots.append(root)
        files = [str(root)] if root.is_file() else []
        for folder, folders, names in os.walk(root):
            folders[:] = sorted(
                one for one in folders if one.isidentifier() and (with_tests or one not in _TESTS)
            )
            files += [os.path.join(folder, name) for name in sorted(names) if name.endswith(".py")]
        for file in files[: max(_MOST_FILES - len(self._texts), 0)]:
            with contextlib.suppress(OSError), open(file, encoding="utf-8", errors="replace") as stream:
                self._texts[file] = stream.read(_LARGEST_FILE)

    def _promise(self, words: Collection[str]) -> dict[str, float]:
        folded = {file: f"{f'{Path(file).stem} ' * 20}{text}".lower() for file, text in self._texts.items()}
        promise = dict.fromkeys(folded, 0.0)
        for word in words:
            counts = {file: count for file, text in folded.items() if (count := text.count(word))}
            for file, count in counts.items():
                density = count / (count + 1 + len(folded[file]) / 10_000)
                promise[file] += math.log(len(folded) / len(counts)) * density
        return promise
