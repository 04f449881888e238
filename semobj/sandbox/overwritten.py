"""Noticing that a program's value is a live container which the program changed.

The caller's container is unchanged, so after `obj.sort()` the very `obj` would be a false answer.
"""

from __future__ import annotations

import ast
import copy
import operator
import sys
from collections import deque
from collections.abc import Callable
from itertools import chain
from typing import Any

from semobj.sandbox.identity import loaded_classes

watched: dict[int, object] = {}
"""The objects that go back by identity. Empty outside a child."""


def watch_containers(tree: ast.Module) -> Callable[[Any], Any]:
    """Note the live containers now. The function returned gives a copy for one that has changed since."""
    # A call as the last statement is there for its value.
    if not watched or not any(
        _may_change(node) for node in ast.walk(tree) if not (type(node) is ast.Expr and node is tree.body[-1])
    ):
        return lambda value: value
    tables = loaded_classes("pandas", "DataFrame", "Series")
    arrays = (bytearray, *loaded_classes("array", "array"), *loaded_classes("numpy", "ndarray"))

    def contents(value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, dict):
            return list(chain.from_iterable(dict.items(value)))
        for base in (list, set, deque):
            if issubclass(kind, base):
                return list(base.__iter__(value))
        if issubclass(kind, tables):
            return value.copy(deep=sys.modules["pandas"].__version__ < "3")  # Since 3 it copies on write.
        return hash(value.tobytes() if hasattr(value, "tobytes") else bytes(value))

    kinds = (dict, list, set, deque, *tables, *arrays)
    before = {key: contents(one) for key, one in watched.items() if _is_private(one, kinds)}

    def as_changed(value: Any) -> Any:
        if (old := before.get(id(value))) is None:
            return value
        new = contents(value)
        if isinstance(old, list):
            same = len(old) == len(new) and all(map(operator.is_, old, new))
        else:
            same = old == new if isinstance(old, int) else old.equals(new)
        return value if same else copy.copy(value)

    return as_changed


def _is_private(value: object, kinds: tuple[type, ...]) -> bool:
    # A mapped file can be far larger than memory.
    return issubclass(type(value), kinds) and type(value).__name__ != "memmap"


def _may_change(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
            return False
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
            return True
        case ast.AugAssign() | ast.Expr(value=ast.Call()) | ast.keyword(arg="inplace" | "out"):
            return True
        case ast.Attribute(attr="pop" | "popleft" | "popitem" | "setdefault" | "sort" | "append" | "remove"):
            return True
    return False
