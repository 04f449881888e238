"""Telling a question about what code does from a question about data."""

import re

from semobj.objects.kinds import is_code
from semobj.source.navigation.codebase import Codebase
from semobj.source.navigation.live import definition_of, unwrapped

_DONE = r"\w+ed|set|made|done|built|sent|written|chosen|thrown|read|cut|kept|lost|hidden|shown"
# Of code, these ask for a place in it.
_ABOUT_BEHAVIOUR = re.compile(
    rf"""\b(?: where\ (?:does|do|did)\b | where\ (?:is|are)\b.*\b(?:{_DONE})\b
      | how\ (?:does|do|is|are)\ (?!(?:i|we|one)\b).*\b(?:get|reach|end\ up|become|decide|choose|pick)s?\b
      | what\ (?:decides|stops|keeps|prevents|triggers|sets|makes) | who\ (?:sets|changes|raises|adds)
    )\b""",
    re.VERBOSE,
)
# Of any other object, "where does Ann live?" asks for data, so the question must speak of code.
_ABOUT_CODE = re.compile(
    r"""\b(?: (?:where|how)\b.*\bin\ (?:the|your|its)\ (?:code|source)
      | (?:which|what)\ (?:code|function|method|line\ of\ code)\ (?:\w+s|is\ responsible)
      | where\ (?:is|are)\b.*\b(?:implemented|computed|calculated|validated)
      | where\ (?:does|do)\b.*\bget\ (?:computed|calculated|validated)
      | (?:give|take|show)\ me\ (?:on\ )?a\ (?:code\ |guided\ )?tour | walk\ me\ through\ the\ code
    )\b""",
    re.VERBOSE,
)


def calls_for_tour(question: str, subject: object) -> bool:
    """Tell whether an English question asks where or how something happens in the subject's source."""
    text = " ".join(question[:500].lower().split())
    is_about_code = _ABOUT_CODE.search(text) or (
        is_code(unwrapped(subject)) and _ABOUT_BEHAVIOUR.search(text)
    )
    return bool(is_about_code and definition_of(subject, Codebase()))
