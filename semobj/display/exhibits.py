"""Passages that a medium can do better than text: tables and pictures. Their text serves everywhere else."""

import re
from typing import TYPE_CHECKING, Literal

from semobj.display.passages import Passage
from semobj.plaintext import visible

if TYPE_CHECKING:
    from semobj.tools.tabulation import Table

_NUMBER = re.compile(r"-?\d[\d,]*(\.\d+)?(e[+-]\d+)?|nan|None|")


class Grid(Passage):
    def __init__(self, table: Table) -> None:
        columns = [
            [visible(cell) for cell in column] for column in zip(table.header, *table.rows, strict=True)
        ]
        self.header, *self.rows = zip(*columns, strict=True)
        self.alignments: list[Literal["left", "right"]] = [
            "right" if all(map(_NUMBER.fullmatch, one[1:])) else "left" for one in columns
        ]
        forms = [
            f"{'>' if side == 'right' else '<'}{max(map(len, column))}"
            for side, column in zip(self.alignments, columns, strict=True)
        ]
        head, *body = ("  ".join(map(format, row, forms)).rstrip() for row in (self.header, *self.rows))
        super().__init__((head, "strong"), ("".join(f"\n{line}" for line in body), "plain"))


class Image(Passage):
    def __init__(self, png: bytes) -> None:
        super().__init__(("(a picture)", "faint"))
        self.png = png


def of_table(table: Table) -> list[Passage]:
    counts = zip((len(table.rows), len(table.header)), table.size, ("rows", "columns"), strict=True)
    cuts = [f"the first {shown} of {whole:,} {unit}" for shown, whole, unit in counts if shown < whole]
    return [Grid(table), *[Passage((f"({' and '.join(cuts)})", "faint"))] * bool(cuts)]
