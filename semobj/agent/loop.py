"""The agent's one loop: ask the model, run its calls, and stop when the strategy accepts an answer."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from semobj.agent import toolbox
from semobj.agent.events import Event, Experiment, Status, Step, Text
from semobj.agent.profiles import profile_for
from semobj.agent.question import Question, Turn
from semobj.agent.strategy import Proposal, Strategy
from semobj.agent.trial import try_program
from semobj.config import Settings
from semobj.errors import CannotAnswer, EvaluationError, SecretUsed, UsageError
from semobj.models.budget import Budget
from semobj.models.protocol import Model, Reply, Request, ToolCall, Usage
from semobj.tools.workbench import Workbench


@dataclass(frozen=True)
class Outcome:
    """An accepted program. For a command, the value is the `Change`."""

    value: Any
    text: str
    preview: str
    code: str
    steps: tuple[Step, ...]
    usage: Usage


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
        self._profile = profile_for(settings, model)
        self._steps: list[Step] = []

    def work(self) -> Generator[Event, None, Outcome]:
        self._model.prepare()
        budget = Budget(self._settings)
        yield Status("looking at the object")
        bench = Workbench(self._variables, self._settings, self._question.text, self._profile.sketch_room)
        strategy = self._profile.strategy(self._profile, bench, self._question, self._turns)
        while not strategy.accepted:
            request = strategy.next_request()
            reply = yield from self._listen(request, budget.seconds_for_a_request())
            budget.spend(reply.usage)
            for call in strategy.read(reply):
                if not strategy.accepted:
                    yield from self._run(call, bench, strategy)
        trial, text = strategy.accepted.trial, strategy.accepted.text
        steps = tuple(self._steps)
        return Outcome(trial.value, text or trial.preview, trial.preview, trial.code, steps, budget.usage)

    def _listen(self, request: Request, seconds: float) -> Generator[Event, None, Reply]:
        yield Status(f"asking {self._model.name}")
        with contextlib.closing(self._model.complete(request, seconds)) as stream:
            while True:
                try:
                    delta = next(stream)
                except StopIteration as end:
                    reply: Reply = end.value
                    return reply
                # A model without tools writes only its program, which is shown when it runs.
                if request.tools and not delta.reasoning:
                    yield Text(delta.text)

    def _run(self, call: ToolCall, bench: Workbench, strategy: Strategy) -> Iterator[Event]:
        tools = toolbox.tools_on(bench, is_command=self._question.is_command)
        shown = call.arguments
        try:
            arguments = toolbox.arguments_of(call, tools)
            shown = str(next(iter(arguments.values())))
            yield Experiment(call.name, shown.strip())
            result = tools[call.name](**arguments)
        except (EvaluationError, UsageError) as error:
            result = error
        match result:
            case toolbox.Decline(reason):
                yield self._step(call.name, reason, "")
                strategy.declined(reason)
            case toolbox.Answer(code, text) | toolbox.Change(code, text):
                try:
                    trial = try_program(code, self._question, bench, mend=self._profile.mends)
                except SecretUsed as error:
                    raise CannotAnswer(str(error)) from None
                doubts = () if trial.blocked else tuple(finding.text for finding in trial.findings)
                output = trial.objections if trial.blocked else trial.preview
                yield self._step(call.name, trial.code, output, trial.blocked, doubts)
                strategy.proposed(call, Proposal(trial, text))
            case _:
                yield self._step(call.name, shown, str(result), isinstance(result, Exception))
                strategy.observed(call, str(result))

    def _step(
        self, tool: str, code: str, output: str, failed: bool = False, doubts: tuple[str, ...] = ()
    ) -> Step:
        self._steps.append(Step(tool, code, output, failed, doubts))
        return self._steps[-1]
