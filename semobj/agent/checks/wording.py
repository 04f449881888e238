"""Whether a program reads the subject and uses all that the question gives. These checks run no code."""

import ast
import re
from collections.abc import Collection, Iterator

from semobj.agent.checks.form import asks_for_extreme_in_time
from semobj.agent.question import Question
from semobj.objects import words
from semobj.objects.grounding import normal
from semobj.objects.sketch import Sketch
from semobj.tools.code import Code, Finding, names_in, operand

_POSITIONS = words.stems(
    "first second third last latest newest oldest earliest initial final top next recent"
)

_GENERAL = words.stems("name number count total value type id key day date time line size default text")
_IDENTIFIERS = frozenset(["id", "no", "nr", "ref", "number", "key", "code"])
_ALONE = frozenset(["only", "just", "alone", "exactly", "nothing", "sole", "solely"])
_ONE_VALUE = re.compile(r"['\"\d]")
_OF_MANY = re.compile(r"one of |bool|\w+ (like|from) ")


def check_reading(code: Code, variables: Collection[str]) -> Iterator[Finding]:
    """The result must come from the live objects, and not from values that were copied out of a preview."""
    live = set(variables)
    for statement in code.tree.body * 2:
        if names_in(statement) & live:
            live |= names_in(statement) - _only_read(statement)
            live |= {statement.name} if isinstance(statement, ast.FunctionDef) else set()
    used = names_in(code.result) if code.result else {"answer"}
    if not used & live and (code.result or "answer" in names_in(code.tree)):
        yield Finding(
            "The result does not come from `obj`. Compute it from `obj`; copy no values.", blocks=True
        )


def _only_read(statement: ast.stmt) -> set[str]:
    """Name what the statement can neither bind nor change."""
    changed = {n.id for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Call() as call):
                changed |= names_in(call)
            case ast.Subscript(owner, ctx=ast.Store()) | ast.Attribute(owner, ctx=ast.Store()):
                changed |= names_in(owner)
    return names_in(statement) - changed


def check_copies(code: Code, sketch: Sketch) -> Iterator[Finding]:
    """A command must change the real container, not a column's copy or a list that only gathers members."""
    gathered = {loop.name: loop for loop in sketch.loops if loop.outer or not loop.is_list}
    for node in ast.walk(code.tree):
        match node:
            case ast.Assign([ast.Name("obj")]):
                example = (
                    "obj.drop(index=..., inplace=True)"
                    if "pandas.NDFrame" in sketch.classes
                    else "obj[:] = ..."
                )
                advice = f"Assigning to `obj` changes nothing. Change it in place, as in `{example}`."
                yield Finding(advice)
            case ast.Expr(ast.Call(ast.Attribute(ast.Subscript() as column), _, keywords) as call) if (
                "pandas.DataFrame" in sketch.classes and any(keyword.arg == "inplace" for keyword in keywords)
            ):
                pure = ast.Call(call.func, call.args, [one for one in keywords if one.arg != "inplace"])
                text = f"{ast.unparse(column)} = {ast.unparse(pure)}"
                yield Finding(
                    f"That changes a copy of the column; write `{text}`.", code.replaced((node, text))
                )
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))) | ast.Subscript(
                ast.Name(name), ctx=ast.Store() | ast.Del()
            ):
                if name in gathered and f"{name} = {sketch.bindings[name]}" in code.text:
                    real = gathered[name].clauses.rpartition(" in ")[2].removesuffix(".values()")
                    yield Finding(f"`{name}` is only a copy; change `{real}` itself.", blocks=True)
                    return


