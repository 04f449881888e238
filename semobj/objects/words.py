"""Comparing the words of a question with the names in a program."""

import keyword
import re

_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z]|\d+")

FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about all an and any are as at be been by can did do does each for from get give got had has
        have here how i if in into is it its list many me most much my no not of on one only or our out per
        s show so t tell than that the their them there these they this those to up us was we were what
        whats when where which who whose why with you your""",
    )
)


def split(text: str) -> list[str]:
    """Return the lower-case words of prose, camelCase or snake_case."""
    return [word.lower() for word in _WORD.findall(text)]


def stem(word: str) -> str:
    """Cut a common English ending, so that forms of one word compare equal."""
    word = singular(word)
    for ending in ("ing", "ed", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
            break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def stems(text: str) -> set[str]:
    """Return the stems of the words that carry meaning."""
    return {stem(word) for word in split(text) if word not in FILLER}


def singular(word: str) -> str:
    if word.endswith("children"):
        return word.removesuffix("ren")
    if word.endswith("lves"):
        return word[:-3] + "f"
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-1] if len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "us")) else word


def plural(word: str) -> str:
    if word.endswith("lf"):
        return word[:-1] + "ves"
    if word.endswith(("s", "x", "ch", "sh")):
        return word + "es"
    return word[:-1] + "ies" if re.search("[^aeiou]y$", word) else word + "s"


def identifier(text: str) -> str:
    """Make a snake_case variable name of any text."""
    name = "_".join(split(text))[:30]
    return name if name.isidentifier() and not keyword.iskeyword(name) else "item"
