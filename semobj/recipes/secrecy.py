"""When a replay can do without masks, whose cost grows with the whole graph and not with what is read.

Masks keep secrets from a model. A replay for a program's own call shows a model nothing and stores
nothing, so it may run on the real values, if the code names no secret and the result can carry none.
"""

import ast
from typing import Any

from semobj.objects.kinds import is_library_class, is_scalar
from semobj.objects.secrets import is_secret_name, redact
from semobj.recipes import terms
from semobj.recipes.drift import Inspection
from semobj.sandbox import overwritten
from semobj.tools.code import Code, names_in

_PURE = {"calendar", "collections", "datetime", "decimal", "fractions", "itertools", "math", "statistics"}
_PRYING = {"open", "getattr", "vars", "globals", "locals", "dir", "environ", "read_text", "read_bytes"}
_MOST_PARTS = 10_000


def names_no_secret(code: Code) -> bool:
    modules = [node.module or "" for node in code.nodes(ast.ImportFrom)]
    modules += [alias.name for node in code.nodes(ast.Import) for alias in node.names]
    names = names_in(code.tree) | {node.attr for node in code.nodes(ast.Attribute)}
    pries = any(name in _PRYING or name.startswith("__") for name in names)
    return (
        _PURE.issuperset(modules) and not pries and not any(map(is_secret_name, names | terms.names_of(code)))
    )


def carries_no_secret(value: object, seen: Inspection) -> bool:
    """Tell whether a result has only numbers, the user's objects, and texts of fields that the code names."""
    # The values of a map may stand under any key, and a cell of a row beside any name.
    places = [
        texts for place, texts in seen.texts.items() if "[values]" not in place and not place[-1].isdigit()
    ]
    parts: list[Any] = [value]
    texts = []
    for part in parts:
        if len(parts) > _MOST_PARTS:
            return False
        if id(part) in overwritten.watched:
            continue
        if isinstance(part, str | bytes | bytearray):
            if not any(type(part) is str and part in some for some in places):
                return False
            texts.append(str(part))
        elif isinstance(part, dict | list | tuple | set | frozenset):
            parts += [*part, *part.values()] if isinstance(part, dict) else part
        elif is_library_class(type(part)) and not is_scalar(part):
            return False
    return redact(joined := "\n".join(texts)) == joined if texts else True
