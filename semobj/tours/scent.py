"""How strongly code smells of a question: the words that they share, with rare ones counting most."""

import builtins
import functools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from semobj.objects import words

_IDENTIFIER = re.compile(r"\w+")
# What a question says in order to ask, and what any code says in order to be code.
_EMPTY = words.stems(
    """actually after again also although always back because become becomes before being but cls code come
    decide def done end ends even ever exactly gets goes going gone happen happens instead just know
    made make makes never now off once own place rather really return same seem self should some still such
    than then thing turn turned turns use used very want way will work works would yet"""
)
_FILLER = words.FILLER - {"list"}
_VERBATIM = re.compile(r"\S*(?:[_%&#=$/\\{}<>\d]|\w[-.:]\w|[a-z][A-Z]|[A-Z]{2}|--|\.\.)\S*")


@functools.lru_cache(maxsize=65_536)
def _terms_of(identifier: str) -> tuple[str, ...]:
    if identifier.endswith("Error") and hasattr(builtins, identifier):
        return (identifier.lower(),)  # A `KeyError` says little about keys.
    parts = [part for part in words.split(identifier) if part not in _FILLER]
    stems = (re.sub(r"(?<=\w{3})our|(?<=\w{3})is$", _american, words.stem(part)) for part in parts)
    return tuple(stem for stem in stems if stem not in _EMPTY and len(stem) > 1)


def _american(ending: re.Match[str]) -> str:
    return "or" if ending[0] == "our" else "iz"


def terms(text: str) -> Counter[str]:
    """Count the stems of the words in prose or code."""
    return Counter(term for identifier in _IDENTIFIER.findall(text) for term in _terms_of(identifier))


def verbatim(question: str) -> list[str]:
    """Return what a question quotes from a program or its output, such as `Content-Type` or `%Y`."""
    quoted = [
        *re.findall(r"(?<!\w)[\"'`]([^\"'`]{2,60})[\"'`](?!\w)", question),
        *_VERBATIM.findall(question),
    ]
    trimmed = (re.sub(r"(?<=\w)[.]$|\(\)$", "", one.strip("\"'`,;?!")) for one in quoted)
    return list(dict.fromkeys(one.lower() for one in trimmed if len(one) > 1))


@functools.lru_cache(maxsize=65_536)
def _likeness(wanted: str, term: str) -> float:
    """Programmers shorten words and run them together, so a part of a word counts for a part."""
    if wanted == term:
        return 1.0
    short, long = sorted((wanted, term), key=len)
    if long.startswith(short) and len(short) >= 3:
        return 0.7 if len(short) > 3 else 0.3
    return 0.5 if len(wanted) >= 4 and wanted in term else 0.0


class Scent:
    """Some wanted terms, weighed by how few of the documents have them."""

    def __init__(self, wanted: Iterable[str], documents: Collection[Collection[str]]) -> None:
        vocabulary = set[str]().union(*documents)
        self._forms: dict[str, dict[str, float]] = {}
        self._rarity: dict[str, float] = {}
        for one in wanted:
            near = (term for term in vocabulary if term[:3] == one[:3] or one in term)
            self._forms[one] = forms = {term: share for term in near if (share := _likeness(one, term))}
            strong = {term for term, share in forms.items() if share >= 0.5}
            count = sum(not strong.isdisjoint(document) for document in documents)
            self._rarity[one] = math.log(1 + len(documents) / (count + 2))
        self._wanted_by_form: dict[str, list[str]] = {}
        for one, forms in self._forms.items():
            for term in forms:
                self._wanted_by_form.setdefault(term, []).append(one)

    def of(self, counts: Mapping[str, float], damping: float = 0.0) -> float:
        """Score some counted terms. The more `damping`, the more often a term must occur to count in full."""
        found: dict[str, float] = {}
        for term in counts.keys() & self._wanted_by_form.keys():
            for one in self._wanted_by_form[term]:
                strength = self._forms[one][term] * counts[term] / (counts[term] + damping)
                found[one] = max(found.get(one, 0.0), strength)
        return math.fsum(self._rarity[one] * strength for one, strength in found.items())
