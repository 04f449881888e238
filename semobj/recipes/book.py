"""What users do with recipes. A `name` is a message, as in "bestCustomer" or "Shop.best_customer"."""

import difflib
import os
from collections.abc import Sequence
from pathlib import Path

from semobj import config
from semobj.errors import UsageError
from semobj.objects.secrets import redact
from semobj.recipes import pinned, store
from semobj.recipes.exporting import as_python
from semobj.recipes.recipe import Recipe, spelling

_LONGEST_CORRECTION = 2000


def known(name: str | Recipe | None = None) -> list[Recipe]:
    """List the recipes, or those for one message: first the pinned ones, then the rest from old to new."""
    return _named(name, [*_pinned(), *store.everything()])


def show(name: str | Recipe) -> str:
    """Return the code of a message's recipes, each under a heading that says where it comes from."""
    sections = []
    for recipe in _required(name, known()):
        origin = f"pinned in {recipe.pinned_in}" if recipe.pinned_in else f"written by {recipe.model}"
        notes = {"instructions": recipe.instructions, "correction": recipe.correction}
        heading = [
            f"{recipe.title}, {origin}",
            *(f"{label}: {text}" for label, text in notes.items() if text),
        ]
        sections.append("".join(f"# {' '.join(line.split())}\n" for line in heading) + recipe.code.strip())
    return "\n\n".join(sections)


def forget(name: str | Recipe) -> int:
    """Forget a message's recipes and its correction, and return how many there were. Pinned ones stay."""
    recipes = _named(name, store.everything())
    corrected = [row for row in store.corrections() if _matches(name, *row[:2])]
    if not recipes and not corrected:
        file = _required(name, known())[0].pinned_in
        raise UsageError(f"That recipe is pinned in {file}. Use unpin to take it out of that file.")
    return _forget(recipes, corrected)


def forget_all() -> int:
    """Forget every recipe that is not pinned and every correction, and return how many there were."""
    return _forget(store.everything(), store.corrections())


def _forget(recipes: list[Recipe], corrected: list[tuple[str, str, str]]) -> int:
    store.remove(recipes)
    for subject, message, _ in corrected:
        store.set_correction(subject, message, "")
    return len(recipes) or len(corrected)


def correct(name: str | Recipe, words: str) -> None:
    """Forget a message's recipes, and give the model these words with every later send of it."""
    if not isinstance(words, str) or not 0 < len(words.strip()) <= _LONGEST_CORRECTION:
        raise UsageError(
            f"Say in up to {_LONGEST_CORRECTION:,} characters what the message means, "
            'as in correct("bestCustomer", "by revenue").'
        )
    if config.current().recipes != "on":
        raise UsageError('A correction is kept with the recipes, so it needs configure(recipes="on").')
    recipes = known(name)
    messages = {(one.subject, one.message) for one in recipes}
    messages |= {row[:2] for row in store.corrections() if _matches(name, *row[:2])}
    if not messages:
        subject, _, message = str(name).strip().removesuffix("()").rpartition(".")
        if not subject:
            raise UsageError(f'{name} has no recipe yet, so name its class too, as in "Shop.{message}".')
        messages = {(subject, message)}
    for subject, message in messages:
        store.set_correction(subject, message, redact(words.strip()))
    store.remove(recipes)


def pin(name: str | Recipe | None = None, path: str | os.PathLike[str] | None = None) -> Path:
    """Write a message's newest recipes, or all, to the project's pinned file, and return its path."""
    file = Path(path).expanduser().absolute() if path else pinned.path(config.current())
    recipes = _named(name, store.everything()) or _required(name, known())
    pinned.add(file, recipes)
    return file


def unpin(name: str | Recipe) -> int:
    """Take a message's recipes out of the pinned file, and return how many there were."""
    recipes = _required(name, _pinned(), "pinned recipe")
    pinned.remove(pinned.path(config.current()), recipes)
    return len(recipes)


def export(name: str | Recipe, *, method: bool = False) -> str:
    """Return a recipe as the source of a plain function, or of a method for the subject's class."""
    recipes = _required(name, known())
    if len(titles := dict.fromkeys(one.title for one in recipes)) > 1:
        raise UsageError(f"{name} has several recipes. Give one of these in its place: {'; '.join(titles)}")
    return as_python(recipes[0] if recipes[0].pinned_in else recipes[-1], method=method)


def status() -> str:
    """Say in one line whether recipes are on, how many there are, and where."""
    settings = config.current()
    in_file = f"; {len(_pinned())} pinned in {pinned.path(settings)}" if _pinned() else ""
    return f"{settings.recipes}; {len(store.everything())} in {store.path()}{in_file}"


def _pinned() -> Sequence[Recipe]:
    return pinned.load(pinned.path(config.current()))


def _matches(name: str | Recipe, subject: str, message: str) -> bool:
    if not isinstance(name, str):
        return False
    owner, _, own_name = name.strip().removesuffix("()").rpartition(".")
    return spelling(own_name) == spelling(message) and owner.lower() in ("", subject.lower())


def _named(name: str | Recipe | None, recipes: Sequence[Recipe]) -> list[Recipe]:
    if not isinstance(name, str | Recipe | None):
        raise UsageError(
            f'Name a recipe by its message, as in "bestCustomer", not by a {type(name).__name__}.'
        )
    return [
        one
        for one in recipes
        if name in (None, one, one.title) or _matches(name or "", one.subject, one.message)
    ]


def _required(name: str | Recipe | None, recipes: Sequence[Recipe], kind: str = "recipe") -> list[Recipe]:
    if found := _named(name, recipes):
        return found
    near = difflib.get_close_matches(str(name), {one.message for one in recipes}, 1)
    advice = f"Did you mean {near[0]!r}?" if near else "One is kept when a semantic message is answered."
    raise UsageError(f"There is no {kind}{f' for {name!r}' * (name is not None)}. {advice}")
