"""A page about a stack: what was raised, each call's line, and the variables and source of the last ones."""

import linecache
import os
import textwrap
import traceback
from collections import Counter
from types import CodeType, FrameType, TracebackType

from semobj.objects.adapters.code import variables_of
from semobj.objects.preview import clip, preview
from semobj.objects.secrets import HIDDEN, is_secret_name, redact
from semobj.source.cells import cells
from semobj.source.ownership import is_user_file

Stacked = BaseException | TracebackType | FrameType
_Entry = tuple[FrameType, int]
_MOST_VARIABLES, _MOST_CAUSES, _MOST_REPEATS, _LINES_BEFORE = 10, 3, 3, 12


def entries_of(subject: Stacked) -> list[_Entry]:
    """Return the frames with their lines, outermost first."""
    if isinstance(subject, FrameType):
        return list(traceback.walk_stack(subject))[::-1]
    return list(traceback.walk_tb(subject.__traceback__ if isinstance(subject, BaseException) else subject))


def focus_of(subject: Stacked) -> FrameType | None:
    """Return the frame that a question is about: the given one, or the last of the user's own code."""
    if isinstance(subject, FrameType):
        return subject
    frames = [frame for frame, _ in entries_of(subject)[::-1]]
    return next(
        (one for one in frames if is_user_file(one.f_code.co_filename)), frames[0] if frames else None
    )


def stack_page(subject: Stacked, room: int, structure_only: bool) -> str:
    """Describe the stack in about `room` characters. Outer calls go first when it does not fit."""
    entries, focus = entries_of(subject), focus_of(subject)
    raised = _raised(subject, structure_only) if isinstance(subject, BaseException) else ""
    # Of a library's frames, only the call into it and the one that raised say anything.
    shown = [
        (frame, line)
        for place, (frame, line) in enumerate(entries, 1)
        if frame is focus or place == len(entries) or is_user_file(frame.f_code.co_filename)
    ]
    parts: list[str] = []
    room -= len(raised)
    has_focus = False
    repeats = Counter[tuple[CodeType, int]]()
    for frame, line in reversed(shown):
        repeats[frame.f_code, line] += 1
        if repeats[frame.f_code, line] > _MOST_REPEATS:  # A recursion must leave room for what started it.
            continue
        part = _call(frame, line, frame is focus, structure_only)
        if (room := room - len(part)) < 0 and has_focus:
            break
        parts.insert(0, part)
        has_focus |= frame is focus
    left_out = f" ({len(entries) - len(parts)} of {len(entries)} calls are left out)" * (
        len(parts) < len(entries)
    )
    heading = [f"The stack, outermost call first{left_out}:"] * bool(parts)
    return redact("\n".join([*heading, *parts, raised]).strip())


def _raised(error: BaseException, structure_only: bool) -> str:
    lines: list[str] = []
    current: BaseException | None = error
    while current is not None and len(lines) <= _MOST_CAUSES:
        said = "".join(traceback.format_exception_only(current)).strip()
        said = type(current).__name__ if structure_only else clip(redact(said), 400)
        lines.append(f"{'Caused by' if lines else 'Raised'} {said}")
        current = current.__cause__ or (None if current.__suppress_context__ else current.__context__)
    return "\n".join(lines)


def _call(frame: FrameType, line: int, is_focus: bool, structure_only: bool) -> str:
    code = frame.f_code
    place = "a cell" if code.co_filename in cells() else os.path.basename(code.co_filename)
    lines = [f"In {code.co_qualname} ({place}, line {line}):"]
    if not structure_only:
        before = linecache.getlines(code.co_filename)[:line][-1 - _LINES_BEFORE * is_focus :]
        # The copy of a frame does not know where its function starts.
        starts = [place for place, text in enumerate(before) if f"def {code.co_name}(" in text]
        source = redact(textwrap.dedent("".join(before[max(starts, default=0) :])))
        if source.strip():
            lines += [f"    {clip(one, 160)}" for one in source.rstrip().split("\n")]
            lines[-1] += "  # <- here" * is_focus
    if is_focus or is_user_file(code.co_filename):
        variables = variables_of(frame)
        # The variables of the current line matter most.
        own = [name for name in variables if is_focus or name not in code.co_freevars]
        names = sorted(own, key=lambda name: name not in linecache.getline(code.co_filename, line))
        for name in names[: _MOST_VARIABLES if is_focus else 3]:
            shown = preview(variables[name], 120 if is_focus else 60, structure_only=structure_only)
            lines.append(f"  where {name} is {HIDDEN if is_secret_name(name) else shown}")
    return "\n".join(lines)
