"""Making a model's snippet a whole program: a value at the end, and every name defined."""

import ast
import builtins
import re
import sys
import textwrap
from collections.abc import Collection, Iterator, Mapping

from semobj.objects.sketch import Sketch
from semobj.tools.code import Code, names_in

_FROM = {
    "collections": ("Counter", "defaultdict"),
    "datetime": ("date", "datetime", "timedelta", "timezone", "UTC"),
    "statistics": ("mean", "median"),
    "pathlib": ("Path",),
    "decimal": ("Decimal",),
}
_ALIASES = {"np": "numpy", "pd": "pandas", "pl": "polars", "nx": "networkx"}
_MODULES = "ast calendar collections email inspect itertools json logging math os re statistics sys traceback"


def completed(
    text: str, variables: Collection[str], bindings: Mapping[str, str], *, keeps_print: bool = False
) -> str:
    """Return the snippet with the imports and definitions that it takes for granted."""
    text = textwrap.dedent(text.replace("\r\n", "\n")).strip()
    try:
        text = _ending_in_a_value(_parsed(text), keeps_print)
        known = {*variables, *dir(builtins), *_bound_names(Code(text))}
        if lines := list(_definitions(text, known, bindings)):
            text = with_definitions(text, lines)
    except SyntaxError, ValueError:
        pass  # running it reports the fault, with its line
    return text


def as_written(text: str, sketch: Sketch) -> str:
    """Return a whole program without the lines that a model may take for granted."""
    given = {line for name, source in sketch.bindings.items() for line in f"{name} = {source}".splitlines()}
    given |= {field.tidying for field in sketch.fields}
    lines = text.splitlines()
    return "\n".join(
        line for line in lines if line not in given and not line.startswith(("import ", "from "))
    )


def with_definitions(text: str, lines: list[str]) -> str:
    """Put the lines before the program, imports first."""
    imports, rest = re.findall(r"(?s)\A((?:(?:import|from) [^\n(]*\n)*)(.*)", text)[0]
    ordered = sorted(
        [*imports.splitlines(), *lines], key=lambda line: not line.startswith(("import ", "from "))
    )
    return "\n".join([*dict.fromkeys(ordered), rest])


def definition(name: str, text: str, bindings: Mapping[str, str]) -> str | None:
    """Return the line that defines a name which a model may take for granted."""
    if name == "datetime" and re.search(r"\bdatetime\.(date\b|datetime|timedelta|timezone|UTC)", text):
        return "import datetime"
    if module := next((module for module, names in _FROM.items() if name in names), None):
        return f"from {module} import {name}"
    if name in bindings:
        return f"{name} = {bindings[name]}"
    if name == "sqlalchemy" and name in sys.modules:
        return "import sqlalchemy"
    if _ALIASES.get(name) in sys.modules:
        return f"import {_ALIASES[name]} as {name}"
    return f"import {name}" if name in _MODULES.split() else None


def _parsed(text: str) -> Code:
    try:
        return Code(text)
    except SyntaxError as error:
        if error.msg != "Generator expression must be parenthesized" or error.lineno != error.end_lineno:
            raise
        lines, row = text.split("\n"), (error.lineno or 1) - 1
        start, end = (error.offset or 1) - 1, (error.end_offset or 1) - 1
        lines[row] = f"{lines[row][:start]}({lines[row][start:end]}){lines[row][end:]}"
        return Code("\n".join(lines))


def _definitions(text: str, known: set[str], bindings: Mapping[str, str]) -> Iterator[str]:
    """Define the free names, each after those that its own definition needs."""
    code = Code(text)
    bound = _bound_names(code)
    for name in (node.id for node in code.nodes(ast.Name)):
        if name not in known and name not in bound and (line := definition(name, text, bindings)):
            known.add(name)
            yield from _definitions(line, known, bindings)
            yield line


def _bound_names(code: Code) -> set[str]:
    bound = {node.id for node in code.nodes(ast.Name) if not isinstance(node.ctx, ast.Load)}
    bound |= {node.arg for node in code.nodes(ast.arg)}
    bound |= {(node.asname or node.name).partition(".")[0] for node in code.nodes(ast.alias)}
    bound |= {node.name for node in ast.walk(code.tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    return bound


def _ending_in_a_value(code: Code, keeps_print: bool) -> str:
    match code.tree.body[-1:]:
        case [ast.Expr()] if keeps_print:
            return code.text
        case [ast.Expr(ast.Call(ast.Name("print"), [value])) | ast.Return(ast.expr() as value) as last]:
            return code.replaced((last, ast.unparse(value)))
        case [ast.Assign([ast.Name(name)])]:
            return code.text if "answer" in names_in(code.tree) else f"{code.text}\n{name}"
    return code.text
