"""Carrying out the calls with which a model ends its work. What fails is a blocked proposal."""

import dataclasses

from semobj.agent import explanation, judging, toolbox
from semobj.agent.checks.form import form_of
from semobj.agent.inquiry import Inquiry, Work
from semobj.agent.routing import route_of
from semobj.agent.strategy import Proposal
from semobj.agent.touring import take_tour
from semobj.agent.trial import Trial, try_program
from semobj.errors import CannotAnswer, EvaluationError, SecretUsed
from semobj.objects.secrets import redact
from semobj.tools import plotting
from semobj.tools.code import Code, Finding, names_in


def carry_out(ending: toolbox.Ending, inquiry: Inquiry) -> Work:
    bench = inquiry.bench
    try:
        match ending:
            case toolbox.Explain(text):
                return (yield from _explained(text, inquiry))
            case toolbox.Judge(items, criterion, then):
                return (yield from judging.select(bench.complete(items), criterion, then, inquiry))
            case toolbox.Summarise(items):
                return (yield from judging.summarise(bench.complete(items), inquiry))
            case toolbox.Tour(question):
                return (yield from take_tour(question, inquiry))
            case toolbox.Answer(code, text) | toolbox.Change(code, text):
                return (yield from _computed(code, text, inquiry))
    except SecretUsed as error:
        # Told to use other fields, a small model would answer another question.
        if inquiry.profile.is_guided or any(step.output == str(error) for step in inquiry.steps):
            raise CannotAnswer(str(error)) from None
        return _blocked("", str(error))
    except EvaluationError as error:
        return _blocked("", bench.shareable(error))


def drawn(code: str, text: str, inquiry: Inquiry) -> Proposal:
    """Run a program that plots. Its value is the picture."""
    code = inquiry.bench.complete(plotting.with_pyplot(code))
    picture = plotting.draw(code, inquiry.bench)
    # The last line of a plot is often a label, so the whole program counts as its result.
    if names_in(Code(code).tree).isdisjoint(inquiry.bench.variables):
        return _blocked(code, "The plot does not come from `obj`. Compute it from `obj`; copy no values.")
    return Proposal(Trial(code, value=picture, preview=repr(picture)), text, "drawn")


def _computed(code: str, text: str, inquiry: Inquiry) -> Work:
    question = inquiry.question
    if (
        plotting.draws(code)
        and not question.is_command
        and question.returns is None
        and not inquiry.profile.is_guided
    ):
        proposal = drawn(code, text, inquiry)
    else:
        proposal = Proposal(try_program(code, question, inquiry.bench, mend=inquiry.profile.mends), text)
    if proposal.trial.blocked or not text or question.is_command:
        return proposal
    checked = yield from explanation.check(text, inquiry, proposal.trial.code)
    if checked.failures:
        return _blocked(proposal.trial.code, f"In `text`: {checked.objections}")
    return dataclasses.replace(proposal, text=checked.text)


def _explained(text: str, inquiry: Inquiry) -> Work:
    kind = route_of(inquiry.question, inquiry.subject, inquiry.bench.sketch).kind
    if not text.strip():
        return _blocked("", "The text is empty.")
    checked = yield from explanation.check(text, inquiry)
    if checked.failures:
        return _blocked("", checked.objections)
    remark = "The model did not read the items one by one." * (kind in ("summary", "selection"))
    proposal = explanation.explained(f"{checked.text}\n\n{remark}", checked.snippets, inquiry)
    if kind in ("data", "selection") and form_of(inquiry.question.text) in ("count", "amount", "moment"):
        doubt = Finding("This question asks for a value, and these words were not computed.")
        return dataclasses.replace(proposal, trial=dataclasses.replace(proposal.trial, findings=(doubt,)))
    return proposal


def _blocked(code: str, why: str) -> Proposal:
    return Proposal(Trial(code, (Finding(redact(why), blocks=True),)))
