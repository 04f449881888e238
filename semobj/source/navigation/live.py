"""Where live objects lead in the source. Only stored state is read, so none of their code runs."""

import functools
import gc
import inspect
import sys
from collections.abc import Iterable
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from semobj.objects.kinds import is_code, is_scalar
from semobj.objects.state import fields_of
from semobj.source.navigation.codebase import Codebase
from semobj.source.navigation.outline import Definition
from semobj.source.ownership import file_of, module_file

_MOST_OBJECTS, _MOST_PARTS, _MOST_WRAPPERS = 2_000, 50, 20
_WRAPPERS: dict[Any, str] = {
    MethodType: "__func__",
    staticmethod: "__func__",
    classmethod: "__func__",
    property: "fget",
    functools.partial: "func",
    functools.cached_property: "func",
}


def unwrapped(value: Any) -> Any:
    """Return the function inside a method, property, partial or decorator. Anything else stays as it is."""
    for _ in range(_MOST_WRAPPERS):
        if name := _WRAPPERS.get(type(value)):
            value = getattr(value, name)
        elif not issubclass(type(value), type) and "__wrapped__" in (fields := fields_of(value)):
            value = fields["__wrapped__"]
        else:
            break
    return value


def definition_of(value: Any, codebase: Codebase) -> Definition | None:
    """Return the source of a function, class or module, or of the nearest class of any other object."""
    value = unwrapped(value)
    if issubclass(type(value), ModuleType):
        source = codebase.open(file) if (file := module_file(value)).endswith(".py") else None
        return source.top if source else None
    if type(value) is FunctionType:
        return _written_as(value.__code__, codebase)
    cls = value if issubclass(type(value), type) else type(value)
    return next(filter(None, (_class_source(base, codebase) for base in cls.__mro__)), None)


def _written_as(code: CodeType, codebase: Codebase) -> Definition | None:
    if not (source := codebase.open(file_of(code.co_filename))):
        return None
    return (
        source.find(code.co_qualname, code.co_firstlineno) or source.spot_at(code.co_firstlineno).definition
    )


def _class_source(cls: type, codebase: Codebase) -> Definition | None:
    # Its methods know the file better than `__module__` does, which libraries rewrite and cells lack.
    functions = (one for one in map(unwrapped, vars(cls).values()) if type(one) is FunctionType)
    files = [file_of(function.__code__.co_filename) for function in functions]
    files += [
        module_file(sys.modules.get(cls.__module__)),
        *codebase.cells[::-1] * (cls.__module__ == "__main__"),
    ]
    for file in dict.fromkeys(files):
        source = codebase.open(file) if codebase.is_python(file) else None
        if source and (found := source.find(cls.__qualname__)):
            return found
    return None


class LiveTypes:
    """The classes of the objects around some subjects, and what their fields hold."""

    def __init__(self, subjects: Iterable[object] = ()) -> None:
        self._classes: dict[type, None] = {}
        self._held: dict[str, dict[int, object]] = {}
        queue = list(subjects)
        seen = set(map(id, queue))
        for one in islice(queue, _MOST_OBJECTS):
            parts = [part for part in self._take_in(one) if id(part) not in seen and not is_scalar(part)]
            seen.update(map(id, parts))
            queue += parts

    def methods(self, receiver: str, name: str) -> list[tuple[type, object]]:
        """Return each live class that has the method, with it. A receiver that names a field narrows them."""
        held = dict.fromkeys(map(type, self._held.get(receiver, {}).values()))
        found = ((cls, inspect.getattr_static(cls, name, None)) for cls in held or self._classes)
        return [(cls, method) for cls, method in found if type(unwrapped(method)) is FunctionType]

    def callables(self, field: str) -> list[object]:
        """Return the functions that run when the value of a field is called."""
        held = map(unwrapped, self._held.get(field, {}).values())
        called = (
            one if is_code(one) else inspect.getattr_static(type(one), "__call__", None) for one in held
        )
        return [one for one in called if type(one) is FunctionType]

    def _take_in(self, one: Any) -> list[object]:
        if type(one) is MethodType:
            return [one.__self__]
        if issubclass(type(one), type):
            self._classes[one] = None
        if is_code(one):
            return []
        self._classes[type(one)] = None
        fields = fields_of(one)
        for name, value in fields.items():
            # What is done to a member of a collection is done under the collection's name.
            for part in _members(value) or [value]:
                if not is_scalar(part):
                    key = id(part if callable(part) else type(part))
                    self._held.setdefault(name, {})[key] = part
        return [*fields.values(), *_members(one)]


def _members(value: object) -> list[object]:
    if issubclass(type(value), dict):
        return list(islice(dict.values(value), _MOST_PARTS))  # type: ignore[arg-type]
    return gc.get_referents(value)[:_MOST_PARTS] if type(value) in (list, tuple, set, frozenset) else []
