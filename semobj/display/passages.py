"""What a person is shown, for any medium. All text is made harmless here, and is never read as markup."""

import re
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from pygments.lexers.python import PythonLexer
from pygments.token import Token

from semobj.errors import CannotAnswer, SemobjError
from semobj.plaintext import visible

if TYPE_CHECKING:
    from semobj.agent.events import Experiment, Step
    from semobj.changes.change import Change
    from semobj.models.protocol import Usage

Tone = Literal["plain", "strong", "faint", "warning", "old", "new", "keyword", "builtin", "string", "number"]
Span = tuple[str, Tone]

_TONES_OF_CODE: dict[object, Tone] = {
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Builtin: "builtin",
    Token.String: "string",
    Token.Number: "number",
    Token.Comment: "faint",
}
_TOOLS_THAT_RUN_CODE = ("evaluate", "answer", "change", "recipe", "snippet", "judge", "summarise")
_OUTPUT_LINES = 6
_OUTPUT_WIDTH = 200

# An arrow or a colon inside quotes belongs to a value.
_PIECE = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^'"])+?"""
_EDIT = re.compile(
    rf"(?P<path>{_PIECE}: )(?:(?P<new>(?:added|inserted) .*)|(?P<old>removed .*)"
    rf"|(?P<before>{_PIECE})(?P<arrow> -> )(?P<after>.*))"
)
_TONES_OF_EDIT: dict[str, Tone] = {"new": "new", "old": "old", "before": "old", "after": "new"}


class Passage:
    """One or more whole lines, as pieces of text with their tones.

    An inset one stands apart, and may name its `language`. A clipped one is cut at the right edge.
    """

    def __init__(
        self, *spans: Span, inset: bool = False, language: str = "text", clipped: bool = False
    ) -> None:
        self.spans = [(visible(text), tone) for text, tone in spans]
        self.inset, self.language, self.clipped = inset, language, clipped

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.spans)


def plain(passages: Iterable[Passage]) -> str:
    return "\n".join(textwrap.indent(one.text, "    " * one.inset) for one in passages)


def of_rows(rows: Iterable[Iterable[Span]]) -> Passage:
    """Set some lines apart as one block."""
    newline: Span = ("\n", "plain")
    return Passage(*[span for row in rows for span in (newline, *row)][1:], inset=True)


def of_code(code: str) -> list[Passage]:
    spans: list[Span] = []
    for _, kind, text in PythonLexer().get_tokens_unprocessed(visible(code.strip("\n"))):
        tones = [_TONES_OF_CODE[general] for general in kind.split() if general in _TONES_OF_CODE]
        spans.append((text, tones[0] if tones else "plain"))
    return [Passage(*spans, inset=True, language="python")] if spans else []


def of_experiment(experiment: Experiment | Step) -> list[Passage]:
    if experiment.tool in _TOOLS_THAT_RUN_CODE:
        return [Passage((f"{experiment.tool}:", "faint")), *of_code(experiment.input)]
    return [Passage((f"{experiment.tool}: {experiment.input}", "faint"))]


def in_brief(shown: Iterable[Passage]) -> list[Passage]:
    """Fold each passage into one line. An inset one joins the line that introduces it."""
    lines: list[Passage] = []
    for passage in shown:
        line = Passage(
            *([*lines.pop().spans, (" ", "plain")] if passage.inset and lines else []), clipped=True
        )
        for text, tone in passage.spans:
            is_indent = text.isspace() and line.spans and line.spans[-1][0].endswith("↵ ")
            line.spans += [] if is_indent else [(re.sub(r"\s*\n\s*", " ↵ ", text), tone)]
        lines.append(line)
    return lines


def of_result(step: Step) -> list[Passage]:
    lines = step.output.strip().splitlines()
    shown = [line[:_OUTPUT_WIDTH] + "..." * (len(line) > _OUTPUT_WIDTH) for line in lines[:_OUTPUT_LINES]]
    if len(lines) > len(shown):
        shown.append(f"... {len(lines) - len(shown):,} more lines")
    output = Passage(("  -> " + "\n     ".join(shown), "warning" if step.failed else "faint"))
    return [output] * bool(shown) + [Passage((f"  doubt: {doubt}", "warning")) for doubt in step.doubts]


def of_usage(usage: Usage, seconds: float | None = None, *, label: str = "") -> Passage:
    """`seconds` is how long the person waited, where that is known."""
    if usage.cost is None:
        cost = "cost unknown"
    elif usage.cost == 0:
        cost = "no charge"
    else:
        cost = "under $0.0001" if usage.cost < 0.0001 else f"${usage.cost:.4f}"
    return Passage((f"{label}{seconds or usage.seconds:.1f} s, {usage.tokens:,} tokens, {cost}", "faint"))


def of_diff(diff: str) -> list[Passage]:
    return [*map(_of_edit, diff.split("\n"))]


def of_change(change: Change) -> list[Passage]:
    usage = [of_usage(change.usage)] if change.usage else []
    return [*of_diff(change.diff), *of_code(change.code), *usage, *of_state(change)]


def of_state(change: Change, name: str = "", undo: str = ".undo()") -> list[Passage]:
    """Say where a change stands and what can be done next. `name` is a variable that holds it."""
    consent = "allow_effects=True" if change.effects else ""
    state = {
        "pending": f"Not applied. {name}.apply({consent}) makes this change.",
        "applied": f"Applied. {undo} takes it back{', apart from its effects' * bool(consent)}.",
        "undone": "Undone.",
    }
    return [] if change.empty else [Passage((state[change.state], "strong"))]


def _of_edit(line: str) -> Passage:
    if line.startswith("!"):
        return Passage((line, "warning"))
    if not (edit := _EDIT.fullmatch(line)):
        return Passage((line, "plain"))
    parts = edit.groupdict().items()
    return Passage(*[(text, _TONES_OF_EDIT.get(part, "plain")) for part, text in parts if text])


def of_error(error: SemobjError) -> list[Passage]:
    passages = [Passage((f"{type(error).__name__}: ", "warning"), (str(error), "plain"))]
    for candidate in error.candidates if isinstance(error, CannotAnswer) else ():
        passages += [
            Passage((f"Held back: {candidate.reason}", "faint")),
            *of_code(candidate.code),
            *[Passage((f"  -> {candidate.preview}", "faint"))] * bool(candidate.preview),
        ]
    return passages
