"""Choosing the way to an answer for a small model, which is offered no tools to choose among."""

from __future__ import annotations

import ast
import dataclasses
import re
from collections.abc import Callable

from semobj.agent import describing, judging
from semobj.agent.endings import drawn
from semobj.agent.events import Experiment
from semobj.agent.inquiry import Inquiry, Work
from semobj.agent.question import Question
from semobj.agent.routing import EARLIER, Route, route_of
from semobj.agent.trial import try_program
from semobj.errors import Candidate, CannotAnswer, EvaluationError
from semobj.objects import words
from semobj.objects.kinds import is_a
from semobj.tools import charts, plotting
from semobj.tools.code import Code

Pursue = Callable[[Inquiry], Work]
_ANY_ITEM = words.stems("item entry row record thing element text content")
_MOST_LOOPS = 5


def guide(inquiry: Inquiry, pursue: Pursue) -> Work:
    """Answer by the question's route. `pursue` gets a checked program for the question, or for a part."""
    route = route_of(inquiry.question, inquiry.subject, inquiry.bench.sketch)
    ways: dict[str, Callable[[], Work]] = {
        "data": lambda: pursue(inquiry),
        "meaning": lambda: describing.describe(inquiry),
        "ways": lambda: describing.suggest(inquiry),
        "rewrite": lambda: describing.rewrite(inquiry),
        "selection": lambda: _select(route, inquiry, pursue),
        "summary": lambda: _summarise(route, inquiry, pursue),
        "plot": lambda: _plot(route, inquiry, pursue),
    }
    try:
        proposal = yield from ways[route.kind]()
    except EvaluationError as error:
        if route.kind == "data":
            raise
        raise CannotAnswer(str(error)) from None
    if proposal.trial.blocked:
        raise CannotAnswer(proposal.trial.objections)
    return proposal


def _part(text: str, inquiry: Inquiry, pursue: Pursue) -> Work:
    question = dataclasses.replace(inquiry.question, text=text, returns=None)
    return pursue(dataclasses.replace(inquiry, question=question))


def _named(phrase: str, inquiry: Inquiry) -> str | None:
    """Return the code of the collection that a phrase names with no condition, if it does."""
    asked, sketch = words.stems(phrase) - words.stems("ones"), inquiry.bench.sketch
    if not asked and EARLIER & set(words.split(phrase)) and inquiry.question.earlier_code:
        return inquiry.question.earlier_code
    for loop in sketch.loops:
        if asked in (words.stems(loop.name), words.stems(loop.member_class)):
            return inquiry.bench.complete(loop.name)
    is_collection = is_a(
        inquiry.subject,
        "builtins.list",
        "builtins.tuple",
        "builtins.set",
        "pandas.NDFrame",
        "polars.DataFrame",
    )
    return (
        "obj"
        if is_collection
        and len(asked) <= 1
        and len(phrase.split()) <= 2
        and len(sketch.loops) <= 1
        and not _is_condition(phrase, inquiry)
        else None
    )


def _is_condition(phrase: str, inquiry: Inquiry) -> bool:
    return any(
        one.part == "whole" and one.phrase.lower() in phrase.lower() for one in inquiry.bench.sketch.mentions
    )


def _select(route: Route, inquiry: Inquiry, pursue: Pursue) -> Work:
    phrase = route.items.removeprefix("of ")
    code = _named(phrase, inquiry) or (yield from _part(f"list the {phrase}", inquiry, pursue)).trial.code
    yield Experiment("judge", code)
    proposal = yield from judging.select(
        code, route.criterion, "len(chosen)" if route.counts else "chosen", inquiry
    )
    yield inquiry.step("judge", code, proposal.text)
    return proposal


def _summarise(route: Route, inquiry: Inquiry, pursue: Pursue) -> Work:
    code = _named(route.items, inquiry)
    if code is None:
        name, code = _wordiest(inquiry)
        own = words.stems(f"{type(inquiry.subject).__name__} yourself object data") | _ANY_ITEM
        if code and not words.stems(route.items) <= own:
            asked = (
                route.items
                if words.stems(name) <= words.stems(route.items)
                else f"the {name} of {route.items}"
            )
            code = (yield from _part(f"list {asked}", inquiry, pursue)).trial.code
    if code and _prose_in(code, inquiry):
        return (yield from judging.summarise(code, inquiry))
    # Figures are summed up by computing, and an object without items by describing it.
    return (yield from pursue(inquiry) if code else describing.describe(inquiry))


def _wordiest(inquiry: Inquiry) -> tuple[str, str]:
    """Return the name and code of the collection that has most to read, or nothing."""
    if not inquiry.bench.sketch.loops and is_a(
        inquiry.subject, "builtins.list", "pandas.NDFrame", "polars.DataFrame"
    ):
        return "rows", "obj"
    codes = {
        loop.name: inquiry.bench.complete(loop.name) for loop in inquiry.bench.sketch.loops[:_MOST_LOOPS]
    }
    sizes = {name: _prose_in(code, inquiry) for name, code in codes.items()}
    best = max(sizes, key=sizes.__getitem__, default="")
    return (best, codes[best]) if sizes.get(best) else ("", "")


def _prose_in(code: str, inquiry: Inquiry) -> int:
    return sum(len(text) for text in judging.items_of(code, inquiry).texts if " " in text)


def _plot(route: Route, inquiry: Inquiry, pursue: Pursue) -> Work:
    """The model computes the figures, under the usual checks. The lines that draw them are written here."""
    plotting.require_matplotlib()
    style = next((word for word in words.split(inquiry.question.text) if word in charts.STYLES), "")
    if not words.stems(route.items) and inquiry.question.earlier_code:
        trial = try_program(inquiry.question.earlier_code, Question("the result"), inquiry.bench, mend=False)
    else:
        is_grouped = re.search(r"\b(by|per|each|over|against|versus|vs)\b", route.items)
        trial = (
            yield from _part(
                route.items if is_grouped else f"list every value of {route.items}", inquiry, pursue
            )
        ).trial
    drawing, program = charts.drawing_of(trial.value, style), Code(trial.code)
    if not drawing or not program.result:
        reason = "The result is no series of numbers, so there is nothing to draw."
        raise CannotAnswer(
            f'{reason} Ask as in "plot the total price by month".',
            [Candidate(trial.code, trial.preview, reason)],
        )
    data = program.replaced((program.result, f"data = {ast.unparse(program.result)}"))
    code = f"import matplotlib.pyplot as plt\n{data}\n{drawing}\nplt.title({route.items!r})\nplt.gcf()"
    yield Experiment("answer", code)
    proposal = drawn(code, "", inquiry)
    yield inquiry.step(
        "answer", code, proposal.trial.objections or proposal.trial.preview, proposal.trial.blocked
    )
    return proposal
