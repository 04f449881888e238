"""The shape of a small model's second program on a pandas frame: choose rows, then sum them up.

Columns and operations are given, so the model only has to pick among those that suit the question.
"""

import json
import re
from collections.abc import Iterable

from semobj.agent.checks.form import asks_for_distinct, asks_for_extreme, asks_per_group, form_of
from semobj.agent.tidy_view import tidy_text
from semobj.objects.sketch import Sketch

_LINE = re.compile(r"^obj\[(.+?)\]  # (.*)", re.MULTILINE)
_NEGATION = re.compile(r"\b(no|not|non|never|without|except|exclud\w+|outside|other|un\w+)\b|n't\b", re.I)
_MEASURE = re.compile(r"(int|float|bool|Timestamp|Timedelta|date|one of -?\d)")


def _either(texts: Iterable[str]) -> str:
    return f"({' | '.join(json.dumps(text, ensure_ascii=False) for text in texts)})"


def steps_for(question: str, sketch: Sketch) -> str | None:
    """Return the grammar of what follows `rows = obj`, if the question has a form that one fits."""
    notes = dict(_LINE.findall(tidy_text(f"{sketch.text}\n{sketch.extra}", sketch)))
    if not notes or re.search(r"\b(ratio|share|percent\w*|fraction|proportion|difference)\b", question, re.I):
        return None
    column = _either(notes)
    measure = _either([name for name, note in notes.items() if _MEASURE.match(note)] or notes)
    summed = f'{_either(["sum", "mean", "median", "max", "min"])} "()"'
    scaled = '(" " [*/] " " [0-9]+)?'
    grouped = f'"rows.groupby(" {column} ")" (".size()" | "[" {measure} "]." {summed})'
    best = '"idx" ("max" | "min") "()"'
    form = form_of(question)
    if asks_per_group(question) and not asks_for_extreme(question) and form is None:
        ending = f'{grouped} ".to_dict()"'
    elif form == "count" and asks_for_distinct(question):
        ending = f'"rows[" {column} "].nunique()"'
    elif form == "count":
        ending = f'("len(rows)" | "rows[" {measure} "].sum()")'
    elif form == "amount":
        ending = f'"rows[" {measure} "]." {summed} {scaled}'
    elif form == "things":
        ending = f'"rows[" {column} "].unique().tolist()"'
    elif asks_for_extreme(question):
        ways = [f'"rows.loc[rows[" {measure} "]." {best} ", " {column} "]"', f'{grouped} "." {best}']
        ending = f"""({" | ".join(ways + [f'"rows[" {measure} "]." {summed}'] * (form != "thing"))})"""
    else:
        return None
    # Kept from what it would write next, a model reaches for any test that it is allowed.
    tests = _either(["obj[", "(obj[", *["~obj[", "(~obj["] * bool(_NEGATION.search(question))])
    is_filtered = any(mention.certain for mention in sketch.mentions) or form == "things"
    return rf'("[" {tests} text){"" if is_filtered else "?"} "\n" {ending}'
