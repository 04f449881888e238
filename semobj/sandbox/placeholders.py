"""The stand-in for a part of an object that cannot be copied, such as a socket."""

import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NoReturn

from semobj.errors import EvaluationError
from semobj.objects.state import fields_of
from semobj.sandbox import refusals
from semobj.sandbox.identity import ATOMS, DEFINITIONS
from semobj.sandbox.policy import PROGRAM_FILE

LOCKS: dict[str, Any] = {"_thread.lock": threading.Lock, "_thread.RLock": threading.RLock}
_SEARCH_LIMIT = 200_000
_unnamed: set[int] = set()


class NotCopied(EvaluationError, AttributeError):
    """The code touched a placeholder. To `hasattr`, the placeholder simply has no attributes."""


class Placeholder:
    """Says which part it stands for, when shown and when touched."""

    __slots__ = ("__weakref__", "_kind", "_lock", "_path")

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._lock: Any = LOCKS[kind]() if kind in LOCKS else None
        self._path = "a part of the object"
        _unnamed.add(id(self))

    def __repr__(self) -> str:
        return f"<{self._kind}, not copied>"

    def _touched(self, *_: object, **__: object) -> NoReturn:
        error = NotCopied(
            f"{self._path} ({self._kind}) could not be copied into the sandbox. Ask about the other parts, "
            'or configure isolation="fork" (on Linux) or isolation="none".'
        )
        refusals.record(error)
        raise error

    def __getattr__(self, name: str) -> Any:
        if self._works_for_caller():
            return getattr(self._lock, name)
        if name.startswith("_"):  # Libraries probe for their protocols.
            raise AttributeError(name)
        return self._touched()

    def __enter__(self) -> Any:
        return self._lock.__enter__() if self._works_for_caller() else self._touched()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _works_for_caller(self) -> bool:
        """A method that takes its object's lock needs just any lock. A question about the lock does not."""
        return bool(self._lock) and sys._getframe(2).f_code.co_filename != PROGRAM_FILE

    def __bool__(self) -> bool:
        return True

    __call__ = __iter__ = __next__ = __len__ = __getitem__ = __setitem__ = __contains__ = _touched


def name_placeholders(variables: Mapping[str, object]) -> None:
    """Give each placeholder the shortest path that leads to it."""
    queue = deque(variables.items())
    seen: set[int] = set()
    while queue and _unnamed and len(seen) < _SEARCH_LIMIT:
        path, value = queue.popleft()
        if type(value) in ATOMS or id(value) in seen or issubclass(type(value), DEFINITIONS):
            continue
        seen.add(id(value))
        if type(value) is Placeholder:
            value._path = path
            _unnamed.discard(id(value))
        else:
            queue.extend((path + step, part) for step, part in islice(_steps(value), 1000))


def _steps(value: Any) -> Iterator[tuple[str, object]]:
    yield from ((f".{name}", part) for name, part in fields_of(value).items())
    if issubclass(type(value), dict):
        # A key that is not a plain word may be a secret.
        for key, part in dict.items(value):
            is_plain = type(key) is int or (type(key) is str and key.replace("_", "").isalpha())
            yield f"[{key!r}]" if is_plain else "[...]", part
    elif type(value) in (list, tuple, deque):
        yield from ((f"[{index}]", part) for index, part in enumerate(value))
