"""Making a recipe of an answer's code, and widening one that the model has written again."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from semobj.objects.secrets import redact
from semobj.recipes import arguments
from semobj.recipes.baked import baked_in
from semobj.recipes.drift import Inspection
from semobj.recipes.recipe import Recipe, Shape
from semobj.recipes.shape import ABSENT, is_contents, kinds_in, kinds_text
from semobj.tools.code import Code

_LONGEST_RECIPE = 100_000
"""In characters, with its shape."""
_MOST_DIGESTS = 100


def learned(draft: Recipe, explored: list[str], variables: dict[str, Any]) -> Recipe | str:
    """Return the recipe, or the reason why there is none."""
    values = {one.variable: variables[one.variable] for one in draft.parameters}
    try:
        recipe = arguments.generalised(draft, values, Inspection(draft, Code(draft.code), variables).homes())
    except arguments.NotReusable as reason:
        return str(reason)
    seen = Inspection(recipe, Code(recipe.code), variables)
    if baked := next(baked_in(recipe, seen, explored, variables), None):
        return f"its code has {baked} written into it"
    homes, notes = seen.homes(), {name: [note] for name, note in seen.notes.items()}
    recipe = dataclasses.replace(
        recipe, shape=seen.look.shape, homes=homes, vocabulary=seen.vocabulary(homes), notes=notes
    )
    text = "\n".join([recipe.code, *recipe.shape, *(field for one in recipe.shape.values() for field in one)])
    if len(text) > _LONGEST_RECIPE:
        return f"it has over {_LONGEST_RECIPE:,} characters"
    return recipe if redact(text) == text else "its code seems to hold a secret"


def widened(recipe: Recipe, earlier: Recipe) -> Recipe:
    """The model has written the same code for other data, so it is right for both."""
    return dataclasses.replace(
        recipe,
        shape=_merged(earlier.shape, recipe.shape),
        homes=recipe.homes | {name: places for name, places in earlier.homes.items() if places},
        vocabulary=_united(earlier.vocabulary, recipe.vocabulary),
        notes=_united(earlier.notes, recipe.notes),
        allows_ties=recipe.allows_ties or earlier.allows_ties,
    )


def _united(old: Mapping[str, list[str]], new: Mapping[str, list[str]]) -> dict[str, list[str]]:
    return {
        name: [*dict.fromkeys([*new.get(name, ()), *old.get(name, ())])][:_MOST_DIGESTS]
        for name in {**old, **new}
    }


def _merged(old: Shape, new: Shape) -> Shape:
    """Return a shape that data of either fits, for code that the model has written for both."""
    both = {**old, **new}
    for owner in old.keys() & new.keys():
        both[owner] = {}
        for field in old[owner] | new[owner]:
            lacking = "" if is_contents(field) else ABSENT
            kinds = kinds_in(old[owner].get(field, lacking)) | kinds_in(new[owner].get(field, lacking))
            both[owner][field] = kinds_text(kinds)
    return both
