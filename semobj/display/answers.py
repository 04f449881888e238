"""An answer, and a whole exchange, as passages."""

import re
from typing import TYPE_CHECKING

from semobj.display import passages
from semobj.display.exhibits import Image, of_table
from semobj.display.passages import Passage, Span, Tone

if TYPE_CHECKING:
    from semobj.conversation import Answer
    from semobj.exchanges import Exchange

_FENCED = re.compile(r"^ {0,6}```(python|py|diff|)[ \t]*\n(.*?)\n {0,6}```[ \t]*$", re.DOTALL | re.MULTILINE)
_TONES_OF_DIFF: dict[str, Tone] = {"+": "new", "-": "old", "@": "faint"}
_ENDINGS = {"pending": "Not applied.", "applied": "Applied.", "undone": "Applied, and then undone."}


def of_answer(answer: Answer) -> list[Passage]:
    return [*of_outcome(answer.exchange), passages.of_usage(answer.usage)]


def of_outcome(exchange: Exchange, *, with_value: bool = True) -> list[Passage]:
    """Show what came of a question or a command, and its code."""
    if exchange.ending in _ENDINGS:
        state = Passage((_ENDINGS[exchange.ending], "strong"))
        return [*passages.of_diff(exchange.text), *passages.of_code(exchange.code), state]
    if exchange.ending != "answered":
        return [Passage(("No answer: ", "warning"), (exchange.text, "plain"))]
    if exchange.basis == "explained":  # its code stands in its text
        return of_prose(exchange.text) * with_value
    # The words of a judgement say how much was read, which the value cannot.
    has_words = exchange.text not in ("", exchange.preview) and (with_value or exchange.basis == "judged")
    words = [Passage((exchange.text, "strong"))] * has_words
    return [*words, *_of_value(exchange, has_words) * with_value, *passages.of_code(exchange.code)]


def _of_value(exchange: Exchange, has_words: bool) -> list[Passage]:
    if exchange.png:
        return [Image(exchange.png)]
    if exchange.table:
        return of_table(exchange.table)
    # The model wrote its words before its code ran, so the value is shown whatever they say.
    span: Span = (f"-> {exchange.preview}", "plain") if has_words else (exchange.preview, "strong")
    return [Passage(span)] * bool(exchange.preview)


def of_steps(exchange: Exchange) -> list[Passage]:
    return [one for step in exchange.steps for one in passages.of_experiment(step) + passages.of_result(step)]


def of_question(exchange: Exchange) -> Passage:
    return Passage(("! " if exchange.ending in _ENDINGS else "? ", "keyword"), (exchange.question, "strong"))


def of_prose(text: str) -> list[Passage]:
    """Set fenced code apart. No other Markdown is read."""
    pieces = _FENCED.split(text)
    shown = _paragraph(pieces[0])
    for language, code, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        shown += [_of_patch(code)] if language == "diff" else passages.of_code(code)
        shown += _paragraph(after)
    return shown


def _paragraph(text: str) -> list[Passage]:
    return [Passage((text.strip("\n"), "plain"))] if text.strip() else []


def _of_patch(patch: str) -> Passage:
    lines = patch.splitlines(keepends=True)
    return Passage(
        *[(line, _TONES_OF_DIFF.get(line[0], "plain")) for line in lines], inset=True, language="diff"
    )
