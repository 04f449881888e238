"""A second look at a small model's program, for a field that stands in for data which is not there.

Away from the sketch, where it need not make do with what is listed, the model can tell that a field
is not what the question asks about.
"""

from __future__ import annotations

from semobj.agent import briefing
from semobj.models.protocol import Message, Reply, Request
from semobj.objects import words
from semobj.objects.secrets import redact
from semobj.objects.sketch import Sketch
from semobj.tools.code import Finding
from semobj.tools.completion import as_written

OBJECTION = Finding(
    "On a second look, the model found that this program reads other data than was asked for."
)


def is_needed(question: str, code: str) -> bool:
    """A program that has every word of the question cannot be about something else."""
    return not words.stems(question) <= words.stems(code)


def request_for(question: str, code: str, sketch: Sketch) -> Request:
    messages = (
        Message("system", briefing.system_text(["review"], None)),
        *briefing.exchanges("review"),
        Message("user", redact(f"Q: {question}\n{as_written(code, sketch)}")),
    )
    return Request(
        messages=messages,
        fixed=len(messages) - 1,
        max_tokens=1,
        temperature=0,
        grammar='root ::= "yes" | "no"',
    )


def objects(reply: Reply) -> bool:
    return reply.message.text.strip().lower().startswith("no")
