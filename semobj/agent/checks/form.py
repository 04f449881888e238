"""Whether a value has the form that the question asks for: a count, a name, a moment, or yes or no."""

import ast
import datetime
import difflib
import numbers
import re
from collections.abc import Iterator
from typing import Any, Literal

from semobj.objects import words
from semobj.objects.kinds import is_a, is_code, is_missing, is_scalar
from semobj.objects.sketch import Sketch
from semobj.objects.state import fields_of
from semobj.tools.code import Code, Finding

Form = Literal["count", "amount", "thing", "things", "moment", "truth"]

# "by" groups in "sales by region", and does not in "sales by 'Ann'" or "written by Ann Lee".
_SEVERAL = r"\b(per|each|every|grouped|breakdown|distribution|top \d+|respectively)\b|(?<!ed) by [a-z]+$"
_FEW = r"(\d\d?|two|three|four|five|six|seven|eight|nine|ten)"
_NO_SUPERLATIVES = "request|interest|manifest|digest|guest|forest|suggest|pytest|unittest"
_SUPERLATIVE = rf"\b(?<!at )(?!{_NO_SUPERLATIVES})(most|least|best|worst|top|\w{{3,}}est)\b"
_FORMS: tuple[tuple[Form, str], ...] = (
    ("things", rf"^(which|what|show|give)( me| are| were)?( the)?( top)? {_FEW} "),
    ("things", r"^(list|names of|all)\b|^(which|what) (\w+ )?\w+[^su]s (are|have|were|do)\b"),
    ("thing", rf"^(which|who|whose)\b|^\w+( \w+)? (with|having) (the )?{_SUPERLATIVE}"),
    ("amount", r"^how many ((milli)?seconds|minutes|hours|(kilo)?(grams|met(re|er)s)|kg|km|\w*bytes)\b"),
    (
        "count",
        r"\bhow many$|^(\w+ )?how (many|often)\b|^(the |total )?(number|num|no) of\b|^count\b|^\w+ count\b",
    ),
    ("amount", r"^how (much|long|big|old|far|high|large|wide|heavy)\b"),
    ("amount", r"^(what (is|s|was) )?(the )?(\w+ )?(total|sum|combined|average|avg|mean|median)\b"),
    ("moment", r"^when\b|^(what|which) (date|time)\b"),
    ("truth", r"^(is|are|was|were|does|do|did|has|have|can)\b(?!.* or )(?! you\b)"),
)
_IN_TIME = re.compile(r"\b(latest|newest|earliest|oldest|youngest|most recent\w*|when .* (last|first))\b")
_DISTINCT = ("different", "distinct", "unique", "uniq")
_A_NAME = re.compile(r"^(what('s| is) )?(the )?name of\b|\b(called|in words)\W*$", re.IGNORECASE)
_TALLIES = ("len", "sum", "count", "mean", "nunique")


def form_of(question: str) -> Form | None:
    """Tell which form the question's opening words ask for, if they do."""
    text = " ".join(words.split(question))
    form = next((form for form, pattern in _FORMS if re.search(pattern, text)), None)
    if re.search(r" and (what|when|who|which|how|where) ", text):  # two questions in one
        return None
    return None if form in ("count", "amount") and asks_per_group(question) else form


def asks_for_extreme(question: str) -> bool:
    return bool(re.search(_SUPERLATIVE, " ".join(words.split(question))))


def asks_for_extreme_in_time(question: str) -> bool:
    return bool(_IN_TIME.search(" ".join(words.split(question))))


def asks_for_top(question: str) -> bool:
    """Tell whether the question wants the first few of a ranking."""
    text = " ".join(words.split(question))
    return asks_for_extreme(question) and bool(re.search(rf"\b(the|top|which|what) {_FEW} ", text))


def asks_for_distinct(question: str) -> bool:
    return any(difflib.get_close_matches(word, _DISTINCT, 1, 0.9) for word in words.split(question))


def asks_per_group(question: str) -> bool:
    return bool(re.search(_SEVERAL, question.strip(" ?.!\n")))


def check_form(value: Any, code: Code, question: str, sketch: Sketch) -> Iterator[Finding]:
    form = form_of(question)
    kind = type(value).__name__
    if is_code(value) and not isinstance(value, type) and form != "thing":
        yield Finding(f"The result is a {kind} that was never called.")
    elif is_missing(value):
        if not _is_lookup(code.origin(code.result)) or value is not None:
            yield Finding(
                f"The result is {value!r}, so the program found nothing. Its last line is the answer."
            )
    elif wrapped := _unwrapping(value, question, code, sketch):
        yield Finding(
            f"The result is a {kind} around the answer; take {wrapped.format('it')}.",
            code.with_result(wrapped),
        )
    elif type(value) is str and (cell := _cell_of_a_letter(code, value, question)):
        yield Finding("That is only the first letter of the cell.", code.replaced(cell))
    elif form == "count" and not _is_number(value):
        fix = code.with_result("len({})") if _is_countable(value) else None
        yield Finding(f"The question asks how many, and the result is a {kind}.", fix)
    elif form == "amount" and not _is_number(value) and not isinstance(value, datetime.timedelta):
        yield Finding(f"The question asks for an amount, and the result is a {kind}.")
    elif _is_number(value) and form is None and _A_NAME.search(question):
        yield Finding("The question asks for a name, and the result is a number.")
    elif form is None and _is_number(value) and _is_bare_count(code) and _names_things(question):
        yield Finding("The question does not ask how many, and the result is a count.")
    elif form == "truth" and not _is_truth(value):
        yield Finding(f"The question asks yes or no, and the result is a {kind}.")
    elif form == "moment" and _is_number(value) and value > 1e8:
        seconds = "{} / 1000" if value > 1e11 else "{}"
        fix = (
            code.with_result(f"datetime.fromtimestamp({seconds}, UTC)")
            if "import datetime" not in code.text
            else None
        )
        yield Finding("The question asks when, and the result is a raw timestamp.", fix)
    elif form == "moment" and not is_scalar(value) and type(value) not in (tuple, list):
        fields = value if type(value) is dict else fields_of(value)
        times = [name for name, field in fields.items() if isinstance(field, datetime.date)]
        step = ("{{}}[{!r}]" if type(value) is dict else "{{}}.{}").format(*times) if len(times) == 1 else ""
        yield Finding(f"The question asks when, and the result is a {kind}.", step and code.with_result(step))
    elif form in ("thing", "things") and (_is_truth(value) or (_is_number(value) and _is_tally(code))):
        yield Finding("The question asks which one, and the result is a measure of it.")
    elif (
        type(value) is str
        and value[:1].isalpha()
        and _is_unkeyed_extreme(code)
        and "alphabet" not in question
    ):
        fix = _ranking_by_its_test(code) if asks_for_extreme(question) else None
        yield Finding("Without key=, max and min pick text by the alphabet.", fix)
    elif (
        form == "thing" and is_a(value, "pandas.Series", "pandas.DataFrame") and not _asks_for_rows(question)
    ):
        yield Finding("The question asks which one; give the cell that names it, not whole rows.")


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Number) and not isinstance(value, bool)


