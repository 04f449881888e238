"""Semantic messages: calls of methods that nobody wrote."""

import difflib
from typing import Any

from semobj.objects import words


class _Message:
    """An unknown attribute. Tools fetch all sorts of names, so only a call is sent."""

    def __init__(self, subject: object, name: str) -> None:
        self._subject, self._name = subject, name

    def __call__(self, /, *positional: object, **named: object) -> Any:
        from semobj.api import send

        return send(self._subject, self._name, positional, named)

    def __repr__(self) -> str:
        return f"<semantic message {self._name!r}; call it to send it>"

    def __bool__(self) -> bool:
        raise TypeError(f"{self._name!r} is a semantic message, and is sent only when called: {self._name}()")


# Libraries look for these on any object, and call what they find.
_PROTOCOL_NAMES = frozenset(
    {"getdoc", "keys", "trait_names", "to_html", "to_json", "to_dict", "get_params", "model_dump"}
    | {"resolve_expression", "awehoi234_wdfjwljet234_234wdfoijsdfmmnxpi492"}
)


def _may_be_message(name: str) -> bool:
    return not name.startswith("_") and name not in _PROTOCOL_NAMES


def _no_attribute(subject: object, name: str) -> AttributeError:
    return AttributeError(
        f"{type(subject).__name__!r} object has no attribute {name!r}", name=name, obj=subject
    )


class SemanticProxy:
    """Passes real attributes through to its subject, and sends any other call to the agent."""

    __slots__ = ("_semobj_subject",)

    def __init__(self, subject: object) -> None:
        object.__setattr__(self, "_semobj_subject", unwrap(subject))

    def __getattr__(self, name: str) -> Any:
        subject = unwrap(self)
        try:
            return getattr(subject, name)
        except AttributeError, KeyError:  # a `__getattr__` over a dict often lets the second escape
            # A property that fails is a real attribute with a real error.
            if not _may_be_message(name) or hasattr(type(subject), name):
                raise
        return _Message(subject, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(unwrap(self), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(unwrap(self), name)

    def __dir__(self) -> list[str]:
        return dir(unwrap(self))

    def __repr__(self) -> str:
        return f"semantic({unwrap(self)!r})"

    def __reduce__(self) -> tuple[type[SemanticProxy], tuple[object]]:
        return SemanticProxy, (unwrap(self),)


def unwrap(value: object) -> Any:
    """Return the subject of a proxy, and any other value as it is."""
    return object.__getattribute__(value, "_semobj_subject") if type(value) is SemanticProxy else value


def semantic(subject: object) -> SemanticProxy:
    """Return a proxy on which a call such as `.oldestOpenItem()` is answered by the agent."""
    return SemanticProxy(subject)


class Semantic:
    """A mixin that sends a class's unknown calls to the agent.

    One-word names, protocol names and near misses of real attributes still raise `AttributeError`,
    so that duck typing and typos cost nothing.
    """

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if inherited := getattr(super(), "__getattr__", None):
            try:
                return inherited(name)
            except AttributeError:
                pass
        if hasattr(type(self), name):
            return object.__getattribute__(self, name)  # raises the property's own error again
        if not _may_be_message(name) or len(words.split(name)) < 2 or _is_near_miss(name, dir(self)):
            raise _no_attribute(self, name)
        return _Message(self, name)


def _is_near_miss(name: str, real: list[str]) -> bool:
    flat = ["".join(words.split(one)) for one in real if not one.startswith("_")]
    return bool(difflib.get_close_matches("".join(words.split(name)), flat, 1, 0.85))
