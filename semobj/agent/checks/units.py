"""Units of measure in a question and in field names, such as seconds asked of `wait_ms`."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass

from semobj.objects import words
from semobj.objects.sketch import Field, Sketch
from semobj.tools.code import Code, Finding

# Each unit's spellings, with its size in the smallest unit of its kind.
_KINDS: tuple[dict[str, int], ...] = (
    {"ms millis millisecond": 1, "sec second": 1000, "minute mins": 60_000, "hour hrs": 3_600_000},
    {"gram": 1, "kg kilo kilogram": 1000, "tonne": 1_000_000},
    {"mm millimetre millimeter": 1, "cm centimetre centimeter": 10, "metre meter": 1000, "km kilometre kilometer": 10**6},
    {"cent pence": 1, "euro eur dollar usd gbp": 100},
)


@dataclass(frozen=True)
class Conversion:
    """A field that is stored in another unit than the question asks for."""

    field: Field
    unit: str
    factor: float

    def __str__(self) -> str:
        step = f"* {self.factor:g}" if self.factor > 1 else f"/ {round(1 / self.factor)}"
        return f"{self.field.code} {step} is in {self.unit}"


def conversions(question: str, sketch: Sketch) -> list[Conversion]:
    found = []
    for kind in _KINDS:
        asked = _units_in(question, kind)
        if len(asked) == 1:
            ((unit, size),) = asked.items()
            for field in sketch.fields:
                stored = _units_in(field.name, kind).values()
                found += [Conversion(field, unit, own / size) for own in stored if own != size]
    return found


def _units_in(text: str, kind: dict[str, int]) -> dict[str, int]:
    return {
        word: size
        for word in words.split(text)
        for spellings, size in kind.items()
        if {word, word.removesuffix("s")} & set(spellings.split())
    }


def check_units(code: Code, question: str, sketch: Sketch) -> Iterator[Finding]:
    numbers = [node.value for node in code.nodes(ast.Constant) if type(node.value) in (int, float)]
    scales = [*numbers, *(a * b for a in numbers for b in numbers), *(a * b * b for a in numbers for b in numbers)]
    for conversion in conversions(question, sketch):
        factors = (conversion.factor, 1 / conversion.factor)
        converted = any(math.isclose(scale, factor) for scale in scales for factor in factors)
        if conversion.field.name in code.text and not converted and "timedelta" not in code.text:
            yield Finding(f"The units differ: {conversion}.")
