"""The shapes that a small model's program is held to.

Left alone, such a model rambles, and uses a variable before it has decided what to loop over. Given the
first line of the right kind of loop, it only has to choose fields. Two shapes also make two independent
programs, whose agreement says more than two samples of one.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from semobj.agent.checks.form import (
    asks_for_distinct,
    asks_for_extreme,
    asks_for_extreme_in_time,
    asks_for_top,
    asks_per_group,
    form_of,
)
from semobj.agent.table_shapes import steps_for
from semobj.objects.sketch import Sketch

_RULES = r"""
text ::= [^\n`#;]+
body ::= text ":\n" ("    " text "\n"){1,8}
end ::= "\n```"
"""


@dataclass(frozen=True)
class Shape:
    opening: str = ""
    grammar: str = ""
    free_choices_from: int = 0
    """The first line of the model's own text whose likelihood tells whether the program is right."""


def _shape(opening: str, rule: str, free_choices_from: int = 0) -> Shape:
    return Shape(opening, f"root ::= {rule} end{_RULES}", free_choices_from)


def _lines(rule: str) -> Shape:
    """Make a shape of a rule in which every line has its own line break."""
    return Shape("", f'root ::= {rule} "```"{_RULES}')


FREE = Shape()
_CALLS = "decline len sum max min next mean sorted list set any all str"


def line_for(sketch: Sketch, variables: Iterable[str]) -> Shape:
    """Return the shape of one expression, which starts with a bracket, a common call or a known name."""
    shown = f"{sketch.text}\n{sketch.extra}"
    names = [
        *variables,
        *(name for name in sketch.bindings if re.search(rf"^{name}\b|in {name}\.", shown, re.M)),
        *re.findall(r"^ *([a-z]+)\.\w+\(obj", shown, re.M),
    ]
    starts = [
        *names,
        *(f"{call}(" for call in _CALLS.split()),
        "[",
        "{",
        "(",
        *re.findall(r"imported as (\w+)", sketch.text),
    ]
    return _shape("", f"({' | '.join(map(json.dumps, starts))}) text?")


def _loop(first_line: str, last_line: str) -> Shape:
    return _shape(f"{first_line}\nfor", f"body {last_line}")


_RANKING = _loop("totals = Counter()", '("max" | "min") "(totals" text')
_COUNT = _loop("count = 0", '"count" text?')
_DISTINCT = _loop("found = set()", '"len(found)"')
_AMOUNT = _loop("values = []", '("sum" | "mean" | "median" | "max" | "min") "(values)" text?')
_LIST = _loop("found = []", '"found" text?')
_PICK = _loop("found = []", '("max" | "min") "(found" text')
_GROUPS = _loop("totals = Counter()", '"dict(totals)"')
_THE_ONE = re.compile(r"^(the|which) one\b|\w+est one\b", re.IGNORECASE)
_ANY = _shape("", r'("count = 0\nfor" body "count" | "found = []\nfor" body "found" "[0]"?)', 1)


def loop_for(question: str, sketch: Sketch) -> Shape | None:
    """Return the loop that suits the question's form, if one does and there is something to loop over."""
    if asks_for_top(question):
        return None
    if "pandas.DataFrame" in sketch.classes and (steps := steps_for(question, sketch)):
        return _shape("rows = obj", steps)
    if not any(field.code.startswith("for ") for field in sketch.fields):
        return None
    members = next((loop.variable for loop in sketch.loops if loop.clauses.endswith(" in obj")), None)
    if members and _THE_ONE.search(question) and asks_for_extreme(question):
        scoring = f"totals = Counter()\nfor {members} in obj:\n    totals[{members}] +="
        return _shape(scoring, r'text "\n" ("max" | "min") "(totals, key=totals.get)"')
    form = form_of(question)
    if form == "count":
        return _DISTINCT if asks_for_distinct(question) else _COUNT
    if form == "amount":
        return _AMOUNT
    if form == "things":
        return _LIST
    if asks_for_extreme_in_time(question):
        return _PICK
    if asks_for_extreme(question):
        return _RANKING
    if asks_per_group(question):
        return _GROUPS
    return _ANY if sketch.mentions and form is None else None


_REMOVING = re.compile(r"(^|[,:] *)(delete|remove|drop|purge|discard|erase|get rid of|throw out)\b", re.I)
_MOVING = re.compile(r"^(move|transfer)\b.* from .* to ", re.IGNORECASE)
_SELECTION = _loop("chosen = []", '"discard(chosen)"')
_STATEMENTS = _lines(
    r'("obj.execute(\"" ("UPDATE" | "DELETE" | "INSERT" | "ALTER" | "CREATE" | "DROP") text "\n"){1,4}'
)
_PLAIN = _lines(r'(text "\n"){1,10}')


def change_for(command: str, sketch: Sketch) -> Shape:
    """Return the shape that suits a command: SQL, a choice of records to remove, or a loop that edits."""
    if "sqlite3.Connection" in sketch.classes:
        return _STATEMENTS
    if sketch.loops and _REMOVING.search(command):
        return _SELECTION
    if sketch.loops and _MOVING.search(command):
        return Shape("source = next(", _PLAIN.grammar)
    headers = [field.code for field in sketch.fields if field.code.startswith("for ")]
    if not headers:
        return _PLAIN
    variables = {name for header in headers for name in re.findall(r"\w+", header.partition(" in ")[0])}
    start = " | ".join(map(json.dumps, sorted({*variables, "obj", "if "})))
    edits = rf'"for " text ":\n" ("    "{{1,4}} ({start}) text "\n"){{1,8}}'
    return _lines(rf'({edits} | "obj" text "\n")')
