"""Writing the code that removes chosen records, so that a model only has to choose them."""

import ast
import re

from semobj.objects.outline import Loop
from semobj.objects.sketch import Sketch
from semobj.tools.code import Code


def with_removal(text: str, sketch: Sketch) -> str:
    """Spell out a closing `discard(chosen)`: it takes them out of every list and dict of their kind."""
    try:
        code = Code(text)
    except SyntaxError, ValueError:
        return text
    match code.tree.body[-1:]:
        case [ast.Expr(ast.Call(ast.Name("discard"), [ast.Name(chosen)])) as last]:
            appended = {
                ast.unparse(call.args[0])
                for call in code.nodes(ast.Call)
                if call.args and ast.unparse(call.func) == f"{chosen}.append"
            }
            loops = [loop for loop in sketch.loops if loop.variable in appended and loop.fields]
            if steps := [step for loop in loops for step in _removals(loop, sketch)]:
                return code.replaced((last, "\n".join([f"gone = set(map(id, {chosen}))", *steps])))
    return text


def _removals(loop: Loop, sketch: Sketch) -> list[str]:
    source = loop.clauses.rpartition(" in ")[2]
    if loop.is_list:
        steps = [_within(loop.outer, _from_list(source))]
    elif source.endswith((".values()", ".items()")):
        mapping = source.rpartition(".")[0]
        keys = f"[key for key, one in {mapping}.items() if id(one) in gone]"
        steps = [_within(loop.outer, f"for key in {keys}: del {mapping}[key]")]
    else:
        return []
    # Lists elsewhere that refer to the same records must not be left pointing at them.
    for field in sketch.fields:
        holder = next((one for one in sketch.loops if re.match(rf"{one.variable}\b", field.code)), None)
        if holder and field.note == f"list of {loop.member_class}":
            steps.append(_within(holder, _from_list(field.code)))
    return steps


def _from_list(code: str) -> str:
    return f"{code}[:] = [one for one in {code} if id(one) not in gone]"


def _within(loop: Loop | None, statement: str) -> str:
    if loop is None:
        return statement
    header = loop.clauses.removeprefix(loop.outer.clauses if loop.outer else "").strip()
    return _within(loop.outer, f"{header}:\n    " + statement.replace("\n", "\n    "))
