"""Noticing that a program's value is a live container which the program changed.

The caller's container is unchanged, so after `obj.sort()` the very `obj` would be a false answer.
"""

import ast
import copy
import operator
import sys
from collections import deque
from collections.abc import Callable
from itertools import chain, compress, repeat
from typing import Any

from semobj.sandbox.identity import by_class, loaded_classes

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

    def reader(kind: Any) -> Callable[[Any], Any] | None:
        if kind in (dict, list):
            return kind.copy  # type: ignore[no-any-return]
        if issubclass(kind, dict):
            return lambda value: list(chain.from_iterable(dict.items(value)))
        if base := next((base for base in (list, set, deque) if issubclass(kind, base)), None):
            return lambda value: list(base.__iter__(value))
        if issubclass(kind, tables):  # Since 3, pandas copies on write.
            return lambda value: value.copy(deep=sys.modules["pandas"].__version__ < "3")
        if issubclass(kind, arrays) and kind.__name__ != "memmap":  # which can be far larger than memory
            return lambda value: hash(value.tobytes() if hasattr(value, "tobytes") else bytes(value))
        return None

    groups = ((reader(kind), kind, group) for kind, group in by_class(watched.values()).items())
    before = {kind: (read, group, list(map(read, group))) for read, kind, group in groups if read}

    def as_changed(value: Any) -> Any:
        if type(value) not in before or id(value) not in watched:
            return value
        read, group, contents = before[type(value)]
        old = next(compress(contents, map(operator.is_, group, repeat(value))))
        return value if _is_same(old, read(value)) else copy.copy(value)

    return as_changed


def _is_same(old: Any, new: Any) -> bool:
    if type(old) is dict:
        old, new = ([*one, *one.values()] for one in (old, new))
    if type(old) is list:
        return len(old) == len(new) and all(map(operator.is_, old, new))
    return bool(old == new if type(old) is int else old.equals(new))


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