def check_wording(code: Code, question: Question, sketch: Sketch) -> Iterator[Finding]:
    used = names_in(code.tree)
    written = normal(ast.unparse(code.tree))
    passed_on = ""
    for name, value in question.arguments.items():
        if name in used:
            passed_on += f" {normal(str(value))} " if not question.names(name) else ""
        elif question.names(name):
            yield Finding(f"The program does not use the argument `{name}`.")
        elif isinstance(value, str) and not set(words.split(value)) & set(words.split(written)):
            yield Finding(f"The program does not use {value!r}.")
    written = f" {written} {passed_on}"
    for mention in sketch.mentions:
        forms = (normal(mention.spellings[0]), normal(mention.phrase))
        if mention.certain and not any(form in written for form in forms):
            yield Finding(f"The question names {mention.spellings[0]!r}, and the program does not use it.")
    for number in re.findall(r"(?<![\w.,'-])\d{2,}(?![\w%-]|[.,]\d)", question.text):
        # A bound may be written as its neighbour, as in `> 17` for "at least 18".
        slack = (0, -1, 1) if re.search("[<>]", code.text) else (0,)
        if not any(str(int(number) + step) in written for step in slack):
            yield Finding(f"The question says {number}, and the program does not use it.")
    for number in re.findall(r"(?<![\w.'-])\d+\.\d+(?![\w%.-])", question.text):
        if normal(number) not in written:
            yield Finding(f"The question says {number}, and the program does not use it.")
    yield from _positions(code, question.text, sketch)
    yield from _first_for_all(code)
    yield from _whole_lists(code, question.text)
    yield from _ranked_by_text(code, question.text, sketch)
    yield from _unread_fields(code, question.text, sketch)


def _ranked_by_text(code: Code, question: str, sketch: Sketch) -> Iterator[Finding]:
    """Catch a "latest" that is only last in the alphabet."""
    texts = {field.name for field in sketch.fields if re.match(r"(str like|one of) '[^\d']{4}", field.note)}
    for key in code.nodes(ast.Lambda) if asks_for_extreme_in_time(question) else ():
        match key.body:
            case ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name))) if name in texts:
                yield Finding(f"`{ast.unparse(key.body)}` is text, which says nothing of time.")


def _first_for_all(code: Code) -> Iterator[Finding]:
    """Catch `[next(...)]`, a list that can never hold a second match."""
    match code.result:
        case ast.List([only]) if ast.unparse(only).startswith("next("):
            yield Finding("`next` takes only the first match; list them all.")


def _whole_lists(code: Code, question: str) -> Iterator[Finding]:
    """Catch `tags == ['new']`, which misses whatever has a second tag."""
    for node in code.nodes(ast.Compare) if _ALONE.isdisjoint(words.split(question)) else ():
        match node:
            case ast.Compare(
                held, [ast.Eq()], [ast.List([ast.Constant() as one]) | ast.Set([ast.Constant() as one])]
            ):
                test = f"{ast.unparse(one)} in {operand(held)}"
                yield Finding(f"There may be others beside it; test `{test}`.", code.replaced((node, test)))


def _unread_fields(code: Code, question: str, sketch: Sketch) -> Iterator[Finding]:
    """Catch a program that passes over a field which the question calls by its name."""
    used = words.stems(ast.unparse(code.tree))
    unused = words.stems(question) - used - _GENERAL
    unused |= {words.stem(word.removesuffix("ation")) for word in unused} - used - _GENERAL
    unused -= {stem for loop in sketch.loops for stem in words.stems(loop.variable)}
    unused -= {stem for mention in sketch.mentions for stem in words.stems(mention.phrase)}
    # A single value counts only against a program that has no word of the question at all.
    is_unrelated = words.stems(question).isdisjoint(used)
    for field in sketch.fields:
        holds_data = _OF_MANY.match(field.note) or (is_unrelated and _ONE_VALUE.match(field.note))
        is_column = field.name and not field.code.startswith("for ") and holds_data
        names_the_row = not _IDENTIFIERS.isdisjoint(words.split(field.name))
        if is_column and not names_the_row and set() < words.stems(field.name) <= unused:
            yield Finding(f"The question speaks of `{field.code}`, and the program does not read it.")
            return


def _positions(code: Code, question: str, sketch: Sketch) -> Iterator[Finding]:
    """Catch a program that takes one member or the first rows for the whole."""
    if words.stems(question) & _POSITIONS or re.search(r"\b\d{1,2}\b|\d(st|nd|rd|th)\b", question):
        return
    collections = {loop.name for loop in sketch.loops} | {
        loop.clauses.rpartition(" in ")[2] for loop in sketch.loops
    }
    collections |= {field.code for field in sketch.fields if re.match(r"list of [A-Z]", field.note)}
    for node in code.nodes(ast.Subscript):
        fixed = isinstance(node.slice, ast.Constant) and type(node.slice.value) is int
        if fixed and ast.unparse(node.value) in collections:
            yield Finding(f"`{ast.unparse(node)}` is only one of them, picked by position.")
    if re.search(r"\bobj\.(head|tail|sample)\(", code.text):
        yield Finding("The program reads only a few rows of `obj`.")
