"""Answers in words, and the check that all code in them has been run."""

import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass

from semobj.agent.events import Event, Experiment
from semobj.agent.inquiry import Inquiry
from semobj.agent.routing import route_of
from semobj.agent.strategy import Proposal
from semobj.agent.trial import Trial
from semobj.errors import CannotAnswer, EvaluationError
from semobj.models.protocol import Reply
from semobj.objects.secrets import redact
from semobj.source.dossier import is_code_subject
from semobj.tools import rewriting
from semobj.tools.snippets import Offer, Snippet, offers_in, try_snippet

PARAGRAPH = r"root ::= [^\n]+"
"""The grammar that keeps a small model from lists and blocks, which it would go on with for minutes."""
_SENTENCE = re.compile(r"(?>```.*?```|`[^`\n]*`|.)+?(?:[.!?](?=\s+[A-Z`])|\Z)", re.DOTALL)
UNCOMPARED = "No working call of it was compared with the original."
_READING_TOOLS = ("browse", "usages", "follow")


@dataclass(frozen=True, repr=False)
class Explanation:
    """The value of an answer in words. They are the model's own: only the snippets have been checked."""

    text: str
    snippets: tuple[Snippet, ...] = ()
    """The code that the text offers. Each piece has been run on a throwaway copy."""
    sources: tuple[str, ...] = ()
    """The names whose documentation or source the model was shown."""

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Explanation, in the model's words>\n{self.text}"


@dataclass(frozen=True)
class Checked:
    """A text whose code has been run. Blocks stand in it as they ran, and a rewrite stands as its diff."""

    text: str
    snippets: tuple[Snippet, ...]
    failures: tuple[tuple[Offer, str], ...]
    """What did not run, by its place in the text as it was given, and why."""

    @property
    def objections(self) -> str:
        faults = [f"This was held back:\n{offer.code}\n{error}" for offer, error in self.failures]
        return "\n".join([*faults, "Each snippet must run by itself. Mend it, or leave it out."])


def explained(text: str, snippets: Sequence[Snippet], inquiry: Inquiry) -> Proposal:
    """Make the answer of a text whose snippets have been run."""
    read = (step.input for step in inquiry.steps if step.tool in _READING_TOOLS and not step.failed)
    sources = tuple(dict.fromkeys(name for names in read for name in names.split(", ")))
    explanation = Explanation(text.strip(), tuple(snippets), sources)
    code = snippets[0].code if snippets else ""
    return Proposal(Trial(code, value=explanation, preview=explanation.text), explanation.text, "explained")


def run_snippet(
    code: str, inquiry: Inquiry, above: Sequence[Snippet] = ()
) -> Generator[Event, None, Snippet]:
    """Run one snippet as a step of the work, or raise `EvaluationError`."""
    yield Experiment("snippet", code)
    try:
        snippet = try_snippet(code, inquiry.bench, above)
    except EvaluationError as error:
        said = "It failed." if inquiry.bench.structure_only else redact(str(error))
        yield inquiry.step("snippet", code, said, failed=True)
        raise EvaluationError(said) from error
    yield inquiry.step("snippet", snippet.code, snippet.result)
    return snippet


def check(
    text: str, inquiry: Inquiry, quotable: str = "", calls: Sequence[str] = ()
) -> Generator[Event, None, Checked]:
    """Run all the code that a text offers. What its prose quotes from source or `quotable` is no offer.

    A rewrite of the subject is compared with the original on the other snippets, and on `calls`.
    """
    offers = list(offers_in(text, _quotable(inquiry) + quotable)) if any(offers_in(text, quotable)) else []
    ran: dict[Offer, Snippet] = {}
    failures = []
    for offer in offers:
        try:
            ran[offer] = yield from run_snippet(offer.code, inquiry, list(ran.values()))
        except EvaluationError as error:
            if not _is_excused(offer, error, text, inquiry):
                failures.append((offer, str(error)))
    examples = [*calls, *(one.code for one in offers if not rewriting.is_rewrite(one.code, inquiry.subject))]
    for offer, snippet in reversed(ran.items()):
        try:
            if offer.is_block:
                text = offer.replaced_in(text, _block(snippet, offer.code not in examples, examples, inquiry))
        except EvaluationError as error:
            failures.append((offer, str(error)))
    return Checked(text, tuple(ran.values()), tuple(failures))


def without_failures(text: str, inquiry: Inquiry, quotable: str = "") -> Generator[Event, None, Checked]:
    """Check a text whose writer is not asked again: a sentence whose code does not run is left out."""
    kept, snippets = [], list[Snippet]()
    for sentence in _SENTENCE.findall(text):
        if not (checked := (yield from check(sentence, inquiry, quotable))).failures:
            kept.append(checked.text)
            snippets += checked.snippets
    if not "".join(kept).strip():
        raise CannotAnswer("The model gave no answer in words, or only code that does not run.")
    return Checked("".join(kept).strip(), tuple(snippets), ())


def whole_sentences(reply: Reply) -> str:
    """Return a reply's text without the sentence in which it was cut off."""
    sentences = _SENTENCE.findall(reply.message.text.strip())
    return "".join(sentences[:-1] if reply.cut_short and len(sentences) > 1 else sentences).strip()


def fenced(code: str, language: str = "python") -> str:
    return f"```{language}\n{code}\n```"


def _is_excused(offer: Offer, error: EvaluationError, text: str, inquiry: Inquiry) -> bool:
    """Prose may show how an error comes about, if it names that error, and may leave names to its reader."""
    # A name that a small model leaves undefined is more often made up than left out.
    if (
        offer.may_be_a_fragment
        and not inquiry.profile.is_guided
        and str(error.__cause__).startswith("NameError")
    ):
        return True
    raised = re.match(r"\w+(Error|Exception)\b", str(error))
    return bool(not offer.is_block and raised and raised[0] in text)


def _block(snippet: Snippet, is_rewrite: bool, examples: Sequence[str], inquiry: Inquiry) -> str:
    if not is_rewrite or not (diff := rewriting.diff_of(snippet.code, inquiry.subject)):
        return fenced(snippet.code)
    found = rewriting.compare(snippet.code, examples, inquiry.bench)
    # A refactoring must keep the results. The mending of a fault is meant to change them.
    if (
        found.difference
        and route_of(inquiry.question, inquiry.subject, inquiry.bench.sketch).kind == "rewrite"
    ):
        raise EvaluationError(found.difference)
    named = ", ".join(map(rewriting.named, found.same))
    tested = f"Both versions give the same result for {named}." if named else UNCOMPARED
    # A diff would show the source, and an explanation goes back to the model with the next question.
    shown = fenced(snippet.code) if inquiry.bench.structure_only else fenced(diff, "diff")
    return f"{shown}\n{found.difference or tested}"


def _quotable(inquiry: Inquiry) -> str:
    read = [step.output for step in inquiry.steps if step.tool in _READING_TOOLS and not step.failed]
    own = [inquiry.bench.browse("obj")] if is_code_subject(inquiry.subject) else []
    return "\n".join([*read, *own])
