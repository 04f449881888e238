"""Telling what kind of answer a question's words ask for. Whatever is in doubt asks for data."""

import re
from dataclasses import dataclass
from typing import Literal

from semobj.agent.checks.form import asks_for_extreme, form_of
from semobj.agent.question import Question
from semobj.objects import words
from semobj.objects.sketch import Sketch
from semobj.source.dossier import is_code_subject
from semobj.tools.snippets import function_of
from semobj.tours.questions import calls_for_tour

Kind = Literal["data", "meaning", "ways", "rewrite", "selection", "summary", "tour", "plot"]

_COURTESY = r"^((please|so|and|ok|okay|now|hey|hi|(can|could|would) you|tell me(?! about))\b[ ,]*)+"
_SELF = r"(you|yourself|this|it|(this|the|your) (object|code|class|function|method|module))"
_MEANING = (
    r"^what (do|does|did) .+(?<! a)(?<! the) (mean|stand for|signify|represent)\b",
    r"^what is the (meaning|purpose|point) of\b|^what (is|are) (\S+ ){1,3}(used|good) for$",
    rf"^(explain|describe|introduce)\b|^tell me about {_SELF}$|^(who|what) (are you|is this)( for)?$",
    rf"^what (can|do|does) {_SELF} do$|^what can i do with\b|^how (do|does) .+ work$",
    r"^what (do|does) (the )?(\w+ (method|function|option|flag|parameter)|\w*[._`(]\S*) do$",
    r"^how (do you|(is|are) .+) (compute|calculate|store|represent|implement|encode)e?d?\b",
)
_MAKE_UP = (
    r"(?:what|which) (attributes|properties) (?:are (?:there )?in|do|does) (?:you|it|this(?: \w+)?)(?: have)?"
)
_ABOUT_CODE = (
    r"^(why|how come)\b|^what (went wrong|happened|is (going on|happening|wrong)|caused)\b",
    r"^what (do|does) .+ do\b|^what (is|are) .+ for$|^how (do|does)\b(?! (i|we)\b)",
    r"^where (do|does|did) .+ come from$|^where .*\btime\b|^(is|are) there (a|any) (bug|problem)",
    r"\b(responsibilit\w+|responsible for$|collaborat\w+|bottlenecks?|purpose)\b",
    r"^summari[sz]e|^what should\b",
    r"(^|[,.;:!?-] |\b(and|so|please|you) )(fix|mend|repair|correct|debug)\b",
    r"^(this|it|you)( \w+)? ((is|are|looks?|seems?) (wrong|broken|buggy)|do(es)?( not|n.t) work)\b",
    r"^(how (do|can|could|should|would) (i|we)|how to) (fix|avoid|prevent|solve|speed|make .* faster)\b",
)
_WAYS = (
    r"^(how (do|can|could|should|would) (i|we|one)|(show me )?how to)\b(?! (get|go|drive|travel) from\b)",
    r"^(give|show|list|suggest|name|what are|(is|are) there|any|another|\w+(?= ways))\b.{,25}\bways? to\b",
    r"^(give|show|write)\b.{,20}\b(snippets?|code examples?|examples? of (how|using|calling))\b",
)
_REWRITE = (
    r"\b(refactor\w*|rewrite|simplify|clean up|tidy)\b",
    r"\bmake \w+( \w+)? (shorter|simpler|clearer|faster|more \w+)",
)
_SELECTION = re.compile(
    r"(?:(?P<counts>how many|number of|count)|which|what|list|find|show(?: me)?|give me|only|just)? ?"
    r"(?:all )?(?:the |your )?(?P<items>(?:\S+ ){1,8}?)(?:that |which )?(?:are |is )?"
    r"(?P<criterion>(?:about|related to|relate to|concerning|have to do with|sounds?|seems?|looks? like"
    r"|deal(?:ing)? with|discuss(?:ing)?|(?:talk|complain)(?:ing)? about) (?P<topic>.+))"
)
_NO_TOPIC = (
    r"^(to|the same|as|half|twice|an? (hour|day|week|month|year))\b|^[$€£]?\d"
    r"|\b(and|but) (have|has|are|is|were|was|not)\b"
)
_SUMMARY = re.compile(
    r"(?:summari[sz]e|(?:give me |write )?(?:an? )?(?:\w+ )?(?:summary|overview|gist) of"
    r"|what are the (?:main|common) (?:themes|topics) (?:of|in)|what are(?= .* about$))"
    r"(?P<items>.*?)(?: about)?"
)
_PLOT = re.compile(
    r"(?:(?:plot|chart|draw|visuali[sz]e)\b|(?:(?:show|give|make|draw)(?: me)? )?(?:an? )?"
    r"(?:histogram|(?:bar|line|pie|scatter) ?(?:chart|plot|graph)|(?:plot|chart) of)\b)"
    r"(?: an? (?:\w+ )?(?:histogram|chart|plot|graph))?(?: of| for| showing)? (?P<items>.+?)"
    r"(?: as an? (?:\w+ )?(?:histogram|chart|plot|graph))?"
)
EARLIER = frozenset({"those", "these", "them", "ones"})


