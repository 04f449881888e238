"""Pickling what `pickle` cannot, or would get wrong: frames, tracebacks, exceptions, open files, loggers.

Each `reduce_` function runs in the parent and names the function below it, which runs in the worker.
"""

import inspect
import io
import os
import stat
from types import FrameType, TracebackType
from typing import Any

from semobj.objects.state import fields_of
from semobj.sandbox.instances import arguments_of, blank, put_fields

Reduced = tuple[Any, ...]
_LINKS = ("args", "__traceback__", "__cause__", "__context__", "__suppress_context__")
_suspended: list[object] = []


def reduce_frame(frame: FrameType) -> Reduced:
    """Keep a frame's place, its locals, and the globals that its code names."""
    code = frame.f_code
    named = {name: frame.f_globals[name] for name in ("__name__", *code.co_names) if name in frame.f_globals}
    place = code.co_filename, code.co_name, code.co_qualname, frame.f_lineno or code.co_firstlineno
    variables = named if frame.f_locals is frame.f_globals else dict(frame.f_locals)
    return _frame, place, (named, variables), None, None, _fill_frame


def _frame(file: str, name: str, qualified_name: str, line: int) -> FrameType:
    # A generator that never starts has a real frame, so `traceback` and `inspect` accept the snapshot.
    stub = (lambda: (yield)).__code__
    flags = stub.co_flags & ~(inspect.CO_OPTIMIZED | inspect.CO_NEWLOCALS)
    code = stub.replace(
        co_filename=file, co_name=name, co_qualname=qualified_name, co_firstlineno=line, co_flags=flags
    )
    _suspended.append(generator := eval(code, {}, {}))
    frame: FrameType = generator.gi_frame
    return frame


def _fill_frame(frame: FrameType, variables: tuple[dict[str, Any], dict[str, Any]]) -> None:
    frame.f_globals.update(variables[0])
    frame.f_locals.update(variables[1])


def reduce_traceback(entry: TracebackType) -> Reduced:
    """Keep the frames and their lines."""
    return _traceback, (entry.tb_frame, entry.tb_lineno), (entry.tb_next,), None, None, _link_traceback


def _traceback(frame: FrameType, line: int) -> TracebackType:
    return TracebackType(None, frame, -1, line)


def _link_traceback(entry: TracebackType, following: tuple[TracebackType | None]) -> None:
    entry.tb_next = following[0]


def reduce_exception(error: BaseException) -> Reduced:
    """Keep the traceback and causes, and do not call a constructor that takes other arguments than `args`."""
    base = next(base for base in type(error).__mro__ if base.__module__ == "builtins")
    links = {name: getattr(error, name) for name in (*_LINKS, "name", "path", "obj") if hasattr(base, name)}
    arguments = type(error), base, arguments_of(error, base)
    return blank, arguments, (fields_of(error), links), None, None, _fill_exception


def _fill_exception(error: BaseException, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    put_fields(error, state[0])
    for name, link in state[1].items():
        object.__setattr__(error, name, link)


def reduce_file(file: Any) -> Reduced:
    """Reopen a file for reading at the same place."""
    is_text = isinstance(file, io.TextIOWrapper)
    status = os.fstat(file.fileno())
    is_there = stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.stat(os.fspath(file.name)))
    # Asking a text file for its place would flush it, and what it has not flushed is not in the file.
    if not is_there or not file.readable() or (is_text and file.writable()):
        raise TypeError("the file cannot be reopened")
    options = {"mode": "r", "encoding": file.encoding, "errors": file.errors} if is_text else {"mode": "rb"}
    return _file, (file.name, options, file.tell(), file.writable())


def _file(name: str, options: dict[str, Any], place: int, writable: bool) -> Any:
    file: Any = open(name, **options)  # noqa: SIM115
    if writable:  # It passes a write on to its read-only descriptor, where that is a refusal as in a fork.
        file = io.FileIO(os.dup(file.fileno()), "r+")
        file.name = name
    file.seek(place)
    return file


def reduce_by_fields(value: object) -> Reduced:
    """Keep the fields of an object that would be pickled by name, and so arrive without its settings."""
    return blank, (type(value), object, []), fields_of(value), None, None, put_fields
