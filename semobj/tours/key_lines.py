"""Finding the line of a function that says most about a question."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple

from semobj.objects import words
from semobj.source.navigation.outline import Definition, Spot
from semobj.source.ranking import Embed
from semobj.tours.scent import Scent, terms, verbatim

_MOST_EMBEDDED = 25
_COMPUTES = re.compile(r" [-+*/%]+=? | [<>]=? ")
_ONLY_CHECKS = re.compile(r"isinstance|is (?:not )?None|^if not \S+:")
_SAYS_NOTHING = re.compile(r"(?:assert|import|from|try|else|finally|pass|global|nonlocal)\b")


class _Statement(NamedTuple):
    line: int
    code: str
    comment: str
    """The one above it, which speaks for it."""


def key_line(definition: Definition, wanted: str, scent: Scent, ran: Collection[int], embed: Embed) -> int:
    statements = _statements_of(definition)
    statements = [one for one in statements if one.line in ran] or statements
    if len(statements) < 2:
        return statements[0].line if statements else definition.line
    smells = [scent.of(terms(f"{one.comment} {one.code}")) for one in statements]
    strongest, quoted = max(*smells, 2), verbatim(wanted)
    scores = {
        one: 0.5 * smell / strongest
        + 0.3 * any(text in one.code.lower() for text in quoted)
        + 0.4 * bool(_COMPUTES.search(one.code))
        - 0.3 * bool(_ONLY_CHECKS.search(one.code))
        + 0.3 * math.log(min(len(one.code), 100))
        for one, smell in zip(statements, smells, strict=True)
    }
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_EMBEDDED]
    vectors = embed([wanted, *(" ".join(words.split(f"{one.comment} {one.code}")[:30]) for one in best)])
    if vectors is not None:
        for one, nearness in zip(best, vectors[1:] @ vectors[0], strict=True):
            scores[one] += 5 * nearness
    return max(best, key=scores.__getitem__).line


def _statements_of(definition: Definition) -> list[_Statement]:
    statements: list[_Statement] = []
    comment, done = "", definition.body_line - 1
    for line in definition.own_lines if definition.kind == "function" else ():
        if (code := Spot(definition, line).code).startswith("#"):
            comment += code
        elif line > done:
            lines = definition.statement_at(line)
            code = " ".join(Spot(definition, one).code.partition("#")[0] for one in lines)
            if not _SAYS_NOTHING.match(code):
                statements.append(_Statement(line, code, comment))
            comment, done = "", lines[-1]
    return statements
