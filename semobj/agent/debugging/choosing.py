"""A small model's part: to choose among the suspects, and to say why in a sentence."""

import math
import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Literal

from semobj.agent import briefing
from semobj.agent.debugging.evidence import Evidence, described, likeliest
from semobj.models.protocol import Message, Reply, Request
from semobj.objects import words
from semobj.objects.secrets import redact
from semobj.tours.tour import Stop

Ask = Callable[[Request], Reply]

_EXAMPLE_ROLES: tuple[Literal["user", "assistant"], ...] = ("user", "assistant")
_MOST_OFFERED = 4
_SHARED_WORDS = 3
_CLOSE = 0.85
"""The share of the best score with which a suspect is offered beside a telling one."""
_TELLING = 0.7
"""Below this score a suspect only lies on the way of the data, so the model's choice always comes first."""


@dataclass(frozen=True)
class Verdict:
    """The stops in their final order, and a summary if the model's words stood the check."""

    stops: list[Stop]
    explanation: str = ""


class Choosing:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def work(self, ask: Ask) -> Generator[str, None, Verdict]:
        evidence = self._evidence
        stops, best = [one.stop for one in evidence.suspects], evidence.suspects[0].score
        offered = [
            one.stop
            for one in evidence.suspects[:_MOST_OFFERED]
            if best < _TELLING or one.score >= best * _CLOSE
        ]
        yield "weighing the evidence"
        said = ask(self._request(offered)).message.text
        reply = re.match(r"\W*(\d)[\s.:)*-]*(.*)", said, re.DOTALL)
        if not reply or not 0 < int(reply[1]) <= len(offered):
            return Verdict(stops)
        chosen = int(reply[1]) - 1
        # The ranking is right more often than a small model, whose sentence is then about another line.
        if best >= _TELLING and not math.isclose(evidence.suspects[chosen].score, best):
            return Verdict(stops)
        stops.insert(0, stops.pop(chosen))
        explanation = " ".join(reply[2].split())
        # A sentence that takes up nothing of its line's evidence is a guess, or only repeats the symptom.
        known = words.stems(f"{evidence.question} {evidence.ending}")
        is_grounded = (
            len(words.stems(explanation) & words.stems(described(stops[0])) - known) >= _SHARED_WORDS
        )
        is_sound = is_grounded and explanation.endswith(".") and not evidence.unobserved(explanation)
        # Its values are checked but its reasoning is often loose, so what the run showed comes first.
        return Verdict(stops, f"{likeliest(stops[0])} The model's reading: {explanation}" if is_sound else "")

    def _request(self, offered: list[Stop]) -> Request:
        evidence = self._evidence
        opening = (
            Message("system", briefing.system_text(["why-small"], None)),
            *(Message(role, briefing.system_text([f"examples/why-{role}"], None)) for role in _EXAMPLE_ROLES),
        )
        lines = [f"Q: {evidence.question}", f"{evidence.example.code:.200} {evidence.ending:.150}"]
        lines += [
            f"{number}. In {stop.function}: {described(stop)}" for number, stop in enumerate(offered, 1)
        ]
        lines += [
            f"The user's standing instructions: {text}" for text in [evidence.settings.instructions] if text
        ]
        asked = Message("user", redact("\n".join(lines)))
        grammar = f'root ::= [1-{len(offered)}] ". " [A-Z`] ([^.\\n] | "." [^ \\n]){{20,260}} "."'
        return Request(
            messages=(*opening, asked), fixed=len(opening), max_tokens=90, temperature=0, grammar=grammar
        )
