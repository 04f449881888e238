"""A question, a semantic message or a command, in the form that the agent works on."""

from __future__ import annotations

import datetime
import keyword
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from semobj.agent.checks.typed import require_type
from semobj.errors import UsageError
from semobj.objects import words
from semobj.objects.preview import preview

LONGEST_QUESTION = 20_000
_SPELLED_OUT = (str, int, float, bool, type(None), datetime.date, datetime.datetime)


@dataclass(frozen=True)
class Question:
    """What the user wants, with the live objects that they passed along."""

    text: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    returns: object = None
    is_message: bool = False
    """The caller is a program, which needs a value and has no use for prose."""
    is_command: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise UsageError(f'A question is text, not {type(self.text).__name__}. Write ask(obj, "how many?").')
        if not self.text.strip():
            raise UsageError('The question is empty. Say what you want, as in ask(obj, "how many are there?").')
        if len(self.text) > LONGEST_QUESTION:
            raise UsageError(
                f"The question has {len(self.text):,} characters, and the limit is {LONGEST_QUESTION:,}. "
                "Pass long text as the subject or as an argument."
            )
        if self.returns is not None:
            require_type(self.returns)


@dataclass(frozen=True)
class Turn:
    """An earlier question of the conversation. `code` is None if it got no answer."""

    question: str
    code: str | None
    preview: str


def from_message(
    name: str, positional: Sequence[object], named: Mapping[str, object], *, structure_only: bool
) -> Question:
    """Put a call such as `countVisits(guest, since="May")` into words."""
    arguments: dict[str, object] = {}
    phrases = []
    for label, value in [*((None, value) for value in positional), *named.items()]:
        variable = _variable_for(label, value, arguments)
        arguments[variable] = value
        # A small model does better with a short value in the sentence than with a name for it.
        shown = preview(value, 80) if is_spelled_out(value) and not structure_only else f"`{variable}`"
        phrases.append(f"{' '.join(words.split(label))} {shown}" if label else shown)
    sentence = " ".join([*words.split(name), ", ".join(phrases)]).strip()
    return Question(sentence, arguments, is_message=True)


def is_spelled_out(value: object) -> bool:
    """Tell whether the argument stands whole in the question's text."""
    return type(value) in _SPELLED_OUT and preview(value, 80) == preview(value, 1000) and value != "..."


def _variable_for(label: str | None, value: object, taken: Mapping[str, object]) -> str:
    # The prefix keeps an argument from being shadowed by a loop over others of its class.
    name = f"given_{words.identifier(label or type(value).__name__)}"
    if label and label.isidentifier() and not keyword.iskeyword(label) and is_spelled_out(value):
        name = label
    while name in taken or name in ("obj", "answer"):
        name += "_"
    return name
