"""A transcript in a notebook: one output that is redrawn during the work, and then the outcome."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import IPython.display

from semobj.display.html import folded, html
from semobj.display.passages import Passage, plain
from semobj.display.transcript import Transcript

# Jupyter's server drops the output of a kernel that sends too many messages.
_SECONDS_BETWEEN_WORDS = 0.05


def _bundle(passages: Sequence[Passage]) -> dict[str, str]:
    return {"text/plain": plain(passages), "text/html": html(passages)}


def _display(bundle: dict[str, str], **options: object) -> Any:
    return IPython.display.display(bundle, raw=True, **options)  # type: ignore[no-untyped-call]


class NotebookTranscript(Transcript):
    """Experiments are in view while they run, and folded afterwards."""

    def __init__(self) -> None:
        super().__init__()
        self._work: list[Passage] = []
        self._words = ""
        self._drawn_at = 0.0
        self._output = _display(_bundle([]), display_id=True)

    def show(self, shown: Sequence[Passage]) -> None:
        if shown:
            _display(_bundle(shown))

    def _set_status(self, status: str) -> None:
        self._draw(Passage((status, "faint")))

    def _add_words(self, words: str) -> None:
        self._words += words
        if time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_WORDS:
            self._draw()

    def _add_work(self, work: Sequence[Passage]) -> None:
        self._work += [*self._paragraph(), *work]
        self._words = ""
        self._draw()

    def _end_work(self) -> None:
        bundle = _bundle([*self._work, *self._paragraph()])
        if self._work:
            # The model's last words stay in view, since they may be the answer.
            bundle["text/html"] = folded("Experiments", self._work) + html(self._paragraph())
        self._output.update(bundle, raw=True)

    def _paragraph(self) -> list[Passage]:
        return [Passage((self._words.rstrip(), "plain"))] if self._words else []

    def _draw(self, *status: Passage) -> None:
        self._output.update(_bundle([*self._work, *self._paragraph(), *status]), raw=True)
        self._drawn_at = time.monotonic()
