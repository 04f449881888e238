"""Something did not happen, or happened to no effect."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator

from semobj.tours.causes.case import Case, Clue, code, leaves, where
from semobj.tracing.example import error_text
from semobj.tracing.recording.events import Event, container_base
from semobj.tracing.recording.sites import Loop
from semobj.tracing.showing import times

_MOST_LOOPS = 500
_MEANT_FOR_EFFECT = frozenset(
    {"pop", "popleft", "setdefault", "write", "next", "heappop", "execute", "print"}
)


def swallowed_errors(case: Case) -> Iterator[Clue]:
    for failure, handler in case.recording.caught.items():
        if failure is case.failure or any(isinstance(one.node, ast.Raise) for one in handler.walk()):
            continue
        is_routine = isinstance(failure.value, StopIteration | ImportError) or (
            len(failure.site.events) > 3
            and all(one.kind == "fail" for one in failure.site.events)
            and isinstance(failure.value, LookupError)
        )
        error = case.recording.hidden(error_text(failure.value))
        note = f"{code(failure)} raises {error}, and the handler in {handler.function} hides that."
        yield Clue(
            failure.site, 0.3 if is_routine else 0.75, note, failure, tuple(failure.inputs), is_dead_end=True
        )
        yield Clue(handler, 0.2 if is_routine else 0.55, note, failure, is_dead_end=True)


def dropped_results(case: Case) -> Iterator[Clue]:
    for call in case.events(ast.Call):
        if not isinstance(call.site.above, ast.Expr) or call.value is None or call in case.symptoms:
            continue
        given = call.inputs[0] if call.inputs else None
        is_changed = any(
            call in case.recording.changes.get(one.store, ())
            for one in call.inputs
            if container_base(type(one.value))
        )
        if (
            inspect.iscoroutine(call.value)
            or inspect.isgenerator(call.value)
            or type(call.value) in (map, filter)
        ):
            note = f"{code(call)} only makes a {type(call.value).__name__}, and nothing ever runs it."
            yield Clue(call.site, 0.9, note, call, is_dead_end=True)
        elif (
            given
            and not is_changed
            and call.callee not in _MEANT_FOR_EFFECT
            and all(call.value is not one.value for one in call.inputs)
        ):
            is_new_version = (
                any(type(call.value) is type(one.value) for one in call.inputs) or call.callee == "sorted"
            )
            if is_new_version:
                note = f"{code(call)} gives a new value, {case.show(call)}, which is thrown away."
                yield Clue(
                    call.site, 0.9 if call.is_opaque else 0.55, note, call, (given, call), is_dead_end=True
                )


def unread_bindings(case: Case) -> Iterator[Clue]:
    """A variable gets values that nothing reads, as with `=` for `+=`, or a local for a field."""
    read = {one.source for one in case.events(ast.Name)}
    for site in {one.site: None for one in case.events(ast.Name, kind="bind")}:
        bindings = [one for one in site.events if one.kind == "bind"]
        unread = [one for one in bindings if one not in read]
        if (
            not isinstance(site.above, ast.Assign | ast.AugAssign)
            or site.function == "<module>"
            or not unread
        ):
            continue
        value = site.feeds[0].node
        in_loop = any(isinstance(one.node, Loop) for one in site.ancestors())
        is_conditional = any(one.is_test for one in site.guards)
        names = [
            one for one in site.scope.walk() if isinstance(one.node, ast.Name) and one.node.id == site.node.id
        ]
        last = unread[-1]
        if (
            isinstance(value, ast.Constant)
            or site.node.id.startswith("_")
            or any(isinstance(one.node, ast.Global | ast.Nonlocal) for one in site.scope.walk())
        ):
            continue
        if len(unread) == len(bindings) and not any(one.has_value and one.line > site.line for one in names):
            is_changed = isinstance(site.above, ast.Assign) or not in_loop or len(names) <= 2
            yield Clue(
                site,
                0.65 * is_changed,
                f"{code(last)} gets {case.show(last)}, but nothing reads it afterwards.",
                last,
                (last,),
                is_dead_end=True,
            )
        elif (
            in_loop
            and isinstance(site.above, ast.Assign)
            and sum(one.call is last.call for one in bindings)
            == 1 + sum(one.call is last.call for one in unread)
            and not any(one.has_value and one.statement is site.statement for one in names)
        ):
            note = f"{code(last)} is replaced on each round of the loop, so {case.show(last)} is lost before anything reads it."
            yield Clue(site, 0.45 if is_conditional else 0.7, note, bindings[-1], (last,))


def restarted_totals(case: Case) -> Iterator[Clue]:
    """What is read after a loop is started afresh inside it."""
    for read in case.events(ast.Name):
        start = read.source
        while start and isinstance(start.site.above, ast.AugAssign) and start.operands:
            start = start.operands[0].source
        if not start or not isinstance(start.site.above, ast.Assign) or start.site.above.value is None:
            continue
        loop = next((one for one in start.site.ancestors() if isinstance(one.node, Loop)), None)
        if (
            loop
            and read.site.line > loop.node.end_lineno
            and len(start.site.events) > 1
            and not start.site.guards[0].is_test
        ):
            if ast.unparse(start.site.above.value) in ("0", "0.0", "[]", "{}", "set()", "''"):
                note = f"{code(start)} starts afresh on every round, so after the loop it holds only the last one's part."
                yield Clue(start.site, 0.85, note, read, (start,))


def disturbed_loops(case: Case) -> Iterator[Clue]:
    """A loop changes what it runs over, or is left in its first round whatever happens."""
    loops = [
        one for one in case.recording.log if one.site.is_iterated and isinstance(one.site.above, ast.For)
    ]
    for items in loops[-_MOST_LOOPS:]:
        loop = items.site.above
        following = next((one.order for one in items.site.events if one.order > items.order), float("inf"))
        for change in (
            case.recording.changes.get(items.store, ()) if container_base(type(items.value)) else ()
        ):
            is_resizing = change.kind == "delete" or change.callee in (
                "remove",
                "pop",
                "insert",
                "discard",
                "add",
            )
            step, call = change, change.call
            while call is not items.call and call.caller and call.arguments:
                step, call = call.arguments[0], call.caller
            is_inside = call is items.call and loop.lineno <= step.site.line <= loop.end_lineno
            if (
                (is_resizing or isinstance(case.failure and case.failure.value, RuntimeError))
                and is_inside
                and items.order < change.order < following
            ):
                note = f"{code(change)} changes {code(items)} while {where(items)} loops over it, so the loop loses its place."
                yield Clue(change.site, 0.9, note, change, tuple(change.inputs))
                yield Clue(items.site, 0.75, note, change, (items,))
                break
        if leaving := _always_leaves(loop.body):
            size = items.state.size if items.state else 0
            if size > 1 and items.site.parent:
                exit_site = next(one for one in items.site.parent.walk() if one.node is leaving)
                yield Clue(
                    exit_site,
                    0.85,
                    f"The loop is always left in its first round, though {code(items)} has {size} items.",
                    items,
                )


def _always_leaves(body: list[ast.stmt]) -> ast.stmt | None:
    if any(isinstance(one, ast.Continue) for statement in body for one in ast.walk(statement)):
        return None
    match body[-1]:
        case ast.Return() | ast.Break():
            return body[-1]
        case ast.If(body=first, orelse=[*_, _] as second) if _always_leaves(first):
            return _always_leaves(second)
    return None


def early_breaks(case: Case) -> Iterator[Clue]:
    for test in (one for one in case.recording.log if one.site.is_test and one.value is True):
        above = test.site.above
        if (
            isinstance(above, ast.If)
            and isinstance(above.body[-1], ast.Break | ast.Return)
            and test.site.parent
        ):
            items = next((one for one in case.flow.guards(test) if one.site.is_iterated and one.state), None)
            rounds = (
                sum(one.order > items.order for one in test.site.events[-200:] if one.order <= test.order)
                if items
                else 0
            )
            is_bare = not getattr(above.body[-1], "value", None)
            if (
                items
                and items.state
                and rounds < items.state.size
                and is_bare
                and len(test.site.events) < 200
            ):
                note = f"The loop ends here after {rounds} of {items.state.size} items, because {code(test)} holds."
                yield Clue(test.site.parent.child(above.body[-1]), 0.5, note, test)


def false_zeros(case: Case) -> Iterator[Clue]:
    """A zero is taken for a missing value."""
    for event in case.events(ast.Name, ast.Attribute, ast.Subscript, ast.Call):
        above = event.site.above
        is_fallback = (
            isinstance(above, ast.BoolOp)
            and isinstance(above.op, ast.Or)
            and above.values[-1] is not event.node
        )
        is_tested = event.site.is_test or (isinstance(above, ast.UnaryOp) and isinstance(above.op, ast.Not))
        if type(event.value) in (int, float) and event.callee != "len" and not isinstance(above, ast.While):
            if event.value == 0 and (is_fallback or is_tested):
                yield Clue(
                    event.site,
                    0.75 if is_fallback else 0.6,
                    f"{case.named(event)}, which counts as false, like a missing value.",
                    event.parent or event,
                    (event,),
                )
            elif event.value == -1 and is_tested and event.callee in ("find", "rfind"):
                yield Clue(event.site, 0.85, f"{case.named(event)}, which counts as true.", event, (event,))
        elif is_tested and type(event.value) is str and event.value.lower() in ("false", "no", "0", "off"):
            yield Clue(
                event.site,
                0.8,
                f"{case.named(event)}, and any text but the empty one counts as true.",
                event,
                (event,),
            )
        elif (
            is_tested
            and inspect.isroutine(event.value)
            and isinstance(event.node, ast.Attribute)
            and inspect.ismethod(event.value)
        ):
            yield Clue(
                event.site, 0.85, f"{code(event)} is not called, and a method always counts as true.", event
            )
        elif (
            event.callee == "bool"
            and event.inputs
            and str(event.inputs[0].value if type(event.inputs[0].value) is str else "").lower()
            in ("false", "no", "0", "off")
        ):
            yield Clue(
                event.site,
                0.9,
                f"{case.named(event.inputs[0])}, and any text but the empty one counts as true.",
                event,
                (event,),
            )


def one_sided_tests(case: Case) -> Iterator[Clue]:
    """A test never went the other way, so a branch never ran."""
    for site in case.recording.sites():
        if site.is_test and site.events and not isinstance(site.above, ast.Assert | ast.While):
            last = max(site.events[-200:], key=case.relevance)
            if isinstance(site.node, ast.BoolOp) and isinstance(site.node.values[-1], ast.Constant):
                yield Clue(
                    site,
                    0.85,
                    f"`{ast.unparse(site.node.values[-1])}` stands alone in this test, and is not compared with anything.",
                    last,
                )
            elif all(one.value is False for one in site.events):
                note = f"{code(last)} was tested {times(len(site.events))} and never held."
                yield Clue(site, 0.2, note, last, tuple(leaves(last)))


def special_treatment(case: Case) -> Iterator[Clue]:
    """The record that the question names takes a branch that most others do not."""
    for site in case.recording.sites():
        tests = (
            [one for one in site.events[-500:] if type(one.value) is bool]
            if site.is_test and not _only_checks(site.above)
            else []
        )
        others = [one.value for one in tests if case.aboutness(one) < 0]
        for test in (
            one for one in tests if case.aboutness(one) >= 0.5 and others.count(one.value) * 2 < len(others)
        ):
            note = f"For the case that you ask about, {case.named(test)}. For most others it is {not test.value}."
            yield Clue(site, 0.35, note, test, tuple(leaves(test)), is_dead_end=True)
            if isinstance(site.above, ast.If) and site.parent:
                for branch in (site.above.body if test.value else site.above.orelse)[:2]:
                    done = [one for part in site.parent.child(branch).walk() for one in part.events[-200:]]
                    if own := [one for one in done if one.call is test.call and case.aboutness(one) >= 0.5]:
                        last = max(own, key=lambda one: one.order)
                        yield Clue(
                            last.site,
                            0.35,
                            f"Few cases but the one that you ask about get here: {case.named(last)}.",
                            last,
                            (last,),
                        )
            break


def _only_checks(node: ast.AST) -> bool:
    return isinstance(node, ast.Assert) or (isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise))


def swapped_arguments(case: Case) -> Iterator[Clue]:
    for binding in case.events(ast.arg, kind="bind"):
        other = binding.call.bindings.get(_last_name(binding.source))
        if (
            binding.source
            and other
            and other is not binding
            and isinstance(other.node, ast.arg)
            and _last_name(other.source) == binding.key
        ):
            if binding.call.caller and binding.call.caller.scope is not binding.call.scope:
                note = f"The arguments are swapped: in {where(binding)}, {case.named(binding)} and {case.named(other)}."
                yield Clue(binding.source.site, 0.9, note, binding, (binding.source,))


def _last_name(event: Event | None) -> str:
    node = event.node if event else None
    key = getattr(getattr(node, "slice", None), "value", None)
    return str(getattr(node, "id", None) or getattr(node, "attr", None) or key or "")


FINDERS = (
    swallowed_errors,
    dropped_results,
    unread_bindings,
    restarted_totals,
    disturbed_loops,
    early_breaks,
    false_zeros,
    one_sided_tests,
    special_treatment,
    swapped_arguments,
)