def _is_countable(value: Any) -> bool:
    """Numbers, or a single row, may themselves hold the amount that was asked for."""
    if is_a(value, "pandas.DataFrame"):
        return len(value) > 1 and value.shape[1] > 1
    return isinstance(value, list | set) and not any(
        _is_number(item) or type(item) is tuple for item in value
    )


def _is_truth(value: object) -> bool:
    return isinstance(value, bool) or is_a(value, "numpy.bool")


def _is_lookup(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Attribute | ast.Subscript) and not any(
        isinstance(n, ast.Call) for n in ast.walk(node)
    )


def _cell_of_a_letter(code: Code, value: str, question: str) -> tuple[ast.expr, str] | None:
    """Catch `fetchone()[0][0]`, which takes one row for a list of rows."""
    text = ast.unparse(code.result) if code.result else ""
    is_slip = len(value) == 1 and text.endswith(".fetchone()[0][0]")
    if code.result and is_slip and not re.search("letter|initial|char|digit", question, re.IGNORECASE):
        return code.result, text.removesuffix("[0]")
    return None


def _is_tally(code: Code) -> bool:
    match code.origin(code.result):
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), _, keywords):
            return name in _TALLIES or (name in ("max", "min") and not keywords)
    return False


def _is_bare_count(code: Code) -> bool:
    steps = [ast.unparse(step) for step in code.nodes(ast.AugAssign)]
    result = code.result and ast.unparse(code.result)
    return steps == [f"{result} += 1"]


def _names_things(question: str) -> bool:
    """Tell whether the question is only a plural with what narrows it, as in "keepers of the otters"."""
    found = re.match(r"(the )?\w+[^su]s (of|with|for|that|\w+ing) ", " ".join(words.split(question)))
    return bool(found) and words.stems(question).isdisjoint(words.stems("count number many total times"))


def _is_unkeyed_extreme(code: Code) -> bool:
    match code.origin(code.result):
        case ast.Call(ast.Name("max" | "min"), [_], []):
            return True
    return False


def _ranking_by_its_test(code: Code) -> str | None:
    """Mend `max(x.name for x in xs if size(x) > 0)`, which has the measure where the filter goes."""
    match code.result:
        case ast.Call(
            ast.Name(pick),
            [ast.GeneratorExp(_, [ast.comprehension(ast.Name(member), source, [ast.Compare() as test])])],
        ) if ast.unparse(test).endswith(") > 0"):
            ranking = f"{pick}({ast.unparse(source)}, key=lambda {member}: {ast.unparse(test.left)})"
            return code.replaced((code.result, ranking))
    return None


def _asks_for_rows(question: str) -> bool:
    return not words.stems(question).isdisjoint(words.stems("row record entry line"))


def _unwrapping(value: Any, question: str, code: Code, sketch: Sketch) -> str | None:
    """Say how to take the answer out of a row, a one-item list or a ranking's (item, score) pair."""
    form = form_of(question)
    chooses = form in ("thing", None) and asks_for_extreme(question) and " and " not in question
    if is_a(value, "sqlite3.Cursor"):
        return "{}.fetchall()"
    if isinstance(code.result, ast.List) and len(value) == 1 and type(value[0]) is list:
        return "{}[0]"
    if "sqlite3.Connection" in sketch.classes:
        if type(value) is tuple and len(value) == 1:
            return "{}[0]"
        if type(value) is list and value and all(type(row) is tuple and len(row) == 1 for row in value):
            return "[row[0] for row in {}]"
    if form in ("count", "amount", "thing", "moment") and is_a(value, "pandas.Series") and len(value) == 1:
        return "{}.iloc[0]" if form != "thing" or not _is_number(value.iloc[0]) else None
    if form in ("count", "amount") and type(value) is list and len(value) == 1 and _is_number(value[0]):
        return "{}[0]"
    if chooses and re.search(r"most_common|\.items\(\)|\.degree|ORDER BY", code.text):
        pair = value[0] if type(value) is list and len(value) == 1 else value
        if type(pair) is tuple and len(pair) == 2 and _is_number(pair[1]) and not _is_number(pair[0]):
            return "{}[0]"
    return None
