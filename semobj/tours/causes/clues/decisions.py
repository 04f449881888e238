"""A test goes the wrong way, or a call gets the wrong arguments."""

import ast
import inspect
from collections import Counter
from collections.abc import Iterator

from semobj.tours.causes.case import Case, Clue, code
from semobj.tracing.recording.events import Event, by_order
from semobj.tracing.recording.flow import are_equal
from semobj.tracing.recording.sites import Site
from semobj.tracing.showing import times

_RECENT = 500


def false_zeros(case: Case) -> Iterator[Clue]:
    """A value is asked for its truth, which does not mean what it seems to."""
    for event in case.events(ast.Name, ast.Attribute, ast.Subscript, ast.Call):
        above = event.site.above
        if not event.site.is_asked_for_truth or event.callee == "len" or isinstance(above, ast.While):
            continue
        if type(event.value) in (int, float) and event.value == 0:
            is_fallback = isinstance(above, ast.BoolOp) and isinstance(above.op, ast.Or)
            note = f"{case.named(event)}, which counts as false, like a missing value."
            yield Clue.at(event, 0.75 if is_fallback else 0.6, note, event.parent)
        elif event.callee in ("find", "rfind") and are_equal(event.value, -1):
            yield Clue.at(event, 0.85, f"{case.named(event)}, which counts as true.")
        elif isinstance(event.node, ast.Attribute) and inspect.ismethod(event.value):
            yield Clue.at(event, 0.85, f"{code(event)} is not called, and a method always counts as true.")


def one_sided_tests(case: Case) -> Iterator[Clue]:
    for site in _decisions(case):
        last = max(site.events[-_RECENT:], key=case.relevance)
        if isinstance(site.node, ast.BoolOp) and isinstance(alone := site.node.values[-1], ast.Constant):
            note = f"`{ast.unparse(alone)}` stands alone in this test, and is not compared with anything."
            yield Clue.at(last, 0.85, note)
        elif all(one.value is False for one in site.events):
            yield Clue.at(last, 0.1, f"{code(last)} was tested {times(len(site.events))} and never held.")


def special_treatment(case: Case) -> Iterator[Clue]:
    """The record that the question names takes a branch that most others do not."""
    for site in _decisions(case):
        tests = [one for one in site.events[-_RECENT:] if type(one.value) is bool]
        others = Counter(one.value for one in tests if case.aboutness(one) < 0)
        named = (one for one in tests if case.aboutness(one) >= 0.5)
        if not (test := next((one for one in named if others[one.value] < others[not one.value]), None)):
            continue
        note = f"For the case in question, {case.named(test)}. For most others it is {not test.value}."
        yield Clue.at(test, 0.35, note, is_dead_end=True)
        if isinstance(site.above, ast.If) and site.parent:
            for statement in (site.above.body if test.value else site.above.orelse)[:2]:
                done = (one for part in site.parent.child(statement).walk() for one in part.events[-_RECENT:])
                own = [one for one in done if one.call is test.call and case.aboutness(one) >= 0.5]
                if last := max(own, key=by_order, default=None):
                    yield Clue.at(
                        last, 0.35, f"Few cases but the one in question get here: {case.named(last)}."
                    )


def _decisions(case: Case) -> Iterator[Site]:
    """Yield the tests that ran, without those that only guard a `raise` or end a loop."""
    for site in (one for one in case.recording.sites() if one.is_test and one.events):
        is_check = isinstance(site.above, ast.If) and isinstance(site.above.body[-1], ast.Raise)
        if not is_check and not isinstance(site.above, ast.Assert | ast.While):
            yield site


def swapped_arguments(case: Case) -> Iterator[Clue]:
    for binding in case.events(ast.arg, kinds=("bind",)):
        call, given = binding.call, binding.source
        other = call.bindings.get(_last_name(given))
        if not given or not other or other is binding or given.call.scope is call.scope:
            continue
        if isinstance(other.node, ast.arg) and _last_name(other.source) == binding.key:
            note = f"The arguments are swapped, so {case.named(binding)} and {case.named(other)}."
            yield Clue.at(given, 0.9, note, binding)


def _last_name(event: Event | None) -> str:
    match event and event.node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name))):
            return name
    return ""


FINDERS = (false_zeros, one_sided_tests, special_treatment, swapped_arguments)
