"""The agent's one loop: ask the model, run its calls, and stop when the strategy accepts an answer."""

import functools
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from semobj.agent import judging, toolbox
from semobj.agent.endings import carry_out
from semobj.agent.events import Basis, Event, Experiment, Status, Step
from semobj.agent.guiding import guide
from semobj.agent.inquiry import Inquiry, Work
from semobj.agent.profiles import profile_for
from semobj.agent.question import Question, Turn
from semobj.agent.strategy import Strategy
from semobj.config import Settings
from semobj.errors import EvaluationError, UsageError
from semobj.models import embedding
from semobj.models.budget import Budget
from semobj.models.protocol import Model, ToolCall, Usage
from semobj.tools.workbench import Workbench


@dataclass(frozen=True)
class Outcome:
    """An accepted answer. For a command, the value is the `Change`."""

    value: Any
    text: str
    preview: str
    code: str
    steps: tuple[Step, ...]
    usage: Usage
    basis: Basis = "computed"


class Agent:
    """Works on one question."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        variables: Mapping[str, object],
        question: Question,
        turns: Sequence[Turn],
    ) -> None:
        self._model, self._settings, self._variables = model, settings, variables
        self._question, self._turns = question, turns
        self._budget: Budget | None = None

    @property
    def usage(self) -> Usage:
        """What the work has taken so far, however it ended."""
        return self._budget.usage if self._budget else Usage()

    def work(self) -> Generator[Event, None, Outcome]:
        self._model.prepare()
        self._budget = Budget(self._settings)
        yield Status("looking at the object")
        profile = profile_for(self._settings, self._model)
        embed = functools.partial(embedding.embed, download=self._model.embedded)
        bench = Workbench(self._variables, self._settings, self._question.text, profile.sketch_room, embed)
        inquiry = Inquiry(self._model, self._budget, profile, bench, self._question, self._turns)
        accepted = yield from guide(inquiry, pursue) if profile.is_guided else pursue(inquiry)
        accepted = judging.with_inherited_basis(accepted, inquiry)
        trial, steps = accepted.trial, tuple(inquiry.steps)
        text = accepted.text or trial.preview
        return Outcome(trial.value, text, trial.preview, trial.code, steps, self.usage, accepted.basis)


def pursue(inquiry: Inquiry) -> Work:
    strategy = inquiry.profile.strategy(inquiry.profile, inquiry.bench, inquiry.question, inquiry.turns)
    while not strategy.accepted:
        request = strategy.next_request()
        reply = yield from inquiry.ask(request, "words" if request.tools else "code")
        for call in strategy.read(reply):
            if not strategy.accepted:
                yield from _run(call, inquiry, strategy)
    return strategy.accepted


def _run(call: ToolCall, inquiry: Inquiry, strategy: Strategy) -> Iterator[Event]:
    tools = toolbox.tools_on(inquiry.bench, inquiry.question)
    shown = call.arguments
    try:
        arguments = toolbox.arguments_of(call, tools)
        shown = str(next(iter(arguments.values()), ""))
        yield Experiment(call.name, shown.strip())
        result = tools[call.name](**arguments)
    except (EvaluationError, UsageError) as error:
        result = error
    if isinstance(result, toolbox.Decline):
        yield inquiry.step(call.name, result.reason, "")
        strategy.declined(result.reason)
    elif isinstance(result, toolbox.Ending):
        proposal = yield from carry_out(result, inquiry)
        trial, is_program = proposal.trial, proposal.basis in ("computed", "drawn")
        doubts = () if trial.blocked else tuple(finding.text for finding in trial.findings)
        output = trial.objections if trial.blocked else "" if proposal.basis == "explained" else trial.preview
        yield inquiry.step(call.name, (is_program and trial.code) or shown, output, trial.blocked, doubts)
        strategy.proposed(call, proposal)
    else:
        yield inquiry.step(call.name, shown, str(result), isinstance(result, Exception))
        strategy.observed(call, str(result))
