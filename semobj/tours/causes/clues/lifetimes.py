"""Something lasts longer than one use, or does not last for a second."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from semobj.objects.kinds import is_iterator
from semobj.source.syntax import FunctionNode
from semobj.tours.causes.case import Case, Clue, code, where
from semobj.tracing.recording.events import Event
from semobj.tracing.recording.sites import Site

_PEEKING = frozenset({"next", "islice", "iter", "isinstance", "type", "print", "tee", "hasattr", "append"})
_RECENT = 50


def kept_defaults(case: Case) -> Iterator[Clue]:
    for binding in case.events(ast.arg, kinds=("bind",)):
        default = None if binding.source or binding.store is None else _default_of(binding.site)
        if not isinstance(default, ast.List | ast.Dict | ast.Set | ast.Call):
            continue
        was_empty = ast.unparse(default) in ("[]", "{}", "set()") and not case.flow.source(binding)
        if case.recording.changes_before(binding) or (was_empty and binding.size):
            note = (
                f"The default of {code(binding)} is made once and shared by all calls. "
                f"This call starts with what an earlier one left in it: {case.show(binding)}."
            )
            yield Clue.at(binding, 0.95, note)


def _default_of(parameter: Site) -> ast.expr | None:
    listed = parameter.above
    defaults = dict(zip([*listed.posonlyargs, *listed.args][::-1], listed.defaults[::-1], strict=False))
    defaults |= zip(listed.kwonlyargs, listed.kw_defaults, strict=True)
    return defaults.get(parameter.node)


def late_bindings(case: Case) -> Iterator[Clue]:
    """A function made in a loop reads the loop's variable when it is called, not when it was made."""
    for read in case.events(ast.Name):
        binding, scope = read.source, read.site.scope
        if (
            not binding
            or binding.call is read.call
            or not isinstance(scope.node, FunctionNode | ast.GeneratorExp)
        ):
            continue
        made = [one for one in scope.events[-_RECENT:] if one.call is binding.call and one.order < read.order]
        own = [one for one in binding.site.events[-_RECENT:] if one.call is binding.call]
        earlier = [one for one in own if one.order < binding.order and one.value is not binding.value]
        if len(made) < 2 or not earlier or earlier[-1].order > made[-2].order:
            continue
        was_used_at_once = any(made[-2].order < one.order < made[-1].order for one in read.site.events[-200:])
        if not was_used_at_once:
            note = (
                f"{code(read)} is looked up when the function is called, so every function made in this "
                f"loop sees its last value, {case.show(read)}, and none sees {case.show(earlier[-1])}."
            )
            yield Clue.at(read, 0.95, note)


def used_up_iterators(case: Case) -> Iterator[Clue]:
    uses: defaultdict[int | None, list[Event]] = defaultdict(list)
    for read in case.events(ast.Name, ast.Attribute, ast.Subscript):
        if read.store is not None and is_iterator(read.value) and _is_consumed(read):
            uses[read.store].append(read)
    for first, *later in uses.values():
        if again := next((one for one in reversed(later) if not _gave_items(one)), None):
            when = (
                "the next time round"
                if again.site is first.site
                else f"in {where(again)}, line {again.site.line}"
            )
            once = f"{code(first)} is a {type(first.value).__name__}, which can be read only once."
            yield Clue(first.site, 0.9, f"{once} This line uses it up, so nothing is left {when}.", again)
            yield Clue(case.flow.origin(first).site, 0.65, f"{once} Nothing is left {when}.", again)


def _is_consumed(read: Event) -> bool:
    if read.site.is_iterated or not (user := read.parent):
        return read.site.is_iterated
    if isinstance(user.node, ast.Compare):
        return isinstance(user.node.ops[0], ast.In | ast.NotIn)
    return user.is_opaque and user.callee not in _PEEKING


def _gave_items(read: Event) -> bool:
    if read.site.is_iterated and (loop := read.site.parent):
        targets = loop.child(loop.node.target).walk()
        return any(read in one.operands for site in targets for one in site.events[-1000:])
    return bool(read.parent and (read.parent.received or (read.parent.size and read.parent.kind == "read")))


def class_level_state(case: Case) -> Iterator[Clue]:
    declared: dict[str, Site] = {}
    for site in (one for one in case.recording.sites() if isinstance(one.above, ast.ClassDef)):
        match site.node:
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                declared[name] = site
    first_holder: dict[int | None, int | None] = {}
    for read in case.events(ast.Attribute):
        name, holder = read.node.attr, read.operands[0] if read.operands else None
        if name not in declared or not holder or not holder.state or name in holder.state.keys:
            continue
        is_another = first_holder.setdefault(read.store, holder.store) != holder.store
        if is_another and (changes := case.recording.changes_before(read)):
            note = f"`{name}` belongs to the class, so all instances share it. It is {case.show(read)}."
            yield Clue(declared[name], 0.9, note, read)
            yield Clue.at(changes[0], 0.6, note, read)


FINDERS = (kept_defaults, late_bindings, used_up_iterators, class_level_state)
