"""Questions of judgement: the model reads a collection in batches, to choose from it or to sum it up."""

import dataclasses
import re
from collections import Counter
from collections.abc import Generator, Sequence

from semobj.agent import explanation
from semobj.agent.events import Event
from semobj.agent.inquiry import Inquiry, Work
from semobj.agent.strategy import Proposal, Reading
from semobj.agent.trial import try_program
from semobj.errors import CannotAnswer, EvaluationError
from semobj.models.budget import Budget
from semobj.objects import words
from semobj.tools.items import Items, read_items, repeats_choice

type _Verdicts = Generator[Event, None, list[str] | None]
"""Ends with the texts that fit, or with None if one got no verdict, since that does not count as read."""
_VERDICT = re.compile(r"^\W*(\d+)\W+(yes|no)\b", re.IGNORECASE | re.MULTILINE)


def items_of(code: str, inquiry: Inquiry) -> Items:
    if inquiry.bench.structure_only:
        raise CannotAnswer(
            'This takes reading the items, and with share="structure" the model is shown no values.'
        )
    reading = inquiry.profile.reading
    return inquiry.bench.run(read_items, code, reading.item_characters, reading.prose_only, code=code)


def select(code: str, criterion: str, ending: str, inquiry: Inquiry) -> Work:
    """Have every item of `code` judged. `ending` computes the answer from those that were `chosen`."""
    items = items_of(code, inquiry)
    if not items.listing:
        raise EvaluationError("That is one text. Split it into the items to choose from.")
    texts = [text for text in dict.fromkeys(items.texts) if text]
    batches = _batches(texts, inquiry.profile.reading)
    if len(batches) > (most := _most_batches(inquiry)) or len(items.texts) < items.count:
        raise CannotAnswer(
            f"There are {items.count:,} items to judge, and this model reads at most "
            f"{sum(map(len, batches[:most])):,} different ones of this length for a question. None was read. "
            'Ask for a part of them and then "which of those are ...?", or ask which ones contain a word.'
        )
    accepted = yield from _fitting(batches, criterion, inquiry)
    if items_of(code, inquiry) != items:
        raise CannotAnswer(
            "The items changed, or changed their order, while they were read. Ask about a list of them."
        )
    positions = [place for place, text in enumerate(items.texts) if text in accepted]
    # The checks on wording would miss the question's words in a program that only picks by position.
    question = dataclasses.replace(inquiry.question, text="the result", earlier_code=None)
    trial = try_program(f"{items.choosing(code, positions)}\n{ending}", question, inquiry.bench, mend=False)
    trial = dataclasses.replace(trial, findings=tuple(one for one in trial.findings if one.blocks))
    account = f"{_account(items, items.count)} In the model's judgement, {len(positions):,} of them fit."
    return Proposal(trial, account, "judged")


def with_inherited_basis(proposal: Proposal, inquiry: Inquiry) -> Proposal:
    """A program that picks what the model chose in an earlier turn is no surer than that choice."""
    earlier = (turn.code for turn in inquiry.turns if turn.code)
    is_computed = proposal.basis == "computed" and not inquiry.question.is_command
    if not is_computed or not any(repeats_choice(proposal.trial.code, code) for code in earlier):
        return proposal
    said = f"{proposal.text}\nThis rests on the model's earlier judgement.".lstrip()
    return Proposal(proposal.trial, said, "judged")


def summarise(code: str, inquiry: Inquiry) -> Work:
    """Have the items of `code` summed up, each batch together with the summary of those before it."""
    items = items_of(code, inquiry)
    reading, step = inquiry.profile.reading, 1
    # A summary takes no line of output for each item, so only the length of a batch is limited.
    reading = dataclasses.replace(
        reading, batch_items=len(items.texts), batch_characters=2 * reading.batch_characters
    )
    most = max(1, min(_most_batches(inquiry), reading.summary_batches))
    while len(batches := _batches(_tallied(items.texts[::step]), reading)) > most:
        step += 1 + step // 8
    if not batches:
        raise CannotAnswer("There is no text to summarise.")
    summary = ""
    for number, batch in enumerate(batches, 1):
        earlier = f"Summary of the earlier items: {summary}\n\nMore items:" if summary else "Items:"
        said = "\n".join([earlier, *batch, "", f"Q: {inquiry.question.text}"])
        label = f"batch {number} of {len(batches)}"
        request = inquiry.request("summarise", said, most_tokens=120, grammar=explanation.PARAGRAPH)
        reply = yield from inquiry.ask(
            request, "words" if number == len(batches) else "verdicts", f"reading {label}"
        )
        summary = explanation.whole_sentences(reply)
        yield inquiry.step("read", label, summary)
    checked = yield from explanation.without_failures(summary, inquiry, "\n".join(items.texts))
    return explanation.explained(
        f"{checked.text}\n\n{_account(items, len(items.texts[::step]))}", checked.snippets, inquiry
    )


