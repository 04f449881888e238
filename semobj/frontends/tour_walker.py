"""Walking a tour in a terminal, with the keys."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from prompt_toolkit.application import Application, run_in_terminal
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, Layout, Window

from semobj.display import terminal
from semobj.display import tour as parts
from semobj.display.passages import Passage
from semobj.errors import UsageError
from semobj.tours.tour import Place, Tour

_KEYS = "left/right: step   up/down: stop   end: arrive   e: edit   q: leave"
# Any other editor is taken to understand `+12 file`, as vi, Emacs and nano do.
_LINE_ARGUMENTS = {
    ("code", "code-insiders", "codium", "cursor"): ("--goto", "{file}:{line}"),
    ("subl", "zed", "hx"): ("{file}:{line}",),
    ("pycharm", "idea", "kate", "mate"): ("--line", "{line}", "{file}"),
    ("notepad", "open", "xdg-open"): ("{file}",),
}


def can_walk() -> bool:
    return (
        all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
        and os.environ.get("TERM") != "dumb"
    )


def walk(tour: Tour) -> None:
    """Step through a tour with the arrow keys. Where there is no terminal, print every step."""
    if not isinstance(tour, Tour):
        raise UsageError(
            f"walk takes a Tour, not a {type(tour).__name__}. Tour.load(path) opens a saved one."
        )
    if tour.stops and can_walk():
        _Walker(tour).run()
        return
    shown = [parts.of_summary(tour)]
    for number, stop in enumerate(tour.stops, 1):
        shown.append(Passage((f"\nThe way to stop {number}:", "strong")))
        shown += [
            passage for index in range(len(parts.steps_to(stop))) for passage in parts.of_step(stop, index)
        ]
    print(terminal.coloured(shown))


class _Walker:
    def __init__(self, tour: Tour) -> None:
        self._stops = tour.stops
        self._stop = self._step = 0
        self._problem = ""

    def run(self) -> None:
        keys = KeyBindings()
        moves = {
            ("right", "l", "n", " ", "enter"): lambda: self._go_on(1),
            ("left", "h", "p", "b", "backspace"): lambda: self._go_on(-1),
            ("down", "j", "tab"): lambda: self._go_to(self._stop + 1, 0),
            ("up", "k", "s-tab"): lambda: self._go_to(self._stop - 1, 0),
            ("home", "g"): lambda: self._go_to(self._stop, 0),
            ("end", "G"): lambda: self._go_to(self._stop, sys.maxsize),
        }
        for names, move in moves.items():
            for name in names:
                keys.add(name)(lambda event, move=move: move())

        @keys.add("e")
        async def edit(event: KeyPressEvent) -> None:
            self._problem = await run_in_terminal(lambda: _edit(self._steps[self._step]), in_executor=True)

        for name in ("q", "escape", "c-c", "c-d"):
            keys.add(name)(lambda event: event.app.exit())
        window = Window(FormattedTextControl(self._text, show_cursor=False), dont_extend_height=True)
        application: Application[None] = Application(Layout(window), key_bindings=keys, erase_when_done=True)
        application.run(in_thread=True)  # the caller may be inside an event loop

    @property
    def _steps(self) -> tuple[Place, ...]:
        return tuple(parts.steps_to(self._stops[self._stop]))

    def _go_on(self, by: int) -> None:
        """Past the end of one walkthrough lies the start of the next."""
        if 0 <= self._step + by < len(self._steps):
            self._go_to(self._stop, self._step + by)
        else:
            self._go_to(self._stop + by, 0 if by > 0 else sys.maxsize)

    def _go_to(self, stop: int, step: int) -> None:
        if 0 <= stop < len(self._stops):
            self._stop, self._problem = stop, ""
            self._step = min(step, len(self._steps) - 1)

    def _text(self) -> ANSI:
        stop = self._stops[self._stop]
        place = f"stop {self._stop + 1} of {len(self._stops)}, step {self._step + 1} of {len(self._steps)}"
        shown = [
            Passage((f"\nThe way to {stop.function}: {place}", "builtin")),
            *parts.of_step(stop, self._step),
            Passage((self._problem, "warning") if self._problem else (_KEYS, "faint")),
        ]
        return ANSI(terminal.coloured(shown))


def _edit(place: Place) -> str:
    """Open the line in the user's editor, and return what went wrong, if anything did."""
    if not os.path.isfile(place.file):
        return f"There is no file to open for {parts.where(place)}."
    editor = os.environ.get("EDITOR", "").strip() or os.environ.get("VISUAL", "").strip()
    editor = editor or ("notepad" if os.name == "nt" else "vi")
    try:
        words = [editor] if os.path.isfile(editor) else shlex.split(editor, posix=os.name != "nt")
        program = words[0].strip('"')
        name = Path(program).stem.lower()
        form = next((form for names, form in _LINE_ARGUMENTS.items() if name in names), ("+{line}", "{file}"))
        arguments = [part.format(file=os.path.abspath(place.file), line=place.line) for part in form]
        subprocess.run([shutil.which(program) or program, *words[1:], *arguments], check=False)
    except (OSError, ValueError) as error:
        return f"The editor {editor} did not start ({error}). Set EDITOR to another."
    return ""
