"""A transcript in a notebook: one output that is redrawn during the work, and then the outcome."""

import base64
import itertools
import time
from collections.abc import Sequence
from typing import Any

import IPython.display

from semobj.display.exhibits import Image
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
        self._output: Any = None

    def show(self, shown: Sequence[Passage]) -> None:
        # As an output of its own, a picture is seen by every viewer and converter of notebooks.
        for image, run in itertools.groupby(shown, lambda one: one if isinstance(one, Image) else None):
            if isinstance(image, Image):
                _display({"text/plain": plain(run), "image/png": base64.b64encode(image.png).decode()})
            else:
                _display(_bundle([*run]))

    def _set_status(self, status: str) -> None:
        self._draw(Passage((status, "faint")))

    def _add_words(self, words: str) -> None:
        self._words += words
        if time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_WORDS:
            self._draw()

    def _take_back_words(self) -> bool:
        had_words, self._words = bool(self._words), ""
        if had_words:
            self._end_work()
        return had_words

    def _add_work(self, work: Sequence[Passage]) -> None:
        self._work += [*self._paragraph(), *work]
        self._words = ""
        self._draw()

    def _end_work(self) -> None:
        bundle = _bundle([*self._work, *self._paragraph()])
        if self._work:
            # The model's last words stay in view, since they may be the answer.
            bundle["text/html"] = folded("Experiments", self._work) + html(self._paragraph())
        self._update(bundle)

    def _paragraph(self) -> list[Passage]:
        return [Passage((self._words.rstrip(), "plain"))] if self._words else []

    def _draw(self, *status: Passage) -> None:
        self._update(_bundle([*self._work, *self._paragraph(), *status]))

    def _update(self, bundle: dict[str, str]) -> None:
        if self._output:
            self._output.update(bundle, raw=True)
        else:
            self._output = _display(bundle, display_id=True)
        self._drawn_at = time.monotonic()
