"""What there is to read about a subject that is code, or the record of a run. Call this in isolation."""

import ast
import inspect
import linecache
import os
import re
import sys
from types import ModuleType
from typing import Any

from semobj.objects.adapters.code import profiled_functions
from semobj.objects.kinds import is_a, is_code
from semobj.objects.preview import clip
from semobj.objects.secrets import redact
from semobj.source.browsing import browse
from semobj.source.cells import source_of
from semobj.source.ownership import is_user_file
from semobj.source.stacks import Stacked, stack_page
from semobj.source.syntax import parsed

_SLOWEST = 6


def is_code_subject(subject: object) -> bool:
    """Tell whether the subject is a class, function or module, a stack, or a profile."""
    return (
        is_code(subject)
        or issubclass(type(subject), Stacked)
        or is_a(subject, "pstats.Stats")
        or is_wrapped(subject)
    )


def is_wrapped(subject: object) -> bool:
    """Tell whether the subject is a function under a decorator that made an object of it, such as a cache."""
    return inspect.isfunction(inspect.getattr_static(subject, "__wrapped__", None))


def dossier(subject: Any, room: int, structure_only: bool) -> str:
    """Write out a code subject in about `room` characters: its source if that fits, else its members."""
    if isinstance(subject, Stacked):
        return stack_page(subject, room, structure_only)
    if is_a(subject, "pstats.Stats"):
        return _profile_page(subject, room, structure_only)
    source = source_of(subject)
    if structure_only or not source or len(source) > room:
        inner = subject.__wrapped__ if is_wrapped(subject) else subject
        name = inner.__name__ if inspect.isroutine(inner) and inner.__name__.isidentifier() else "obj"
        page = browse(name, inner, {name: inner}, structure_only)
    else:
        page = redact(source).strip()
    others = _collaborators(subject, source) if isinstance(subject, type) else []
    return clip(page, room) + f"\n# It works with {', '.join(others[:12])}." * bool(others)


def _collaborators(cls: type, source: str) -> list[str]:
    """Name the classes and functions that the class's source refers to, those it uses most first."""
    known = vars(sys.modules[cls.__module__]) if cls.__module__ in sys.modules else {}
    tree = parsed(source)
    names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)] if tree else []

    def counts(value: Any) -> bool:
        home = "" if isinstance(value, ModuleType) else str(getattr(value, "__module__", ""))
        return (
            is_code(value)
            and value is not cls
            and home not in ("", "typing", "dataclasses", "collections.abc")
        )

    return sorted(
        (name for name in dict.fromkeys(names) if counts(known.get(name))),
        key=lambda name: -names.count(name),
    )


def _profile_page(stats: Any, room: int, structure_only: bool) -> str:
    rows = profiled_functions(stats)
    if structure_only:
        return f"A profile of {len(rows)} functions. Its figures are not shared."
    total = stats.total_tt or 1
    lines = [f"A profile of {stats.total_calls:,} calls that took {stats.total_tt:.3g} s."]
    for column, title in (
        ("own_seconds", "in the function itself"),
        ("cumulative_seconds", "with what it calls"),
    ):
        lines.append(f"Most time {title}:")
        for row in sorted(rows, key=lambda row: -row[column])[:_SLOWEST]:
            if row[column] >= total / 100:
                place = f" ({os.path.basename(row['file'])}:{row['line']})" * bool(row["line"])
                lines.append(f"  {row['name']}{place}: {row[column] / total:.0%}, {row['calls']:,} calls")
    own = (row for row in rows if row["line"] and is_user_file(row["file"]))
    if slowest := max(own, key=lambda row: row["own_seconds"], default=None):
        source = linecache.getlines(slowest["file"])[slowest["line"] - 1 :]
        if source and re.match(r"\s*(@|def |async def )", source[0]):
            lines += ["The slowest of your functions:", "".join(inspect.getblock(source)).rstrip()]
    return clip(redact("\n".join(lines)), room)
