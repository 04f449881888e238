"""Catching a program that is misled by how values are written, as in "Rome", " rome" or "10"."""

import ast
import itertools
import re
from collections.abc import Iterator

from semobj.objects.sketch import Field, Sketch
from semobj.objects.summary import NUMBERS_AS_TEXT
from semobj.objects.tidying import date_forms, is_conversion
from semobj.tools.code import Code, Finding, operand

_ORDERING = "(max|min|idxmax|idxmin|sum|rank|between|sort_values)"
_CONVERTS = re.compile(r"to_datetime|to_numeric|strptime|astype|float|Decimal")


def check_spellings(code: Code, sketch: Sketch) -> Iterator[Finding]:
    if "pandas.NDFrame" in sketch.classes:
        yield from _searches(code)
        for field in sketch.fields:
            if is_conversion(field.tidying) and field.tidying not in code.text:
                yield from _misread_column(code, field)
    else:
        yield from _numbers_as_text(code, sketch)
    if ".strip(" in code.text and re.search(r"\.(lower|upper|casefold|title)\(", code.text):
        return
    read = {*code.strings(), *(node.attr for node in code.nodes(ast.Attribute))}
    untidy = [field for field in sketch.fields if field.is_untidy and field.name in read]
    if untidy and "pandas.DataFrame" in sketch.classes:
        advice = f"`{untidy[0].code}` has values that differ only in case or spaces; treat those as one."
        yield Finding(advice)
    elif untidy:
        varying = {
            spelling for one in sketch.mentions if len(one.spellings) > 1 for spelling in one.spellings
        }
        for node in code.nodes(ast.Compare):
            match node:
                case ast.Compare(left, [ast.Eq() | ast.NotEq() as test], [ast.Constant(str(text))]) if (
                    text in varying
                ):
                    sign = "==" if isinstance(test, ast.Eq) else "!="
                    mended = f"str({operand(left)}).strip().lower() {sign} {text.strip().lower()!r}"
                    yield Finding(
                        f"{text!r} is written in several ways; test `{mended}`.",
                        code.replaced((node, mended)),
                    )


def _numbers_as_text(code: Code, sketch: Sketch) -> Iterator[Finding]:
    """As text, "9" is more than "10"."""
    names = {field.name for field in sketch.fields if NUMBERS_AS_TEXT in field.note}
    for node in code.nodes(ast.expr):
        match node:
            case ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name))) if (
                name in names and _is_measured(node, code)
            ):
                text = f"float({ast.unparse(node)})"
                yield Finding(f"That number is stored as text; write `{text}`.", code.replaced((node, text)))


def _is_measured(node: ast.expr, code: Code) -> bool:
    parent, outer = itertools.islice(code.around(node), 2)
    match parent:
        case ast.Lambda(body=body):
            return body is node
        case ast.GeneratorExp(element) | ast.ListComp(element):
            return (
                element is node and isinstance(outer, ast.Call) and ast.unparse(outer.func) in ("max", "min")
            )
    return False


def _misread_column(code: Code, field: Field) -> Iterator[Finding]:
    """Amounts and dates do not sort as text, and pandas takes the first number of a date for its month."""
    forms, name = date_forms(field.tidying), re.escape(field.name)
    column = rf"(\['{name}'\]|\.{name}\b)"
    text = ast.unparse(code.tree)
    is_ordered = re.search(
        rf"{column}(\.(dropna\(\)\.)?{_ORDERING}\(| [<>])|sort_values\((by=)?\[?'{name}'", text
    )
    is_guessed = any(form.startswith("'%d") and "%m" in form for form in forms) and any(
        re.search(column, written := ast.unparse(call))
        and "%d" not in text
        and (len(forms) > 1 or "dayfirst=True" not in written)
        for call in code.nodes(ast.Call)
        if ast.unparse(call.func).endswith("to_datetime")
    )
    if is_guessed or (is_ordered and not _CONVERTS.search(text)):
        meant = f"dates written as {' or '.join(forms)}" if forms else "numbers written as text"
        yield Finding(f"`{field.code}` holds {meant}. Begin with `{field.tidying}`.")


def _searches(code: Code) -> Iterator[Finding]:
    """A search of a column's text should pass over missing values, and not depend on letter case."""
    for call in code.nodes(ast.Call):
        if ast.unparse(call.func).endswith(".str.contains") and len(call.args) == 1:
            given = {keyword.arg for keyword in call.keywords}
            added = [ast.keyword(name, ast.Constant(False)) for name in ("case", "na") if name not in given]
            if added:
                mended = ast.unparse(ast.Call(call.func, call.args, call.keywords + added))
                yield Finding(f"Write `{mended}`.", code.replaced((call, mended)), optional=True)
