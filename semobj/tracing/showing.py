"""Values from a run as short text that a model may see."""

import linecache
import os
import re

from semobj.objects.preview import preview
from semobj.objects.secrets import HIDDEN, is_secret_name
from semobj.sandbox.policy import PROGRAM_FILE

ROOM = 70
"""About how many characters a value gets."""


def names_secret(expression: str) -> bool:
    """Tell whether an expression reads something with a secret name. Masking misses what a run makes."""
    return any(map(is_secret_name, re.findall(r"\w+", expression)))


def shown(expression: str, value: object) -> str:
    """Preview the value of an expression on one line."""
    return HIDDEN if names_secret(expression) else preview(value, ROOM)


def without_addresses(text: str) -> str:
    """Drop the ` at 0x7f3a` of a default `repr`, which differs from run to run."""
    return re.sub(r" at 0x\w+", "", text)


def times(count: int) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(count, f"{count:,} times")


def duration(seconds: float) -> str:
    if seconds < 1e-4:
        return f"{seconds * 1e6:.1f} us"
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.1 else 2}f} ms"


def size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"


def place_name(file: str, line: int) -> str:
    """Name a line briefly. A notebook cell's file has a name that means nothing to its author."""
    if file == PROGRAM_FILE:
        return f"line {line} of the example"
    is_cell = linecache.cache.get(file, ())[1:2] == (None,)
    return f"line {line}" if is_cell else f"{os.path.basename(file)}:{line}"
