"""Which functions of a run had the values that a question quotes, as in "where does 68 become 2068?"."""

import functools
import sys
from collections.abc import Collection
from types import FrameType
from typing import NamedTuple

from semobj.config import Settings
from semobj.tracing.example import Example, Runner

_LONGEST_TEXT = 200
_CALLS_WATCHED = 50


class Sighting(NamedTuple):
    """`is_origin` says that the function came by the value itself, and was not handed it."""

    file: str
    line: int
    quoted: str
    is_origin: bool


def sightings(example: Example, quoted: Collection[str], settings: Settings) -> set[Sighting]:
    """Run the example in the sandbox. `quoted` holds the values as lower-case text."""
    return example.run(functools.partial(_watched, tuple(quoted)), settings)


def _watched(quoted: tuple[str, ...], run: Runner) -> set[Sighting]:
    found: set[Sighting] = set()
    given: dict[FrameType, set[str]] = {}
    calls: dict[object, int] = {}

    def among(values: Collection[object]) -> set[str]:
        texts = [str(one).lower() for one in values if _is_short(one)]
        return {one for one in quoted for text in texts if one == text or (len(one) > 2 and one in text)}

    def watch(frame: FrameType, event: str, result: object) -> None:
        code = frame.f_code
        if event == "call" and calls.setdefault(code, 0) < _CALLS_WATCHED:
            calls[code] += 1
            given[frame] = among(frame.f_locals.values())
        elif event == "return" and frame in given:
            handed = given.pop(frame)
            for one in handed | among([result, *frame.f_locals.values()]):
                found.add(Sighting(code.co_filename, code.co_firstlineno, one, one not in handed))

    sys.setprofile(watch)
    run(lambda: sys.setprofile(None))
    return found


def _is_short(value: object) -> bool:
    if type(value) is str:
        return len(value) <= _LONGEST_TEXT
    return type(value) in (bool, float) or (type(value) is int and value.bit_length() < 64)
