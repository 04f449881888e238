"""One object serves where several were meant."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from semobj.objects.kinds import is_code, is_iterator
from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tracing.recording.events import Event, container_base, identity

_COPYING = frozenset({"copy", "dict", "list", "replace"})
_DESTRUCTIVE = frozenset({"sort", "reverse", "pop", "clear", "remove", "shuffle"})
_RECENT = 50


def shared_parts(case: Case) -> Iterator[Clue]:
    """A container holds a part twice, or shares it with the one it was copied from, and the part changes."""
    for made in case.events(
        ast.Call, ast.BinOp, ast.Dict, ast.Subscript, ast.List, ast.ListComp, ast.DictComp
    ):
        parts = [part for part in map(identity, made.state.items if made.state else ()) if part is not None]
        every = (one for part in set(parts) for one in case.recording.changes.get(part, [])[-_RECENT:])
        changes = [one for one in every if one.order > made.order]
        if changes and _is_shallow_copy(made):
            how = "copies only the outer level, so the inner objects are shared"
        elif changes and len(set(parts)) < len(parts) and not case.flow.source(made):
            how = "holds the same inner object several times"
        else:
            continue
        change = max(changes, key=case.relevance)
        yield Clue.at(
            made, 0.8, f"{code(made)} {how}, and {where(change)} changes one in {code(change)}.", change
        )
        yield Clue.at(change, 0.6, f"This changes a shared part: {code(made)} {how}.")


def _is_shallow_copy(made: Event) -> bool:
    match made.node:
        case ast.Call():
            is_alike = any(type(one.value) is type(made.value) for one in made.inputs[:1])
            return made.callee in _COPYING and made.is_opaque and is_alike
        case ast.Dict(keys):
            return None in keys
        case ast.BinOp(op=ast.BitOr()) | ast.Subscript(slice=ast.Slice(None, None, None)):
            return True
    return False


def reused_results(case: Case) -> Iterator[Clue]:
    """A function hands out the very object that it handed out before, and a caller has changed it."""
    first: dict[tuple[str, int | None], Event] = {}
    for call in case.events(ast.Call):
        is_container = container_base(type(call.value)) and call.callee not in ("get", "setdefault", "vars")
        if not is_container or any(one.value is call.value for one in call.inputs):
            continue
        earlier = first.setdefault((call.callee, call.store), call)
        between = [one for one in case.recording.changes_before(call)[-_RECENT:] if one.order > earlier.order]
        for change in [one for one in between if one.call is earlier.call][:1]:
            note = (
                f"{code(call)} gives the same {type(call.value).__name__} each time, and {code(change)} "
                f"changes it. It was {case.show(earlier)}, and a later call gets {case.show(call)}."
            )
            yield Clue.at(change, 0.8, note, call)
            yield Clue.at(call, 0.6, note)
            yield from (Clue(one.site, 0.55, note, call) for one in earlier.received[-1:])


def aliases(case: Case) -> Iterator[Clue]:
    """An object is kept under a second name or in a container, and then changed under one of them."""
    reads: defaultdict[int | None, list[Event]] = defaultdict(list)
    for read in case.events(ast.Name, ast.Attribute):
        if read.store in case.recording.changes and not is_iterator(read.value) and not is_code(read.value):
            reads[read.store].append(read)
    for store, found in reads.items():
        kept = [one for one in found if _is_kept(one)][:_RECENT]
        for read in kept:
            later = (one for one in case.recording.changes[store] if one.order > read.order)
            if not (change := next((one for one in later if one is not read.parent), None)):
                continue
            if any(one.site is read.site and one.order > change.order for one in kept):
                weight = 0.75
            elif read.parent and read.parent.kind != "bind" and container_base(type(read.value)):
                weight = 0.4
            elif (
                read.parent
                and read.parent.kind == "bind"
                and any(one.order > change.order and one.site.text == read.site.text for one in found)
            ):
                weight = 0.6
            else:
                continue
            same = f"that same {type(read.value).__name__}"
            note = f"{code(read)} is not copied here, and {where(change)} changes {same} in {code(change)}."
            yield Clue.at(read, weight, note, change)
            yield Clue.at(change, weight * 0.8, f"This changes what {where(read)} kept without a copy.")


def _is_kept(read: Event) -> bool:
    user = read.parent
    if user is None or read.site.is_iterated:
        return False
    if user.kind in ("bind", "write"):
        return user.value is read.value and isinstance(user.site.above, ast.Assign)
    return user.callee in ("append", "add", "insert") and user.is_opaque


def changed_arguments(case: Case) -> Iterator[Clue]:
    """A function that returns a result also changes what it was given."""
    for change in (one for changes in case.recording.changes.values() for one in changes[:3] if one.inputs):
        held = change.inputs[0]
        binding = held.source
        if not binding or not isinstance(binding.node, ast.arg) or binding.key in ("self", "cls"):
            continue
        if (
            change.call.results
            and binding.source
            and not is_iterator(held.value)
            and case.has_changed(change, [held])
        ):
            note = (
                f"This changes the caller's own {type(held.value).__name__}, which was {case.show(binding)}."
            )
            yield Clue.at(change, 0.6 if change.callee in _DESTRUCTIVE else 0.35, note)


FINDERS = (shared_parts, reused_results, aliases, changed_arguments)