def _fitting(batches: list[list[str]], criterion: str, inquiry: Inquiry) -> Generator[Event, None, set[str]]:
    judge = _one_by_one if inquiry.profile.reading.one_by_one else _all_at_once
    # A batch counts as one step, however many requests it takes.
    own = Budget(inquiry.limits_left(sum(map(len, batches))))
    reading, accepted = dataclasses.replace(inquiry, budget=own), set[str]()
    try:
        for number, batch in enumerate(batches, 1):
            label = f"batch {number} of {len(batches)}"
            if (fitting := (yield from judge(batch, criterion, label, reading))) is None:
                raise CannotAnswer(
                    f"The model did not judge every item of {label}. Try again, or another model."
                )
            yield inquiry.step("read", label, "\n".join([f"{len(fitting)} of {len(batch)} fit", *fitting]))
            accepted.update(fitting)
    finally:
        inquiry.budget.spend(own.usage)
    return accepted


def _all_at_once(batch: Sequence[str], criterion: str, label: str, inquiry: Inquiry) -> _Verdicts:
    numbered = dict(enumerate(batch, 1))
    said = [*(f"{number}. {text}" for number, text in numbered.items()), "", f"Criterion: {criterion}"]
    reply = yield from inquiry.ask(inquiry.request("judge", "\n".join(said)), "verdicts", f"reading {label}")
    verdicts = {int(number): word.lower() == "yes" for number, word in _VERDICT.findall(reply.message.text)}
    return (
        [text for number, text in numbered.items() if verdicts[number]]
        if numbered.keys() <= verdicts.keys()
        else None
    )


def _one_by_one(batch: Sequence[str], criterion: str, label: str, inquiry: Inquiry) -> _Verdicts:
    """A small model loses its place in a list. So each item gets a request, of one token."""
    verb, _, rest = criterion.partition(" ")
    asked = (
        f"Is this text {criterion}?"
        if re.fullmatch(r"about|\w+(ed|ing)", verb)
        else f"Does this text {words.singular(verb)} {rest}?"
    )
    fitting = []
    for number, text in enumerate(batch, 1):
        grammar = 'root ::= "yes" | "no" | "Yes" | "No"'
        request = inquiry.request("judge-one", f'{asked}\n"{text}"', most_tokens=1, grammar=grammar)
        reply = yield from inquiry.ask(request, "verdicts", f"reading {label}, item {number} of {len(batch)}")
        if not (verdict := re.match(r"\W*(yes|no)\b", reply.message.text.lower())):
            return None
        fitting += [text] * (verdict[1] == "yes")
    return fitting


def _most_batches(inquiry: Inquiry) -> int:
    return min(inquiry.profile.reading.batches, inquiry.requests_left)


def _batches(texts: Sequence[str], reading: Reading) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for text in texts:
        if len(text) > room or len(batches[-1]) == reading.batch_items:
            batches.append([])
            room = reading.batch_characters
        batches[-1].append(text)
        room -= len(text)
    return batches


def _tallied(texts: Sequence[str]) -> list[str]:
    return [
        f"- {text}" + f" ({count} times)" * (count > 1)
        for text, count in Counter(filter(None, texts)).most_common()
    ]


def _account(items: Items, read: int) -> str:
    """Say how much was read. These words are semobj's, so that no model can overstate it."""
    part = f"the {' and '.join(items.fields)} of " if items.fields else ""
    total = f"{items.count:,} {'items' if items.listing else 'pieces of the text'}"
    whole = f"all {total}" if read == items.count else f"an even sample of {read:,} of the {total}"
    return f"Read {part}{whole}." + " Of long ones, only the start was read." * items.is_cut
