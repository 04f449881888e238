"""The places that are one move away from a line."""

import ast
import functools
import itertools
import re
from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from semobj.objects.words import stems
from semobj.source.navigation.codebase import Codebase
from semobj.source.navigation.live import LiveTypes, definition_of
from semobj.source.navigation.names import Names
from semobj.source.navigation.outline import Definition, Mention, Spot

Move = Literal[
    "definition", "override", "live", "guess", "ran", "member", "enclosing", "reference", "assignment", "use"
]

_MOST_REFERENCES = 60
_stems = functools.lru_cache(maxsize=4096)(stems)
_BUILT_IN_METHODS = frozenset(
    name for cls in (str, bytes, list, dict, set, deque, re.Pattern, re.Match) for name in vars(cls)
)


class Link(NamedTuple):
    origin: Spot
    target: Spot
    move: Move
    name: str
    """The name that was followed."""
    rivals: int = 1
    """How many places the name could mean."""
    column: int = 0
    holder: str = ""
    """The live class that settled the call."""


class Navigator:
    def __init__(self, codebase: Codebase, live: LiveTypes) -> None:
        self._codebase, self._live, self._names = codebase, live, Names(codebase)
        self._found: dict[str, list[tuple[Definition, Mention]]] = {}

    def onward(self, spot: Spot) -> Iterator[Link]:
        """Lead to the definitions that a line uses. A definition's first line stands for all of it."""
        here = spot.definition
        for mention in self._mentions(spot):
            if mention.role != "store":
                yield from self._definitions(here, mention)
        if spot.is_head:
            members = [*filter(self._codebase.is_current, here.children), *self._submodules(here)]
            for member in members:
                yield Link(spot, member.head, "member", member.name, len(members))
            yield from self._by_computed_name(here)
        else:
            yield Link(spot, here.head, "enclosing", here.name)

    def back(self, spot: Spot) -> Iterator[Link]:
        """Lead along a line's variables, or from a definition to its users and to what surrounds it."""
        here = spot.definition
        if not spot.is_head:
            yield from self._local_flow(spot)
        elif here.parent:
            yield Link(spot, here.parent.head, "enclosing", here.parent.name)
            yield from self._references(here)

    def fields(self, spot: Spot) -> Iterator[Link]:
        """Lead from each field that is read to where it is set, and the other way round."""
        here = spot.definition
        fields = {(one.name, one.role == "store"): one for one in self._mentions(spot)[::-1] if one.receiver}
        for (name, is_stored), mention in fields.items():
            if self._names.resolve(here, (*mention.receiver, name)) and not is_stored:
                continue
            others = [
                Spot(where, other.line)
                for where, other in self._uses(name, f".{name}" if is_stored else f".{name} =")
                if other.receiver
                and (other.role == "store") != is_stored
                and self._may_share(here, mention, where, other)
            ]
            for other in dict.fromkeys(others):
                move: Move = "use" if is_stored else "assignment"
                yield Link(Spot(here, mention.line), other, move, name, len(others))

    def native_calls(self, spot: Spot) -> list[str]:
        """Name the functions of C modules that a line calls."""
        calls = (one for one in self._mentions(spot) if one.role == "call")
        meanings = (self._names.resolve(spot.definition, (*one.receiver, one.name)) for one in calls)
        return list(dict.fromkeys(one for found in meanings for one in found if isinstance(one, str)))

    def agrees(self, guess: Link, meanings: list[tuple[str, int]]) -> bool | None:
        """Judge a guess by the files and lines that inference gave for its name. None leaves it open."""
        target = guess.target.definition
        if (target.source.file, target.line) in meanings:
            return True
        for file, line in meanings:
            source = self._codebase.opened.get(file)
            found = source.spot_at(line).definition if source else None
            # A method of a base class or a protocol may well stand for the one that was guessed.
            if found and (found.name != target.name or self._may_stand_for(found.holder, target.holder)):
                return None
            if not found and not file.endswith("builtins.pyi"):
                return None
        return False if meanings and target.name != "__call__" else None

    def _may_stand_for(self, one: Definition | None, other: Definition | None) -> bool:
        return bool(one and other and (self._are_related(one, other) or one.is_protocol))

    def _are_related(self, one: Definition, other: Definition) -> bool:
        return one in self._names.lineage(other) or other in self._names.lineage(one)

    def _submodules(self, here: Definition) -> list[Definition]:
        sources = self._codebase.opened.values() if here.kind == "module" else ()
        return [one.top for one in sources if one.module.rpartition(".")[0] == here.source.module]

    def _mentions(self, spot: Spot) -> list[Mention]:
        if spot.is_head:
            return spot.definition.mentions
        lines = spot.definition.statement_at(spot.line)
        return [one for one in spot.definition.mentions if one.line in lines]

    def _definitions(self, here: Definition, mention: Mention) -> Iterator[Link]:
        origin, name = Spot(here, mention.line), mention.name
        meanings = self._names.resolve(here, (*mention.receiver, name))
        classes = self._names.classes_of(here, mention.receiver)
        live = list(dict.fromkeys(self._live_targets(here, mention))) if classes or not meanings else []
        meanings = meanings or self._names.descend([*classes], [name])
        for holder, target in live:
            yield Link(origin, target.head, "live", name, len(live), holder=holder)
        for meaning in meanings:
            if isinstance(meaning, Definition) and meaning.kind != "module":
                yield Link(origin, meaning.head, "definition", name)
                if mention.role == "call" and meaning.kind == "class":
                    for maker in ("__new__", "__init__", "__post_init__"):
                        for found in self._names.member(meaning, maker):
                            if isinstance(found, Definition):
                                yield Link(origin, found.head, "definition", name)
        overrides = [
            one
            for one in (self._codebase.named(name) if classes else ())
            if one.holder and one not in meanings and set(classes) & set(self._names.lineage(one.holder))
        ]
        for one in overrides:
            yield Link(origin, one.head, "override", name, len(overrides))
        if not (meanings or overrides or (classes and mention.role == "read")):
            yield from self._guesses(here, mention)

    def _live_targets(self, here: Definition, mention: Mention) -> Iterator[tuple[str, Definition]]:
        receiver = self._collection_behind(here, mention.receiver[-1]) if mention.receiver else ""
        found = self._live.methods(receiver, mention.name) if receiver else []
        for cls, method in found:
            if target := definition_of(method, self._codebase):
                holder = definition_of(cls, self._codebase)
                is_foreign = here.holder and holder and here.holder not in self._names.lineage(holder)
                if not (receiver in ("self", "cls") and is_foreign):
                    yield cls.__name__, target
        if mention.role == "call":
            field = mention.name if mention.receiver else self._collection_behind(here, mention.name)
            for function in self._live.callables(field):
                if target := definition_of(function, self._codebase):
                    yield "", target

    def _collection_behind(self, here: Definition, name: str) -> str:
        """Return the field that a variable takes its value from, as in `for rule in self.rules`."""
        if name in here.variables:
            stores = {one.line for one in here.mentions if one[:3] == (name, (), "store")}
            for one in here.mentions:
                if one.line in stores and one.receiver and one.role == "read":
                    return one.name
        return name

    def _guesses(self, here: Definition, mention: Mention) -> Iterator[Link]:
        """Match by name alone, where the receiver's type is not known."""
        origin, label = Spot(here, mention.line), mention.name
        if mention.receiver:
            found = [one for one in self._codebase.named(label) if one.parent and one.parent.kind == "class"]
            label = mention.receiver[-1]
        elif mention.role == "call" and label in here.variables:
            found = []
        else:
            return
        if not found and mention.role == "call":
            label = mention.name
            found = [one for one in self._codebase.named("__call__") if self._resembles(label, one)]
        found = [one for one in found if self._codebase.includes(one.source) or one.source is here.source]
        likely = [one for one in found if self._resembles(label, one)]
        rivals = len(found) + 30 * (mention.name in _BUILT_IN_METHODS) + 2 * (mention.role == "read")
        for one in found:
            yield Link(
                origin,
                one.head,
                "guess",
                mention.name,
                len(likely) if one in likely else rivals,
                mention.column,
            )

    def _by_computed_name(self, here: Definition) -> Iterator[Link]:
        """Follow `getattr(self, "visit_" + kind)` to each method that it could name."""
        if not here.holder or not any(one.name == "getattr" for one in here.mentions):
            return
        for node in here.nodes:
            if isinstance(node, ast.Constant) and (
                prefix := re.match(r"\w{2,}_(?=$|%s|\{)", str(node.value))
            ):
                members = (one for cls in self._names.lineage(here.holder) for one in cls.children)
                found = [one for one in members if one.name.startswith(prefix[0])]
                for one in found:
                    yield Link(Spot(here, node.lineno), one.head, "override", prefix[0], len(found))

    def _local_flow(self, spot: Spot) -> Iterator[Link]:
        here = spot.definition
        for mention in self._mentions(spot):
            if not mention.receiver and mention.name in here.variables:
                others = [one for one in here.mentions if one[:2] == mention[:2]]
                for other in others:
                    if mention.role != "store" and other.role == "store" and other.line < spot.line:
                        yield Link(spot, Spot(here, other.line), "assignment", mention.name)
                    elif mention.role == "store" and other.role != "store" and other.line > spot.line:
                        yield Link(spot, Spot(here, other.line), "use", mention.name)

    def _references(self, used: Definition) -> Iterator[Link]:
        name = used.holder.name if used.name == "__init__" and used.holder else used.name
        self._codebase.open_users_of(name)
        for where, mention in self._uses(name, name):
            for link in self._definitions(where, mention) if mention.role != "store" else ():
                if link.target.definition is used:
                    yield Link(used.head, link.origin, "reference", name, link.rivals)
                    break

    def _uses(self, name: str, text: str) -> list[tuple[Definition, Mention]]:
        """Find the text first, and confirm it on the syntax tree, which leaves out comments and strings."""
        if text not in self._found:
            spots = itertools.islice(self._codebase.occurrences(text), _MOST_REFERENCES)
            users = filter(self._codebase.is_current, dict.fromkeys(spot.definition for spot in spots))
            self._found[text] = [(user, one) for user in users for one in user.mentions if one.name == name]
        return self._found[text]

    def _may_share(self, here: Definition, mention: Mention, there: Definition, other: Mention) -> bool:
        """Two fields of `self` with one name are the same field only in related classes."""
        if mention.receiver == other.receiver == ("self",) and here.holder and there.holder:
            return self._are_related(here.holder, there.holder)
        return True

    def _resembles(self, variable: str, method: Definition) -> bool:
        """Tell whether a variable is named after a method's class, as `formatter` after `HelpFormatter`."""
        classes = self._names.lineage(method.holder) if method.holder else []
        return any(not _stems(variable).isdisjoint(_stems(cls.name)) for cls in classes)
