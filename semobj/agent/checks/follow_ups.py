"""Whether a follow-up keeps the conditions of the last answer that it does not replace."""

import ast
import re
from collections.abc import Iterator

from semobj.agent.checks.form import asks_for_extreme, form_of
from semobj.agent.question import Question
from semobj.tools.code import Code, Finding

_POINTING_BACK = re.compile(
    r"\b(of|among|from|only|just|between|are|were|is|do|did) (those|these|them|they|that(?= in\b|\W*$))\b"
    r"|\bthe \w+ ones?\W*$",
    re.IGNORECASE,
)
_AMENDING = re.compile(
    r"\W*(and|but|only|just|same|no|now|sorry|actually|oops|without|except|exclud\w+|includ\w+|ignor\w+|skip"
    r"|leave|i meant|(what|how) about|for|in|from|since|before|after)\b",
    re.IGNORECASE,
)
_WIDENING = re.compile(r"\b(all|any|overall|regardless|includ\w+|every\w*|whole|altogether|others?)\b", re.I)
_IN_SQL = re.compile(r"([\w.]+) *(?:[<>!]?=|[<>]|LIKE) *('[^']*'|\d+)")


def amends(question: str) -> bool:
    """Tell whether the words only change a condition of the question before."""
    rest = re.sub(r"^\W*(and|but|now)\b", "", question, flags=re.IGNORECASE)
    return bool(_AMENDING.match(question)) and form_of(rest) is None and not asks_for_extreme(question)


def points_back(question: str) -> bool:
    """Tell whether the words are about the records of the answer before."""
    return bool(_POINTING_BACK.search(question))


def check_follow_up(code: Code, question: Question) -> Iterator[Finding]:
    if not question.earlier_code or _WIDENING.search(question.text):
        return
    if amends(question.text) and code.text == question.earlier_code:
        yield Finding("The follow-up changes something, and this program is the same as the last.")
    if amends(question.text) or points_back(question.text):
        earlier = list(_conditions(Code(question.earlier_code)))
        changed = {field for field, _, text in _conditions(code) if text not in {one[2] for one in earlier}}
        for field, values, text in earlier:
            if field not in changed and any(value not in code.text for value in values):
                yield Finding(f"The question is about the last answer, so keep its condition `{text}`.")


def _conditions(code: Code) -> Iterator[tuple[str, list[str], str]]:
    """Yield the field that each test reads, the values that it is tested against, and the test."""
    for test in code.nodes(ast.Compare):
        sides = [test.left, *test.comparators]
        read = next((side for side in sides if not isinstance(side, ast.Constant)), test.left)
        constants = (node for side in sides if side is not read for node in ast.walk(side))
        values = [str(node.value) for node in constants if isinstance(node, ast.Constant)]
        yield re.findall(r"\w+", f"_ {ast.unparse(read)}")[-1], values, ast.unparse(test)
    for query in code.strings():
        for found in _IN_SQL.finditer(query) if "SELECT" in query.upper() else ():
            yield found[1].rpartition(".")[2], [found[2].strip("'")], found[0]
