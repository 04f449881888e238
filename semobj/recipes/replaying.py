"""Running a recipe in isolation, and checking that it still applies."""

import ast
import contextlib
import dataclasses
import functools
from collections.abc import Mapping, Sized
from dataclasses import dataclass
from typing import Any

from semobj.agent.checks.ties import Ties
from semobj.config import Settings
from semobj.errors import EvaluationError
from semobj.objects.kinds import is_missing
from semobj.objects.preview import preview
from semobj.objects.secrets import is_secret_name
from semobj.recipes import secrecy
from semobj.recipes.drift import Inspection
from semobj.recipes.recipe import Recipe
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.masked import run_masked
from semobj.sandbox.program import run_program
from semobj.tools.code import Code

_parsed = functools.lru_cache(maxsize=256)(Code)  # A forked child finds here what its parent has parsed.
_CALENDAR = {"month": range(1, 13), "quarter": range(1, 5), "hour": range(25), "year": range(1000, 10_000)}


@dataclass(frozen=True)
class Replay:
    """A recipe's value now, or the reason not to trust it."""

    value: Any = None
    preview: str = ""
    doubt: str = ""


def replayed(recipe: Recipe, variables: Mapping[str, object], settings: Settings, *, shown: bool) -> Replay:
    """Only a result that is to be `shown`, and so may reach a model later, has a preview."""
    if not shown and settings.isolation != "none" and _names_no_secret(recipe.code, variables):
        # A reason for failing could quote a secret, so that is left to the masked run.
        with contextlib.suppress(EvaluationError):
            job = functools.partial(_replayed_unmasked, recipe)
            replay = run_isolated(
                job, variables, settings, live=True, masked=False, code=recipe.code, hurried=True
            )
            if replay:
                return replay
    try:
        masked_job = functools.partial(_replayed, recipe, settings.share == "structure")
        return run_masked(masked_job, variables, settings, live=True, code=recipe.code)
    except EvaluationError as error:
        return Replay(doubt=f"its code failed ({str(error).rstrip('.')})")


def _names_no_secret(code: str, variables: Mapping[str, object]) -> bool:
    """An argument may name a field, as in `obj[given_str]`."""
    texts = (one for name, one in variables.items() if name != "obj" and type(one) is str)
    return _is_innocent(code) and not any(map(is_secret_name, texts))


@functools.lru_cache(maxsize=256)
def _is_innocent(code: str) -> bool:
    with contextlib.suppress(SyntaxError, ValueError):
        return secrecy.names_no_secret(_parsed(code))
    return False


def _replayed_unmasked(recipe: Recipe, variables: dict[str, Any]) -> Replay | None:
    seen = Inspection(recipe, code := _parsed(recipe.code), variables)
    replay = _checked(recipe, code, seen, variables)
    return replay if not replay.doubt and secrecy.carries_no_secret(replay.value, seen) else None


def _replayed(recipe: Recipe, structure_only: bool, variables: dict[str, Any]) -> Replay:
    replay = _checked(recipe, code := _parsed(recipe.code), Inspection(recipe, code, variables), variables)
    return dataclasses.replace(replay, preview=preview(replay.value, structure_only=structure_only))


def _not_of_the_calendar(code: Code, variables: Mapping[str, object]) -> str:
    """Catch code for `visitsIn(3)` that is given 2024, which is a number too and means something else."""
    for test in code.nodes(ast.Compare):
        match test:
            case ast.Compare(ast.Attribute(attr=part), [_], [ast.Name(name)]) | ast.Compare(
                ast.Name(name), [_], [ast.Attribute(attr=part)]
            ) if (
                part in _CALENDAR
                and type(given := variables.get(name)) is int
                and given not in _CALENDAR[part]
            ):
                return f"its code takes {given} for a {part}"
    return ""


def _checked(recipe: Recipe, code: Code, seen: Inspection, variables: dict[str, Any]) -> Replay:
    if change := next(seen.changes(), None):
        return Replay(doubt=change)
    if misfit := _not_of_the_calendar(code, variables):
        return Replay(doubt=misfit)
    ties = Ties()
    ties.watch(tree := ast.parse(code.text))
    value = run_program(tree, ties.variables | variables).value
    if not recipe.allows_ties and (tie := next(ties.findings(code), None)):
        return Replay(doubt=tie.text.rstrip("."))
    if value is not None and is_missing(value):
        return Replay(doubt=f"its result is {value}")
    if seen.has_unseen_argument() and not (len(value) if isinstance(value, Sized) else value):
        return Replay(doubt="it finds nothing for an argument that is not known to be in the data")
    return Replay(value)
