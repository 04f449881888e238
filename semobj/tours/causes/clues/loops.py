"""A loop does not go through all its items, or forgets the earlier ones."""

import ast
from collections.abc import Iterator

from semobj.source.syntax import Loop
from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tracing.recording.events import Event, container_base
from semobj.tracing.recording.sites import Site

_MOST_LOOPS = 500
_RESIZING = frozenset({"remove", "pop", "insert", "discard", "add"})
_EMPTY = frozenset({"0", "0.0", "[]", "{}", "set()", "''"})


def _loops(case: Case) -> list[Event]:
    """Return what the latest `for` loops ran over, where that is a container."""
    found = (
        one for one in case.recording.log if one.site.is_iterated and isinstance(one.site.above, ast.For)
    )
    return [one for one in found if container_base(type(one.value))][-_MOST_LOOPS:]


def disturbed_loops(case: Case) -> Iterator[Clue]:
    has_noticed = case.failure and isinstance(case.failure.value, RuntimeError)
    for items in _loops(case):
        for change in case.recording.changes.get(items.store, [])[-_MOST_LOOPS:]:
            is_resizing = change.kind == "delete" or change.callee in _RESIZING or has_noticed
            if is_resizing and change.order > items.order and _is_inside(change, items):
                note = f"{code(change)} changes {code(items)} while {where(items)} loops over it."
                yield Clue.at(change, 0.9, f"{note} The loop loses its place.")
                yield Clue.at(items, 0.75, note, change)
                break


def _is_inside(event: Event, items: Event) -> bool:
    site, call = event.site, event.call
    while call is not items.call and call.caller and call.asked_at:
        site, call = call.asked_at, call.caller
    return call is items.call and items.site.statement in site.ancestors()


def early_exits(case: Case) -> Iterator[Clue]:
    for items in _loops(case):
        loop = items.site.parent
        if not loop or items.size < 2:
            continue
        if leaving := _always_leaves(loop.node.body):
            note = f"The loop is always left in its first round, though {code(items)} has {items.size} items."
            yield Clue(next(one for one in loop.walk() if one.node is leaving), 0.85, note, items)
        targets = next(one for one in loop.child(loop.node.target).walk() if one.events or not one.children)
        rounds = [one for one in targets.events[-_MOST_LOOPS:] if items in one.operands]
        for site in (one for one in loop.walk() if _is_bare_exit(one) and 0 < len(rounds) < items.size):
            tests = [one for one in site.guards[0].events[-_MOST_LOOPS:] if one.order > rounds[-1].order]
            if tests and tests[0].value is True and tests[0].call is items.call:
                note = (
                    f"The loop ends after {len(rounds)} of {items.size} items, since {code(tests[0])} holds."
                )
                yield Clue(site, 0.5, note, tests[0])


def _is_bare_exit(site: Site) -> bool:
    is_exit = isinstance(site.node, ast.Break | ast.Return) and not getattr(site.node, "value", None)
    return is_exit and isinstance(site.above, ast.If)


def _always_leaves(body: list[ast.stmt]) -> ast.stmt | None:
    if any(isinstance(one, ast.Continue) for statement in body for one in ast.walk(statement)):
        return None
    match body[-1]:
        case ast.Return() | ast.Break():
            return body[-1]
        case ast.If(body=first, orelse=[*_, _] as second) if _always_leaves(first):
            return _always_leaves(second)
    return None


def restarted_totals(case: Case) -> Iterator[Clue]:
    """What is read after a loop is started afresh inside it."""
    for read in case.events(ast.Name):
        start = read.source
        if not start or start.site.line >= read.site.line or not _is_after_loop(read.site, start.site):
            continue
        while start and isinstance(start.site.above, ast.AugAssign) and start.operands:
            start = start.operands[0].source
        if not start or not isinstance(start.site.above, ast.Assign) or len(start.site.events) < 2:
            continue
        is_always = _is_after_loop(read.site, start.site) and not start.site.guards[0].is_test
        if is_always and ast.unparse(start.site.above.value) in _EMPTY:
            note = f"{code(start)} starts afresh in every round, so only the last round counts."
            yield Clue.at(start, 0.85, note, read)


def _is_after_loop(site: Site, inside: Site) -> bool:
    return any(
        isinstance(one.node, Loop) and (one.node.end_lineno or 0) < site.line for one in inside.ancestors()
    )


FINDERS = (disturbed_loops, early_exits, restarted_totals)
