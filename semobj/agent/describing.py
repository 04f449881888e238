"""A small model's answers in words. It cannot browse, so semobj shows it what bears most."""

import contextlib
import itertools
import json
import re
from collections.abc import Callable, Generator, Sequence
from typing import Any

from semobj.agent import explanation
from semobj.agent.events import Event, Experiment
from semobj.agent.inquiry import Inquiry, Work
from semobj.errors import Candidate, CannotAnswer, EvaluationError
from semobj.models.protocol import Reply
from semobj.objects.preview import clip
from semobj.objects.sketch import Sketch
from semobj.source.cells import source_of
from semobj.source.dossier import dossier, is_code_subject
from semobj.source.passages import Passage, nearest, passages_about
from semobj.tools import rewriting
from semobj.tools.snippets import Snippet, function_of

_NOTES_ROOM, _SKETCH_ROOM, _CODE_ROOM = 800, 800, 1800
_MOST_WAYS, _MOST_FAILURES = 5, 4
_NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5}
_WANTED = re.compile(r"(\w*) ?\b(?:different |other |more )?(?:ways|examples|snippets)\b")
_CHANGING = re.compile(r"\b(make|turn|set|change) (you|your|yourself|it|this)\b", re.IGNORECASE)
_POINTING = re.compile(r"\b((these|those)( \w+)?|they|them|that(?= mean))\b", re.IGNORECASE)
_FENCE = "```python\n"
_LINE = r"[^\n`#;]+"
_ARGUMENTS, _NESTING = 'inner ")"', '\ninner ::= ([^\\n`#;()] | "(" inner ")")*'
_UNKNOWN = "I cannot tell"


def describe(inquiry: Inquiry, remark: str = "") -> Work:
    """Answer from the subject's source or stack if it is code, and else from its documentation."""
    question = inquiry.question.text
    last = next((turn for turn in inquiry.turns[-1:] if turn.preview), None)
    earlier = [f"Q: {clip(last.question, 200)}", clip(last.preview, 400)] if last else []
    if is_code_subject(inquiry.subject):
        policy, notes = "describe-code", (yield from _read_code(inquiry))
        said = [*earlier, f"Q: {question}"]
        said[0] = f"{notes}\n\n{said[0]}"
    else:
        # What "these" are is in the last answer, and the user's word for them is only a guess.
        points_back = bool(earlier and _POINTING.search(question))
        query = f"{_POINTING.sub('', question)} {earlier[1]}" if points_back else question
        passages = yield from _read_docs(query, inquiry, _is_documentation if points_back else bool)
        docs = [one.text if one.method else f"{one.source}: {one.text}" for one in passages]
        data = [] if points_back else ["Your data:", _outline(inquiry)]
        ending = "\nThey mean the things in your last answer." * points_back
        policy = "describe"
        said = [*earlier, "\n".join([*data, "Your documentation:", *docs, "", f"Q: {question}{ending}"])]
    request = inquiry.request(policy, *said, most_tokens=140, grammar=explanation.PARAGRAPH)
    text = explanation.whole_sentences((yield from inquiry.ask(request, "words")))
    checked = yield from explanation.without_failures(text, inquiry)
    if checked.text.startswith(_UNKNOWN):
        raise CannotAnswer(
            "The docs and source that the model read do not say. Name the class or field that you mean."
        )
    return explanation.explained(f"{checked.text}\n\n{remark}", checked.snippets, inquiry)


def suggest(inquiry: Inquiry) -> Work:
    """Offer ways to do something, one line at a time. Each goes through another member, and has worked."""
    question = inquiry.question.text
    asked = _WANTED.search(question.lower())
    wanted = (int(asked[1]) if asked[1].isdecimal() else _NUMBERS.get(asked[1], 3)) if asked else 1
    notes, starts = yield from _members(inquiry)
    said = [f"{notes}\n\nQ: {question}"]
    must_change = bool(_CHANGING.search(question))
    found: list[Snippet] = []
    tried: set[str] = set()
    while (
        len(found) < min(wanted, _MOST_WAYS)
        and len(tried) - len(found) < _MOST_FAILURES
        and inquiry.requests_left
    ):
        grammar = _line_of(starts if tried or must_change else [], ends_with_call=must_change)
        request = inquiry.request("suggest", *said, most_tokens=60, prefill=_FENCE, grammar=grammar)
        if not (code := _code_in((yield from inquiry.ask(request, "code")))) or code in tried:
            break
        tried.add(code)
        starts = [start for start in starts if not code.startswith(start)]
        # A failure is not shown to the model, which would copy it.
        with contextlib.suppress(EvaluationError):
            snippet = yield from explanation.run_snippet(code, inquiry)
            if snippet.changes or not (must_change or snippet.result in ("None", "NoneType")):
                found.append(snippet)
                said += [explanation.fenced(code), "Another way."]
    if not found:
        raise CannotAnswer(
            "None of the model's snippets worked. Name a method to use, or use a more capable model."
        )
    short = f" I found only {len(found)} of the {wanted} that you asked for." * (len(found) < wanted)
    lead = f"I tried {'this' if len(found) == 1 else 'these'} on a copy of myself.{short}"
    shown = [
        f"{explanation.fenced(one.code)}\n{'Changes' if one.changes else 'Gives'} {one.result}"
        for one in found
    ]
    return explanation.explained("\n\n".join([lead, *shown]), found, inquiry)


