"""Passages and transcripts in a terminal, or as plain text where output is redirected."""

import math
import re
import tempfile
from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.table import Table
from rich.text import Text

from semobj.display.exhibits import Grid, Image
from semobj.display.passages import Passage, Tone, in_brief
from semobj.display.transcript import Transcript

# Named colours come from the user's own palette, which suits their background.
_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "faint": "dim",
    "warning": "red",
    "old": "red",
    "new": "green",
    "keyword": "magenta",
    "builtin": "cyan",
    "string": "green",
    "number": "cyan",
}
_ERASE_LINE = Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2))
_LINE_UP = Control((ControlType.CURSOR_UP, 1))
_AS_ASCII = str.maketrans({"├": "|", "│": "|", "└": "`", "─": "-", "↵": ";"})
# A word arrives in pieces, so its line is broken while there is still room for the rest of it.
_ROOM_FOR_A_WORD = 10


def _console() -> Console:
    return Console(force_jupyter=False, soft_wrap=True)


def writable(text: str, encoding: str) -> str:
    """Return text that a stream in this encoding takes."""
    if not encoding.lower().startswith("utf"):
        text = text.translate(_AS_ASCII)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _print(console: Console, passage: Passage) -> None:
    if isinstance(passage, Image):
        passage = Passage(("The picture is in ", "plain"), (_saved(passage), "strong"))
    if isinstance(passage, Grid) and console.is_terminal:
        console.print(_table(passage, console.encoding), soft_wrap=False)
        console.line()
        return
    whole = Text.assemble(
        *((writable(text, console.encoding), _STYLES[tone]) for text, tone in passage.spans)
    )
    for line in whole.split():
        line = Text("    " * passage.inset) + line
        if passage.clipped and console.is_terminal and line.cell_len >= console.width:
            line.truncate(console.width - 4)
            line.append("...", "dim")
        # Code is left to the terminal to wrap, so that it can be copied.
        console.print(line, soft_wrap=passage.inset or not console.is_terminal)


def _table(grid: Grid, encoding: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")
    for name, side in zip(grid.header, grid.alignments, strict=True):
        table.add_column(Text(writable(name, encoding)), justify=side, overflow="fold")
    for row in grid.rows:
        table.add_row(*(Text(writable(cell, encoding)) for cell in row))
    return table


def _saved(image: Image) -> str:
    with tempfile.NamedTemporaryFile(prefix="semobj-", suffix=".png", delete=False) as file:
        file.write(image.png)
    return file.name


def coloured(passages: Sequence[Passage]) -> str:
    """Return the text with as much colour as standard output takes."""
    console = _console()
    with console.capture() as captured:
        for passage in passages:
            _print(console, passage)
    return captured.get().removesuffix("\n")


class TerminalTranscript(Transcript):
    """Prints as it goes. There is no spinner, since its thread would be running while the process forks.

    On a screen, an experiment and its result are folded to a line each. Redirected output has them in full.
    """

    def __init__(self) -> None:
        super().__init__()
        self._console = _console()
        self._has_status = self._has_work = False
        self._column = self._rows_of_words = 0

    def show(self, shown: Sequence[Passage]) -> None:
        self._start_line()
        self._rows_of_words = 0
        with self._console:
            for passage in shown:
                _print(self._console, passage)

    def _add_work(self, work: Sequence[Passage]) -> None:
        self.show(in_brief(work) if self._console.is_interactive else work)
        self._has_work = True

    def _set_status(self, status: str) -> None:
        self._start_line()
        if self._console.is_interactive:
            line = Text(writable(status, self._console.encoding), _STYLES["faint"])
            line.truncate(self._console.width - 1)
            self._console.print(line, end="")
            # A notice, a progress bar or a prompt from elsewhere then writes over the status, not after it.
            self._console.control(Control(ControlType.CARRIAGE_RETURN))
            self._has_status = True

    def _add_words(self, words: str) -> None:
        self._erase_status()
        with self._console:
            for piece in re.findall(r"\n|[^\S\n]*\S+|[^\S\n]+", writable(words, self._console.encoding)):
                self._add_piece(piece.expandtabs(4))

    def _add_piece(self, piece: str) -> None:
        end = self._column + max(cell_len(piece), _ROOM_FOR_A_WORD)
        is_too_long = self._console.is_terminal and piece[0] == " " and end >= self._console.width
        if piece == "\n" or (is_too_long and self._column):
            self._break_line()
            piece = piece[1:]
        self._console.print(Text(piece), end="")
        self._column += cell_len(piece)

    def _take_back_words(self) -> bool:
        self._start_line()
        # What has scrolled off the screen is out of reach.
        if not (self._console.is_interactive and 0 < self._rows_of_words < self._console.height - 1):
            return False
        self._console.control(*[_LINE_UP, _ERASE_LINE] * self._rows_of_words)
        self._rows_of_words = 0
        return True

    def _end_work(self) -> None:
        self._start_line()
        if self._has_work and not (self._console.is_interactive and self._rows_of_words):
            self._console.line()

    def _start_line(self) -> None:
        self._erase_status()
        if self._column:
            self._break_line()

    def _break_line(self) -> None:
        self._console.line()
        self._rows_of_words += max(1, math.ceil(self._column / self._console.width))
        self._column = 0

    def _erase_status(self) -> None:
        if self._has_status:
            self._console.control(_ERASE_LINE)
            self._has_status = False
