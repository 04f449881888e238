"""A second look at a small model's program, for a field that stands in for data which is not there.

Away from the sketch, where it need not make do with what is listed, the model can tell that a field
is not what the question asks about.
"""

import re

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


_MOST_FIELDS_OF_A_STAND_IN = 3


def fields_read(code: str, sketch: Sketch) -> list[str]:
    written = as_written(code, sketch)
    names = dict.fromkeys(one.name for one in sketch.fields if one.name and not one.code.startswith("for "))
    return [name for name in names if re.search(rf"[.'\"]{re.escape(name)}(?!\w)", written)]


def is_needed(question: str, code: str, sketch: Sketch) -> bool:
    """A program that has every word of the question, or combines many fields, is not making do with one."""
    is_simple = len(fields_read(code, sketch)) <= _MOST_FIELDS_OF_A_STAND_IN
    return is_simple and not words.stems(question) <= words.stems(code)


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
