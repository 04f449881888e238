"""Whether a ranking runs the way that the question asks, and over what it names."""

import ast
import re
from collections.abc import Iterator

from semobj.objects import words
from semobj.objects.sketch import Sketch
from semobj.tools.code import Code, Finding, names_in

_LATE = re.compile(r"\b(youngest|newest|latest|most recent\w*)\b|^when .*\blast\b(?! (week|month|year))")
_EARLY = re.compile(r"\b(oldest|earliest)\b|^when .*\bfirst\b")
_A_MOMENT = re.compile(r"(date|datetime|Timestamp) ")


def check_ranking(code: Code, question: str, sketch: Sketch) -> Iterator[Finding]:
    text = " ".join(words.split(question))
    yield from _backwards_in_time(code, text, sketch)
    for step in code.nodes(ast.AugAssign):
        if isinstance(step.target, ast.Subscript):
            yield from _tally(step, step.target.slice, code, text, sketch)


def _backwards_in_time(code: Code, text: str, sketch: Sketch) -> Iterator[Finding]:
    """Catch the smallest date of birth for "youngest"."""
    picks = [node for node in code.nodes(ast.Call) if ast.unparse(node.func) in ("min", "max")]
    if len(picks) != 1 or bool(_LATE.search(text)) == bool(_EARLY.search(text)):
        return
    moments = {field.name for field in sketch.fields if _A_MOMENT.match(field.note)}
    wanted = "max" if _LATE.search(text) else "min"
    match _measure(picks[0], code):
        case ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name))) if name in moments:
            if ast.unparse(picks[0].func) != wanted:
                advice = f"A later moment is the larger one; write `{wanted}`."
                yield Finding(advice, code.replaced((picks[0].func, wanted)))


def _measure(pick: ast.Call, code: Code) -> ast.expr | None:
    """Find what a call of `min` or `max` compares."""
    match pick:
        case ast.Call(keywords=[ast.keyword("key", ast.Lambda(body=measure))]):
            return measure
        case ast.Call(_, [ast.GeneratorExp(measure) | ast.ListComp(measure)], []):
            return measure
        case ast.Call(_, [ast.Name(name)], []):
            adding = (call for call in code.nodes(ast.Call) if ast.unparse(call.func) == f"{name}.append")
            return next((call.args[0] for call in adding), None)
    return None


def _tally(step: ast.AugAssign, key: ast.expr, code: Code, text: str, sketch: Sketch) -> Iterator[Finding]:
    looped = [ast.unparse(node.target) for node in code.around(step) if isinstance(node, ast.For)]
    for variable in {loop.variable for loop in sketch.loops}.intersection(looped):
        noun = variable.replace("_", " ")
        is_read_from_another = not isinstance(key, ast.Name) and variable not in names_in(key)
        if re.match(rf"(which|what) {noun} (is|was|has|had)\b", text) and is_read_from_another:
            if not words.stems(variable) <= words.stems(ast.unparse(key)):
                yield Finding(f"The question asks for a {noun}, and the tally is by `{ast.unparse(key)}`.")
        elif re.search(rf"\b{noun} count\b|\bnumber of {words.plural(noun)}\b", text):
            match step.value:
                case ast.Attribute(ast.Name(owner)) if owner == variable:
                    yield Finding(f"The question counts each {noun} once.", code.replaced((step.value, "1")))
