"""A small model's answers in words. It cannot browse, so semobj reads for it and shows it what bears most."""

from __future__ import annotations

import json
import re
from collections.abc import Generator, Sequence
from typing import Any

from semobj.agent import explanation
from semobj.agent.events import Event, Experiment
from semobj.agent.inquiry import Inquiry, Work
from semobj.errors import CannotAnswer, EvaluationError
from semobj.models.protocol import Reply
from semobj.objects import words
from semobj.objects.preview import clip
from semobj.objects.sketch import Sketch
from semobj.source.dossier import dossier, is_code_subject
from semobj.source.passages import Passage, nearest, passages_about
from semobj.tools import rewriting
from semobj.tools.snippets import Snippet, function_of

_NOTES_ROOM, _SKETCH_ROOM, _CODE_ROOM = 800, 600, 1800
_NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5, "ways": 3, "examples": 3, "snippets": 3}
_MOST_WAYS, _SPARE_TRIES = 5, 3
_FENCE = "```python\n"
_LINE = r"[^\n`#;]+"
_UNKNOWN = "I cannot tell"


def describe(inquiry: Inquiry) -> Work:
    """Answer from the subject's source or stack if it is code, and else from its documentation."""
    question, last = inquiry.question.text, inquiry.turns[-1] if inquiry.turns else None
    earlier = (
        [f"Earlier Q: {clip(last.question, 200)}\nIts answer: {clip(last.preview, 300)}"]
        if last and last.preview
        else []
    )
    if is_code_subject(inquiry.subject):
        notes = [(yield from _read_code(inquiry))]
    else:
        # "These" are in the last answer, and the names there say what to look up.
        points_back = last and re.search(r"\b(these|those|they|them|that|this|it)\b", question, re.IGNORECASE)
        query = f"{question} {last.preview[:300]}" if last and points_back else question
        passages = yield from _read_docs(query, inquiry, methods_only=False)
        sketch = inquiry.bench.sketch.text
        notes = [
            sketch.partition("\n")[0]
            if points_back
            else sketch[:_SKETCH_ROOM].rpartition("\n")[0] or sketch[:_SKETCH_ROOM]
        ]
        notes += [f"{one.source}: {one.text}" for one in passages]
    said = "\n\n".join(["\n".join(notes), *earlier, f"Q: {question}"])
    policy = "describe-code" if is_code_subject(inquiry.subject) else "describe"
    request = inquiry.request(policy, said, most_tokens=140, grammar=explanation.PARAGRAPH)
    text = explanation.whole_sentences((yield from inquiry.ask(request, "words")))
    checked = yield from explanation.without_failures(text, inquiry)
    if checked.text.startswith(_UNKNOWN):
        raise CannotAnswer(
            "The docs and source that the model read do not say. Name the class or field that you mean."
        )
    return explanation.explained(checked.text, checked.snippets, inquiry)


def suggest(inquiry: Inquiry) -> Work:
    """Offer ways to do something: one line at a time, each through another member, and only those that work."""
    question = inquiry.question.text
    counts = (_NUMBERS[word] for word in words.split(question) if word in _NUMBERS)
    digits = re.search(r"\b(\d+) (\w+ )?(ways|examples|snippets)\b", question)
    wanted = int(digits[1]) if digits else next(counts, 1)
    if is_code_subject(inquiry.subject):
        notes, starts = (yield from _read_code(inquiry)), []
    else:
        passages = yield from _read_docs(question, inquiry, methods_only=True)
        notes = "\n".join(
            [inquiry.bench.sketch.text[:_SKETCH_ROOM].rpartition("\n")[0], *(one.text for one in passages)]
        )
        fields = (
            field.code for field in inquiry.bench.sketch.fields if re.fullmatch(r"obj\.[^\W_]\w*", field.code)
        )
        starts = [*(f"obj.{one.method}(" for one in passages), *(f"{field} = " for field in fields)]
    must_change = bool(
        re.search(r"\b(make|turn|set|change) (you|your|yourself|it|this)\b", question, re.IGNORECASE)
    )
    said = [f"{notes}\n\nQ: {question}"]
    found: list[Snippet] = []
    for attempt in range(min(min(wanted, _MOST_WAYS) + _SPARE_TRIES, inquiry.requests_left)):
        opening = f"({' | '.join(map(json.dumps, starts))}) " if attempt and starts else ""
        request = inquiry.request(
            "suggest", *said, most_tokens=60, prefill=_FENCE, grammar=f'root ::= {opening}{_LINE} "\\n```"'
        )
        code = _code_in((yield from inquiry.ask(request, "code")))
        if not code or explanation.fenced(code) in said:
            break
        try:
            snippet = yield from explanation.run_snippet(code, inquiry)
            if snippet.changes or not (must_change or snippet.result in ("None", "NoneType")):
                found.append(snippet)
            advice = "Another way."
        except EvaluationError as error:
            advice = f"{clip(str(error), 160)} Another way."
        starts = [start for start in starts if not code.startswith(start)]
        said += [explanation.fenced(code), advice]
        if len(found) == min(wanted, _MOST_WAYS):
            break
    if not found:
        raise CannotAnswer(
            "None of the model's snippets worked. Name a method to use, or ask a more capable model."
        )
    short = f" of the {wanted} that you asked for" * (len(found) < wanted)
    lead = f"I tried {'this way' if wanted == 1 else f'{len(found)} way' + 's' * (len(found) > 1)}{short} on a copy of myself."
    shown = [
        f"{explanation.fenced(one.code)}\n{'Changes' if one.changes else 'Gives'}: {one.result}"
        for one in found
    ]
    return explanation.explained("\n\n".join([lead, *shown]), found, inquiry)


