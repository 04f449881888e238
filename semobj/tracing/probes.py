"""A probe: what to watch, as people and models write it."""

import ast
import re
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, get_args

from semobj.errors import UsageError

Kind = Literal["value", "stack", "thread", "time", "count"]

_WRITTEN = re.compile(
    rf"(?:(?P<kind>{'|'.join(get_args(Kind))})\s*:(?!\s*\d+(?:\s|$)))?(?P<expression>.+?)"
    r"(?::\s*(?P<line>\d+))?(?:\s+when\s+(?P<when>.+))?",
    re.DOTALL,
)


@dataclass(frozen=True)
class Probe:
    """An expression as it stands in a function's source, whatever its spacing.

    The same as text is `kind: expression:line when condition`, where all but the expression is optional.
    """

    expression: str
    line: int | None = None
    """Only the expression on this line of the file or cell."""
    _: KW_ONLY
    kind: Kind = "value"
    """What a hit holds besides the value. A `count` probe keeps no hits."""
    when: str | None = None
    """A condition over the function's variables and `value`. Other hits are not recorded."""

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise UsageError(
                f"A probe's kind is one of {', '.join(get_args(Kind))}, not {self.kind!r}. "
                "A conditional probe is any of them with when=."
            )
        if self.line is not None and type(self.line) is not int:
            raise UsageError(f"A probe's line is a number, not {self.line!r}.")
        for text in (self.expression, "True" if self.when is None else self.when):
            if not isinstance(text, str) or normal(text) is None:
                raise UsageError(
                    f"{text!r:.80} is not a Python expression. Write a probe as in 'qty * unit', "
                    "'total:12' (one line), 'qty when qty < 0' or 'time: sorted(rows)'."
                )

    @classmethod
    def of(cls, given: object) -> Probe:
        """Take a probe, its text, or a pair of its text and a line."""
        match given:
            case Probe():
                return given
            case (str(text), int(line)):
                return replace(cls.of(text), line=line)
            case str() if normal(given) is None and (written := _WRITTEN.fullmatch(given.strip())):
                kind: Kind = written["kind"] or "value"  # type: ignore[assignment]
                number = int(written["line"]) if written["line"] else None
                return cls(written["expression"].strip(), number, kind=kind, when=written["when"])
        return cls(given)  # type: ignore[arg-type]

    def __str__(self) -> str:
        kind = f"{self.kind}: " * (self.kind != "value")
        return (
            kind
            + self.expression
            + f":{self.line}" * bool(self.line)
            + f" when {self.when}" * bool(self.when)
        )


def normal(expression: str) -> str | None:
    """Spell an expression in one way, whatever its spacing, quotes and brackets. `None` if it is none."""
    try:
        tree = ast.parse(f"({expression.strip()}\n)", mode="eval")
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None
    return ast.unparse(tree.body) if expression.strip() else None


def split(text: str) -> list[str]:
    """Split probes that stand on separate lines, or between semicolons outside quotes."""
    pieces = re.findall(r"""(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[^;\n])+""", text)
    return [piece.strip() for piece in pieces if piece.strip()]
