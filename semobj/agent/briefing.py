"""The words that a model is given: policies from the prompt files, and notes on one question."""

import functools
import re
from collections.abc import Sequence
from importlib import resources

from semobj.agent.checks.typed import type_name
from semobj.agent.checks.units import conversions
from semobj.agent.question import Question
from semobj.models.protocol import Message
from semobj.objects.grounding import Mention
from semobj.objects.secrets import redact
from semobj.objects.sketch import Sketch
from semobj.objects.tidying import date_forms
from semobj.objects.units import quarters_in

_EXAMPLES = {
    "pandas.DataFrame": "pandas",
    "pandas.Series": "pandas",
    "sqlite3.Connection": "sqlite",
    "sqlalchemy.Session": "sqlite",
    "sqlalchemy.Connection": "sqlite",
}
_EXCHANGE = re.compile(r"\s*(.*?)\n(?:(```python\n.*?```)|=> ([^\n]+))", re.DOTALL)


@functools.cache
def _prompt(name: str) -> str:
    return (resources.files("semobj.agent") / "prompts" / f"{name}.md").read_text("utf-8").strip()


def system_text(policies: Sequence[str], instructions: str | None) -> str:
    standing = [f"The user's standing instructions: {instructions}"] if instructions else []
    return "\n\n".join([*map(_prompt, policies), *standing])


def worked_examples(question: Question, sketch: Sketch) -> list[Message]:
    """Return exchanges about a made-up object of the subject's kind."""
    kind = next((_EXAMPLES[name] for name in sketch.classes if name in _EXAMPLES), "objects")
    return exchanges(f"{kind}-changes" if question.is_command else kind)


def exchanges(name: str) -> list[Message]:
    """Read a file of examples, in which a reply is a block of Python or the line after `=>`."""
    return [
        message
        for asked, program, line in _EXCHANGE.findall(_prompt(f"examples/{name}"))
        for message in (Message("user", asked), Message("assistant", program or line))
    ]


def task_text(label: str, question: Question, sketch: Sketch, last_note: str) -> str:
    """Return the question, after what bears on it alone: more of the sketch, and where its words occur."""
    notes = [sketch.extra] if sketch.extra else []
    notes += [
        f"{name}  # an argument: {type(value).__name__}"
        for name, value in question.arguments.items()
        if question.names(name)
    ]
    notes += [_where(mention) for mention in sketch.mentions]
    places = {place.split("[")[0].split(".")[0] for mention in sketch.mentions for place in mention.places}
    notes += [f"# {link.field} is a {link.name}" for link in sketch.links if link.target.variable in places]
    notes += [f"# {one}" for one in conversions(question.text, sketch)[:3] if not one.is_plain]
    notes += [f"# {quarter}" for quarter in quarters_in(question.text)]
    if question.returns is not None:
        notes.append(f"# The answer's type must be {type_name(question.returns)}.")
    return redact("\n".join(filter(None, [*notes, last_note, f"{label}: {question.text}"])))


def date_notes(sketch: Sketch) -> list[str]:
    """Say how dates are written. A few examples may not tell day from month, and pandas would guess."""
    return [
        redact(f"# {field.code} holds dates as text, with format={' or '.join(forms)}")
        for field in sketch.fields
        if field.code in sketch.text and (forms := date_forms(field.tidying))
    ]


def _where(mention: Mention) -> str:
    if mention.part == "inside":
        return f"# {mention.phrase!r} is a word in some texts"
    place, example = mention.places[0], mention.spellings[0]
    if mention.part == "some":
        return f"# {mention.phrase!r} is a part of some values of {place}, such as {example!r}"
    if mention.part == "start":
        return f"# {mention.phrase!r} is how some values of {place} start, such as {example!r}"
    return f"# {' and '.join(map(repr, mention.spellings))} is a value of {' and '.join(mention.places[:2])}"
