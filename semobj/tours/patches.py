"""A patch is a line that may answer the question. Here it is put into words, for a model or a person."""

import ast
import re
import textwrap
from typing import NamedTuple

from semobj.source.navigation.outline import Spot
from semobj.source.syntax import comment_above

_WIDEST_LINE = 160


class Patch(NamedTuple):
    """A patch as a model sees it."""

    title: str
    text: str


def title(spot: Spot) -> str:
    definition = spot.definition
    parts = definition.qualname.replace(".<locals>", "").split(".")
    return ".".join(parts[-2:]) if definition.parent else definition.source.module


def headline(spot: Spot) -> Patch:
    """Give a patch in as few tokens as can tell it from others."""
    return Patch(title(spot), spot.definition.source.redacted[spot.line - 1].strip()[:60])


def excerpt(spot: Spot, most: int, *, numbered: bool = False) -> Patch:
    """Give a patch with up to `most` lines of its function."""
    definition = spot.definition
    lines = sorted({*definition.own_lines, *definition.docstring_lines[: most // 15], spot.line})
    first = max(min(lines.index(spot.line) - (most - 1) // 2, len(lines) - most), 0)
    shown = lines[first : first + most]
    texts = textwrap.dedent("\n".join(definition.source.redacted[line - 1] for line in shown)).split("\n")
    rows = (f"{line} " * numbered + text[:_WIDEST_LINE] for line, text in zip(shown, texts, strict=True))
    return Patch(title(spot), "\n".join(rows))


def signature(spot: Spot) -> Patch:
    """Give a patch without any of its source."""
    definition = spot.definition
    return Patch(title(spot), f"({', '.join(definition.parameters)})" * (definition.kind == "function"))


def plain_note(spot: Spot) -> str:
    """Describe a line with its authors' own words where there are any, and else by what it does."""
    definition = spot.definition
    lines, statement = definition.source.lines, definition.statement_at(spot.line)
    comment = [line.strip("# \t") for line in comment_above(lines, statement.start)]
    node = definition.node
    documented = isinstance(
        node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    ) and ast.get_docstring(node)
    for text in (" ".join(comment), documented or ""):
        if sentence := " ".join(re.split(r"(?<=\w{2}\.)\s|\n\s*\n", text)[0].split()):
            return textwrap.shorten(sentence + "." * sentence[-1].isalnum(), _WIDEST_LINE, placeholder="...")
    return _what_it_does(spot)


def _what_it_does(spot: Spot) -> str:
    definition, statement = spot.definition, spot.definition.statement_at(spot.line)
    if spot.is_head:
        return f"Defines {definition.name}."
    opening = re.match(r"\w*", Spot(definition, statement.start).code)
    doings = {
        "if": "Decides which way to go.",
        "elif": "Decides which way to go.",
        "for": "Repeats the lines below.",
        "while": "Repeats the lines below.",
        "raise": "Raises an error.",
        "return": f"Gives the result of {definition.name}.",
    }
    if opening and opening[0] in doings:
        return doings[opening[0]]
    mentions = [one for one in definition.mentions if one.line in statement]
    for role, verb in (("store", "Sets"), ("call", "Calls")):
        if names := [
            ".".join([*one.receiver, one.name]).rpartition("?.")[2] for one in mentions if one.role == role
        ]:
            return f"{verb} {', '.join(names[:3])}."
    return "Handles an error." if opening and opening[0] == "except" else f"Part of {definition.name}."
