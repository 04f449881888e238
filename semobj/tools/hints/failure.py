"""What a hint has to go by."""

import ast
import itertools
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any

from semobj.objects import members
from semobj.objects.kinds import is_a
from semobj.objects.sketch import Sketch
from semobj.objects.state import fields_of
from semobj.sandbox.program import PROGRAM_FILE
from semobj.tools.code import Code, Finding
from semobj.tools.completion import with_definitions


class Failure:
    """An exception, with the expression that raised it and the values around it."""

    def __init__(self, error: BaseException, code: Code, sketch: Sketch, structure_only: bool) -> None:
        self.error, self.code, self.sketch, self.structure_only = error, code, sketch, structure_only
        entries = [entry for entry in _entries(error) if entry.tb_frame.f_code.co_filename == PROGRAM_FILE]
        frame = entries[-1].tb_frame
        self.scope = dict(frame.f_globals)
        for entry in entries:
            self.scope |= entry.tb_frame.f_locals
        span = next(itertools.islice(frame.f_code.co_positions(), entries[-1].tb_lasti // 2, None))
        self.node = code.at(span)

    def value(self, node: ast.expr) -> Any:
        return eval(compile(ast.Expression(node), PROGRAM_FILE, "eval"), self.scope)

    def write(self, node: ast.expr, text: str, *definitions: str) -> Finding:
        # A bare name may be bound rightly elsewhere in the program.
        code = self.code
        edited = (
            code.replaced((node, text))
            if isinstance(node, ast.Name)
            else code.replaced_everywhere(node, text)
        )
        mended = with_definitions(edited, [line for line in definitions if line not in edited])
        before = "".join(f"Define `{line}`. " for line in definitions)
        return Finding(f"{before}Write `{text}` for `{ast.unparse(node)}`.", mended)

    def parts(self, value: Any) -> dict[str, str]:
        """Map the names of a record's fields to the code that reads them."""
        keyed = isinstance(value, Mapping) or is_a(value, "pandas.DataFrame")
        if not keyed:
            return {name: f".{name}" for name in [*fields_of(value), *members.properties_of(type(value))]}
        # Keys that the sketch did not take for names are data.
        names = {field.name for field in self.sketch.fields}
        keys = (key for key in itertools.islice(value, 1000) if isinstance(key, str))
        return {key: f"[{key!r}]" for key in keys if key in names or not self.structure_only}


def _entries(error: BaseException) -> Iterable[TracebackType]:
    entry = error.__traceback__
    while entry:
        yield entry
        entry = entry.tb_next
