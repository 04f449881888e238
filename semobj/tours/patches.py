"""A patch is a line that may answer the question. Here it is picked from its function, and put into words."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Collection, Sequence

from semobj.objects.preview import clip
from semobj.source.navigation.outline import Definition, Spot
from semobj.tours.scent import Scent, terms

_WIDEST_LINE = 160
_DOING = re.compile(r"^(?:if|elif|while|return|raise|yield|del)\b|[-+*/%]=? |\bif\b|\w\.\w+(?:\[.*\])? = ")
_TELLING = re.compile(r"^(?:assert|import|from|try|else|finally|pass|global|nonlocal)\b|^\W*$")


def key_line(
    definition: Definition, scents: Sequence[Scent], quoted: Sequence[str], ran: Collection[int]
) -> int:
    """Return the line that says most about the question. A comment speaks for the statement after it."""
    best, comment = (-1.0, -definition.line), ""
    for line in definition.own_lines if definition.kind == "function" else ():
        code = Spot(definition, line).code
        if code.startswith("#"):
            comment += code
        elif line >= definition.body_line and not _TELLING.match(code):
            score = 1.5 * bool(_DOING.search(code)) + 3 * sum(one in code.lower() for one in quoted)
            for weight, scent in zip((1, 0.7), scents, strict=False):
                score += weight * max(scent.of(terms(code)), 0.8 * scent.of(terms(f"{comment} {code}")))
            best, comment = max(best, (score + 6 * (line in ran), -line)), ""
    return -best[1]


def title(spot: Spot) -> str:
    return spot.definition.qualname.replace(".<locals>", "")


def headline(spot: Spot, *, structure_only: bool) -> str:
    """Give a patch in as few tokens as can tell it from others."""
    if structure_only:
        return _signature(spot.definition)
    return f"{title(spot)}: {clip(spot.definition.source.redacted[spot.line - 1].strip(), 70)}"


def excerpt(spot: Spot, most: int, *, numbered: bool, structure_only: bool) -> str:
    """Give a patch under its title, with up to `most` lines of its function."""
    definition = spot.definition
    if structure_only:
        return _signature(definition)
    lines = sorted({*definition.own_lines, *definition.docstring_lines[: most // 20], spot.line})
    first = max(min(lines.index(spot.line) - most // 2, len(lines) - most), 0)
    shown = lines[first : first + most]
    texts = textwrap.dedent("\n".join(definition.source.redacted[line - 1] for line in shown)).split("\n")
    texts = [clip(text, _WIDEST_LINE) for text in texts]
    if not numbered:
        return "\n".join([title(spot), *texts])
    rows = (f"{line} {text}" for line, text in zip(shown, texts, strict=True))
    return "\n".join([f"{definition.source.module}.{title(spot)}", *rows])


def plain_note(spot: Spot) -> str:
    """Describe a line with its authors' own words where there are any, and else by what it does."""
    definition = spot.definition
    lines, statement = definition.source.lines, definition.statement_at(spot.line)
    comment: list[str] = []
    while (above := statement.start - len(comment) - 2) >= 0 and lines[above].lstrip().startswith("#"):
        comment.insert(0, lines[above].strip("# \t"))
    node = definition.node
    documented = isinstance(
        node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    ) and ast.get_docstring(node)
    for text in (" ".join(comment), documented or ""):
        if sentence := " ".join(re.split(r"(?<=\w{2}\.)\s|\n\s*\n", text)[0].split()):
            return clip(sentence, _WIDEST_LINE)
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
    return f"Part of {definition.name}."


def _signature(definition: Definition) -> str:
    name = definition.qualname.replace(".<locals>", "")
    return f"{name}({', '.join(definition.parameters)})" if definition.kind == "function" else name
