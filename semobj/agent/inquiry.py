"""One question in hand: what every way of answering it works with."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from semobj.agent import briefing
from semobj.agent.events import Event, Status, Step, Text
from semobj.agent.question import Question, Turn
from semobj.agent.strategy import Profile, Proposal
from semobj.config import Settings
from semobj.generators import relay
from semobj.models.budget import Budget
from semobj.models.protocol import Delta, Message, Model, Reply, Request
from semobj.objects.secrets import redact
from semobj.tools.workbench import Workbench

type Work = Generator[Event, None, Proposal]


@dataclass(frozen=True)
class Inquiry:
    model: Model
    budget: Budget
    profile: Profile
    bench: Workbench
    question: Question
    turns: Sequence[Turn]
    steps: list[Step] = field(default_factory=list)

    @property
    def subject(self) -> object:
        return self.bench.variables["obj"]

    @property
    def requests_left(self) -> int:
        return self.bench.settings.max_steps - self.budget.usage.requests

    def limits_left(self, requests: int) -> Settings:
        """Return the settings for a part of the work with a budget of its own, and this many requests."""
        settings, spent = self.bench.settings, self.budget.usage
        seconds, cost = self.budget.seconds_for_a_request(), settings.max_cost - (spent.cost or 0)
        return replace(settings, max_steps=requests, max_seconds=math.ceil(seconds), max_cost=cost)

    def step(
        self, tool: str, given: str, output: str, failed: bool = False, doubts: tuple[str, ...] = ()
    ) -> Step:
        """Keep an experiment's result for the answer, and return it as an event."""
        self.steps.append(Step(tool, given, output, failed, doubts))
        return self.steps[-1]

    def request(
        self, policy: str, *said: str, most_tokens: int | None = None, grammar: str = "", prefill: str = ""
    ) -> Request:
        """Make a request without tools: a policy, then what the user and the model say in turn."""
        standing = self.bench.settings.instructions
        messages = [
            Message("assistant" if place % 2 else "user", redact(text)) for place, text in enumerate(said)
        ]
        return Request(
            messages=(Message("system", briefing.system_text([policy], standing)), *messages),
            fixed=0 if standing else 1,
            # A hosted model may spend a limit on its reasoning.
            max_tokens=most_tokens if self.profile.is_guided else None,
            temperature=0,
            prefill=prefill,
            grammar=grammar,
        )

    def ask(
        self, request: Request, writes: Literal["words", "code", "verdicts"], status: str = ""
    ) -> Generator[Event, None, Reply]:
        """Send one request within the budget, and report the reply as it streams in."""
        seconds, written = self.budget.seconds_for_a_request(), ""
        yield Status(status or f"asking {self.model.name}")

        def report(delta: Delta) -> Iterator[Event]:
            nonlocal written
            written += "" if delta.reasoning else delta.text
            if writes == "words" and not delta.reasoning:
                yield Text(delta.text)
            elif writes == "code" and "`" not in (line := written.rpartition("\n")[2].strip()) and line:
                yield Status(f"writing {line}")

        reply = yield from relay(self.model.complete(request, seconds), report)
        self.budget.spend(reply.usage)
        return reply
