"""Catching a program that treats "Rome", "rome" and " Rome" as three different values."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from semobj.objects.sketch import Sketch
from semobj.tools.code import Code, Finding, operand


def check_spellings(code: Code, sketch: Sketch) -> Iterator[Finding]:
    if "pandas.NDFrame" in sketch.classes:
        yield from _searches(code)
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


def _searches(code: Code) -> Iterator[Finding]:
    """A search of a column's text should pass over missing values, and not depend on letter case."""
    for call in code.nodes(ast.Call):
        if ast.unparse(call.func).endswith(".str.contains") and len(call.args) == 1:
            given = {keyword.arg for keyword in call.keywords}
            added = [ast.keyword(name, ast.Constant(False)) for name in ("case", "na") if name not in given]
            if added:
                mended = ast.unparse(ast.Call(call.func, call.args, call.keywords + added))
                yield Finding(f"Write `{mended}`.", code.replaced((call, mended)), optional=True)
