"""What a program spells out: the names that it reads, and the texts and numbers that it looks for."""

import ast
import functools
import hashlib
import re
from collections.abc import Iterator

from semobj.tools.code import Code

_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"|`([^`]*)`")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
_QUERY = re.compile(r"\bselect\b.*\bfrom\b|\w`? ?(==|!=|[<>]=?) ?[\w'\"@]", re.IGNORECASE | re.DOTALL)
_DATE = re.compile(
    r"(\d{4}([-/.]\d\d?){2}|(\d\d?[-/.]){2}\d{4}|(19|20)\d\d-\d\d|\d\d?/(19|20)\d\d)(?=$|[T ]\d\d?:)"
)


def date_in(text: str) -> str:
    """Return the date that a text begins with, if only a time of day follows, and else nothing."""
    return found[0] if (found := _DATE.match(text)) else ""


def is_query(text: str) -> bool:
    """Tell whether a text is itself a program, for SQL or for `DataFrame.query`."""
    return bool(_QUERY.search(text))


def texts_of(code: Code) -> list[str]:
    """Return the program's texts. A query stands for the texts that are quoted in it."""
    found = (_quoted(text) if is_query(text) else [text] for text in code.strings())
    return list(dict.fromkeys(text for texts in found for text in texts))


def numbers_of(code: Code) -> list[float]:
    """Return the program's numbers, with those in its queries."""
    written = [node.value for node in code.nodes(ast.Constant)]
    numbers = [one for one in written if isinstance(one, int | float) and not isinstance(one, bool)]
    return numbers + [one for text in code.strings() if is_query(text) for one in numbers_in(text)]


def numbers_in(text: str) -> list[float]:
    return [float(found) for found in _NUMBER.findall(text)]


def digits_in(text: str) -> list[float]:
    """Return each run of digits as a number, also within a word or a date."""
    return [float(found) for found in re.findall(r"\d+", text)]


@functools.lru_cache(maxsize=256)
def names_of(code: Code) -> frozenset[str]:
    """Return all that could name a field that the program reads."""
    names = {node.attr for node in code.nodes(ast.Attribute)} | {*code.strings(), *texts_of(code)}
    return frozenset(names.union(*(re.findall(r"\w+", text) for text in code.strings() if is_query(text))))


def names_among(expression: str) -> list[str]:
    """Return the names in an expression such as `['unit price']` or `orders.total`."""
    return list(_quoted(expression)) or re.findall(r"\w+", expression)


def compared_texts(code: Code) -> Iterator[str]:
    """Yield the texts that are tested for equality or membership."""
    for node in code.nodes(ast.Compare):
        if isinstance(node.ops[0], ast.Eq | ast.NotEq | ast.In | ast.NotIn):
            for side in (node.left, *node.comparators):
                parts = side.elts if isinstance(side, ast.List | ast.Tuple | ast.Set) else [side]
                constants = (part.value for part in parts if isinstance(part, ast.Constant))
                yield from (value for value in constants if isinstance(value, str))
    yield from (text for query in code.strings() if is_query(query) for text in _quoted(query))


def digest(text: str) -> str:
    """Return enough to tell later whether a text is new, and too little to read it."""
    return hashlib.blake2s(text.encode(errors="backslashreplace"), digest_size=3).hexdigest()


def _quoted(text: str) -> Iterator[str]:
    return ("".join(parts) for parts in _QUOTED.findall(text))
