"""A sample of the places that use or implement a name."""

import ast
import contextlib
import itertools
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semobj.objects.kinds import is_code
from semobj.objects.preview import clip
from semobj.objects.secrets import redact
from semobj.objects.words import stems
from semobj.source.cells import cells
from semobj.source.locate import definitions_near, module_of, resolve, steps_of
from semobj.source.ownership import is_user_module, module_file
from semobj.source.ranking import Embed, by_words, diverse_sample
from semobj.source.syntax import first_line, parsed

_MOST_SHOWN = {"Implementors": 6, "Uses": 10}
_MOST_FILES, _MOST_PARSED_CHARACTERS = 4_000, 3_000_000
_MOST_RANKED, _BRIEF_LINES = 200, 6
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True)
class _Hit:
    kind: str
    file: str
    line: int
    scope: str
    snippet: str


@dataclass(frozen=True)
class Usages:
    """What a search found. It can leave the sandbox, to be sampled where the embedding model is."""

    word: str
    query: str
    hits: dict[str, list[_Hit]]
    """The likeliest hits of each kind."""
    counts: dict[str, int]
    unread: int

    def sample(self, embed: Embed = by_words) -> str:
        """Write out a few hits of each kind, which differ from each other and are near the query."""
        lines = []
        for kind, hits in self.hits.items():
            texts = [f"{hit.scope} {hit.snippet} {hit.file.removesuffix('.py')}" for hit in hits]
            chosen = [hits[one] for one in diverse_sample(texts, self.query, _MOST_SHOWN[kind], embed)]
            lines.append(f"{kind} of {self.word} ({len(chosen)} of {self.counts[kind]}):")
            for hit in chosen:
                lines.append(f"{hit.file}:{hit.line} in {hit.scope or 'the top level'}")
                lines += [textwrap.indent(hit.snippet, "    ")] * bool(hit.snippet)
        if self.unread:
            lines.append(f"{self.unread} more files mention {self.word} and were not read.")
        nothing = f"No use of {self.word} was found in the subject's package, your modules or cells."
        return redact("\n".join(lines)) or nothing


def usages(name: str, query: str, subject: object, structure_only: bool = False) -> Usages:
    """Find implementors and users of the name in the subject's package, the user's modules and cells.

    Matching is by the name's last part, so `Order.total` also finds `cart.total`. With `structure_only`,
    only their names come out.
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

    def shared(hit: _Hit) -> _Hit:
        return replace(hit, snippet="" if structure_only else clip(redact(hit.snippet), 360))

    found = {kind: own for kind in _MOST_SHOWN if (own := [hit for hit in hits if hit.kind == kind])}
    likeliest = {kind: list(map(shared, _likeliest(own, wanted))) for kind, own in found.items()}
    counts = {kind: len(own) for kind, own in found.items()}
    return Usages(
        word, query or " ".join(owner for owner in owners if owner != "obj"), likeliest, counts, unread
    )


def _likeliest(hits: list[_Hit], wanted: set[str]) -> list[_Hit]:
    """Keep as many hits as can be embedded in a second: first by the query's words, then file by file."""
    places = defaultdict[str, Iterator[int]](itertools.count)
    order = {
        hit: (-len(wanted & stems(f"{hit.scope} {hit.snippet}")), next(places[hit.file])) for hit in hits
    }
    return sorted(hits, key=order.__getitem__)[:_MOST_RANKED]


def _sources(subject: object) -> Iterator[tuple[str, str]]:
    """Yield the short name and the text of each cell and file to search."""
    for number, text in enumerate(cells().values(), 1):
        yield f"cell {number}", text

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
    if (tree := parsed(text)) is None:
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

    brief: dict[str, ast.stmt | None] = {}
    pending: list[tuple[ast.AST, str, Any]] = [(tree, "", tree)]
    while pending:
        node, scope, statement = pending.pop()
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, _Definition):
            start = first_line(node)
            if not any(start <= number <= (node.end_lineno or start) for number in mentioned):
                continue
            scope = f"{scope}.{node.name}".lstrip(".")
            # A short caller says more as a whole.
            is_brief = not isinstance(node, ast.ClassDef) and (node.end_lineno or 0) - start < _BRIEF_LINES
            brief[scope] = node if is_brief else None
            bases = [base for base in getattr(node, "bases", ()) if is_named(base)]
            if node.name == word or bases:
                add(
                    "Implementors", node.lineno, scope, node.lineno, max(node.lineno, node.body[0].lineno - 1)
                )
                children = [child for child in children if child not in bases]
        elif isinstance(node, ast.expr) and is_named(node):
            is_short = not hasattr(statement, "body") and statement.end_lineno - statement.lineno < 4
            shown = brief.get(scope) or (statement if is_short else node)
            add("Uses", node.lineno, scope, shown.lineno, shown.end_lineno or shown.lineno)
        pending += [
            (child, scope, node if isinstance(node, ast.stmt) else statement) for child in children[::-1]
        ]
    return list(hits.values())
