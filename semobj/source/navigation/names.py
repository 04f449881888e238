"""What a name stands for, as far as scopes, imports and base classes settle it."""

import ast
import sys
from collections.abc import Sequence

from semobj.source.navigation.codebase import Codebase
from semobj.source.navigation.outline import SUPER, Definition, dotted
from semobj.source.navigation.parsing import Source

Meaning = Definition | str
"""A definition, or the dotted name of something that is written in C."""

_SELF = ("self", "cls")


class Names:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._imports: dict[Source, dict[str, list[tuple[str, str]]]] = {}
        self._members: dict[tuple[Definition, str], list[Meaning]] = {}
        self._lineages: dict[Definition, list[Definition]] = {}

    def resolve(self, where: Definition, path: Sequence[str]) -> list[Meaning]:
        """Return what a dotted name means inside a definition. Conditional code can give it several."""
        head, *rest = path
        meanings: list[Meaning]
        if rest and where.holder and head == SUPER:
            meanings = self._inherited(self.lineage(where.holder)[1:], rest.pop(0))
        elif rest and where.holder and head in _SELF:
            meanings = [where.holder]
        else:
            meanings = self._in_scope(where, head)
        return self.descend(meanings, rest)

    def descend(self, meanings: list[Meaning], path: Sequence[str]) -> list[Meaning]:
        """Follow a path of members from each meaning."""
        for name in path:
            meanings = [found for meaning in meanings for found in self.member(meaning, name)]
        return meanings

    def classes_of(self, where: Definition, path: Sequence[str]) -> list[Definition]:
        """Return the classes of `self`, a variable or a field of `self`, where the source declares them."""
        if tuple(path) in (("self",), ("cls",)):
            return [where.holder] if where.holder else []
        scopes = [where] if len(path) == 1 else []
        if len(path) == 2 and path[0] == "self" and where.holder:
            scopes = [one for cls in self.lineage(where.holder) for one in cls.members.get("__init__", ())]
        found = [
            meaning
            for scope in scopes
            for kind in scope.declarations.get(tuple(path), ())
            for meaning in self.resolve(scope, kind)
        ]
        classes = (one for one in found if isinstance(one, Definition) and one.kind == "class")
        return [cls for cls in classes if not cls.is_protocol]

    def member(self, owner: Meaning, name: str) -> list[Meaning]:
        if isinstance(owner, str):
            return [f"{owner}.{name}"]
        if (owner, name) not in self._members:
            self._members[owner, name] = []  # ends a circle of imports or aliases
            self._members[owner, name] = self._look_up(owner, name)
        return self._members[owner, name]

    def module(self, name: str) -> list[Meaning]:
        if not (file := self._codebase.module_path(name)):
            return [name] * (name in sys.builtin_module_names)
        if not file.endswith(".py"):
            return [name]
        source = self._codebase.open_if_cheap(file)
        return [source.top] if source else []

    def lineage(self, cls: Definition) -> list[Definition]:
        """Return a class and its ancestors, each before its own bases."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]
            inherited = [ancestor for base in self._bases(cls) for ancestor in self.lineage(base)]
            self._lineages[cls] = list(dict.fromkeys([cls, *inherited][::-1]))[::-1]
        return self._lineages[cls]

    def _bases(self, cls: Definition) -> list[Definition]:
        found: list[Meaning] = []
        for base in getattr(cls.node, "bases", ()):
            found += self.resolve(
                cls.parent or cls, dotted(base.value if isinstance(base, ast.Subscript) else base)
            )
        return [
            one for one in found if isinstance(one, Definition) and one.kind == "class" and one is not cls
        ]

    def _in_scope(self, where: Definition, name: str) -> list[Meaning]:
        scope = where.parent if where.kind == "value" and where.parent else where
        sees_class = True  # only the class's own body does
        while scope.parent:
            if name in scope.members and (sees_class or scope.kind != "class"):
                return list(scope.members[name])
            if name in scope.variables:
                return []
            scope, sees_class = scope.parent, False
        cells = self._codebase.cells[::-1] if where.source.file in self._codebase.cells else []
        for source in [*map(self._codebase.open, cells), where.source]:
            if source and (found := self.member(source.top, name)):
                return found
        return []

    def _look_up(self, owner: Definition, name: str) -> list[Meaning]:
        if owner.kind == "class":
            return self._inherited(self.lineage(owner), name)
        if owner.kind == "module":
            return self._global(owner.source, name)
        match owner.node:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                made_by = self.resolve(owner, dotted(value.func if isinstance(value, ast.Call) else value))
                return self.descend(made_by, [name])
        return []

    def _inherited(self, classes: list[Definition], name: str) -> list[Meaning]:
        return next((list(cls.members[name]) for cls in classes if name in cls.members), [])

    def _global(self, source: Source, name: str) -> list[Meaning]:
        found: list[Meaning] = list(source.top.members.get(name, ()))
        imports = self._imports_of(source)
        for module, member in imports.get(name, ()):
            found += self._imported(module, member) if member else self.module(module)
        if not found and source.file.endswith("__init__.py"):
            found = self.module(f"{source.module}.{name}")
        for module, _ in imports.get("*", ()):
            # What a star brings from C is not known, so any name would seem to come from there.
            found = found or [one for one in self._imported(module, name) if isinstance(one, Definition)]
        return list(dict.fromkeys(found))

    def _imported(self, module: str, name: str) -> list[Meaning]:
        return self.module(f"{module}.{name}") or self.descend(self.module(module), [name])

    def _imports_of(self, source: Source) -> dict[str, list[tuple[str, str]]]:
        """Return the module and member behind each imported name, wherever in the file it is imported."""
        if source not in self._imports:
            table = self._imports[source] = {}
            package = source.module.split(".") + ["__init__"] * source.file.endswith("__init__.py")
            for node in source.imports:
                for alias in node.names:
                    if isinstance(node, ast.Import):
                        bound = alias.asname or alias.name.partition(".")[0]
                        origin = (alias.name if alias.asname else bound, "")
                    else:
                        parts = [*(package[: -node.level] if node.level else ()), node.module]
                        bound, origin = (
                            alias.asname or alias.name,
                            (".".join(filter(None, parts)), alias.name),
                        )
                    table.setdefault(bound, []).append(origin)
        return self._imports[source]
