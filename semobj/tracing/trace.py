"""What ran: functions, calls and lines, in any Python code. It needs no source and changes none."""

import functools
import inspect
import linecache
import re
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any, NamedTuple

from semobj.config import Settings
from semobj.objects.kinds import is_code
from semobj.objects.state import fields_of
from semobj.sandbox.policy import PROGRAM_FILE
from semobj.source.ownership import is_user_file
from semobj.tracing.example import Example, Outcome, Runner, is_machinery
from semobj.tracing.showing import shown

Line = tuple[str, int]
"""A file and a line number."""

_TEXT_OR_NAME = re.compile(r"""#.*|(?<![fF])("[^"]*"|'[^']*')|(?<![\w.])([^\W\d]\w*(?:\.\w+)*)""")
_VISITS_KEPT = 3


class Function(NamedTuple):
    """A piece of code that ran. `line` is its first, which is that of a decorator if it has one."""

    name: str
    file: str
    line: int
    module: str


class Call(NamedTuple):
    """`caller` reached `callee` from this line, directly or through C code."""

    caller: Function
    line: int
    callee: Function


@dataclass(frozen=True)
class Trace:
    """One run. Each dict is in the order in which its keys first came up."""

    outcome: Outcome
    functions: dict[Function, int]
    """How often each was entered. A generator is entered each time that it resumes."""
    calls: dict[Call, int]
    lines: dict[tuple[Function, int], int]
    natives: dict[Line, set[str]]
    """The built-in functions and methods that each line called."""
    values: dict[Line, list[dict[str, str]]]
    """For the first visits to each watched line, previews of the variables and fields that it names."""

    def own_functions(self) -> list[Function]:
        """Return the user's functions that ran, or the library's if the example calls that directly."""
        every = [one for one in self.functions if one.file != PROGRAM_FILE]
        written = [one for one in every if is_user_file(one.file) and one.file != "<string>"]
        package = every[0].module.partition(".")[0] if every else ""
        return written or [one for one in every if one.module.partition(".")[0] == package]

    def named(self, name: str) -> Function | None:
        """Find a function by its qualified name, or else by the end of that. The user's own come first."""
        name = name.strip().removesuffix("()")
        ran = [*self.own_functions(), *self.functions]
        ending_so = [one for one in ran if f".{one.name}".endswith(f".{name}")]
        return min(ending_so, key=lambda one: one.name != name, default=None)

    def lines_in(self, file: str) -> Counter[int]:
        """Return how often each line of a file ran."""
        counts: Counter[int] = Counter()
        for (function, line), count in self.lines.items():
            if function.file == file:
                counts[line] = max(counts[line], count)
        return counts


def trace(example: Example, settings: Settings, watch: Collection[Line] = ()) -> Trace:
    """Run the example in the sandbox, with secrets masked. What an import runs is left out."""
    return example.run(functools.partial(_traced, frozenset(watch)), settings)


def _traced(watch: frozenset[Line], run: Runner) -> Trace:
    for file, _ in watch:  # While the example runs, reading a file that holds a secret would be refused.
        linecache.getlines(file)
    tracer = _Tracer(watch)
    threading.settrace(tracer.enter)
    sys.setprofile(tracer.note_native)
    sys.settrace(tracer.enter)
    outcome = run(lambda: sys.setprofile(None)).outcome
    counts = dict(tracer.functions), dict(tracer.calls), dict(tracer.lines)
    return Trace(outcome, *counts, dict(tracer.natives), dict(tracer.values))


class _Tracer:
    def __init__(self, watch: frozenset[Line]) -> None:
        self._watch = watch
        self.functions: Counter[Function] = Counter()
        self.calls: Counter[Call] = Counter()
        self.lines: Counter[tuple[Function, int]] = Counter()
        self.natives: defaultdict[Line, set[str]] = defaultdict(set)
        self.values: defaultdict[Line, list[dict[str, str]]] = defaultdict(list)

    def enter(self, frame: FrameType, _event: str, _argument: object) -> Any:
        is_followed, caller = follows(frame)
        if not is_followed:
            return None
        file = frame.f_code.co_filename
        function = function_of(frame)
        self.functions[function] += 1
        if caller:
            self.calls[Call(function_of(caller), caller.f_lineno, function)] += 1
        unfinished: list[tuple[int, dict[str, str]]] = []

        def step(frame: FrameType, event: str, _: object) -> Any:
            if unfinished:  # What a line assigns is known only when it is over.
                line, seen = unfinished.pop()
                for name, text in _named_values(frame, line):
                    if seen.setdefault(name, text) != text:
                        seen[f"{name} afterwards"] = text
            if event == "line":
                self.lines[function, frame.f_lineno] += 1
                if (here := (file, frame.f_lineno)) in self._watch and len(self.values[here]) < _VISITS_KEPT:
                    self.values[here].append(seen := dict(_named_values(frame, frame.f_lineno)))
                    unfinished.append((frame.f_lineno, seen))
            return step

        return step

    def note_native(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call" and frame.f_trace:
            self.natives[frame.f_code.co_filename, frame.f_lineno].add(called.__qualname__)


def function_of(frame: FrameType) -> Function:
    code = frame.f_code
    return Function(
        code.co_qualname, code.co_filename, code.co_firstlineno, str(frame.f_globals.get("__name__"))
    )


def follows(frame: FrameType) -> tuple[bool, FrameType | None]:
    """Tell whether a new frame is the example's doing, and which traced frame led to it."""
    file, caller = frame.f_code.co_filename, frame.f_back
    if is_machinery(file) or file.startswith("<frozen importlib"):
        return False, None
    # The sandbox finishes an example's generator or coroutine. What else it calls is its own affair.
    is_wanted = file == PROGRAM_FILE or frame.f_code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE)
    while caller and not caller.f_trace:
        between = caller.f_code.co_filename
        if between.startswith("<frozen importlib") or (is_machinery(between) and not is_wanted):
            return False, None
        caller = caller.f_back
    is_in_thread = threading.current_thread() is not threading.main_thread()
    return bool(caller) or file == PROGRAM_FILE or is_in_thread, caller


def _named_values(frame: FrameType, line: int) -> Iterator[tuple[str, str]]:
    """Preview each `name` or `name.field` of a line, without running a property."""
    for _, dotted in _TEXT_OR_NAME.findall(linecache.getline(frame.f_code.co_filename, line)):
        path, *fields = dotted.split(".")
        scope = frame.f_locals if path in frame.f_locals else frame.f_globals
        if path not in scope:
            continue
        value = scope[path]
        for name in fields:
            if is_code(value) or name not in (stored := fields_of(value)):
                break
            path, value = f"{path}.{name}", stored[name]
        if path not in ("self", "cls") and not is_code(value) and not inspect.isroutine(value):
            yield path, shown(path, value)
