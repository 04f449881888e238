"""Answering "why?" from what really ran."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace

from semobj.agent.debugging.choosing import Choosing, Verdict
from semobj.agent.debugging.evidence import Evidence, likeliest, without_repeats
from semobj.agent.debugging.experimenting import Experimenting
from semobj.agent.profiles import PROFILES, profile_for
from semobj.config import Settings, current
from semobj.errors import BudgetExceeded, CannotAnswer, ModelError, UsageError
from semobj.generators import finish
from semobj.models.budget import Budget
from semobj.models.protocol import Model, Reply, Request, Usage
from semobj.tours.causes.suspects import investigate
from semobj.tours.driving import Search, drive
from semobj.tours.tour import Tour
from semobj.tracing.example import Example

_MOST_STOPS = 5
_WORTH_A_STOP = 0.4


def diagnosing(
    example: object, question: str, namespace: Mapping[str, object], settings: Settings, model: Model
) -> Search:
    """Record the example, narrow the candidates down, test them, and let the model choose and explain."""
    if not isinstance(question, str) or not question.strip():
        raise UsageError('Ask in words, as in why("total(cart)", "why is it negative?").')
    case = Example.of(example, namespace)
    yield "recording the run"
    findings = investigate(case, question, settings)
    outcome = findings.trace.outcome
    if outcome.error.startswith("NameError") and len(outcome.stack) == 1:
        raise UsageError(f"The example {outcome}. Pass the names that it needs, as in namespace=globals().")
    if outcome.error.startswith("Refused") or not findings.suspects:
        raise CannotAnswer(f"The example {outcome}, which leaves nothing to follow back.")
    evidence = Evidence(case, question.strip(), namespace, findings, settings)
    return (yield from _testing(evidence, model, settings))


def _testing(evidence: Evidence, model: Model, limits: Settings) -> Search:
    yield _tour(evidence, resumer=lambda: drive(_testing(evidence, model, current())))
    yield "probing the suspects"
    evidence.retest()
    if evidence.settings.share == "structure":
        return _tour(evidence, 'No model was asked, since share="structure" keeps values and source from it.')
    is_small = profile_for(evidence.settings, model) is PROFILES["small"]
    strategy = Choosing(evidence) if is_small else Experimenting(evidence)
    return (yield from _consulting(evidence, strategy, model, limits, Usage()))


def _consulting(
    evidence: Evidence, strategy: Choosing | Experimenting, model: Model, limits: Settings, before: Usage
) -> Search:
    def resumer() -> Tour:
        return drive(_consulting(evidence, strategy, model, current(), before + budget.usage))

    budget = Budget(limits)
    yield _tour(evidence, resumer=resumer)
    try:
        model.prepare()
        budget = Budget(limits)  # A download is not the question's time.
        tour = _tour(evidence, verdict=(yield from strategy.work(functools.partial(_ask, model, budget))))
    except (BudgetExceeded, ModelError) as error:
        remark = f"The model did not finish, so this is what the runs alone show. .resume() goes on. {error}"
        tour = _tour(evidence, remark, resumer=resumer)
    return replace(tour, usage=before + budget.usage)


def _ask(model: Model, budget: Budget, request: Request) -> Reply:
    reply = finish(model.complete(request, budget.seconds_for_a_request()))
    budget.spend(reply.usage)
    return reply


def _tour(
    evidence: Evidence,
    *remarks: str,
    verdict: Verdict | None = None,
    resumer: Callable[[], Tour] | None = None,
) -> Tour:
    verdict = verdict or Verdict([one.stop for one in evidence.suspects])
    weak = [
        one.stop for one in evidence.suspects[3:] if one.score < _WORTH_A_STOP * evidence.suspects[0].score
    ]
    first, *others = verdict.stops
    return Tour(
        question=evidence.question,
        summary=verdict.explanation or likeliest(first),
        stops=tuple(without_repeats([first, *(one for one in others if one not in weak)]))[:_MOST_STOPS],
        remarks=(*evidence.remarks, *remarks),
        complete=resumer is None,
        resumer=resumer,
    )
