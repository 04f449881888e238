"""Whether the result is the kind of thing that the question names, and is the live object itself."""

import ast
import numbers
import re
from collections.abc import Iterator, Mapping
from typing import Any

from semobj.agent.checks.form import asks_for_extreme, form_of
from semobj.objects import words
from semobj.objects.kinds import is_scalar
from semobj.objects.sketch import Sketch
from semobj.objects.state import fields_of
from semobj.objects.units import is_unit
from semobj.tools.code import Code, Finding

_HEAD = re.compile(r"^(?:which|what) (\w+) |^(?:the )?(\w+) (?:with|having) ")
# "Highest" and its like mostly go with a measure, and "longest" or "cheapest" with a thing.
_SUPERLATIVE_THING = re.compile(
    r"^(and )?(what (is|s|was) )?(the |our |my |your )?"
    r"(?!high|low|great|best|worst|lat|earl)(\w+est|most \w+)"
    r"( (?!in |of |on |for |by )\w+)*? (?P<noun>\w+|of th\w+)( (in|of|on|for|by|from) |$)"
)
_MEASURES = words.stems(
    "amount age cost count delay distance duration fee gap length number price salary score size speed sum "
    "temperature time total value wage wait weight"
)
_FIELD_OF = re.compile(r"(?:what (?:is|s|was) )?(?:the )?(\w+) of the (?:\w+est|most|first|last) ")
_ASKS_FOR_A_NAME = words.stems("name called title label id number key code")


def check_naming(
    value: Any, code: Code, question: str, sketch: Sketch, variables: Mapping[str, object]
) -> Iterator[Finding]:
    text = " ".join(words.split(question))
    if not is_scalar(value):
        if found := _HEAD.search(text):
            yield from _other_kind(value, found[1] or found[2], sketch)
        elif (found := _FIELD_OF.match(text)) and found[1] in fields_of(value):
            fix = code.with_result(f"{{}}.{found[1]}")
            yield Finding(f"The question asks for its {found[1]}, and the result is the whole record.", fix)
    elif type(value) in (int, float) and (swapped := _ranked_by_measure(code, text)):
        yield swapped
    elif isinstance(value, numbers.Real) and (measured := _measure_for_thing(code, text)):
        yield measured
    elif type(value) in (str, int) and _wants_an_object(text):
        yield from _named_object(value, code, words.stems(text), sketch, variables)


def _other_kind(record: object, asked: str, sketch: Sketch) -> Iterator[Finding]:
    kind = type(record).__name__
    if words.stem(asked) in words.stems(kind) or not fields_of(record):
        return
    others = [*fields_of(record), *(loop.member_class for loop in sketch.loops)]
    related = any(words.stem(asked) in words.stems(base.__name__) for base in type(record).__mro__)
    if not related and any(words.stems(name) == {words.stem(asked)} for name in others):
        yield Finding(f"The question asks for a {asked}, and the result is a {kind}.")


def _ranked_by_measure(code: Code, text: str) -> Finding | None:
    """Catch `totals[item.size] += 1`, which finds the commonest size where the largest item was wanted."""
    head = _HEAD.search(text) or re.fullmatch(r"(?:the )?\w+est (\w+)", text)
    if (
        not head
        or not asks_for_extreme(text)
        or re.search(r"\b(common\w*|frequent\w*|often|popular)\b", text)
    ):
        return None
    asked = words.stem(next(filter(None, head.groups())))
    if asked in _MEASURES:
        return None
    for step in code.nodes(ast.AugAssign):
        match step.target:
            case ast.Subscript(ast.Name(tally), ast.Attribute() | ast.Subscript() as key):
                loops = [ast.unparse(node.target) for node in code.around(step) if isinstance(node, ast.For)]
                named = [variable for variable in loops if words.stem(variable) == asked]
                # The key is what was asked for if it is a field of that name, or an identifier.
                last_step = words.stems(ast.unparse(key).removeprefix(next(iter(named), "")))
                if asked in last_step or last_step & _ASKS_FOR_A_NAME:
                    return None
                member = next(iter(named or loops[: len(loops) == 1]), None)
                if member is None or ast.unparse(step.value) not in ("1", ast.unparse(key)):
                    return Finding("The result is a measure, not the thing that it measures.")
                mended = f"{tally}[{member}] += {ast.unparse(key)}"
                return Finding(f"The result is a measure; write `{mended}`.", code.replaced((step, mended)))
    return None


def _measure_for_thing(code: Code, text: str) -> Finding | None:
    """Catch `max(trip.km for trip in trips)` for "longest trip", which asks for the trip."""
    found = _SUPERLATIVE_THING.search(text)
    match code.origin(code.result):
        case ast.Call(
            ast.Name("max" | "min" as pick), [ast.GeneratorExp() | ast.ListComp() as each], options
        ) if found and all(option.arg == "default" for option in options):
            measure, member = ast.unparse(each.elt), ast.unparse(each.generators[-1].target)
            asked = words.stems(found["noun"])
            # Of `file_size_kb`, it is the size that is measured.
            measured = [word for word in words.split(measure) if not is_unit(word)][-1:]
            own = set(map(words.stem, measured)) - words.stems(member)
            if asked & (own | _MEASURES) or not member.isidentifier():
                return None
            members = ast.unparse(ast.GeneratorExp(ast.Name(member), each.generators))
            choice = f"{pick}({members}, key=lambda {member}: {measure})"
            fix = code.replaced((code.tree.body[-1], choice))
            return Finding(f"The question asks for a thing, not its measure; write `{choice}`.", fix)
    return None


def _wants_an_object(text: str) -> bool:
    form = form_of(text)
    chooses = form == "thing" or (form is None and " of " not in text)
    return chooses and asks_for_extreme(text) and words.stems(text).isdisjoint(_ASKS_FOR_A_NAME)


def _picked_fields(code: Code) -> set[object]:
    """Name the fields that the result is read from, directly or as the key of a tally."""
    keys = [step.target.slice for step in code.nodes(ast.AugAssign) if isinstance(step.target, ast.Subscript)]
    return {
        node.attr if isinstance(node, ast.Attribute) else getattr(node.slice, "value", None)
        for node in map(code.origin, [code.result, *keys])
        if isinstance(node, ast.Attribute | ast.Subscript)
    }


def _named_object(
    name: object, code: Code, asked: set[str], sketch: Sketch, variables: Mapping[str, object]
) -> Iterator[Finding]:
    picked = _picked_fields(code)
    for loop in sketch.loops:
        for field in sketch.naming_fields(loop):
            if field.name not in picked or asked & words.stems(field.name) or not code.result:
                continue
            search = f"{loop.variable} {loop.clauses} if {field.code} == chosen"
            try:
                matches = eval(f"[{search}]", {**variables, "chosen": name})
            except Exception:  # not every member has the field
                continue
            if len(matches) == 1:
                choice = f"chosen = {ast.unparse(code.result)}\nnext({search})"
                fix = code.replaced((code.tree.body[-1], choice))
                yield Finding(f"Return the {loop.variable} itself.", fix, optional=True)
                return
