"""A recipe as a plain Python function or method, which needs no semobj."""

import ast
import keyword

from semobj.objects import words
from semobj.recipes.recipe import Parameter, Recipe
from semobj.tools.code import Code

_LAZY_CALLS = ("filter", "map", "zip", "reversed", "enumerate", "keys", "values", "items")


def as_python(recipe: Recipe, *, method: bool) -> str:
    code = Code(recipe.code)
    # A keyword argument keeps its name, unless the code or Python has another use for that.
    names = {
        one: one.label if _is_name(one.label) and one.label not in ("obj", "self") else one.variable
        for one in recipe.parameters
    }
    positional = [name for one, name in names.items() if not one.label]
    named = [name for one, name in names.items() if one.label]
    signature = ", ".join(["self" if method else "obj", *positional, *["*"] * bool(named), *named])
    name = recipe.message if method and _is_name(recipe.message) else "_".join(words.split(recipe.message))
    setup = [line for one, given in names.items() for line in _receiving(one, given)]
    function = ast.parse(f"def {name if _is_name(name) else f'_{name}'}({signature}): pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body = [*ast.parse("\n".join(["obj = self"] * method + setup)).body, *_returning(code)]
    return ast.unparse(_Enclosed().visit(function)) + "\n"


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def _receiving(parameter: Parameter, name: str) -> list[str]:
    lines = [f"{parameter.variable} = {name}"] * (name != parameter.variable)
    if parameter.only:
        refusal = f"This code was written for {name}={parameter.only}."
        lines.append(f"if repr({name}) != {parameter.only!r}: raise ValueError({refusal!r})")
    return lines


def _returning(code: Code) -> list[ast.stmt]:
    match code.tree.body:
        case [*before, ast.Expr(value)]:
            pass
        case before:
            value = ast.Name("answer", ast.Load())
    # A replay gives a list for an iterator or a view.
    match code.origin(value):
        case ast.GeneratorExp():
            is_lazy = True
        case ast.Call(ast.Name(called) | ast.Attribute(attr=called)):
            is_lazy = called in _LAZY_CALLS
        case _:
            is_lazy = False
    return [*before, ast.Return(ast.Call(ast.Name("list", ast.Load()), [value], []) if is_lazy else value)]


class _Enclosed(ast.NodeTransformer):
    """What was global to the program is local to the function."""

    def visit_Global(self, node: ast.Global) -> ast.Nonlocal:
        return ast.Nonlocal(node.names)
