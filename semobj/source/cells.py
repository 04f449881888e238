"""Source that lives in notebook cells, and so in no file."""

import ast
import inspect
import linecache
import re
import textwrap
from typing import Any

from semobj.source.syntax import first_line, parsed

_CELL = re.compile(r"<ipython-input-|ipykernel_\d+|<python-input-")


def cells() -> dict[str, str]:
    """Return the text of each cell that has run, oldest first, by the file name that its code carries."""
    entries: dict[str, Any] = dict(linecache.cache)
    return {name: "".join(one[2]) for name, one in entries.items() if _CELL.search(name) and len(one) == 4}


def restore(texts: dict[str, str]) -> None:
    """Make `cells()` of another process known in this one. A spawned worker starts without them."""
    for name, text in texts.items():
        linecache.cache.setdefault(name, (len(text), None, text.splitlines(keepends=True), name))


def source_of(definition: Any) -> str:
    """Return the source of a function, class or module, or nothing. `inspect` finds no class of a cell."""
    if (
        isinstance(definition, type)
        and definition.__module__ == "__main__"
        and (found := _in_a_cell(definition))
    ):
        return found
    try:
        return textwrap.dedent(inspect.getsource(definition))
    except OSError, TypeError, SyntaxError:
        return ""


def _in_a_cell(cls: type) -> str:
    texts = cells()
    # A class may be defined again later. Its methods tell which cell made this one.
    own = [texts.get(one.__code__.co_filename, "") for one in vars(cls).values() if inspect.isfunction(one)]
    for text in [*own, *reversed(texts.values())]:
        tree = parsed(text) if f"class {cls.__name__}" in text else None
        for node in ast.walk(tree) if tree else ():
            if isinstance(node, ast.ClassDef) and node.name == cls.__name__:
                return (
                    textwrap.dedent("\n".join(text.split("\n")[first_line(node) - 1 : node.end_lineno]))
                    + "\n"
                )
    return ""
