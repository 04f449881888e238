"""How well a small model's program fits the words of the question.

A wrong program tends to pass over words of the question, or to filter on a value that nobody named. No such
sign is enough for a doubt, so each scales the program's vote. The factors come from a logistic regression on
the development cases.
"""

import ast
import difflib
import re
from collections.abc import Collection, Iterator

from semobj.agent.checks.form import asks_for_extreme
from semobj.objects import words
from semobj.objects.grounding import normal
from semobj.objects.sketch import Sketch
from semobj.objects.units import is_unit
from semobj.tools.code import Code
from semobj.tools.completion import as_written

_FOR_EACH_WORD_PASSED_OVER = 0.75
_MOST_WORDS_COUNTED = 4
_FOR_A_GUESSED_VALUE = 0.4
_FOR_A_NAMED_VALUE = 1.6
_FOR_A_RANKING = 1.5

_OPERATIONS = words.stems(
    "count number num total sum combined average avg mean median max min maximum minimum name value often "
    "different distinct unique first last top include including mention contain"
)
_MATCHERS = ("isin", "contains", "startswith", "endswith")


def fit_of(program: str, question: str, sketch: Sketch) -> float:
    """Return the factor for the vote of a program that ran."""
    written = as_written(program, sketch)
    passed_over = min(len(_passed_over(written, question, sketch)), _MOST_WORDS_COUNTED)
    named = [one.spellings[0] for one in sketch.mentions if one.certain] + re.findall(r"'([^']+)'", question)
    return (
        _FOR_EACH_WORD_PASSED_OVER**passed_over
        * (_FOR_A_GUESSED_VALUE if _guesses(Code(program), written, question, sketch) else 1)
        * (_FOR_A_NAMED_VALUE if any(normal(value) in normal(written) for value in named) else 1)
        * (_FOR_A_RANKING if asks_for_extreme(question) else 1)
    )


def _passed_over(written: str, question: str, sketch: Sketch) -> set[str]:
    """Find the question's words that are not in the program, and name no operation, value or record."""
    about_the_subject = [sketch.text[:60].partition("\n")[0], *(loop.variable for loop in sketch.loops)]
    explained = _OPERATIONS | words.stems(
        " ".join([*about_the_subject, *(mention.phrase for mention in sketch.mentions)])
    )
    asked = [
        word
        for word in words.split(question)
        if word.isalpha() and len(word) > 1 and not is_unit(word) and not asks_for_extreme(word)
    ]
    used = words.stems(written)
    return {stem for stem in words.stems(" ".join(asked)) - explained if not _is_like_one(stem, used)}


def _guesses(code: Code, written: str, question: str, sketch: Sketch) -> bool:
    """Tell whether the program filters on a value that does not come from the question."""
    asked, spellings = words.stems(question), {one for named in sketch.mentions for one in named.spellings}
    return any(
        str(value) in written  # and not in a definition that semobj added
        and value not in spellings
        and normal(str(value)) not in normal(question)
        and not any(_is_like_one(stem, asked) for stem in words.stems(str(value)))
        for value in _filter_values(code)
    )


def _filter_values(code: Code) -> Iterator[str | int]:
    for node in ast.walk(code.tree):
        match node:
            # A question gives a month or a weekday by its name.
            case ast.Compare(left, _, others) if not re.search(r"month|week", ast.unparse(left)):
                sides = [left, *others]
            case ast.Call(ast.Attribute(attr=name), sides) if name in _MATCHERS:
                pass
            case _:
                continue
        for side in sides:
            for one in side.elts if isinstance(side, ast.List | ast.Tuple | ast.Set) else [side]:
                if isinstance(one, ast.Constant) and isinstance(one.value, str | int):
                    yield from [one.value] if one.value and one.value is not True else []


def _is_like_one(stem: str, others: Collection[str]) -> bool:
    """Allow for an abbreviation, or a slip of the pen."""
    shortened = (other.startswith(stem) or stem.startswith(other) for other in others if len(other) > 2)
    is_shortened = len(stem) > 2 and any(shortened)
    return is_shortened or bool(difflib.get_close_matches(stem, others, 1, 0.8))
