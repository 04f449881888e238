"""A question, a semantic message or a command, in the form that the agent works on."""

import keyword
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from semobj.agent.checks.typed import require_type
from semobj.errors import UsageError
from semobj.objects import words
from semobj.objects.preview import clip
from semobj.objects.secrets import is_secret_name, redact

LONGEST_QUESTION = 20_000
_REMEMBERED_TURNS = 6


@dataclass(frozen=True)
class Question:
    """What the user wants, with the live objects that they passed along."""

    text: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    returns: object = None
    is_message: bool = False
    """The caller is a program, which needs a value and has no use for prose."""
    is_command: bool = False
    earlier_code: str | None = None
    """The program that answered the question before this one."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            kind, use = (
                ("command", 'tell(obj, "sort it")')
                if self.is_command
                else ("question", 'ask(obj, "how many?")')
            )
            raise UsageError(f"A {kind} is text, not {type(self.text).__name__}. Write {use}.")
        if not self.text.strip():
            raise UsageError(
                'The question is empty. Say what you want, as in ask(obj, "how many are there?").'
            )
        if len(self.text) > LONGEST_QUESTION:
            raise UsageError(
                f"The question has {len(self.text):,} characters, and the limit is {LONGEST_QUESTION:,}. "
                "Pass long text as the subject or as an argument."
            )
        if self.returns is not None:
            require_type(self.returns)

    @property
    def takes_words(self) -> bool:
        """Whether prose may be the answer. A program that sent a message, or named a type, needs data."""
        return not (self.is_message or self.is_command) and self.returns is None

    def names(self, argument: str) -> bool:
        """Tell whether the text refers to the argument by name. Otherwise it spells out its value."""
        return f"`{argument}`" in self.text


@dataclass(frozen=True)
class Turn:
    """An earlier question of the conversation. `code` is None if it got no answer."""

    question: str
    code: str | None
    preview: str
    is_prose: bool = False
    """It was answered in words, which `preview` holds. Then it has no `code`."""


def remembered(turns: Sequence[Turn], room: int) -> list[Turn]:
    """Return the last few turns that fit into `room` characters. The very last is always among them."""
    kept: list[Turn] = []
    longest = room // 4
    for turn in reversed(turns[-_REMEMBERED_TURNS:]):
        turn = replace(turn, question=clip(turn.question, longest), preview=clip(turn.preview, longest))
        if len(turn.code or "") > 4 * longest:  # Half a program would mislead.
            turn = replace(turn, code="...  # a program that is too long to show")
        room -= len(turn.question) + len(turn.code or turn.preview)
        if room < 0 and kept:
            break
        kept.insert(0, turn)
    return kept


def from_message(
    name: str, positional: Sequence[object], named: Mapping[str, object], *, structure_only: bool
) -> Question:
    """Put a call such as `countVisits(guest, since="May")` into words."""
    arguments: dict[str, object] = {}
    phrases = []
    for label, value in [*((None, value) for value in positional), *named.items()]:
        is_secret = issubclass(type(value), str | bytes | int) and is_secret_name(label or name)
        # A small model does better with a short value in the sentence than with a name for it.
        spelled_out = is_short(value) and not is_secret and not structure_only
        if spelled_out and label and label.isidentifier() and not keyword.iskeyword(label):
            variable = label
        else:  # The prefix keeps it from being shadowed by a loop over others of its class.
            variable = f"given_{'secret' if is_secret else words.identifier(label or type(value).__name__)}"
        while variable in arguments or variable in ("obj", "answer"):
            variable += "_"
        arguments[variable] = value
        shown = repr(value) if spelled_out else f"`{variable}`"
        phrases.append(f"{' '.join(words.split(label))} {shown}" if label else shown)
    sentence = " ".join([*words.split(name), ", ".join(phrases)]).strip()
    return Question(sentence, arguments, is_message=True)


def is_short(value: object) -> bool:
    if type(value) is str:
        return len(value) <= 80 and redact(value) == value
    return type(value) in (int, float, bool, type(None))