def rewrite(inquiry: Inquiry) -> Work:
    """Propose a new version of a function as a diff, if it gives the same results for the model's calls."""
    function = function_of(inquiry.subject)
    name, length = function.__name__, len(source_of(function))
    if inquiry.bench.structure_only or not length or not name.isidentifier():
        raise CannotAnswer(f"The model cannot read the source of {name}, so it cannot rewrite it.")
    if length > _CODE_ROOM:
        raise CannotAnswer(
            f"{name} has {length:,} characters, and this model rewrites at most {_CODE_ROOM:,}. "
            "Use a more capable one."
        )
    source = yield from _read_code(inquiry)
    said = [f"{explanation.fenced(source)}\n\nQ: {inquiry.question.text}"]
    # Given the signature, it keeps the parameters. A new docstring would take most of its time.
    signature = re.match(rf"(?s).*?def {name}\(.*?:\n", source)
    body = "[^`]+" if function.__doc__ else '" "+ [^ `"] [^`]+'
    opening, grammar = (signature[0], body) if signature else ("", "[^`]+")
    request = inquiry.request(
        "rewrite", *said, most_tokens=500, prefill=_FENCE + opening, grammar=f'root ::= {grammar} "```"'
    )
    code = _code_in((yield from inquiry.ask(request, "code")))
    if not rewriting.is_rewrite(code, inquiry.subject) or not rewriting.diff_of(code, inquiry.subject):
        raise CannotAnswer(f"The model proposed no new version of {name}. Say what should change.")
    said += [explanation.fenced(code), f"Write two short calls of {name}, with literal arguments."]
    calls = f'root ::= ({json.dumps(name + "(")} {_ARGUMENTS} "\\n"){{2}} "```"{_NESTING}'
    request = inquiry.request("rewrite", *said, most_tokens=160, prefill=_FENCE, grammar=calls)
    examples = _code_in((yield from inquiry.ask(request, "code"))).splitlines()
    checked = yield from explanation.check(explanation.fenced(code), inquiry, calls=examples)
    if checked.failures or explanation.UNCOMPARED in checked.text:
        reason = checked.failures[0][1] if checked.failures else explanation.UNCOMPARED
        raise CannotAnswer(f"The model's rewrite was held back. {reason}", [Candidate(code, "", reason)])
    return explanation.explained(checked.text, checked.snippets, inquiry)


def _line_of(starts: Sequence[str], *, ends_with_call: bool) -> str:
    """Return the grammar of one line with one of these starts. A call that makes a change returns nothing."""
    lines = [
        f"{json.dumps(start)} {_ARGUMENTS if ends_with_call and start[-1] == '(' else _LINE}"
        for start in starts
    ]
    return f'root ::= ({" | ".join(lines) or _LINE}) "\\n```"{_NESTING}'


def _code_in(reply: Reply) -> str:
    found = re.search(r"```\w*\n(.*?)```", reply.message.text, re.DOTALL)
    return found[1].strip() if found else ""


def _read_code(inquiry: Inquiry) -> Generator[Event, None, str]:
    yield Experiment("browse", "obj")
    page = inquiry.bench.run(_dossier)
    yield inquiry.step("browse", "obj", page)
    return page


def _members(inquiry: Inquiry) -> Generator[Event, None, tuple[str, list[str]]]:
    """Return notes on the members that may do what is asked, and how a line that uses each begins."""
    if is_code_subject(inquiry.subject):
        return (yield from _read_code(inquiry)), []
    methods = yield from _read_docs(inquiry.question.text, inquiry, lambda passage: bool(passage.method))
    fields = [one.code for one in inquiry.bench.sketch.fields if re.fullmatch(r"obj\.[^\W_]\w*", one.code)]
    starts = [*(f"obj.{one.method}(" for one in methods), *(f"{field} = " for field in fields)]
    return "\n".join([_outline(inquiry), *(one.text for one in methods)]), starts


def _outline(inquiry: Inquiry) -> str:
    """Return as many whole lines of the sketch as are worth a small model's time."""
    lines = [line for line in inquiry.bench.sketch.text.split("\n") if not line.startswith("#")]
    ends = itertools.accumulate(map(len, lines), initial=0)
    return "\n".join(line for line, start in zip(lines, ends, strict=False) if start < _SKETCH_ROOM)


def _is_documentation(passage: Passage) -> bool:
    return not passage.is_signature


def _read_docs(
    query: str, inquiry: Inquiry, counts: Callable[[Passage], bool]
) -> Generator[Event, None, Sequence[Passage]]:
    yield Experiment("browse", "obj")
    passages = list(filter(counts, inquiry.bench.run(_passages)))
    chosen = nearest(passages, query, _NOTES_ROOM, inquiry.bench.embed)
    sources = ", ".join(dict.fromkeys(one.source for one in chosen)) or "obj"
    yield inquiry.step("browse", sources, "\n".join(one.text for one in chosen))
    return chosen


def _dossier(_: Sketch, structure_only: bool, variables: dict[str, Any]) -> str:
    return dossier(variables["obj"], _CODE_ROOM, structure_only)


def _passages(_: Sketch, structure_only: bool, variables: dict[str, Any]) -> list[Passage]:
    return passages_about(variables["obj"], structure_only)
