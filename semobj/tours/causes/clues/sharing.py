"""One object or variable serves where several were meant."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator

from semobj.objects.kinds import is_code, is_iterator
from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tracing.recording.events import Event, container_base, identity
from semobj.tracing.recording.sites import Site
from semobj.tracing.sources import FunctionNode

_COPYING = frozenset({"copy", "dict", "list", "replace"})
_PEEKING = frozenset(
    {"next", "islice", "iter", "isinstance", "type", "print", "tee", "hasattr", "append", "send"}
)
_MOST_CHANGES = 3


def kept_defaults(case: Case) -> Iterator[Clue]:
    for binding in case.events(ast.arg, kind="bind"):
        listed = binding.site.above
        positional = [*listed.posonlyargs, *listed.args]
        defaults = dict(zip(positional[::-1], listed.defaults[::-1], strict=False))
        default = (defaults | dict(zip(listed.kwonlyargs, listed.kw_defaults, strict=True))).get(binding.node)
        if binding.source or not isinstance(default, ast.List | ast.Dict | ast.Set | ast.Call):
            continue
        if case.recording.changes_before(binding) or (
            binding.state and binding.state.size and ast.unparse(default) in ("[]", "{}", "set()")
        ):
            note = (
                f"The default of {code(binding)} is made once and shared by all calls. "
                f"This call starts with what an earlier one left in it: {case.show(binding)}."
            )
            yield Clue(binding.site, 0.95, note, binding, (binding,))


def late_bindings(case: Case) -> Iterator[Clue]:
    """A function made in a loop reads the loop's variable when it is called, not when it was made."""
    for read in case.events(ast.Name):
        binding, scope = read.source, read.site.scope
        if not binding or binding.call is read.call or not isinstance(scope.node, FunctionNode):
            continue
        made = [one for one in scope.events[-50:] if one.call is binding.call and one.order < read.order]
        earlier = [
            one for one in binding.site.events[-50:] if one.call is binding.call and one.order < binding.order
        ]
        if len(made) < 2 or not earlier or earlier[-1].value is binding.value:
            continue
        if earlier[-1].order < made[-2].order and not any(
            made[-2].order < one.order < made[-1].order for one in read.site.events[-200:]
        ):
            note = (
                f"{code(read)} is looked up when the function is called, so every function made in this loop "
                f"sees its last value, {case.show(read)}, and none sees {case.show(earlier[-1])}."
            )
            yield Clue(read.site, 0.95, note, read, (read,))


def used_up_iterators(case: Case) -> Iterator[Clue]:
    uses: defaultdict[int | None, list[Event]] = defaultdict(list)
    for read in case.events(ast.Name, ast.Attribute, ast.Subscript):
        user = read.parent
        is_given = user and (
            (isinstance(user.node, ast.Compare) and isinstance(user.node.ops[0], ast.In | ast.NotIn))
            or (user.is_opaque and user.callee not in _PEEKING)
        )
        if read.store is not None and is_iterator(read.value) and (read.site.is_iterated or is_given):
            uses[read.store].append(read)
    for reads in uses.values():
        first, *later = sorted(reads, key=lambda one: one.order)
        if again := next((one for one in reversed(later) if not _gave_items(one)), None):
            kind = type(first.value).__name__
            again_at = (
                "the next time round" if again.site is first.site else f"for {code(again)} in {where(again)}"
            )
            note = f"{code(first)} is a {kind}, which can be read only once. This line uses it up, so nothing is left {again_at}."
            yield Clue(first.site, 0.9, note, again)
            yield Clue(
                case.flow.origin(first).site,
                0.65,
                f"This {kind} can be read only once, but nothing is left {again_at}.",
                again,
            )


def _gave_items(read: Event) -> bool:
    if read.site.is_iterated:
        return (read.parent is not None and read.parent.kind == "bind") or any(
            one.kind == "bind" and read in one.operands
            for site in read.site.parent.walk()
            for one in site.events[-50:]  # type: ignore[union-attr]
        )
    user = read.parent
    return bool(user and (user.received or (user.state and user.state.size and user.kind == "read")))


