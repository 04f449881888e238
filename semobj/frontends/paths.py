"""Paths into an object, as people type them and as the prompt completes them. No user code runs."""

import itertools
import re
from collections import deque
from collections.abc import Iterator

from semobj.display.tree import parts_of

_MOST_PARTS = 300
_MOST_DEPTH = 4
_NAMED_STEP = re.compile(r"\.(\w+)|\['([^\W\d][\w -]*)'\]")


def steps_of(path: str, name: str, subject: object) -> str:
    """Return what follows `obj` in a path such as `rows[0]`, `.rows[0]`, `obj.rows[0]` or `name.rows[0]`."""
    first = re.split(r"[.\[]", path)[0]
    known = _parts(subject)
    for step in (f".{first}", f"[{first!r}]", f"[{first}]"):
        if step in known:
            return step + path[len(first) :]
    for start in (name, "obj", ""):
        if path.startswith(start) and path[len(start) :][:1] in ("", ".", "["):
            return path[len(start) :]
    return f"[{first}]{path[len(first) :]}" if first.lstrip("-").isdigit() else f".{path}"


def completions(path: str, subject: object) -> Iterator[str]:
    """Yield the paths that go one step beyond the last whole step of `path`."""
    start = "obj" if path.startswith(("obj.", "obj[")) else ""
    typed = path.removeprefix(start)
    bare = not typed.startswith((".", "["))
    typed, walked = "." * bare + typed, ""
    while True:
        parts, rest = _parts(subject), typed[len(walked) :]
        step = next((one for one in parts if rest.startswith((f"{one}.", f"{one}["))), None)
        if step is None:
            break
        subject, walked = parts[step], walked + step
    for step in parts:
        # A key can be typed as if it were a field.
        if step.startswith(rest) or (rest[0] == "." and step.startswith(f"['{rest[1:]}")) or rest == ".":
            yield start + (walked + step).removeprefix("." * bare)


def field_names(subject: object) -> list[str]:
    """Name the fields, columns and keys near the subject, nearest first."""
    names: dict[str, None] = {}
    waiting = deque([(subject, 1)])
    for _ in range(_MOST_PARTS):
        if not waiting:
            break
        value, depth = waiting.popleft()
        for index, (step, part) in enumerate(_parts(value).items()):
            if named := _NAMED_STEP.fullmatch(step):
                names[named[1] or named[2]] = None
            # A collection's items are mostly alike.
            if depth < _MOST_DEPTH and (step[0] == "." or index < 8):
                waiting.append((part, depth + 1))
    return list(names)


def _parts(value: object) -> dict[str, object]:
    return dict(itertools.islice(parts_of(value), _MOST_PARTS))
