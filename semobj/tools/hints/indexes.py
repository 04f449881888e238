"""Hints for an index that its container cannot take."""

import ast
from collections.abc import Iterable
from typing import Any

from semobj.objects.kinds import is_scalar
from semobj.objects.state import fields_of
from semobj.tools.code import Finding, operand
from semobj.tools.hints.failure import Failure
from semobj.tools.hints.fields import missing


def bad_index(failure: Failure, node: ast.expr, owner: ast.expr, key: Any, index: ast.expr) -> Finding | None:
    value = failure.value(owner)
    if "unhashable" in str(failure.error):
        own = failure.parts(key).keys()
        for loop in failure.sketch.loops:
            for field in failure.sketch.naming_fields(loop) if own and own <= loop.fields else ():
                text = operand(index) + field.code.removeprefix(loop.variable)
                return failure.write(node, f"{operand(owner)}[{text}]")
        return Finding(f"A {type(key).__name__} cannot be a key; use one of its fields.")
    if isinstance(value, list) and not is_scalar(key) and any(item is key for item in value):
        return failure.write(node, operand(index))
    if isinstance(value, list) and isinstance(key, str) and value:
        fields = {step for item in value[:5000] for step in _holding(failure, item, key)}
        if len(fields) == 1:
            test = f"one{fields.pop()} == {ast.unparse(index)}"
            return failure.write(node, f"next(one for one in {operand(owner)} if {test})")
        return Finding(f"`{operand(owner)}` is a list; loop over it.")
    if isinstance(key, str) and isinstance(index, ast.Constant):
        return missing(failure, node, owner, key)
    return None


def _holding(failure: Failure, record: Any, wanted: str) -> Iterable[str]:
    stored = record if isinstance(record, dict) else fields_of(record)
    return (
        step
        for name, step in failure.parts(record).items()
        if isinstance(stored.get(name), str) and stored[name] == wanted
    )
