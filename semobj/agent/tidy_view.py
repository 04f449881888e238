"""Letting a small model see untidy columns as tidy. Its program then begins by making them so."""

import re

from semobj.objects.sketch import Field, Sketch
from semobj.tools.completion import with_definitions

_ABOUT_THE_TEXT = re.compile(
    r"spel+(ing|ed|t)|(upper|lower)[- ]?case|capital|space"
    r"|\braw\b|written|typed|format|n/a|invalid|pars(e|able)",
    re.IGNORECASE,
)


def _tidied(sketch: Sketch) -> list[Field]:
    return [] if _ABOUT_THE_TEXT.search(sketch.question) else [one for one in sketch.fields if one.tidying]


def tidy_text(text: str, sketch: Sketch) -> str:
    """Return the sketch, or notes on it, as they read after tidying."""
    for field in _tidied(sketch):
        text = text.replace(f"{field.code}  # {field.note}", f"{field.code}  # {field.tidy_note}")
        for mention in sketch.mentions:
            if field.code in mention.places:
                text = text.replace(
                    " and ".join(map(repr, mention.spellings)), repr(mention.spellings[0].strip())
                )
    return text


def with_tidying(code: str, sketch: Sketch) -> str:
    """Begin a program by tidying the columns that it reads."""
    read = [field for field in _tidied(sketch) if re.search(rf"\W{re.escape(field.name)}(?!\w)", code)]
    return with_definitions(code, [field.tidying for field in read if field.tidying not in code])
