"""A conversation as a Markdown or HTML document."""

import os
import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from semobj.conversation import Conversation
from semobj.display import answers, passages
from semobj.display.exhibits import Grid, Image
from semobj.display.html import data_url, folded, html
from semobj.display.passages import Passage
from semobj.errors import UsageError
from semobj.exchanges import Exchange, without_secrets
from semobj.plaintext import visible
from semobj.storage.documents import write_atomically

_PAGE = """\
<!doctype html>
<html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<body style="max-width:60rem;margin:2rem auto;padding:0 1rem;font-family:system-ui,sans-serif">
<h1>{title}</h1>
{body}
</body>
</html>
"""
_SECTION = '<section style="padding:1rem 0;border-top:1px solid rgba(128,128,128,0.3)">{}</section>'
# What could start markup, a formula, a link or a list.
_ACTIVE = re.compile(r"[\\`*_\[\]<>#|~&$@]|:(?=//|\w+:)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?=\s|$)")


def export(conversation: Conversation, path: str | os.PathLike[str]) -> Path:
    """Write the conversation as Markdown (.md) or as one HTML page (.html), without secrets."""
    title = visible(f"A conversation with a {type(conversation.subject).__name__}")
    exchanges = [without_secrets(exchange) for exchange in conversation.exchanges]
    total = passages.of_usage(conversation.usage, label="In all: ")
    match Path(path).suffix.lower():
        case ".md" | ".markdown":
            blocks = [f"# {_escaped(title)}", *map(_as_markdown, exchanges), _markdown([total])]
            return write_atomically(path, "\n\n".join(blocks) + "\n")
        case ".html" | ".htm":
            sections = map(_SECTION.format, [*map(_as_html, exchanges), html([total])])
            return write_atomically(path, _PAGE.format(title=escape(title), body="\n".join(sections)))
    raise UsageError(f"Cannot tell the format of {path}. End the name in .md or .html.")


def _outcome(exchange: Exchange) -> list[Passage]:
    return [*answers.of_outcome(exchange), passages.of_usage(exchange.usage)]


def _as_html(exchange: Exchange) -> str:
    work = folded("Experiments", answers.of_steps(exchange)) if exchange.steps else ""
    return html([answers.of_question(exchange)]) + work + html(_outcome(exchange))


def _as_markdown(exchange: Exchange) -> str:
    work = _fenced(passages.plain(answers.of_steps(exchange)))
    details = f"<details><summary>Experiments</summary>\n\n{work}\n\n</details>\n\n" * bool(exchange.steps)
    heading = _escaped(" ".join(visible(exchange.question).split()))
    return f"## {heading}\n\n{details}{_markdown(_outcome(exchange))}"


def _markdown(shown: Iterable[Passage]) -> str:
    return "\n\n".join(map(_block, shown))


def _block(passage: Passage) -> str:
    if isinstance(passage, Image):
        return f"![a picture]({data_url(passage.png)})"
    if isinstance(passage, Grid):
        rule = " | ".join("--:" if side == "right" else "---" for side in passage.alignments)
        return "\n".join([_row(passage.header), f"| {rule} |", *map(_row, passage.rows)])
    text = passage.text
    is_laid_out = "\n" in text and any(tone == "strong" for _, tone in passage.spans)
    if passage.inset or is_laid_out:
        return _fenced(text, passage.language)
    return "  \n".join(_escaped(line.strip()) for line in text.split("\n"))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(_escaped(' '.join(cell.split())) for cell in cells)} |"


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text)