def rewrite(inquiry: Inquiry) -> Work:
    """Propose a new version of a function as a diff, if it gives the same results for the model's examples."""
    name, source = function_of(inquiry.subject).__name__, (yield from _read_code(inquiry))
    if (
        not re.search(rf"^(async )?def {name}\(", source, re.MULTILINE)
        or "# no Python source" in source
        or inquiry.bench.structure_only
    ):
        raise CannotAnswer(f"The model cannot read the source of {name}, so it cannot rewrite it.")
    if source.endswith("more characters)"):
        raise CannotAnswer(
            f"This model rewrites at most {_CODE_ROOM:,} characters, and {name} is longer. Use a more capable one."
        )
    said = [f"{explanation.fenced(source)}\n\nQ: {inquiry.question.text}"]
    request = inquiry.request(
        "rewrite", *said, most_tokens=500, prefill=_FENCE, grammar=r'root ::= [^`]+ "```"'
    )
    code = _code_in((yield from inquiry.ask(request, "code")))
    if not rewriting.is_rewrite(code, inquiry.subject) or not rewriting.diff_of(code, inquiry.subject):
        raise CannotAnswer(f"The model proposed no new version of {name}. Say what should change.")
    said += [
        explanation.fenced(code),
        f"Write three calls of {name} that test different cases, one on each line.",
    ]
    calls = f'root ::= ({json.dumps(name + "(")} {_LINE} "\\n"){{3}} "```"'
    request = inquiry.request("rewrite", *said, most_tokens=160, prefill=_FENCE, grammar=calls)
    examples = _code_in((yield from inquiry.ask(request, "code"))).splitlines()[:3]
    checked = yield from explanation.check(explanation.fenced(code), inquiry, calls=examples)
    if checked.failures:
        raise CannotAnswer(f"The model's rewrite was held back. {checked.failures[0][1]}")
    return explanation.explained(checked.text, checked.snippets, inquiry)


def _code_in(reply: Reply) -> str:
    found = re.search(r"```\w*\n(.*?)```", reply.message.text, re.DOTALL)
    return found[1].strip() if found else ""


def _read_code(inquiry: Inquiry) -> Generator[Event, None, str]:
    yield Experiment("browse", "obj")
    page = inquiry.bench.run(_dossier)
    yield inquiry.step("browse", "obj", page)
    return page


def _read_docs(
    query: str, inquiry: Inquiry, *, methods_only: bool
) -> Generator[Event, None, Sequence[Passage]]:
    yield Experiment("browse", "obj")
    passages = [one for one in inquiry.bench.run(_passages) if one.method or not methods_only]
    chosen = nearest(passages, query, _NOTES_ROOM, inquiry.bench.embed)
    sources = ", ".join(dict.fromkeys(one.source for one in chosen)) or "obj"
    yield inquiry.step("browse", sources, "\n".join(one.text for one in chosen))
    return chosen


def _dossier(_: Sketch, structure_only: bool, variables: dict[str, Any]) -> str:
    return dossier(variables["obj"], _CODE_ROOM, structure_only)


def _passages(_: Sketch, structure_only: bool, variables: dict[str, Any]) -> list[Passage]:
    return passages_about(variables["obj"], structure_only)
