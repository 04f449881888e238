"""Choosing the way to an answer for a small model, which is offered no tools to choose among."""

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
from semobj.agent.touring import take_tour
from semobj.agent.trial import try_program
from semobj.errors import Candidate, CannotAnswer, EvaluationError
from semobj.objects import words
from semobj.objects.kinds import is_a
from semobj.tools import charts, plotting
from semobj.tools.code import Code

Pursue = Callable[[Inquiry], Work]
_ITSELF = words.stems("yourself object data item entry row record thing element text content")
_COLLECTIONS = ("builtins.list", "builtins.tuple", "builtins.set", "pandas.NDFrame", "polars.DataFrame")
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
        "tour": lambda: take_tour(inquiry.question.text, inquiry),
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
    said, sketch = words.split(phrase), inquiry.bench.sketch
    asked = words.stems(" ".join(word for word in said if word not in EARLIER))
    if not asked and EARLIER.intersection(said) and inquiry.question.earlier_code:
        return inquiry.question.earlier_code
    for loop in sketch.loops:
        if asked in (words.stems(loop.name), words.stems(loop.member_class)):
            return inquiry.bench.complete(loop.name)
    # A bare collection does not know what its owner calls the items, so any one noun will do.
    is_a_value = any(one.part == "whole" and one.phrase.lower() in phrase.lower() for one in sketch.mentions)
    is_noun = not asked or (len(asked) == 1 and said[-1] not in EARLIER and not is_a_value)
    return "obj" if is_noun and len(sketch.loops) <= 1 and _is_collection(inquiry) else None


def _is_collection(inquiry: Inquiry) -> bool:
    is_flat_dict = is_a(inquiry.subject, "builtins.dict") and not inquiry.bench.sketch.loops
    return is_flat_dict or is_a(inquiry.subject, *_COLLECTIONS)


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
    code = "obj" if is_a(inquiry.subject, "builtins.str") else _named(route.items, inquiry)
    if code is None:
        name, code = _wordiest(inquiry)
        asked, itself = words.stems(route.items), words.stems(type(inquiry.subject).__name__) | _ITSELF
        if code and not asked <= itself:
            part = route.items if words.stems(name) <= asked else f"the {name} of {route.items}"
            code = (yield from _part(f"list {part}", inquiry, pursue)).trial.code
    if code and judging.items_of(code, inquiry).prose:
        return (yield from judging.summarise(code, inquiry))
    if is_a(inquiry.subject, *_COLLECTIONS):  # Figures are summed up by computing.
        return (yield from pursue(inquiry))
    return (
        yield from describing.describe(inquiry, "This describes a sketch of the object. No items were read.")
    )


def _wordiest(inquiry: Inquiry) -> tuple[str, str]:
    """Return the name and code of the collection that has most to read, or nothing."""
    loops = inquiry.bench.sketch.loops[:_MOST_LOOPS]
    codes = {loop.name: inquiry.bench.complete(loop.name) for loop in loops}
    codes = codes or ({"rows": "obj"} if _is_collection(inquiry) else {})
    sizes = {name: judging.items_of(code, inquiry).prose for name, code in codes.items()}
    best = max(sizes, key=sizes.__getitem__, default="")
    return (best, codes[best]) if sizes.get(best) else ("", "")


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
