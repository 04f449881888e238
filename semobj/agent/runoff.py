"""Choosing between two programs that disagree, by how likely each makes the question.

A small model cannot say which program is better. But made to write the question that a program answers, it
is surprised by the words that the program passed over.
"""

import json

from semobj.agent import briefing
from semobj.agent.trial import Trial
from semobj.models.protocol import Message, Reply, Request
from semobj.objects.secrets import redact
from semobj.objects.sketch import Sketch
from semobj.tools.completion import as_written

_CLEAR_LEAD = 5.0
"""By how much the question's log-probability must differ for a program to lose."""
_OPENING = "Q:"


class Runoff:
    """Takes one request for each of two programs."""

    def __init__(self, question: str, finalists: tuple[Trial, Trial], sketch: Sketch) -> None:
        self._question, self._finalists, self._sketch = f" {redact(question)}", finalists, sketch
        self._scores: list[float | None] = []

    @property
    def is_over(self) -> bool:
        return len(self._scores) == len(self._finalists) or None in self._scores

    def request(self) -> Request:
        fixed = (Message("system", briefing.system_text(["runoff"], None)), *briefing.exchanges("runoff"))
        program = as_written(self._finalists[len(self._scores)].code, self._sketch)
        return Request(
            messages=(*fixed, Message("user", redact(program))),
            fixed=len(fixed),
            max_tokens=100,
            temperature=0,
            prefill=_OPENING,
            grammar=f"root ::= {json.dumps(self._question, ensure_ascii=False)}",
            logprobs=True,
        )

    def read(self, reply: Reply) -> None:
        """A server that ignores the grammar writes another question, whose likelihood says nothing."""
        was_held = reply.message.text.strip() == f"{_OPENING}{self._question}".strip()
        self._scores.append(sum(one for _, one in reply.logprobs) if was_held and reply.logprobs else None)

    def loser(self) -> Trial | None:
        match self._scores:
            case [float(first), float(second)] if abs(first - second) >= _CLEAR_LEAD:
                return self._finalists[first > second]
        return None
