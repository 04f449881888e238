"""One send of a semantic message: replay a recipe if one is right for it, and else learn from the model."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from semobj.agent.events import Step
from semobj.config import Settings
from semobj.errors import CannotAnswer, EvaluationError, StorageError
from semobj.models.choice import model_name
from semobj.models.notice import announce
from semobj.objects.secrets import redact
from semobj.recipes import arguments, corrections, pinned, store
from semobj.recipes.learning import learned, widened
from semobj.recipes.recipe import Recipe
from semobj.recipes.replaying import Replay, replayed
from semobj.recipes.shape import kind_of
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.masks import MaskedSecret

_SHOWING_NO_DATA = ("answer", "decline", "browse", "usages")


class Send:
    """A message to a subject. `given` has the arguments by variable, and `labels` the keyword of each."""

    def __init__(
        self,
        subject: object,
        name: str,
        labels: Sequence[str],
        given: Mapping[str, object],
        settings: Settings,
    ) -> None:
        self._subject, self._settings = subject, settings
        # Keywords may come in any order.
        ordered = sorted(zip(labels, given, strict=True), key=lambda pair: pair[0])
        self._values = [given[variable] for _, variable in ordered]
        self._blank = Recipe(
            message=name,
            subject=kind_of(subject),
            parameters=tuple(arguments.parameter_for(*pair, given[pair[1]], name) for pair in ordered),
            instructions=redact(settings.instructions or ""),
            # Code from a model that saw values may spell them out, and a follow-up would show them.
            model=model_name(settings) + " without values" * (settings.share == "structure"),
        )
        self._stored: list[Recipe] = []
        self.correction = ""
        """What the user has said that this message means."""
        if settings.recipes == "on":
            with _costing_only_the_caching():
                self._stored, self.correction = store.find(self._blank)
        corrections.note_send(subject, self._blank)

    def arguments_for(self, recipe: Recipe) -> dict[str, object]:
        return {one.variable: value for one, value in zip(recipe.parameters, self._values, strict=True)}

    def secret_arguments(self) -> list[str]:
        """Name the texts that look innocent, and are secrets by what the subject holds."""
        given = self.arguments_for(self._blank)
        if not (texts := {name: value for name, value in given.items() if type(value) is str}):
            return []
        try:
            return run_isolated(_masked, {"obj": self._subject, **texts}, self._settings.always_isolated())
        except EvaluationError:  # The question will meet the same fault, and report it.
            return []

    def replay(self, *, shown: bool) -> tuple[Recipe, Replay] | None:
        """Return the first recipe that is right for the objects as they are now, with its result."""
        doubts = []
        for recipe in self._candidates():
            variables = {"obj": self._subject, **self.arguments_for(recipe)}
            replay = replayed(recipe, variables, self._settings, shown=shown)
            if not replay.doubt:
                return recipe, replay
            kind = "pinned recipe" if recipe.pinned_in else "recipe"
            doubts.append(f"The {kind} for {recipe.title} does not apply: {redact(replay.doubt)}")
        if self._settings.recipes == "pinned":
            none = f"No recipe for {self._blank.title} is pinned in {pinned.path(self._settings)}"
            raise CannotAnswer(
                f'{(doubts or [none])[0]}. With recipes="pinned" no model is asked; '
                'send the message with recipes="on", and pin it.'
            )
        if doubts:
            announce(f"{doubts[0]}. Asking the model again.")
        return None

    def _candidates(self) -> list[Recipe]:
        if self._settings.recipes == "off":
            return []
        key = self._blank.key
        in_file = [one for one in pinned.load(pinned.path(self._settings)) if one.key == key]
        return [
            one
            for one in (*in_file, *self._stored)
            if arguments.fits(one, self._values) and self.correction in ("", one.correction)
        ]

    def learn(self, code: str, steps: Sequence[Step]) -> None:
        """Keep the code of a checked answer, unless it would go stale."""
        if self._settings.recipes != "on":
            return
        stood_by = (doubt for step in steps if step.input == code for doubt in step.doubts)
        allows_ties = any(" tie " in doubt for doubt in stood_by)
        draft = dataclasses.replace(
            self._blank, code=code, correction=self.correction, allows_ties=allows_ties
        )
        explored = [step.output for step in steps if step.tool not in _SHOWING_NO_DATA and not step.failed]
        variables = {"obj": self._subject, **self.arguments_for(draft)}
        try:
            job = functools.partial(learned, draft, explored)
            recipe = run_isolated(job, variables, self._settings.always_isolated())
        except EvaluationError:
            recipe = "the object's shape cannot be read in isolation"
        if isinstance(recipe, str):
            _say_once(f"{draft.title} is not kept as a recipe, since {recipe}.")
            return
        for earlier in self._stored:
            if (earlier.code, earlier.parameters) == (recipe.code, recipe.parameters):
                recipe = widened(recipe, earlier)
        with _costing_only_the_caching():
            store.add(recipe)


def _masked(variables: dict[str, Any]) -> list[str]:
    return [name for name, value in variables.items() if name != "obj" and type(value) is MaskedSecret]


_say_once = functools.cache(announce)


@contextlib.contextmanager
def _costing_only_the_caching() -> Iterator[None]:
    try:
        yield
    except StorageError as error:
        _say_once(f"{error} Messages are answered all the same.")
