"""A subject under study, and the tools that explore it. A tool's docstring is its manual for the model."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

from semobj.config import Settings
from semobj.errors import EvaluationError
from semobj.objects.preview import preview
from semobj.objects.secrets import redact
from semobj.objects.sketch import Sketch, sketch
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.masked import run_masked
from semobj.source.browsing import LIMIT, browse
from semobj.source.cells import cells, restore
from semobj.source.dossier import dossier, is_code_subject
from semobj.source.ranking import Embed, by_words
from semobj.source.references import Usages, usages
from semobj.tools.completion import completed
from semobj.tools.following import follow
from semobj.tools.hints import run_with_hints
from semobj.tools.inspection import describe_part
from semobj.tools.probing import RunTools
from semobj.tools.removal import with_removal

TOOLS = ("evaluate", "inspect", "browse", "usages", "follow")
"""The methods of a `Workbench` that a model may call."""
_SKETCH_SECONDS = 4.0


class Workbench:
    """The subject `obj` and any arguments, sketched for one question."""

    def __init__(
        self,
        variables: Mapping[str, object],
        settings: Settings,
        question: str,
        room: int,
        embed: Embed = by_words,
    ) -> None:
        self.variables, self.settings, self.embed = variables, settings, embed
        self.run_tools = RunTools(variables, settings)
        self.structure_only = settings.share == "structure"
        job = functools.partial(sketch, question=question, room=room, structure_only=self.structure_only)
        # A sketch reads iterators and runs properties.
        settings = settings.always_isolated()
        try:
            impatient = dataclasses.replace(settings, timeout=min(settings.timeout, _SKETCH_SECONDS))
            self.sketch: Sketch = run_isolated(job, variables, impatient)
        except EvaluationError:
            # A repr, property or length that hangs or crashes must not make the object unaskable.
            self.sketch = run_isolated(functools.partial(job, run_code=False), variables, settings)

    def complete(self, code: str, *, keeps_print: bool = False) -> str:
        return completed(
            with_removal(code, self.sketch), self.variables, self.sketch.bindings, keeps_print=keeps_print
        )

    def run[T](
        self, job: Callable[..., T], *arguments: object, code: str | None = None, live: bool = False
    ) -> T:
        """Call `job(*arguments, sketch, structure_only, variables)` in isolation, with secrets masked."""
        bound = functools.partial(job, *arguments, self.sketch, self.structure_only)
        with_cells = functools.partial(_with_cells, cells(), bound)
        return run_masked(with_cells, self.variables, self.settings, live=live, code=code)

    def shareable(self, error: EvaluationError) -> str:
        """Return what a model may be told of an error, whose text can quote values."""
        return "The code failed, crashed or ran out of time." if self.structure_only else redact(str(error))

    def evaluate(self, code: str) -> str:
        """Run Python over `obj` to find something out, and see its last expression and what it printed.

        Nothing lasts from one run to the next: not variables, and not changes to `obj`.
        """
        code = self.complete(code)
        return self.run(_evaluate, code, code=code)

    def inspect(self, path: str, page: int = 1) -> str:
        """Show the shape and contents of one part, such as `obj.rows[0]`, and what refers to it."""
        code = self.complete(path)
        return self.run(describe_part, code, page, code=code)

    def browse(self, name: str) -> str:
        """Show a package, module or class with its members, or the source of a function or method."""
        return self.run(_browse, name)

    def usages(self, name: str, query: str = "") -> str:
        """Show code that calls or implements `name`, favouring what matches `query`."""
        return self.run(_usages, name, query).sample(self.embed)

    def follow(self, name: str) -> str:
        """Show what a function or "file.py:line" uses, who calls it, and where its fields are set."""
        return self.run(_follow, name)


def _with_cells[T](texts: dict[str, str], job: Callable[[dict[str, Any]], T], variables: dict[str, Any]) -> T:
    restore(texts)
    return job(variables)


def _evaluate(code: str, sketch: Sketch, structure_only: bool, variables: dict[str, Any]) -> str:
    ran = run_with_hints(code, sketch, structure_only, variables)
    shown = preview(ran.value, 1500, structure_only=structure_only)
    if not ran.printed or structure_only:
        return shown
    return ran.printed.rstrip() + ("" if ran.value is None else f"\n{shown}")


def _browse(name: str, _: Sketch, structure_only: bool, variables: dict[str, Any]) -> str:
    if name.strip() == "obj" and is_code_subject(variables["obj"]):
        return dossier(variables["obj"], LIMIT, structure_only)
    return browse(name, variables["obj"], variables, structure_only)


def _follow(name: str, _: Sketch, structure_only: bool, variables: dict[str, Any]) -> str:
    return follow(name, variables, structure_only)


def _usages(name: str, query: str, _: Sketch, structure_only: bool, variables: dict[str, Any]) -> Usages:
    return usages(name, query, variables["obj"], structure_only)
