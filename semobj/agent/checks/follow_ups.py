"""Whether a follow-up that points back at the last answer keeps that answer's conditions."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from semobj.agent.question import Question
from semobj.objects.sketch import Sketch
from semobj.tools.code import Code, Finding

_POINTING_BACK = re.compile(r"\b(of|among|from|only|just) (those|these|them)\b", re.IGNORECASE)


def check_follow_up(code: Code, question: Question, sketch: Sketch) -> Iterator[Finding]:
    if not question.earlier_code or not _POINTING_BACK.search(question.text):
        return
    replaced = {place.rpartition(".")[2] for mention in sketch.mentions for place in mention.places}
    for test in Code(question.earlier_code).nodes(ast.Compare):
        condition = ast.unparse(test)
        values = [node.value for node in ast.walk(test) if isinstance(node, ast.Constant)]
        is_dropped = any(str(value) not in code.text for value in values if value is not None)
        if is_dropped and not any(field in condition for field in replaced):
            yield Finding(f"The question is about the last answer, so keep its condition `{condition}`.")
