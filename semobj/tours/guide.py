"""The model's three jobs in a search: to refine the question, to choose among patches, and to conclude."""

import functools
import json
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from importlib import resources
from typing import NamedTuple

from semobj.config import Settings
from semobj.generators import finish
from semobj.models.budget import Budget
from semobj.models.protocol import Message, Model, Reply, Request
from semobj.objects.secrets import redact
from semobj.tours.patches import Patch

_BATCH = 25
_MOST_AT_ONCE = _MOST_PICKS = 4
_STOP = re.compile(r"^\W*Stop\W*(\d{1,6})(?:\]?:(\d{1,9}))?[\s:.*\]-]*(.*)$", re.IGNORECASE | re.MULTILINE)
_FOUND = re.compile(r"^Found: (?:yes|no)\W*$", re.MULTILINE)
_NEXT = re.compile(r"(?:^|(?<=[.`] ))\W*Next\W*:[\s*]*(.*)$", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Pace:
    """How much a kind of model is shown and asked for."""

    is_terse: bool
    patches: int
    """How many of the best-ranked patches it chooses among in a round."""
    excerpts: int
    excerpt_lines: int
    rounds: int
    trust: float
    """What its first choice adds to a score. The embedded model chooses worse than the ranking does."""


PACES = {
    "small": Pace(is_terse=True, patches=10, excerpts=2, excerpt_lines=6, rounds=2, trust=0.7),
    "capable": Pace(is_terse=False, patches=50, excerpts=10, excerpt_lines=45, rounds=3, trust=4.0),
}


class Note(NamedTuple):
    """What the model says of an excerpt, and the line in it that it means, if it names one."""

    excerpt: int
    line: int
    text: str


class Verdict(NamedTuple):
    summary: str
    notes: list[Note]
    sharper_question: str
    """Empty when the evidence is enough."""


class Guide:
    """`explorer` refines and chooses, and `model` concludes. Both draw on one budget."""

    def __init__(self, model: Model, explorer: Model, settings: Settings) -> None:
        self._model, self._explorer, self._settings = model, explorer, settings
        self.pace = PACES[settings.profile or ("small" if model.embedded else "capable")]
        self.budget = Budget(settings)

    def prepare(self) -> None:
        self._model.prepare()
        self._explorer.prepare()
        self.budget = Budget(self._settings)  # A download is not charged to the question.

    def refine(self, start: str, question: str) -> str:
        """Return the question in the terms that code would use."""
        grammar = 'root ::= word (" " word){2,5}\nword ::= [a-zA-Z_]{2,24}'
        request = self._request("refine", f"{start}: {question}", grammar, 16)
        return " ".join(re.findall(r"\w{2,40}", self._ask(self._explorer, [request])[0])[:12])

    def choose(self, question: str, patches: Sequence[Patch]) -> list[int]:
        """Return the positions of the promising patches, with the best of each batch first."""
        # Dealt out like cards, so that no batch holds only the poorly ranked.
        count = -(-len(patches) // _BATCH)
        batches = [patches[first::count] for first in range(count)]
        replies = self._ask(self._explorer, [self._choice(question, batch) for batch in batches])
        picks = [
            (place, first + count * position)
            for first, (batch, reply) in enumerate(zip(batches, replies, strict=True))
            for place, position in enumerate(self._picks(batch, reply))
        ]
        return [position for _, position in sorted(picks)]

    def _choice(self, question: str, batch: Sequence[Patch]) -> Request:
        if not self.pace.is_terse:
            listing = [f"\n{number}. {one.title}\n{one.text}" for number, one in enumerate(batch, 1)]
            return self._request("choose", "\n".join([f"Q: {question}", *listing]))
        # Asked for a number, a small model repeats the one in its example.
        names = " | ".join(json.dumps(one.title, ensure_ascii=False) for one in batch)
        listing = [f"{one.title}: {one.text}" for one in batch]
        return self._request("choose-small", "\n".join([f"Q: {question}", *listing]), f"root ::= {names}", 30)

    def _picks(self, batch: Sequence[Patch], reply: str) -> list[int]:
        if self.pace.is_terse:
            said = re.findall(r"[\w.]*\w", reply)
            return [place for name in said for place, one in enumerate(batch) if one.title == name][:1]
        numbers = dict.fromkeys(int(one) - 1 for one in re.findall(r"\b\d{1,2}\b", reply))
        return [one for one in numbers if 0 <= one < len(batch)][:_MOST_PICKS]

    def conclude(self, question: str, excerpts: Sequence[Patch], *, is_settled: bool) -> Verdict:
        """A small model asks for more out of habit, so it may not where the matter `is_settled`."""
        if self.pace.is_terse:
            name, shown = "conclude-small", [f"# {one.title}\n{one.text}" for one in excerpts]
        else:
            name = "conclude"
            shown = [f"\n[{number}] {one.title}\n{one.text}" for number, one in enumerate(excerpts, 1)]
        if self._settings.instructions:
            shown.append(f"The user's standing instructions: {self._settings.instructions}")
        ending = '"\\n"' if is_settled else '"\\nFound: " ("yes" | "no\\nNext: " [^\\n?]{10,90} "?")'
        grammar = f"root ::= [^\\n]{{10,260}} {ending}"
        request = self._request(name, "\n".join([f"Q: {question}", *shown]), grammar, 100)
        said = _FOUND.sub("", self._ask(self._model, [request])[0])
        notes = [Note(int(one) - 1, int(line or 0), text.strip()) for one, line, text in _STOP.findall(said)]
        sharper = "".join(_NEXT.findall(said)[-1:]).strip()
        return Verdict(
            " ".join(_NEXT.sub("", _STOP.sub("", said)).split()),
            [note for note in notes if 0 <= note.excerpt < len(excerpts)],
            "" if re.match(r"\W*(none\b|$)", sharper, re.IGNORECASE) else sharper,
        )

    def _request(self, prompt: str, text: str, grammar: str = "", tokens: int = 0) -> Request:
        opening = _opening(prompt)
        request = Request(messages=(*opening, Message("user", redact(text))), fixed=len(opening))
        # A capable model may reason first, which a tight limit would cut off.
        return (
            replace(request, grammar=grammar, max_tokens=tokens, temperature=0)
            if self.pace.is_terse
            else request
        )

    def _ask(self, model: Model, requests: Sequence[Request]) -> list[str]:
        """Send the requests side by side, unless the model can only take turns."""
        texts: list[str] = []
        while waiting := requests[len(texts) :]:
            seconds = self.budget.seconds_for_a_request()
            allowed = self._settings.max_steps - self.budget.usage.requests
            wave = waiting[: 1 if model.embedded else min(_MOST_AT_ONCE, allowed)]
            given_up = threading.Event()
            pool = ThreadPoolExecutor(len(wave))
            try:
                others = [pool.submit(_reply, model, request, seconds, given_up) for request in wave[1:]]
                replies = [_reply(model, wave[0], seconds, given_up), *(other.result() for other in others)]
            except BaseException:
                given_up.set()
                raise
            finally:
                pool.shutdown(wait=not given_up.is_set())
            for reply in replies:
                self.budget.spend(reply.usage)
                texts.append(reply.message.text)
        return texts


def _reply(model: Model, request: Request, seconds: float, given_up: threading.Event) -> Reply:
    def stop_if_given_up(_: object = None) -> None:
        if given_up.is_set():
            raise InterruptedError

    stop_if_given_up()
    return finish(model.complete(request, seconds), stop_if_given_up)


@functools.cache
def _opening(name: str) -> tuple[Message, ...]:
    """Read a prompt: instructions, and then examples that each have their reply after `=>`."""
    text = (resources.files("semobj.tours") / "prompts" / f"{name}.md").read_text("utf-8")
    instructions, *examples = text.strip().split("\n---\n")
    messages = [Message("system", instructions)]
    for example in examples:
        asked, reply = example.split("\n=> ")
        messages += [Message("user", asked), Message("assistant", reply)]
    return tuple(messages)
