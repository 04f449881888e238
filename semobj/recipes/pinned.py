"""Pinned recipes: a TOML file in the user's own project, which people read, review and edit."""

import ast
import dataclasses
import functools
import json
import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from semobj.config import Settings
from semobj.errors import StorageError
from semobj.recipes.recipe import Recipe, from_fields
from semobj.storage.documents import write_atomically

FILE_NAME = "semobj-recipes.toml"
VERSION = 1
LARGEST_BYTES = 2_000_000
_OPENING = f"""\
# Pinned recipes of semobj: each answers a semantic message with no model. The code may be edited.
version = {VERSION}
"""
_ENTRY = re.compile(r"^(?=[ \t]*\[\[ *recipe *\]\])", re.MULTILINE)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def path(settings: Settings) -> Path:
    """Return the file in force, or where a first one belongs: at the root of the project."""
    if settings.pinned:
        return Path(settings.pinned).expanduser().absolute()
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    try:
        here = _up_to_root(Path.cwd())
        beside_script = _up_to_root(Path(script).absolute().parent) if script else []
    except FileNotFoundError:  # The working folder was deleted.
        return Path(FILE_NAME)
    files = (folder / FILE_NAME for folder in (*here, *beside_script))
    return next(filter(os.path.isfile, files), here[-1] / FILE_NAME)


def _up_to_root(start: Path) -> list[Path]:
    # Outside a project, a file further up may be anybody's.
    folders = [start, *start.parents]
    roots = (one for one in folders if os.path.exists(one / ".git") or os.path.exists(one / "pyproject.toml"))
    return folders[: folders.index(next(roots, start)) + 1]


def load(file: Path) -> tuple[Recipe, ...]:
    return _parsed(_text_of(file), file)


def add(file: Path, recipes: Iterable[Recipe]) -> None:
    """Append recipes, each in the place of any for the same send. The rest of the file keeps its text."""
    new = {(one.key, *one.only): one for one in recipes}
    _rewrite(file, lambda one: (one.key, *one.only) in new, "".join(map(_entry, new.values())))


def remove(file: Path, recipes: Iterable[Recipe]) -> None:
    _rewrite(file, list(recipes).__contains__, "")


def _rewrite(file: Path, goes: Callable[[Recipe], bool], addition: str) -> None:
    text = _text_of(file)
    opening, *entries = _ENTRY.split(text)
    kept = [entry for entry, recipe in zip(entries, _parsed(text, file), strict=True) if not goes(recipe)]
    text = "".join([opening, *kept]).rstrip() + "\n" + addition
    _require_small(file, len(data := text.encode(errors="backslashreplace")))
    _parsed(data.decode(), file)
    write_atomically(file, text)


def _text_of(file: Path) -> str:
    try:
        _require_small(file, file.stat().st_size)
        text = file.read_text("utf-8-sig")
    except FileNotFoundError:
        return _OPENING
    except OSError as error:
        raise StorageError(f"Cannot read {file}: {error.strerror}. Check the setting `pinned`.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _fault(file, line, "this is not UTF-8; save the file in that encoding") from None
    return text if text.strip() else _OPENING


def _require_small(file: Path, size: int) -> None:
    if size > LARGEST_BYTES:
        raise StorageError(
            f"{file} may have up to {LARGEST_BYTES // 10**6} MB. Unpin some recipes, or use several files."
        )


def _fault(file: Path, line: object, what: object) -> StorageError:
    return StorageError(f"{file}, line {line}: {what}. Mend that line, or restore a copy of the file.")


@functools.lru_cache(maxsize=4)
def _parsed(text: str, file: Path) -> tuple[Recipe, ...]:
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        what, _, place = str(error).partition(" (at ")
        raise _fault(file, (re.findall(r"\d+", place) or [len(text.splitlines())])[0], what) from None
    version, tables = document.pop("version", None), document.pop("recipe", [])
    if type(version) is not int:
        raise _fault(file, _line_of("version", text), f"`version = {VERSION}` must come first")
    if version > VERSION:
        raise StorageError(
            f"{file} was saved by a newer semobj, and is left as it is. Upgrade semobj to use it."
        )
    opening, *entries = _ENTRY.split(text)
    if document or type(tables) is not list or len(tables) != len(entries):
        name = next(iter(document), "recipe")
        raise _fault(file, _line_of(name, text), f"`{name}` is not a part of a [[recipe]]")
    recipes, before = [], opening.count("\n")
    for fields, entry in zip(tables, entries, strict=True):
        try:
            recipes.append(recipe := from_fields(fields, file))
            ast.parse(recipe.code)
        except SyntaxError as error:
            is_block = re.search(r"code *= *('''|\"\"\") *\n", entry)
            line = _line_of("code", entry) + (error.lineno or 1) * bool(is_block)
            raise _fault(file, before + line, f"the code is not Python ({error.msg})") from None
        except (ValueError, RecursionError) as error:
            named = re.search("`(.*?)`", str(error))
            raise _fault(file, before + _line_of(named[1] if named else "code", entry), error) from None
        before += entry.count("\n")
    return tuple(recipes)


def _line_of(name: str, text: str) -> int:
    found = re.search(rf"(^|[{{,.\[])[ \t]*{re.escape(name)}[ \t]*[=\]]", text, re.MULTILINE)
    return text.count("\n", 0, found.start() if found else 0) + 1


def _entry(recipe: Recipe) -> str:
    fields = {name: getattr(recipe, name) for name in ("message", "subject", "instructions", "correction")}
    lines = ["", "[[recipe]]", *_pairs(fields), *["allows_ties = true"] * recipe.allows_ties]
    if recipe.parameters:
        tables = (f"  {{ {', '.join(_pairs(dataclasses.asdict(one)))} }}," for one in recipe.parameters)
        lines += ["parameters = [", *tables, "]"]
    is_plain = "'''" not in recipe.code and not (
        _UNPRINTABLE.search(recipe.code) or _ENTRY.search(recipe.code)
    )
    lines.append(f"code = '''\n{recipe.code.strip()}\n'''" if is_plain else f"code = {_quoted(recipe.code)}")
    lines += ["", "[recipe.shape]"]
    for owner, kinds in recipe.shape.items():
        pairs = (f"{_key(field)} = {_quoted(text)}" for field, text in kinds.items())
        lines.append(f"{_key(owner)} = {{ {', '.join(pairs)} }}")
    return "\n".join(lines) + "\n"


def _pairs(fields: Mapping[str, str]) -> list[str]:
    return [f"{name} = {_quoted(value)}" for name, value in fields.items() if value]


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else _quoted(name)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
