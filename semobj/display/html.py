"""Passages as HTML that needs no script and no style sheet, since a reopened notebook may get neither."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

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
_BLOCK = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.4;color:inherit;"
_FLUSH = _BLOCK + "margin:2px 0;padding:0;background-color:transparent"
_INSET = _BLOCK + "margin:4px 0;padding:6px 10px;border-radius:4px;background-color:rgba(128,128,128,0.1)"


def html(passages: Iterable[Passage]) -> str:
    # Anywhere but in <pre>, Jupyter would typeset what stands between two dollar signs.
    return "".join(
        f'<pre style="{_INSET if one.inset else _FLUSH}">{"".join(_span(*span) for span in one.spans)}</pre>'
        for one in passages
    )


def folded(summary: str, passages: Iterable[Passage]) -> str:
    return (
        f'<details><summary style="cursor:pointer;{_STYLES["faint"]}">{escape(summary)}</summary>'
        f'<div style="margin-left:1em">{html(passages)}</div></details>'
    )


def _span(text: str, tone: Tone) -> str:
    return f'<span style="{_STYLES[tone]}">{escape(text)}</span>' if _STYLES[tone] else escape(text)
