"""Hints for a field, key or column that is not where the program looked for it."""

import ast
import datetime
import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from semobj.objects import words
from semobj.objects.kinds import is_a, is_scalar
from semobj.objects.state import fields_of
from semobj.objects.units import is_unit
from semobj.tools.code import Finding, operand
from semobj.tools.hints.failure import Failure
from semobj.tools.hints.names import loop_called, owner_lookup
from semobj.tools.hints.operands import skip_none

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def missing(failure: Failure, node: ast.expr, owner: ast.expr, name: str) -> Finding:
    """Find the field that the program meant: on this object, one that it holds, or one that holds it."""
    value, reach = failure.value(owner), operand(owner)
    if value is None:
        return skip_none(failure, owner, node)
    if is_scalar(value):
        if mended := _over_keys(failure, owner):
            return mended
        if isinstance(value, str) and _ISO_DATE.match(value) and hasattr(datetime.datetime, name):
            return failure.write(owner, f"datetime.fromisoformat({reach})")
        if isinstance(value, str) and name == "name":
            return failure.write(node, reach)
        return Finding(f"`{reach}` is a plain {type(value).__name__}.")
    if (
        isinstance(value, list)
        and name == "values"
        and isinstance(call := next(failure.code.around(node)), ast.Call)
    ):
        return failure.write(call, reach)

    if name == "dt" and is_a(value, "pandas.Series") and value.dtype.kind == "O":
        return failure.write(owner, f"pd.to_datetime({reach}, format='ISO8601')")
    if isinstance(value, Mapping) and (default := _default_for(failure, name)):
        return failure.write(node, f"{reach}.get({name!r}, {default})")
    if any(field.name == name and "not on all" in field.note for field in failure.sketch.fields):
        optional = (
            f"{reach}.get({name!r})" if isinstance(value, Mapping) else f"getattr({reach}, {name!r}, None)"
        )
        if _is_peer_of_holders(failure, value, name):
            return failure.write(node, optional)

    own = failure.parts(value)
    if exact := own.get(name) or own.get(f"_{name}") or own.get(name.lstrip("_")):
        return failure.write(node, reach + exact)
    if len(below := list(_routes(failure, value, name))) == 1:
        route = failure.write(node, reach + below[0])
        # A nested dict is part of its record, but another object's field may mean something else.
        is_inner_meant = below[0].startswith(f".{reach}.") or _is_named_in_question(failure, below[0])
        is_same_thing = below[0].startswith("[") or is_inner_meant
        return route if is_same_thing else Finding(f"Only `{reach}{below[0]}` exists.")
    if reach == "obj" and (loop := loop_called(failure, name)) and name != loop.variable:
        return failure.write(node, failure.sketch.bindings[loop.name])
    if elsewhere := _above(failure, node, value, name, reach) or _within(failure, owner, value, name):
        return elsewhere
    if gathered := _through_members(failure, node, value, name, reach):
        return gathered
    links = [
        one for one in failure.sketch.links if own.keys() <= one.source.fields and name in one.target.fields
    ]
    if own and len(links) == 1:
        step = f"[{name!r}]" if isinstance(value, Mapping) else f".{name}"
        return failure.write(node, links[0].lookup(reach) + step)
    if near := _near(name, own):
        if _is_same_name(name, near):
            return failure.write(node, reach + own[near])
        return Finding(f"There is no `{name}`. The nearest name is `{near}`, which may be another thing.")

    if isinstance(value, Mapping) and (path := _only_path_to(failure, name)):
        return failure.write(node, path)
    places = [field.code for field in failure.sketch.fields if field.name.lstrip("_") == name.lstrip("_")]
    if places:
        return Finding(f"`{name}` is found at {' and '.join(f'`{place}`' for place in places[:3])}.")
    listed = ", ".join([field for field in own if not field.startswith("__")][:15])
    has = f" `{reach}` has: {listed}." if listed else ""
    return Finding(f"There is no `{name}`.{has}", absent=name)


def _default_for(failure: Failure, key: str) -> str | None:
    """Return the empty container that the sketch reads this optional key with."""
    reading = re.compile(rf"\.get\({re.escape(repr(key))}, (\[\]|\{{\}})\)")
    return next((found[1] for field in failure.sketch.fields if (found := reading.search(field.code))), None)


def _only_path_to(failure: Failure, key: str) -> str | None:
    """Find a key that the question names, and that stands at just one place in a document."""
    step = f"[{key!r}]"
    holders = [field for field in failure.sketch.fields if step in field.code]
    paths = {field.code.partition(step)[0] + step for field in holders}
    is_named = set() < words.stems(key) <= words.stems(failure.sketch.question)
    return paths.pop() if is_named and len(paths) == 1 and not any(one.in_loop for one in holders) else None


def _is_peer_of_holders(failure: Failure, value: Any, name: str) -> bool:
    """Tell whether the record is of the kind that sometimes has this field."""
    fields = failure.sketch.fields
    holders = {one.code[: one.code.rfind(name)] for one in fields if one.name == name}
    beside = {one.name for one in fields if one.code[: one.code.rfind(one.name)] in holders}
    public = {own for own in failure.parts(value) if not own.startswith("_")}
    return 2 * len(public & beside) >= len(public)


