"""The parent's half of receiving a result. It calls only what is allowed, and fills only what it made."""

import collections
import enum
import importlib
import io
import pickle
from collections.abc import Callable
from types import MethodType
from typing import Any

from semobj.errors import EvaluationError
from semobj.sandbox.allowed import FACTORIES, is_constructor, lookup, may_import, plain_base
from semobj.sandbox.identity import all_classes
from semobj.sandbox.instances import blank, put_fields, put_items
from semobj.sandbox.orm import fetched


def unpack(packed: bytes, live: Callable[[int], object]) -> Any:
    """Rebuild what `pack` was given. `live` returns the live object for a key."""
    try:
        steps, root = _DataUnpickler(io.BytesIO(packed)).load()
        builder = _Builder(live)
        for name, *details in steps:
            builder.made.append(getattr(builder, f"step_{name}")(*details))
        return builder.values([root])[0]
    except Exception as error:
        raise EvaluationError(f"The result cannot leave the sandbox: {error}. Return plain data.") from None


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        if (module, name) != ("builtins", "complex"):
            raise ValueError(f"it names {module}.{name}")
        return complex


class _Builder:
    def __init__(self, live: Callable[[int], object]) -> None:
        self.made: list[Any] = []
        self.step_live = live
        self._bases: dict[type, Any] = {}
        self._blanks: set[int] = set()
        self._constructed: set[int] = set()

    def values(self, parts: list[Any]) -> list[Any]:
        return [self.made[part[0]] if type(part) is tuple else part for part in parts]

    def step_flat(self, container: object) -> object:
        return container

    def step_named(self, module: str, name: str) -> object:
        if may_import(module):
            importlib.import_module(module)
        if (found := lookup(module, name)) is None:
            raise ValueError(f"it needs {module}, which only the code has imported")
        return found

    def step_subclass(self, address: int, name: str) -> type:
        """Find a class that has no public name, such as a local one or one that a later cell redefined."""
        for kind in all_classes():
            if id(kind) == address and kind.__qualname__ == name:
                return kind
        raise ValueError(f"the class {name} is gone")

    def step_named_tuple(self, name: str, fields: list[str]) -> type:
        return collections.namedtuple(name, fields, rename=True)

    def step_member(self, parts: list[Any]) -> object:
        kind, value = self.values(parts)
        if not issubclass(kind, enum.Enum):
            raise ValueError(f"{kind.__name__} is no enumeration")
        return kind(value)

    def step_stored(self, parts: list[Any]) -> object:
        session, kind, *identity = self.values(parts)
        return fetched(session, kind, tuple(identity))

    def step_method(self, parts: list[Any]) -> object:
        return MethodType(*self.values(parts))

    def step_call(self, parts: list[Any], raw: bool) -> object:
        maker, *arguments = self.values(parts)
        if not is_constructor(maker):
            raise ValueError(f"it would call {maker.__name__}")
        self._constructed.add(len(self.made))
        return maker.__new__(maker, *arguments) if raw else maker(*arguments)

    def step_state(self, index: int, part: Any) -> None:
        value, [state] = self._own(index, self._constructed), self.values([part])
        if hasattr(type(value), "__setstate__"):
            value.__setstate__(state)
        else:
            for fields in state if isinstance(state, tuple) else [state]:
                put_fields(value, fields or {})

    def step_blank(self, parts: list[Any]) -> object:
        kind, *arguments = self.values(parts)
        if kind not in self._bases:
            self._bases[kind] = plain_base(kind)
        if self._bases[kind] is None:
            raise ValueError(f"a new {kind.__name__} is not plain data")
        self._blanks.add(len(self.made))
        return blank(kind, self._bases[kind], arguments)

    def step_fields(self, index: int, parts: list[Any]) -> None:
        fields = self.values(parts)
        put_fields(self._own(index, self._blanks), dict(zip(fields[::2], fields[1::2], strict=True)))

    def step_items(self, index: int, parts: list[Any]) -> None:
        value = self._own(index, self._blanks)
        put_items(value, self._bases[type(value)], self.values(parts))

    def step_factory(self, index: int, name: str) -> None:
        vars(collections.defaultdict)["default_factory"].__set__(
            self._own(index, self._blanks), FACTORIES[name]
        )

    def _own(self, index: int, fillable: set[int]) -> Any:
        if index not in fillable:
            raise ValueError("it would change an object that it did not make")
        return self.made[index]
