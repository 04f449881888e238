"""Catching a program that treats "Rome", "rome" and " Rome" as three different values."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from semobj.objects.sketch import Sketch
from semobj.tools.code import Code, Finding, operand
from semobj.tools.completion import with_definitions


def check_spellings(code: Code, sketch: Sketch) -> Iterator[Finding]:
    if ".strip(" in code.text and re.search(r"\.(lower|upper|casefold|title)\(", code.text):
        return
    read = {*code.strings(), *(node.attr for node in code.nodes(ast.Attribute))}
    untidy = [field for field in sketch.fields if field.is_untidy and field.name in read]
    if untidy and "pandas.DataFrame" in sketch.classes:
        lines = [
            f"obj = obj.assign(**{{{field.name!r}: {field.code}.groupby({field.code}.str.strip().str.lower())"
            ".transform(lambda spellings: spellings.mode()[0])})"
            for field in untidy
        ]
        advice = f"`{untidy[0].code}` has values that differ only in case or spaces; treat those as one."
        yield Finding(advice, with_definitions(code.text, lines))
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
