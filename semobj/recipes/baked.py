"""Finding what a program has copied from the day or the data that it was written for.

Such a program gives the right value once. A false alarm costs only the caching, so these rules lean that way.
"""

import ast
import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from semobj.agent.checks.form import asks_for_extreme
from semobj.objects import words
from semobj.objects.kinds import is_code, is_library_class
from semobj.objects.state import fields_of
from semobj.recipes import terms
from semobj.recipes.drift import LARGEST_VOCABULARY, Inspection, is_named, said_in
from semobj.recipes.recipe import Recipe
from semobj.recipes.shape import VARIABLES
from semobj.tools.code import Code

_RELATIVE_TIME = re.compile(
    r"\b(today|yesterday|tomorrow|ago"
    r"|(this|last|past|next|current) (\w+ )?(hour|day|week|month|quarter|year))s?\b"
)
_CLOCK = re.compile(r"today|now\b|current_(date|time)|\btime\(\)|max\(", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(\b|_)(name|title|label|id|keys?|code|sku|e?mail|number|no|index|i|idx)\W*$", re.I)
_ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "last": -1}
_UNITS = frozenset({0, 1, 2, 3, 7, 10, 12, 24, 60, 100, 365, 1000, 1024, 3600, 86400, 10**6})
_VIEWS = ("values", "items", "keys", "split", "splitlines")
_OWN_DEPTH, _OWN_FIELDS = 3, 40


def baked_in(
    recipe: Recipe, seen: Inspection, explored: Sequence[str], variables: Mapping[str, object]
) -> Iterator[str]:
    """Name what is baked in. `explored` is what the model's experiments showed it."""
    code, said = Code(recipe.code), said_in(recipe)
    given = {abs(number + step) for number in _numbers(said) for step in (-1, 0, 1)}
    if _has_date(code, said, given):
        yield "a date"
    if _has_position(code, said, given, seen):
        yield "a position"
    if _has_found_text(recipe, code, seen, "\n".join(explored)):
        yield "a value that was found in the data"
    if _has_found_number(code, given, seen, bool(explored)) or _has_extreme(code, said, given, seen):
        yield "a number that was found in the data"
    unnamed = {text for text in terms.texts_of(code) if not is_named(text, recipe)}
    unnamed_numbers = set(terms.numbers_of(code)) - given - {0, 1, 2, 100}
    own = (value for variable in variables.values() for value in _own_values(variable))
    if any(value in unnamed or value in unnamed_numbers for value in own):
        yield "a value of this very object"


def _own_values(holder: object, depth: int = 0) -> Iterator[object]:
    """Yield the texts and numbers of a single object, which a sketch shows and a model may copy."""
    if type(holder) in (str, int, float):
        yield from [holder] * (depth > 0)
    elif depth < _OWN_DEPTH and not is_code(holder):
        fields = holder if isinstance(holder, dict) else fields_of(holder)
        for name, value in islice(fields.items(), _OWN_FIELDS):
            if not (is_library_class(type(holder)) and str(name).startswith("_")):
                yield from _own_values(value, depth + 1)


def _has_extreme(code: Code, said: str, given: set[float], seen: Inspection) -> bool:
    """A sketch shows each field's range, so `season == 9` may stand for the latest season."""
    is_ranking = asks_for_extreme(said) or re.search(r"\b(last|recent|current|max|min)", said)
    return bool(set(terms.numbers_of(code)) & seen.look.extremes - given - ({0, 1} if is_ranking else _UNITS))


def _numbers(text: str) -> list[float]:
    return [*terms.numbers_in(text), *terms.digits_in(text)]


def _has_date(code: Code, said: str, given: set[float]) -> bool:
    if _RELATIVE_TIME.search(said.lower()) and not _CLOCK.search(code.text):
        return True
    numbers = terms.numbers_of(code) + [one for text in terms.texts_of(code) for one in _numbers(text)]
    if any((1900 < one < 2100 or 1e9 < one < 5e12) and one not in given for one in numbers):
        return True
    # A message may give the year of a period's start, and leave its end to be today.
    near = [datetime.date.today() + datetime.timedelta(days) for days in (-1, 0, 1)]
    written = [rf"{day.year}\D+0?{day.month}\D+0?{day.day}(?!\d)" for day in near]
    is_bound = re.compile(r"\D+(0?1\D+0?1|12\D+31)$").search
    return any(
        (found := re.search(day, ast.unparse(code.tree)))
        and not is_bound(found[0])
        and not re.search(day, said)
        for day in written
    )


def _has_position(code: Code, said: str, given: set[float], seen: Inspection) -> bool:
    named = {_ORDINALS[word] for word in words.split(said) if word in _ORDINALS}
    for node in code.nodes(ast.Subscript):
        for position in _positions(code, node.slice):
            is_named_position = position in named or (abs(position) in given and position != 0)
            # A ranking is read at its ends, and a pair at 0 or 1.
            is_far = abs(position) > 5 and not isinstance(node.slice, ast.Slice)
            if not is_named_position and (is_far or _is_stored_order(code, node.value, seen)):
                return True
    for call in code.nodes(ast.Call):
        match call:
            case ast.Call(ast.Name("next"), [ast.Call(ast.Name("iter" | "reversed"), [whole]), *_]):
                pass
            case ast.Call(ast.Attribute(whole, "head" | "tail" | "pop")):
                pass
            case _:
                continue
        if not named and _is_stored_order(code, whole, seen):
            return True
    return False


