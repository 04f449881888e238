"""A sample of the places that use or implement a name."""

from __future__ import annotations

import ast
import contextlib
import linecache
import re
import sys
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semobj.objects.kinds import is_code
from semobj.objects.preview import clip
from semobj.objects.secrets import redact
from semobj.objects.words import stems
from semobj.source.locate import definitions_near, module_of, resolve, steps_of
from semobj.source.ownership import is_user_module, module_file

_MOST_SHOWN = {"Implementors": 6, "Uses": 10}
_MOST_FILES, _MOST_PARSED_CHARACTERS = 4_000, 3_000_000
_CELL = re.compile(r"<ipython-input-|ipykernel_\d+")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True)
class _Hit:
    kind: str
    file: str
    line: int
    scope: str
    snippet: str


def usages(name: str, query: str, subject: object, structure_only: bool = False) -> str:
    """List implementors and users of the name in the subject's package, the user's modules and cells.

    Those that share words with the query come first, spread over files. Matching is by the name's last
    part, so `Order.total` also finds `cart.total`. With `structure_only`, only their names come out.
    """
    *owners, word = (step for step in steps_of(name) if isinstance(step, str))
    if word == "obj":
        word = getattr(subject, "__name__", word) if is_code(subject) else type(subject).__name__
    wanted = stems(" ".join([query, *owners])) - stems(f"{word} obj")
    mentions = re.compile(rf"{word}\b(?<!\w{word})")
    texts = {file: text for file, text in _sources(subject) if mentions.search(text)}

    def promise(file: str) -> tuple[bool, bool, int]:
        lines = " ".join([line for line in texts[file].split("\n") if word in line][:50])
        return f"def {word}(" in lines, "test" not in file, len(wanted & stems(f"{file} {lines}"))

    hits: list[_Hit] = []
    room, unread = _MOST_PARSED_CHARACTERS, 0
    for file in sorted(texts, key=promise, reverse=True):
        if room > 0:
            hits += _hits_in(file, texts[file], word)
        unread += room <= 0
        room -= len(texts[file])
    if not hits:
        resolve(name, subject, {})  # raises, with the nearest names, if the name itself is unknown
        return f"No use of {word} was found in the subject's package, your modules or cells."

    lines = []
    for kind, most in _MOST_SHOWN.items():
        if found := [hit for hit in hits if hit.kind == kind]:
            chosen = _sample(found, wanted, most)
            lines.append(f"{kind} of {word} ({len(chosen)} of {len(found)}):")
            for hit in chosen:
                lines.append(f"{hit.file}:{hit.line} in {hit.scope or 'the top level'}")
                if not structure_only:
                    lines.append(textwrap.indent(clip(redact(hit.snippet), 240), "    "))
    if unread:
        lines.append(f"{unread} more files mention {word} and were not read.")
    return redact("\n".join(lines))


def _sources(subject: object) -> Iterator[tuple[str, str]]:
    """Yield the short name and the text of each cell and file to search."""
    cells = (entry for name, entry in list(linecache.cache.items()) if _CELL.search(name) and len(entry) == 4)
    for number, entry in enumerate(cells, 1):
        yield f"cell {number}", "".join(entry[2])

    homes = (module.__name__ for module in map(module_of, definitions_near(subject)) if module)
    nearest = next((name for name in homes if name != "builtins"), "__main__")
    # A namespace package has no file of its own, so the subject's module is named as well.
    own = [nearest.partition(".")[0], nearest]
    tops = [*own, *(name for name in list(sys.modules) if "." not in name)]
    files: dict[Path, Path] = {}
    for top in tops:
        path = Path(module_file(sys.modules.get(top)))
        if path.suffix == ".py" and (top in own or is_user_module(top)):
            is_package = path.name == "__init__.py"
            for file in sorted(path.parent.rglob("*.py")) if is_package else [path]:
                files.setdefault(file, file.relative_to(path.parents[is_package]))
    for file, short in list(files.items())[:_MOST_FILES]:
        with contextlib.suppress(OSError):
            yield short.as_posix(), file.read_text("utf-8", "replace")


def _hits_in(file: str, text: str, word: str) -> list[_Hit]:
    """Confirm a text match on the syntax tree, which leaves out comments, strings and imports."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return []
    lines = text.split("\n")
    mentioned = [number for number, line in enumerate(lines, 1) if word in line]
    hits: dict[tuple[str, str, int], _Hit] = {}

    def add(kind: str, line: int, scope: str, first: int, last: int) -> None:
        snippet = textwrap.dedent("\n".join(lines[first - 1 : last])).strip()
        # One hit for each function is enough; the top level has no such unit.
        hits.setdefault((kind, scope, 0 if scope else line), _Hit(kind, file, line, scope, snippet))

    def is_named(node: ast.AST) -> bool:
        return word == (node.id if isinstance(node, ast.Name) else getattr(node, "attr", None))

    pending: list[tuple[ast.AST, str, Any]] = [(tree, "", tree)]
    while pending:
        node, scope, statement = pending.pop()
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, _Definition):
            start = min(one.lineno for one in [node, *node.decorator_list])
            if not any(start <= number <= (node.end_lineno or start) for number in mentioned):
                continue
            scope = f"{scope}.{node.name}".lstrip(".")
            bases = [base for base in getattr(node, "bases", ()) if is_named(base)]
            if node.name == word or bases:
                add(
                    "Implementors", node.lineno, scope, node.lineno, max(node.lineno, node.body[0].lineno - 1)
                )
                children = [child for child in children if child not in bases]
        elif isinstance(node, ast.expr) and is_named(node):
            is_short = not hasattr(statement, "body") and statement.end_lineno - statement.lineno < 4
            shown = statement if is_short else node
            add("Uses", node.lineno, scope, shown.lineno, shown.end_lineno or shown.lineno)
        pending += [
            (child, scope, node if isinstance(node, ast.stmt) else statement) for child in children[::-1]
        ]
    return list(hits.values())


def _sample(hits: list[_Hit], wanted: set[str], most: int) -> list[_Hit]:
    """Choose by relevance, less a little for each chosen hit from the same file or with the same text."""
    relevance = {
        hit: 2 * len(wanted & stems(hit.scope)) + len(wanted & stems(f"{hit.file} {hit.snippet}"))
        for hit in hits
    }
    taken: Counter[str] = Counter()
    chosen: list[_Hit] = []
    while relevance and len(chosen) < most:
        best = max(relevance, key=lambda hit: relevance[hit] - taken[hit.file] / 2 - taken[hit.snippet])
        del relevance[best]
        taken.update([best.file, best.snippet])
        chosen.append(best)
    return chosen
