"""Passages and transcripts in a terminal, or as plain text where output is redirected."""

from __future__ import annotations

from collections.abc import Sequence

from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from semobj.display.passages import Passage, Tone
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


def _console() -> Console:
    return Console(force_jupyter=False, soft_wrap=True)


def _writable(text: str, encoding: str) -> str:
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _styled(passages: Sequence[Passage], encoding: str) -> Text:
    lines = []
    for passage in passages:
        whole = Text()
        for text, tone in passage.spans:
            whole.append(_writable(text, encoding), _STYLES[tone])
        lines += [Text("    " * passage.inset) + line for line in whole.split()]
    return Text("\n").join(lines)


def coloured(passages: Sequence[Passage]) -> str:
    """Return the text with as much colour as standard output takes."""
    console = _console()
    with console.capture() as captured:
        console.print(_styled(passages, console.encoding), end="")
    return captured.get()


class TerminalTranscript(Transcript):
    """Prints as it goes. There is no spinner, since its thread would be running while the process forks."""

    def __init__(self) -> None:
        super().__init__()
        self._console = _console()
        self._has_status = self._in_paragraph = self._has_work = False

    def show(self, shown: Sequence[Passage]) -> None:
        self._start_line()
        if shown:
            self._console.print(_styled(shown, self._console.encoding))

    def _add_work(self, work: Sequence[Passage]) -> None:
        self.show(work)
        self._has_work = True

    def _set_status(self, status: str) -> None:
        self._start_line()
        if self._console.is_interactive:
            line = _styled([Passage((status, "faint"))], self._console.encoding)
            line.truncate(self._console.width - 1)
            self._console.print(line, end="")
            # A notice, a progress bar or a prompt from elsewhere then writes over the status, not after it.
            self._console.control(Control(ControlType.CARRIAGE_RETURN))
            self._has_status = True

    def _add_words(self, words: str) -> None:
        self._erase_status()
        self._console.print(Text(_writable(words, self._console.encoding)), end="")
        self._in_paragraph = not words.endswith("\n")

    def _end_work(self) -> None:
        self._start_line()
        if self._has_work:
            self._console.line()

    def _start_line(self) -> None:
        self._erase_status()
        if self._in_paragraph:
            self._console.line()
            self._in_paragraph = False

    def _erase_status(self) -> None:
        if self._has_status:
            self._console.control(_ERASE_LINE)
            self._has_status = False