def _positions(code: Code, index: ast.expr | None) -> list[int]:
    """Return the fixed numbers in an index, also where a variable or a loop over a literal supplies them."""
    match code.origin(index):
        case ast.Constant(int(position)):
            return [position]
        case ast.UnaryOp(ast.USub(), ast.Constant(int(position))):
            return [-position]
        case ast.Slice(lower, upper):  # Leaving out a header, or pairing neighbours, picks nothing.
            return [one for one in _positions(code, lower) if one > 1 or one < 0] + [
                one for one in _positions(code, upper) if one != -1
            ]
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
            return [position for part in parts for position in _positions(code, part)]
        case ast.Name(name):
            loops = [node for node in ast.walk(code.tree) if isinstance(node, ast.For | ast.comprehension)]
            sources = [code.origin(loop.iter) for loop in loops if ast.unparse(loop.target) == name]
            literals = (one for one in sources if isinstance(one, ast.Tuple | ast.List | ast.Set))
            constants = (part for one in literals for part in one.elts if not isinstance(part, ast.Name))
            return [position for part in constants for position in _positions(code, part)]
    return []


def _is_stored_order(code: Code, node: ast.expr, seen: Inspection, depth: int = 0) -> bool:
    """Tell whether this is a collection in the order that it happens to have, which the code did not sort."""
    if depth > 20 or ".sort(" in code.text or "inplace" in code.text:
        return False
    match code.origin(node):
        case ast.Name(name):
            field, owner = name, None
        case ast.Attribute(inner, "iloc" | "loc" | "iat" | "at" | "index" | "values" | "columns"):
            return _is_stored_order(code, inner, seen, depth + 1)
        case ast.Attribute(owner, field) | ast.Subscript(owner, ast.Constant(str(field))):
            pass
        case ast.Call(ast.Name("list" | "tuple"), [inner]):
            return _is_stored_order(code, inner, seen, depth + 1)
        case ast.Call(ast.Attribute(inner, method), []) if method in _VIEWS:
            return _is_stored_order(code, inner, seen, depth + 1)
        case ast.ListComp(_, loops) if not any(loop.ifs for loop in loops):
            return _is_stored_order(code, loops[0].iter, seen, depth + 1)
        case _:
            return False
    kinds = seen.look.kinds
    holders = [kinds[VARIABLES]] if owner is None else kinds.values()
    if any(name.startswith(f"{field}[") for fields in holders for name in fields):
        return True
    is_table = any(fields.get(field, set()) & {"DataFrame", "Series", "ndarray"} for fields in holders)
    is_column = any(f"[{field!r}]" in fields for fields in holders)
    is_text = field == "obj" and "str" in kinds[VARIABLES]["obj"]
    return (
        is_table
        or is_text
        or (owner is not None and is_column and _is_stored_order(code, owner, seen, depth + 1))
    )


def _has_found_text(recipe: Recipe, code: Code, seen: Inspection, explored: str) -> bool:
    # Leaving a kind of record out is a part of what the message means, and picks nothing.
    negations = [one for one in code.nodes(ast.Compare) if isinstance(one.ops[0], ast.NotEq | ast.NotIn)]
    left_out = {node.value for one in negations for node in ast.walk(one) if isinstance(node, ast.Constant)}
    prose = "\0".join(one for texts in seen.texts.values() for one in texts if one.count(" ") > 1).lower()
    for text in terms.texts_of(code):
        if text in left_out or is_named(text, recipe) or not any(map(str.isalnum, text)):
            continue
        if places := seen.places_of(text):
            if text in explored or any(_identifies(place, seen) for place in places):
                return True
        elif any(text in fields or f"[{text!r}]" in fields for fields in seen.look.kinds.values()):
            if asks_for_extreme(recipe.message) and _is_the_result(code, text):
                return True
        elif any(len(word) > 2 and word in prose for word in text.lower().split("|")):
            return True  # The model has read the items, and chosen words that tell them apart.
    return False


def _is_the_result(code: Code, key: str) -> bool:
    return code.result is not None and ast.unparse(code.result) == f"obj[{key!r}]"


def _identifies(place: str, seen: Inspection) -> bool:
    is_unique = len(seen.texts[place]) == seen.look.counts[place] >= 5
    # Among that many values, a new one that belongs with those in the code would go unnoticed.
    return is_unique or len(seen.texts[place]) > LARGEST_VOCABULARY or bool(_IDENTIFIER.search(place))


def _has_found_number(code: Code, given: set[float], seen: Inspection, has_explored: bool) -> bool:
    divisors = [node.right for node in code.nodes(ast.BinOp) if isinstance(node.op, ast.Div | ast.FloorDiv)]
    if {
        number for node in divisors for number in _positions(code, node) if 1 < number <= 12
    } & seen.look.lengths:
        return True
    for number in set(terms.numbers_of(code)) - given - _UNITS:
        if has_explored or number in seen.look.lengths:
            return True
    for node in code.nodes(ast.Compare):
        if isinstance(node.ops[0], ast.Eq | ast.In):
            for name, other in ((node.left, node.comparators[0]), (node.comparators[0], node.left)):
                if _IDENTIFIER.search(ast.unparse(name)) and set(_positions(code, other)) - given:
                    return True
    keys = (re.findall(r"(?:\b|_)id (?:=|in) ?\(?(\d+)", text, re.I) for text in code.strings())
    return any(int(key) not in given for some in keys for key in some)
