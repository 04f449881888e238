"""Text is treated as a number, a truth or a list."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

from semobj.tours.causes.case import Case, Clue, code
from semobj.tours.causes.clues.origins import blame_origin
from semobj.tracing.recording.events import Event

_DENIALS = ("false", "no", "0", "off")


def digits_in_sums(case: Case) -> Iterator[Clue]:
    for event in case.events(ast.BinOp):
        digits = [
            one for one in event.inputs if _is_digits(one.value) and not isinstance(one.node, ast.Constant)
        ]
        if len(digits) >= {ast.Mult: 1, ast.Add: 2}.get(type(event.node.op), 3):
            why = f"{case.named(digits[0])}, which is text, so {code(event)} gives {case.show(event)}."
            yield Clue.at(event, 0.6, why)
            yield from blame_origin(case, digits[0], 0.65, why, event)


def digits_in_order(case: Case) -> Iterator[Clue]:
    for event in case.events(ast.Compare, ast.Call):
        texts = _ordered_by(event)
        if len(texts) < 2 or not all(map(_is_digits, texts)):
            continue
        by_number = sorted(texts, key=lambda one: [int(part) for part in one.split(".")])
        for first, second in [
            pair for pair in zip(sorted(texts), by_number, strict=True) if pair[0] != pair[1]
        ][:1]:
            why = f"These are ordered as text, so {case.text(first)} comes before {case.text(second)}."
            yield Clue.at(event, 0.8, why)
            yield from blame_origin(case, event.inputs[0], 0.6, why, event)


def _ordered_by(event: Event) -> Sequence[Any]:
    if isinstance(event.node, ast.Compare):
        is_ordering = isinstance(event.node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
        return [one.value for one in event.inputs if is_ordering]
    if event.callee not in ("sorted", "sort", "min", "max") or not event.inputs:
        return []
    if event.received or any(one.arg == "key" for one in event.node.keywords):
        return [one.value for one in event.received]
    state = event.inputs[0].state
    return state.keys or state.items if state else [one.value for one in event.inputs]


def _is_digits(value: object) -> bool:
    return type(value) is str and len(value) < 40 and all(one.isdecimal() for one in value.strip().split("."))


def true_denials(case: Case) -> Iterator[Clue]:
    for event in case.events(ast.Name, ast.Attribute, ast.Subscript, ast.Call):
        is_tested = event.site.is_asked_for_truth or (event.parent and event.parent.callee == "bool")
        if is_tested and type(event.value) is str and event.value.lower() in _DENIALS:
            why = f"{case.named(event)}, and any text but the empty one counts as true."
            yield Clue.at(event, 0.85, why)
            yield from blame_origin(case, event, 0.7, why, event)


def single_letters(case: Case) -> Iterator[Clue]:
    for call in case.events(ast.Call):
        text = call.inputs[-1].value if call.inputs else None
        if type(text) is not str or len(text) < 2 or not call.is_opaque:
            continue
        if call.callee in ("extend", "update", "set", "list", "join") and len(call.node.args) == 1:
            yield Clue.at(call, 0.65, f"{case.named(call.inputs[-1])}, which is taken letter by letter.")
        elif call.callee in ("strip", "lstrip", "rstrip") and len(call.inputs) == 2:
            whole = call.inputs[0].value
            if text in whole and any(map(str.isalpha, text)) and len(call.value) < len(whole) - len(text):
                note = f"`{call.callee}` takes a set of letters: {case.text(whole)} gives {case.show(call)}."
                yield Clue.at(call, 0.9, note)
    for items in case.events(ast.Name, ast.Attribute, ast.Subscript):
        is_plural = items.site.is_iterated and items.site.text.rstrip("']").endswith("s")
        if is_plural and type(items.value) is str and len(items.value) > 1:
            why = f"{case.named(items)}, which is taken letter by letter."
            yield Clue.at(items, 0.5, why)
            yield Clue.at(case.flow.origin(items), 0.6, why, items)


FINDERS = (digits_in_sums, digits_in_order, true_denials, single_letters)