def _is_named_in_question(failure: Failure, route: str) -> bool:
    """Tell whether the question speaks of the inner object, or of a value of the field."""
    inner, _, field = route.rpartition(".")
    has_value = any(place.endswith(f".{field}") for one in failure.sketch.mentions for place in one.places)
    return has_value or bool(words.stems(inner) & words.stems(failure.sketch.question))


def _routes(failure: Failure, value: Any, name: str, depth: int = 2) -> Iterable[str]:
    for field, step in failure.parts(value).items():
        inner = value[field] if step.startswith("[") else fields_of(value).get(field)
        if (
            is_scalar(inner)
            or isinstance(inner, list | tuple | set)
            or type(inner) is type(value) is not dict
        ):
            continue
        if last := failure.parts(inner).get(name):
            yield step + last
        elif depth > 1 and isinstance(inner, dict):
            yield from (step + route for route in _routes(failure, inner, name, depth - 1))


def _above(failure: Failure, node: ast.expr, value: Any, name: str, reach: str) -> Finding | None:
    own = failure.parts(value).keys()
    for inner in failure.sketch.loops:
        if not inner.outer or not own or not own <= inner.fields:
            continue
        outer = inner.outer
        code = next(
            (
                f.code
                for f in failure.sketch.fields
                if f.name == name and re.match(rf"{outer.variable}\b", f.code)
            ),
            None,
        )
        if code or name == outer.variable:
            lookup, table = owner_lookup(inner, outer, reach)
            return failure.write(node, lookup + (code or "").removeprefix(outer.variable), table)
    return None


def _within(failure: Failure, member: ast.expr, value: Any, name: str) -> Finding | None:
    """The program takes the holders for what they hold, as in `for page in books`."""
    own = failure.parts(value).keys()
    for inner in failure.sketch.loops:
        outer = inner.outer
        if (
            not (outer and own <= outer.fields and name in inner.fields)
            or ast.unparse(member) != inner.variable
        ):
            continue
        for source in _sources_of(failure, member):
            step = inner.clauses.removeprefix(outer.clauses)
            text = f"[{inner.variable} for {outer.variable} in {ast.unparse(source)}{step}]"
            return Finding(f"Loop over `{text}`.", failure.code.replaced((source, text)))
    return None


def _through_members(failure: Failure, node: ast.expr, value: Any, name: str, reach: str) -> Finding | None:
    """The program loops over `trip.drivers`, where it is each leg of a trip that has a driver."""
    own, field = failure.parts(value).keys(), words.singular(name)
    is_looped_over = getattr(next(failure.code.around(node)), "iter", None) is node
    holders = [
        loop
        for loop in failure.sketch.loops
        if loop.outer and own <= loop.outer.fields and field in loop.fields
    ]
    if not is_looped_over or len(holders) != 1 or not (outer := holders[0].outer):
        return None
    step = holders[0].clauses.removeprefix(outer.clauses).replace(f" in {outer.variable}.", f" in {reach}.")
    return failure.write(node, f"[{holders[0].variable}.{field}{step}]")


def _sources_of(failure: Failure, member: ast.expr) -> list[ast.expr]:
    """Find what the variable loops over, in a `for` or as the parameter of a `key=`."""
    loops = (node for node in ast.walk(failure.code.tree) if isinstance(node, ast.For | ast.comprehension))
    calls = (node for node in failure.code.around(member) if isinstance(node, ast.Call))
    return [
        *(loop.iter for loop in loops if ast.unparse(loop.target) == ast.unparse(member)),
        *(call.args[0] for call in calls if call.keywords and call.args),
    ]


def _over_keys(failure: Failure, member: ast.expr) -> Finding | None:
    """The program loops over a dict's keys and takes them for its values."""
    for source in _sources_of(failure, member):
        if isinstance(failure.value(source), dict):
            text = f"{operand(source)}.values()"
            return Finding(f"Loop over `{text}`.", failure.code.replaced((source, text)))
    return None


def in_sql(failure: Failure, message: str) -> Finding | None:
    if not (found := re.match(r"no such (?:column|table): (?:\w+\.)?(.+)", message)):
        return None
    places = [field.code for field in failure.sketch.fields if field.name == found[1]]
    if places:
        return Finding(f"`{found[1]}` is {' and '.join(places)}; join that table.")
    return Finding(f"No table has `{found[1]}`.", absent=found[1])


def _is_same_name(written: str, real: str) -> bool:
    """Tell whether the names differ only in their form, or by a unit after the real one."""
    *measure, unit = words.split(real)
    adds_unit = is_unit(unit) and measure == words.split(written)
    return adds_unit or [*map(words.stem, words.split(written))] == [*map(words.stem, words.split(real))]


def _near(name: str, known: Iterable[str]) -> str | None:
    """Find the one field that is the name in another form or with a slip of the pen."""
    same = [field for field in known if words.stems(field) == words.stems(name) != set()]
    longer = [field for field in known if field.lstrip("_").startswith(f"{name}_")]
    found = same or longer or difflib.get_close_matches(name, list(known), 2, 0.88)
    return found[0] if len(found) == 1 else None
