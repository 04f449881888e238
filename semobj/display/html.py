"""Passages as HTML that needs no script and no style sheet, since a reopened notebook may get neither."""

import base64
from collections.abc import Iterable
from html import escape

from semobj.display.exhibits import Grid, Image
from semobj.display.passages import Passage, Tone

# Text keeps the page's own colour or takes a middle tone, and backgrounds are translucent, so both
# light and dark themes work with no need to know which is on.
_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "font-weight:bold",
    "faint": "opacity:0.7",
    "warning": "color:#d9534f",
    "old": "background-color:rgba(248,81,73,0.25)",
    "new": "background-color:rgba(46,160,67,0.25)",
    "keyword": "color:#a65fd9",
    "builtin": "color:#2f81d6",
    "string": "color:#2a9147",
    "number": "color:#b8720f",
}
_BLOCK = "white-space:pre-wrap;overflow-wrap:anywhere;word-break:normal;line-height:1.4;color:inherit;"
_FLUSH = _BLOCK + "margin:2px 0;padding:0;background-color:transparent"
_INSET = _BLOCK + "margin:4px 0;padding:6px 10px;border-radius:4px;background-color:rgba(128,128,128,0.1)"
_CLIPPED = _FLUSH + ";white-space:pre;overflow:hidden;text-overflow:ellipsis"
_CELL = "padding:2px 10px;border-bottom:1px solid rgba(128,128,128,0.25);text-align:"


def html(passages: Iterable[Passage]) -> str:
    return "".join(map(_block, passages))


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def folded(summary: str, passages: Iterable[Passage]) -> str:
    return (
        f'<details><summary style="cursor:pointer;{_STYLES["faint"]}">{escape(summary)}</summary>'
        f'<div style="margin-left:1em">{html(passages)}</div></details>'
    )


def _block(passage: Passage) -> str:
    if isinstance(passage, Image):
        return f'<img alt="a picture" style="max-width:100%" src="{data_url(passage.png)}">'
    if isinstance(passage, Grid):
        head = _row("th", passage.header, passage.alignments)
        body = "".join(_row("td", row, passage.alignments) for row in passage.rows)
        return (
            '<table style="border-collapse:collapse;margin:4px 0">'
            f"<thead>{head}</thead><tbody>{body}</tbody></table>"
        )
    style = _INSET if passage.inset else _CLIPPED if passage.clipped else _FLUSH
    return _pre("".join(_span(*span) for span in passage.spans), style)


def _row(tag: str, cells: Iterable[str], alignments: Iterable[str]) -> str:
    unbroken = _FLUSH + ";overflow-wrap:normal"
    drawn = (
        f'<{tag} style="{_CELL}{side}">{_pre(escape(cell), unbroken)}</{tag}>'
        for cell, side in zip(cells, alignments, strict=True)
    )
    return f"<tr>{''.join(drawn)}</tr>"


def _pre(content: str, style: str) -> str:
    # Anywhere but in <pre>, Jupyter would typeset what stands between two dollar signs.
    return f'<pre style="{style}">{content}</pre>'


def _span(text: str, tone: Tone) -> str:
    return f'<span style="{_STYLES[tone]}">{escape(text)}</span>' if _STYLES[tone] else escape(text)
