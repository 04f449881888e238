"""Arguments: which recipes they may be given to, and whether a program has their values written into it."""

import ast
import dataclasses
import datetime
import decimal
import re
from collections.abc import Mapping
from typing import Any

from semobj.objects import words
from semobj.objects.secrets import is_secret_name, redact
from semobj.recipes import terms
from semobj.recipes.recipe import Parameter, Recipe
from semobj.recipes.shape import kind_of
from semobj.tools.code import Code, names_in

_PLAIN = (str, int, float, bool, type(None), datetime.date, datetime.datetime, decimal.Decimal)
_LONGEST_FIXED = 200
_SMALL = 12
"""Up to here a number is as likely a constant of the calendar, or an index, as a part of an argument."""
_LIMITS = ("most_common", "head", "tail", "nlargest", "nsmallest")


class NotReusable(Exception):
    """The program is right now, and may not be later. The text says why."""


def parameter_for(label: str, variable: str, value: object, message: str) -> Parameter:
    kind = "None" if value is None else kind_of(value)
    # Code that takes "2024Q1" apart would misread "2024-01", and dates compare only if written alike.
    if type(value) is str and re.search(r"\d", value) and _spelled(value, label or message):
        form = re.sub(r"\d" if terms.date_in(value) else r"\d+", "9", re.sub(r"[^\W\d]+", "a", value))
        kind += f" like {form[:20]}"
    return Parameter(label, kind, variable)


def fits(recipe: Recipe, values: list[object]) -> bool:
    """Tell whether each argument that is written into the recipe has the same value in this send."""
    return all(not only or only == _spelled(value) for only, value in zip(recipe.only, values, strict=True))


def generalised(recipe: Recipe, values: Mapping[str, object], homes: Mapping[str, list[str]]) -> Recipe:
    """Return the recipe with each argument either a variable throughout, or fixed to its present value."""
    code, parameters = Code(recipe.code), []
    for parameter in recipe.parameters:
        name, value = parameter.variable, values[parameter.variable]
        if lifted := _lifted(code, name, value, values, homes):
            code = lifted
        elif not _is_read(code, name) or _has_trace(code, value):
            if not (only := _spelled(value, parameter.label or recipe.message)):
                raise NotReusable("its code does not take an argument as a variable")
            parameter = dataclasses.replace(parameter, only=only)
        parameters.append(parameter)
    return dataclasses.replace(recipe, code=code.text, parameters=tuple(parameters))


def _spelled(value: object, name: str = "") -> str:
    """Return a `repr` that tells the whole value and is no secret, or else nothing."""
    parts = value if isinstance(value, list | tuple) and type(value) in (list, tuple) else [value]
    if is_secret_name(name) or len(parts) > _LONGEST_FIXED or any(type(one) not in _PLAIN for one in parts):
        return ""
    if any(type(one) is int and one.bit_length() > _LONGEST_FIXED for one in parts):
        return ""
    return text if len(text := repr(value)) <= _LONGEST_FIXED and redact(text) == text else ""


def _is_read(code: Code, name: str) -> bool:
    uses = [node for node in code.nodes(ast.Name) if node.id == name]
    # `day = parse(day)` reads the argument, and `day = 7` or `for day in ...` hides it.
    hidden = any(
        not isinstance(parent := next(code.around(use)), ast.Assign) or name not in names_in(parent.value)
        for use in uses
        if isinstance(use.ctx, ast.Store)
    )
    return bool(uses) and not hidden and all(node.arg != name for node in code.nodes(ast.arg))


def _has_trace(code: Code, value: Any) -> bool:
    """Tell whether the program spells out a part of the value, or a number next to it."""
    if type(value) in (list, tuple):
        return any(_has_trace(code, part) for part in value[:_LONGEST_FIXED] if type(part) in _PLAIN)
    if type(value) not in _PLAIN or type(value) is bool or value is None:
        return False
    texts = terms.texts_of(code)
    written = [*terms.numbers_of(code), *(one for text in texts for one in terms.digits_in(text))]
    if type(value) is str:
        own = {word for word in words.split(value[:_LONGEST_FIXED]) if len(word) > 1}
        if value in texts or any(own.intersection(words.split(text)) for text in texts):
            return True
    elif isinstance(value, int | float) and abs(value) not in (0, 1) and abs(value) in written:
        return True
    given = terms.digits_in(_spelled(value))
    return any(abs(one - other) <= 1 for one in given if one > _SMALL for other in written)


def _lifted(
    code: Code, name: str, value: object, values: Mapping[str, object], homes: Mapping[str, list[str]]
) -> Code | None:
    """Put the variable in the place of its literal, if nothing else in the code can stem from the value."""
    if type(value) not in (str, int, float) or value in (0, 1) or name in names_in(code.tree):
        return None
    plain = [one for one in values.values() if type(one) in (str, int, float)]
    literals = [node for node in code.nodes(ast.Constant) if node.value == value]
    if plain.count(value) > 1 or len(literals) != 1 or not _is_a_filter(code, literals[0]):
        return None
    if any(node.arg == name for node in code.nodes(ast.arg)):
        return None
    lifted = Code(code.replaced((literals[0], name)))
    # A text must be a date or a value of the data, or the next one could not be checked.
    if type(value) is str and not (homes.get(name) or terms.date_in(value)):
        return None
    other_texts = homes.keys() - {*values, *map(repr, plain)}
    units = (0, 1, *plain, *((100, 1000) if type(value) is str else ()))
    if other_texts or set(terms.numbers_of(lifted)) - set(units) or _has_trace(lifted, value):
        return None
    return lifted


def _is_a_filter(code: Code, literal: ast.Constant) -> bool:
    match next(code.around(literal)):
        case ast.Compare(ops=[_]):
            return True
        case ast.Subscript():
            return type(literal.value) is str
        case ast.Slice(None, _, None):
            return True
        case ast.Call(ast.Attribute(attr=method)):
            return method in _LIMITS
    return False
