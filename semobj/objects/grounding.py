"""Finding a question's words among the values that an object really holds."""

import difflib
import enum
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from semobj.objects import words
from semobj.objects.outline import MINOR, Line

_TOKEN = re.compile(r"""[^\s,;?!"'()\[\]=]+""")
_WORD = re.compile(r"[^\W_]+")
_QUOTED = re.compile(r"""(?<!\w)['"]([^'"]+)['"](?!\w)""")
_LONGEST_PHRASE = 5
_LONGEST_VALUE = 80

_Known = dict[str, tuple[dict[str, None], dict[str, int]]]
"""Each value in its normal form, with its spellings, and how often each place has it."""


@dataclass(frozen=True)
class Mention:
    """Some words of the question that are a value of the object."""

    phrase: str
    spellings: tuple[str, ...]
    """The value as the object holds it, in each of the ways that it is written there."""
    places: tuple[str, ...]
    certain: bool
    """False when the words could as well be ordinary prose, or only resemble the value."""
    part: Literal["whole", "start", "some", "inside"] = "whole"
    """Where in the values the words stand. Unless they are all of it, `spellings` has one example."""


def normal(text: str) -> str:
    """Reduce text to what a person would count as the same value."""
    return " ".join(_WORD.findall(text.casefold()))


def find_mentions(question: str, lines: Iterable[Line]) -> list[Mention]:
    """Return the question's phrases that are values, longest first and none inside another."""
    lines = [line for line in lines if line.rank < MINOR]
    known = _known_values(lines, {word[0] for word in normal(question).split()})
    names = {stem for line in lines for stem in words.stems(line.name)}
    tables = {words.stem(found[1]) for line in lines if (found := re.fullmatch(r"(\w+)\.\w+", line.code))}
    tokens = [token.rstrip(".:") for token in _TOKEN.findall(question)]
    mentions, taken = [], set[int]()
    for length in range(_LONGEST_PHRASE, 0, -1):
        for start in range(len(tokens) - length + 1):
            span = range(start, start + length)
            phrase = " ".join(tokens[start : start + length])
            key = normal(phrase)
            if taken.intersection(span) or len(key) < 2 or (key in words.FILLER and not phrase.isupper()):
                continue
            is_name = words.stems(phrase) <= names
            key = key if key in known or length != 2 else _surname_first(key, known) or key
            match = key if key in known else None if is_name or length > 2 else _near(key, known)
            if match:
                taken.update(span)
                spellings, places = known[match]
                certain = not is_name and _squashed(match) == _squashed(key)
                mentions.append(Mention(phrase, tuple(spellings)[:4], _likeliest(places, question), certain))
    mentions += _quoted_parts(question, known, {normal(mention.phrase) for mention in mentions})
    taken.update(place for place, token in enumerate(tokens) if any(token == one.phrase for one in mentions))
    starts = {words.stem(key.partition(" ")[0]): key for key in reversed(known) if " " in key}
    for position, token in enumerate(tokens):
        word = words.stem(token.casefold())
        is_plain = position in taken or len(token) < 4 or token.casefold() in words.FILLER or word in names
        if not is_plain and word not in tables and token.isalpha() and word in starts:
            spellings, places = known[starts[word]]
            place = next(iter(places))
            inside = any(f" {token.casefold()}" in key and place in found[1] for key, found in known.items())
            mentions.append(
                Mention(token, tuple(spellings)[:1], (place,), False, "inside" if inside else "start")
            )
    return mentions


def _surname_first(key: str, known: _Known) -> str | None:
    turned = " ".join(reversed(key.split()))
    return turned if turned in known and any(text[0].isupper() for text in known[turned][0]) else None


def _likeliest(places: Mapping[str, int], question: str) -> tuple[str, ...]:
    """Of many places, prefer those that the question speaks of, and then those that have the value often."""
    if len(places) <= 2:
        return tuple(places)
    asked = words.stems(question)
    return tuple(sorted(places, key=lambda place: (-len(asked & words.stems(place)), -places[place]))[:3])


def _quoted_parts(question: str, known: _Known, found: set[str]) -> Iterator[Mention]:
    """Find quoted words that are no value themselves, but part of some values of one field."""
    for phrase in _QUOTED.findall(question):
        if (key := normal(phrase)) and key not in found:
            holders = [one for value, one in known.items() if f" {key} " in f" {value} "]
            if len(places := {place for _, places in holders for place in places}) == 1:
                example = min((text for spellings, _ in holders for text in spellings), key=len)
                yield Mention(phrase, (example,), tuple(places), False, "some")


def _known_values(lines: Sequence[Line], initials: set[str]) -> _Known:
    """Index the values with their spellings and places. Only one with a word that starts right can match."""
    known: _Known = {}
    for line in lines:
        kinds = {cls for cls in set(map(type, line.values)) if issubclass(cls, str | enum.Enum)}
        held: list[Any] = [value for value in line.values if type(value) in kinds] if kinds else []
        texts = held if kinds == {str} else [v.name if isinstance(v, enum.Enum) else v for v in held]
        for text, count in Counter(texts).most_common():
            may_match = not text.isalnum() or text.casefold()[0] in initials
            if text and len(text) <= _LONGEST_VALUE and may_match:
                spellings, places = known.setdefault(normal(text), ({}, {}))
                spellings[text], places[line.code] = None, places.get(line.code, 0) + count
    return known


def _squashed(key: str) -> str:
    return words.stem(key.replace(" ", ""))


def _near(key: str, known: Iterable[str]) -> str | None:
    """Find the value that the words are another form of, or a slip of the pen for."""
    if len(key) < 4 or any(char.isdigit() for char in key):
        return None
    alike = [value for value in known if value[:1] == key[0] and abs(len(value) - len(key)) <= 3]
    forms = [value for value in alike if _squashed(value) == _squashed(key)]
    return next(iter(forms or difflib.get_close_matches(key, alike, 1, 0.85)), None)
