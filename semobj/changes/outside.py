"""Noticing changes to module globals, which no change can replay or undo."""

import contextlib
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

from semobj.changes.alignment import same
from semobj.changes.facets.base import ABSENT
from semobj.changes.snapshot import Snapshot
from semobj.sandbox.program import PROGRAM_FILE
from semobj.source.ownership import is_user_module


class GlobalsWatch:
    """Records the globals that a function names when it is first called, rather than all there are."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._seen: dict[int, CodeType] = {}
        self._values: dict[tuple[int, str], tuple[dict[str, Any], object]] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        previous = sys.gettrace()

        def on_call(frame: FrameType, event: Any, argument: object) -> Any:
            if id(code := frame.f_code) not in self._seen:
                self._seen[id(code)] = code
                self._enter(code, frame.f_globals)
            return previous and previous(frame, event, argument)

        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(previous)

    def _enter(self, code: CodeType, namespace: dict[str, Any]) -> None:
        names = [name for name in code.co_names if not name.startswith(("__", "std"))]
        if code.co_filename == PROGRAM_FILE:
            for module in [*map(sys.modules.get, names), *map(namespace.get, names), *self._snapshot.beyond]:
                if type(module) is ModuleType:
                    self._record(vars(module), names)
        elif is_user_module(namespace.get("__name__")):
            self._record(namespace, names)

    def _record(self, namespace: dict[str, Any], names: list[str]) -> None:
        if getattr(namespace.get("__spec__"), "_initializing", False):
            return
        for name in names:
            if (id(namespace), name) not in self._values:
                value = namespace.get(name, ABSENT)
                self._values[id(namespace), name] = namespace, value
                # A library's functions compile and cache things when they are only called.
                if not callable(value) or is_user_module(namespace["__name__"]):
                    self._snapshot.add({f"{namespace['__name__']}.{name}": value}, outside=True)
                if type(value) is ModuleType:
                    self._record(vars(value), names)

    def effects(self) -> Iterator[str]:
        for (_, name), (namespace, value) in self._values.items():
            now = namespace.get(name, ABSENT)
            if not same(value, now) and type(now) is not ModuleType:  # importing binds submodules
                yield f"the global {namespace['__name__']}.{name} is assigned"