@dataclass(frozen=True)
class Route:
    kind: Kind
    items: str = ""
    """The words that name what to read or draw."""
    criterion: str = ""
    """What a chosen item must be, as in "about the weather"."""
    counts: bool = False

    @property
    def is_in_words(self) -> bool:
        return self.kind in ("meaning", "ways", "rewrite", "summary", "tour")


def route_of(question: Question, subject: object, sketch: Sketch) -> Route:
    spoken = re.sub(r"\bwhat['\u2019]?s\b", "what is", " ".join(question.text.split()), flags=re.IGNORECASE)
    spoken = (
        re.sub(_COURTESY, "", spoken, flags=re.IGNORECASE).rstrip("?!. ").removesuffix(" please").rstrip(",")
    )
    text, is_code = spoken.lower(), is_code_subject(subject)

    def says(*patterns: str) -> bool:
        return any(re.search(pattern, text) for pattern in patterns)

    def items_of(found: re.Match[str]) -> str:
        return (spoken[slice(*found.span("items"))] if len(spoken) == len(text) else found["items"]).strip()

    if question.is_command:
        return Route("data")
    if not is_code and (found := _SELECTION.fullmatch(text)) and _is_judgement(found, sketch):
        return Route("selection", items_of(found), found["criterion"], bool(found["counts"]))
    if not question.takes_words or form_of(text) in ("count", "moment"):
        return Route("data")
    if calls_for_tour(question.text, subject):
        return Route("tour")
    if function_of(subject) and says(*_REWRITE):
        return Route("rewrite")
    # "What does Ann do?" asks for data, unless `Ann` is a member.
    named = re.fullmatch(r"what (?:do|does) (\w+) do", text)
    if says(*_MEANING) or (named and named[1] in dir(type(subject))) or (is_code and says(*_ABOUT_CODE)):
        return Route("meaning")
    if not is_code and (found := re.fullmatch(_MAKE_UP, text)) and not _is_recorded(found[1], sketch):
        return Route("meaning")
    if says(*_WAYS) and not re.search(r"\b(\w+est|best) ways?\b", text):
        return Route("ways")
    if (found := _SUMMARY.fullmatch(text)) and not says(r"\b(by|per)\b"):
        return Route("summary", items_of(found))
    # A "plot" or a "chart" may be what the data is about.
    is_data_word = any(
        words.stems(field.name) & words.stems(text.partition(" ")[0]) for field in sketch.fields
    )
    if (found := _PLOT.fullmatch(text)) and not is_data_word:
        return Route("plot", items_of(found))
    return Route("data")


def _is_recorded(word: str, sketch: Sketch) -> bool:
    """Tell whether the subject is data with a field of that name, as an XML element has its `attrib`."""
    is_table = any(
        name.startswith(("builtins.dict", "pandas.", "polars.", "sqlite3.")) for name in sketch.classes
    )
    return is_table or f".{word[:4]}" in sketch.text or f"'{word[:4]}" in sketch.text


def _is_judgement(found: re.Match[str], sketch: Sketch) -> bool:
    """Tell a topic that takes reading from a rough amount, a recorded value, or part of a calculation."""
    items, topic = found["items"].split(), found["topic"]
    is_several = items[0] not in ("tell", "who", "how", "what", "is", "are", "do", "does") and any(
        word in EARLIER or (words.singular(word) != word and word not in words.FILLER) for word in items
    )
    is_plain = (
        not asks_for_extreme(found["items"]) and form_of(found["items"]) != "amount" and "not" not in items
    )
    is_recorded = any(one.part == "whole" and one.phrase.lower() in topic for one in sketch.mentions)
    return is_several and is_plain and not is_recorded and not re.search(_NO_TOPIC, topic)
