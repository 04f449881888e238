"""Python syntax trees, in which what matters is at any depth and told apart by class."""

import ast
from collections import Counter
from collections.abc import Iterator

from semobj.objects.adapters.records import records, value_of
from semobj.objects.adapters.registry import Column, Name, Part, Value, adapter

_FUNCTIONS = "ast.FunctionDef | ast.AsyncFunctionDef"
_DEFINITION = ("@.name", "ast.get_docstring(@)", "[ast.unparse(one) for one in @.decorator_list]")
_KINDS = {
    "function": (
        _FUNCTIONS,
        *_DEFINITION,
        "[one.arg for one in @.args.args]  # parameters",
        "@.lineno",
        "@.end_lineno - @.lineno + 1  # length in lines",
        "ast.unparse(@)  # source",
    ),
    "class_": (
        "ast.ClassDef",
        *_DEFINITION,
        "[ast.unparse(one) for one in @.bases]",
        f"[one.name for one in @.body if isinstance(one, {_FUNCTIONS})]  # methods",
    ),
    "call": ("ast.Call", "ast.unparse(@.func)  # what is called"),
    "assignment": ("ast.Assign", "ast.unparse(@.targets[0])  # name", "ast.literal_eval(@.value)  # value"),
}
_IMPORTED = (
    "list(dict.fromkeys(getattr(node, 'module', None) or alias.name for node in ast.walk({}) "
    "if isinstance(node, ast.Import | ast.ImportFrom) for alias in node.names))"
)


@adapter(ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
def tree(root: ast.Module, code: str) -> Iterator[Part]:
    yield f"ast.{type(root).__name__}, a Python syntax tree"
    yield Column(f"ast.get_docstring({code})", [ast.get_docstring(root)])
    yield Name("imported_modules", _IMPORTED.format(code))
    yield Value("imported_modules", value_of(_IMPORTED.format("root"), root=root))
    for variable, (classes, *fields) in _KINDS.items():
        listing = f"[node for node in ast.walk(@) if isinstance(node, {classes})]"
        yield from records(variable, listing, root, code, fields)
    kinds = Counter(type(node).__name__ for node in ast.walk(root) if isinstance(node, ast.stmt))
    note = "kind is " + ", ".join(f"ast.{name}" for name, _ in kinds.most_common(10))
    yield Column("isinstance(node, kind)", (), under=f"for node in ast.walk({code}):", note=note)
