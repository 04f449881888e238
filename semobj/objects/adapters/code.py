"""Exceptions, tracebacks, frames, classes, functions, modules and profiles."""

import inspect
import traceback
from annotationlib import Format
from collections.abc import Iterator, Sequence
from types import FrameType, FunctionType, ModuleType, TracebackType
from typing import Any

from semobj.objects import members
from semobj.objects.adapters.registry import Column, Part, Value, adapter
from semobj.objects.kinds import is_code
from semobj.objects.state import fields_of

_INNERMOST_FRAMES = 6


@adapter(BaseException)
def exception(error: BaseException, code: str) -> Iterator[Part]:
    yield type(error).__name__
    yield Value(f"str({code})", str(error))
    stored = {name: getattr(error, name, None) for name in members.properties_of(type(error))}
    if isinstance(error, OSError):
        stored |= {"errno": error.errno, "filename": error.filename}
    if isinstance(error, BaseExceptionGroup):
        stored["exceptions"] = error.exceptions
    for name, value in (stored | fields_of(error)).items():
        yield Value(f"{code}.{name}", value)
    if error.__cause__ is not None:
        yield Value(f"{code}.__cause__", error.__cause__)
    elif error.__context__ is not None:
        yield Value(f"{code}.__context__", error.__context__)
    # A cause's frames would double the sketch, and mostly lie in library code.
    if error.__traceback__ is not None and not code.endswith(("__cause__", "__context__")):
        parts = _traceback(error.__traceback__, f"{code}.__traceback__")
        yield from (part for part in parts if not (isinstance(part, Value) and part.value is error))


@adapter(TracebackType)
def bare_traceback(first: TracebackType, code: str) -> Iterator[Part]:
    yield "traceback"
    yield from _traceback(first, code)


def _traceback(first: TracebackType, code: str) -> Iterator[Part]:
    source = f"[frame for frame, line in traceback.walk_tb({code})]"
    yield from _frames(source, list(traceback.walk_tb(first)), "the function that raised")


@adapter(FrameType)
def frame(frame: FrameType, code: str) -> Iterator[Part]:
    yield "stack frame"
    source = f"[frame for frame, line in traceback.walk_stack({code})][::-1]"
    yield from _frames(source, list(traceback.walk_stack(frame))[::-1], f"the function of {code}")


def _frames(source: str, entries: Sequence[tuple[FrameType, int]], innermost: str) -> Iterator[Part]:
    if ".f_locals[" in source:  # A stack that a frame holds leads back to that frame, and `frames` is taken.
        return
    names = [frame.f_code.co_name for frame, _ in entries]
    yield Column(f"frames = {source}", (), note="outermost first")
    yield Column("[frame.f_code.co_name for frame in frames]", [names])
    for depth, (frame, line) in enumerate(entries[::-1][:_INNERMOST_FRAMES], 1):
        role = innermost if depth == 1 else "its caller"
        yield Column(f"frames[-{depth}].f_code.co_name", [names[-depth]], note=f"{role}, at line {line}")
        if names[-depth] != "<module>" or depth == 1:
            for name, value in variables_of(frame).items():
                yield Value(f"frames[-{depth}].f_locals[{name!r}]", value)


def variables_of(frame: FrameType) -> dict[str, object]:
    """Return a frame's locals. Of a module or a cell, which holds much else, the data that its code names."""
    if frame.f_code.co_name != "<module>":
        # The compiler has variables of its own, such as a comprehension's `.0`.
        return {name: value for name, value in frame.f_locals.items() if name.isidentifier()}
    names = frame.f_code.co_names or list(frame.f_locals)  # A copy has no code, and holds only those.
    named = {name: frame.f_locals[name] for name in names if name in frame.f_locals}
    return {name: value for name, value in named.items() if not name.startswith("_") and not is_code(value)}


@adapter(type)
def class_(cls: type, code: str) -> Iterator[Part]:
    yield f"the class {cls.__name__}. {members.doc_of(cls)}"
    yield Column(f"[base.__name__ for base in {code}.__bases__]", [[base.__name__ for base in cls.__bases__]])
    if annotations := inspect.get_annotations(cls, format=Format.FORWARDREF):
        yield Column(f"list({code}.__annotations__)", [list(annotations)], note="its declared fields")
    yield from _namespace(cls, code)


@adapter(ModuleType)
def module(module: ModuleType, code: str) -> Iterator[Part]:
    yield f"the module {module.__name__}. {members.first_sentence(module.__doc__)}"
    yield from _namespace(module, code)


@adapter(FunctionType)
def function(function: FunctionType, code: str) -> Iterator[Part]:
    form = members.call_form(function.__name__, function, bound=False)
    yield f"the function {form}. {members.first_sentence(function.__doc__)}"
    yield Column(f"inspect.signature({code}).parameters", (), note="its parameters by name")
    yield Column(f"inspect.getsource({code})", (), note="its source")


@adapter("pstats.Stats")
def profile(stats: Any, code: str) -> Iterator[Part]:
    yield "a profile of a run"
    yield Value(f"{code}.total_tt", stats.total_tt)
    yield Value(f"{code}.total_calls", stats.total_calls)
    row = "dict(name=name, file=file, line=line, calls=calls, own_seconds=own, cumulative_seconds=total)"
    loop = f"for (file, line, name), (_, calls, own, total, _) in {code}.stats.items()"
    yield Column(f"table = [{row} {loop}]", (), note="one dict for each function that ran")
    yield Value("table", profiled_functions(stats))


def profiled_functions(stats: Any) -> list[dict[str, Any]]:
    """Return a record for each function of a `pstats.Stats`."""
    return [
        {
            "name": name,
            "file": file,
            "line": line,
            "calls": calls,
            "own_seconds": own,
            "cumulative_seconds": total,
        }
        for (file, line, name), (_, calls, own, total, _) in stats.stats.items()
    ]


def _namespace(owner: Any, code: str) -> Iterator[Part]:
    for name, value in vars(owner).items():
        if name.startswith("_") or isinstance(value, ModuleType):
            continue
        if inspect.isroutine(value) or isinstance(value, type):
            form = members.call_form(name, value, bound=False)
            yield Column(f"{code}.{form}", (), note=members.first_sentence(value.__doc__))
        elif inspect.isdatadescriptor(value):
            yield Column(f"{code}.{name}", (), note=type(value).__name__)
        elif not is_code(value):
            yield Value(f"{code}.{name}", value)
