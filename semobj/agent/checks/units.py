"""Whether a program converts units, as for seconds asked of `wait_ms`."""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass

from semobj.objects.sketch import Field, Sketch
from semobj.objects.units import KINDS, units_in
from semobj.tools.code import Code, Finding


@dataclass(frozen=True)
class Conversion:
    """What turns a field's unit into the one that the question asks for."""

    field: Field
    unit: str
    factor: float

    @property
    def is_plain(self) -> bool:
        """The field's name already has the question's word for the unit."""
        return self.factor == 1 and self.unit in self.field.name

    def __str__(self) -> str:
        if self.factor == 1:
            return f"{self.field.code} is already in {self.unit}"
        step = f"* {self.factor:g}" if self.factor > 1 else f"/ {round(1 / self.factor)}"
        return f"{self.field.code} {step} is in {self.unit}"


def conversions(question: str, sketch: Sketch) -> list[Conversion]:
    found = []
    for kind in KINDS:
        asked = {unit: size for unit, size in units_in(question, kind).items() if len(unit) > 1}
        if len(asked) == 1:
            ((unit, size),) = asked.items()
            for field in sketch.fields:
                stored = units_in(field.name, kind).values()
                found += [Conversion(field, unit, own / size) for own in stored]
    return found


def check_units(code: Code, question: str, sketch: Sketch) -> Iterator[Finding]:
    numbers = [node.value for node in code.nodes(ast.Constant) if isinstance(node.value, int | float)]
    scales = [
        *numbers,
        *(a * b for a in numbers for b in numbers),
        *(a * b * b for a in numbers for b in numbers),
    ]
    for conversion in conversions(question, sketch):
        if conversion.field.name not in code.text or "timedelta" in code.text:
            continue
        if conversion.factor == 1:
            in_error = any(number in (100, 1000) for number in _scalings(code))
        else:
            factors = (conversion.factor, 1 / conversion.factor)
            in_error = not any(math.isclose(scale, factor) for scale in scales for factor in factors)
        if in_error:
            yield Finding(f"Mind the unit: {conversion}.")


def _scalings(code: Code) -> list[object]:
    steps = (node for node in code.nodes(ast.BinOp) if isinstance(node.op, ast.Div | ast.Mult))
    return [node.right.value for node in steps if isinstance(node.right, ast.Constant)]
