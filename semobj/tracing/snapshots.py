"""Copies of values as they are at one moment. Taking one runs no user code and consumes no iterator."""

import copy
import enum
from collections import defaultdict
from collections.abc import Container
from typing import Any

from semobj.objects.kinds import is_a, is_library_class
from semobj.objects.preview import preview
from semobj.objects.state import fields_of
from semobj.sandbox.allowed import is_constructor, lookup, plain_base
from semobj.sandbox.identity import ATOMS, DEFINITIONS, all_classes
from semobj.sandbox.instances import arguments_of, blank, items_of, put_fields, put_items
from semobj.sandbox.masks import MaskedSecret, address

MOST_ITEMS = 200_000
_OBJECT_COST = 10
"""Copying an object takes about as long as copying this many numbers in a list."""
_CHARACTERS_PER_ITEM = 16


class Preview(str):
    """Stands for a value that could not be copied out of the sandbox, or was too large."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class _TooLarge(Exception):
    pass


class Copier:
    """Make one before the example runs. `modules` are those that the process outside has imported."""

    def __init__(self, modules: Container[str]) -> None:
        self.spent = 0
        """How many items were copied so far."""
        self.has_own_repr = False
        """Whether a preview of the last copy may run the user's code."""
        self._modules = modules
        self._limit = 0
        self._bases: dict[type, Any] = {}
        self._old_classes = {address(kind): kind for kind in all_classes()}

    def copy(self, value: object, most: int = MOST_ITEMS) -> Any:
        """Return a copy, in which a `Preview` stands for each part that cannot leave the sandbox."""
        self._limit, self.has_own_repr = self.spent + most, False
        try:
            return self._copy(value, {})
        except Exception:  # too large or too deep, or a key whose hash needs what is not copied yet
            self.spent, self.has_own_repr = min(self.spent, self._limit), False
            return Preview(preview(value, 150))

    def _spend(self, items: int) -> None:
        self.spent += items
        if self.spent > self._limit:
            raise _TooLarge

    def _copy(self, value: Any, made: dict[int, Any]) -> Any:
        kind = type(value)
        if kind in ATOMS:
            if kind is str or kind is bytes:
                self._spend(len(value) // _CHARACTERS_PER_ITEM)
            return value
        if (key := address(value)) in made:
            return made[key]
        self._spend(_OBJECT_COST)
        if kind in (list, set, dict, tuple):
            self._spend(len(value))
            if ATOMS.issuperset(map(type, value)) and (
                kind is not dict or ATOMS.issuperset(map(type, value.values()))
            ):
                return made.setdefault(key, kind(value))
        if kind not in self._bases:
            self._bases[kind] = self._base_of(kind)
        if (base := self._bases[kind]) is copy.deepcopy:
            self._spend(int(value.size) if is_a(value, "numpy.ndarray", "pandas.NDFrame") else 0)
            return made.setdefault(key, copy.deepcopy(value))
        if base is None:
            is_shared = self._is_named(value) or (issubclass(kind, enum.Enum) and self._is_known(kind))
            return value if is_shared else Preview(preview(value, 150))
        arguments = [self._copy(one, made) for one in arguments_of(value, base)]
        made[key] = new = blank(kind, base, arguments)
        if kind is not base or base.__dictoffset__:
            fields = fields_of(value)
            self.has_own_repr |= base is not object or not fields or is_library_class(kind)
            put_fields(new, {name: self._copy(one, made) for name, one in fields.items()})
        put_items(new, base, [self._copy(one, made) for one in items_of(value, base)])
        if base is defaultdict:
            new.default_factory = value.default_factory
        return new

    def _base_of(self, kind: type) -> Any:
        """Return the built-in type to rebuild from, `deepcopy` for a standard value, or `None`."""
        if issubclass(kind, (*DEFINITIONS, enum.Enum, MaskedSecret)) or not self._is_known(kind):
            return None
        standard = is_constructor(kind) or (kind.__module__, kind.__name__) == ("re", "Pattern")
        if standard or (kind.__module__ == "numpy" and hasattr(kind, "dtype")):
            return copy.deepcopy
        return None if hasattr(kind, "__next__") else plain_base(kind)

    def _is_known(self, kind: type) -> bool:
        is_old = address(kind) in self._old_classes and kind.__module__ in self._modules
        return is_old or self._is_named(kind)

    def _is_named(self, value: Any) -> bool:
        if not issubclass(type(value), DEFINITIONS):
            return False
        module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", "")
        return isinstance(module, str) and module in self._modules and lookup(module, name) is value