def shared_parts(case: Case) -> Iterator[Clue]:
    """A container holds a part twice, or shares it with the one it was copied from, and the part changes."""
    for made in case.events(
        ast.Call, ast.BinOp, ast.Dict, ast.Subscript, ast.List, ast.ListComp, ast.DictComp
    ):
        parts = [part for part in map(identity, made.state.items if made.state else ()) if part is not None]
        changes = [
            one
            for part in set(parts)
            for one in case.recording.changes.get(part, ())[-50:]
            if one.order > made.order
        ]
        if changes and _is_shallow_copy(made):
            how = "copies only the outer level, so the inner objects are shared"
        elif changes and len(set(parts)) < len(parts) and not case.flow.source(made):
            how = "holds the same inner object several times"
        else:
            continue
        change = max(changes, key=case.relevance)
        yield Clue(
            made.site,
            0.8,
            f"{code(made)} {how}, and {where(change)} changes it in {code(change)}.",
            change,
            (made,),
        )
        yield Clue(
            change.site, 0.6, f"This changes a shared part: {code(made)} {how}.", change, tuple(change.inputs)
        )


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
        between = [one for one in case.recording.changes_before(call)[-20:] if one.order > earlier.order]
        for change in [one for one in between if one.call is earlier.call][:1]:
            note = (
                f"{code(call)} gives the same {type(call.value).__name__} each time, and {code(change)} changes it. "
                f"It was {case.show(earlier)}, and a later call gets {case.show(call)}."
            )
            yield Clue(change.site, 0.8, note, call, tuple(change.inputs))
            yield Clue(call.site, 0.6, note, call, (call,))
            yield from (Clue(one.site, 0.55, note, call) for one in earlier.received[-1:])


def aliases(case: Case) -> Iterator[Clue]:
    """An object is kept under a second name or in a container, and then changed under one of them."""
    reads: defaultdict[int | None, list[Event]] = defaultdict(list)
    for read in case.events(ast.Name, ast.Attribute):
        if read.store in case.recording.changes and read.store is not None:
            reads[read.store].append(read)
    for store, found in reads.items():
        if is_iterator(found[0].value) or is_code(found[0].value):
            continue
        kept = [one for one in found if _is_kept(one)][:50]
        for read in kept:
            later = [
                one
                for one in case.recording.changes[store]
                if one.order > read.order and one is not read.parent
            ]
            if not later:
                continue
            change = later[0]
            is_repeated = any(one.site is read.site and one.order > change.order for one in kept)
            is_stored = read.parent is not None and read.parent.kind != "bind"
            if is_repeated or is_stored or _is_read_again(read, found, change):
                what = f"{code(read)} is not copied here, and {where(change)} changes that same {type(read.value).__name__} later"
                weight = 0.75 if is_repeated else 0.4 if is_stored else 0.6
                yield Clue(read.site, weight, f"{what}, in {code(change)}.", change, (read,))
                yield Clue(
                    change.site,
                    weight * 0.8,
                    f"This changes an object that {where(read)} kept without a copy.",
                    change,
                    tuple(change.inputs),
                )


def _is_kept(read: Event) -> bool:
    user = read.parent
    if user is None or read.site.is_iterated:
        return False
    if user.kind in ("bind", "write"):
        return user.value is read.value and isinstance(user.site.above, ast.Assign)
    return user.callee in ("append", "add", "insert") and user.is_opaque


def _is_read_again(read: Event, reads: list[Event], change: Event) -> bool:
    return any(one.order > change.order and one.site.text == read.site.text for one in reads)


def changed_arguments(case: Case) -> Iterator[Clue]:
    """A function that returns a result also changes what it was given."""
    for changes in case.recording.changes.values():
        for change in changes[:_MOST_CHANGES]:
            held = change.inputs[0] if change.inputs else None
            binding = held and held.source
            if (
                not held
                or not binding
                or not isinstance(binding.node, ast.arg)
                or binding.key in ("self", "cls")
            ):
                continue
            if change.call.results and binding.source and not is_iterator(held.value):
                note = f"This changes the caller's own {type(held.value).__name__}, which was {case.show(binding)}."
                is_reordering = change.callee in ("sort", "reverse", "pop", "clear", "remove", "shuffle")
                yield Clue(change.site, 0.6 if is_reordering else 0.35, note, change, (held,))


def class_level_state(case: Case) -> Iterator[Clue]:
    declared: dict[str, Site] = {
        target.id: site
        for site in case.recording.sites()
        if isinstance(site.above, ast.ClassDef) and isinstance(site.node, ast.Assign | ast.AnnAssign)
        for target in getattr(site.node, "targets", None) or [site.node.target]  # type: ignore[union-attr]
        if isinstance(target, ast.Name)
    }
    first_holder: dict[int | None, int | None] = {}
    for read in case.events(ast.Attribute):
        holder = read.operands[0] if read.operands else None
        if (
            read.node.attr not in declared
            or not holder
            or not holder.state
            or read.node.attr in holder.state.keys
        ):
            continue
        if first_holder.setdefault(read.store, holder.store) != holder.store and (
            changes := case.recording.changes_before(read)
        ):
            note = f"`{read.node.attr}` belongs to the class, so all its instances share it. One finds {case.show(read)} there."
            yield Clue(declared[read.node.attr], 0.9, note, read)
            yield Clue(changes[0].site, 0.6, note, read, tuple(changes[0].inputs))


FINDERS = (
    kept_defaults,
    late_bindings,
    used_up_iterators,
    shared_parts,
    reused_results,
    aliases,
    changed_arguments,
    class_level_state,
)
