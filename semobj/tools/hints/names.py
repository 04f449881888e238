"""Hints for a name that nothing defines."""

import ast
import copy
import re

from semobj.objects import words
from semobj.objects.outline import Loop
from semobj.tools.code import Finding, names_in
from semobj.tools.completion import definition, with_definitions
from semobj.tools.hints.failure import Failure


def undefined(failure: Failure, name: str) -> Finding:
    bindings = failure.sketch.bindings
    line = definition(name, failure.code.text, bindings)
    if line is None and (loop := loop_called(failure, name)) and name != loop.variable:
        line = f"{name} = {bindings[loop.name]}"
    # A field that no loop reaches, such as a local variable, may be meant by its bare name.
    loose = (field for field in failure.sketch.fields if field.name == name and not field.in_loop)
    if line is None and (field := next(loose, None)) and "(" not in field.code:
        line = f"{name} = {field.code}"
    line = line or _member_in_question(failure, name)
    if line and line not in failure.code.text:
        return Finding(f"Begin with `{line}`.", with_definitions(failure.code.text, [line]))
    if loop := next((loop for loop in failure.sketch.loops if loop.variable == name), None):
        return _unbound_member(failure, loop)
    return Finding(f"Nothing defines `{name}`; start from `obj`.")


def tested_too_early(failure: Failure, node: ast.expr, name: str) -> Finding | None:
    """A comprehension tests a variable that only a later `for` binds."""
    for outer in failure.code.around(node):
        if isinstance(outer, ast.GeneratorExp | ast.ListComp | ast.SetComp) and name in names_in(
            outer.generators[-1].target
        ):
            mended = copy.deepcopy(outer)
            tests = [test for loop in mended.generators for test in loop.ifs]
            for loop in mended.generators:
                loop.ifs = tests if loop is mended.generators[-1] else []
            return failure.write(outer, ast.unparse(mended))
    return None


def _member_in_question(failure: Failure, name: str) -> str | None:
    """Define a loop's variable, where the question gives the name of one of its members."""
    sketch = failure.sketch
    headers = (re.match(rf"(for {name} in (?:obj\b.*?|\w+)):", field.code) for field in sketch.fields)
    header = next(filter(None, headers), None)
    named = [one for one in sketch.mentions if one.certain and f"{name}.name" in one.places]
    if not header or len(named) != 1 or repr(named[0].spellings[0]) in failure.code.text:
        return None
    # Unpacking fails if the name is not that of just one.
    return f"[{name}] = [{name} {header[1]} if {name}.name == {named[0].spellings[0]!r}]"


def _unbound_member(failure: Failure, loop: Loop) -> Finding:
    """The program speaks of `outer` while it loops over the flat list of what the outers hold."""
    for inner in failure.sketch.loops:
        held = inner.clauses.rpartition(" in ")[2]
        for each in failure.code.nodes(ast.comprehension) if inner.outer == loop else ():
            if ast.unparse(each.iter) == held and any(one is failure.node for one in ast.walk(each.iter)):
                return failure.write(each.iter, inner.name)
        if inner.outer == loop and inner.variable in failure.scope and failure.node:
            return failure.write(failure.node, *owner_lookup(inner, loop, inner.variable))
    links = [
        link for link in failure.sketch.links if link.target == loop and link.source.variable in failure.scope
    ]
    if len(links) == 1 and failure.node:
        return failure.write(failure.node, links[0].lookup(links[0].source.variable))
    return Finding(f"`{loop.variable}` exists only inside `{loop.clauses}`.")


def loop_called(failure: Failure, name: str) -> Loop | None:
    asked = words.stems(name)
    return next((loop for loop in failure.sketch.loops if asked == words.stems(loop.variable)), None)


def owner_lookup(inner: Loop, outer: Loop, member: str) -> tuple[str, str]:
    """Return the code that finds the holder of a member, and the table that it needs."""
    table = f"{outer.variable}_of"
    return f"{table}[id({member})]", f"{table} = {{id({inner.variable}): {outer.variable} {inner.clauses}}}"
