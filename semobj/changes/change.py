"""A rehearsed change, which can be applied once and undone once."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from semobj.changes.diff import path_text, printable
from semobj.changes.facets.attributes import CachingAttributes
from semobj.changes.facets.base import Irreversible
from semobj.changes.facets.sessions import SESSION, reread
from semobj.changes.replay import replay, reverse
from semobj.changes.snapshot import Snapshot, Transition
from semobj.errors import ChangeError
from semobj.sandbox.program import run_program


class Change:
    """What a command would do. Nothing has changed until `apply` is called.

    `diff` has a line for each edit, `code` is the Python that made them, and `effects` names whatever
    cannot be previewed or undone.
    """

    def __init__(
        self,
        code: str,
        edits: str,
        effects: tuple[str, ...],
        variables: Mapping[str, object],
        snapshot: Snapshot,
        transitions: list[Transition],
    ) -> None:
        self.code = code
        self.effects = effects
        self.empty = not edits and not effects
        warnings = (f"! cannot be previewed or undone: {effect}" for effect in effects)
        self.diff = "\n".join(filter(None, [edits, *warnings])) or "Nothing changes."
        self.state: Literal["pending", "applied", "undone"] = "pending"
        self.steps: tuple[Any, ...] = ()
        self.usage: Any = None
        self._variables = dict(variables)
        self._snapshot = snapshot
        self._transitions = transitions
        self._newcomers = Snapshot({})

    def __repr__(self) -> str:
        consent = "allow_effects=True" if self.effects else ""
        advice = {
            "pending": f"; .apply({consent}) makes it",
            "applied": "; .undo() takes it back",
            "undone": "",
        }
        return f"<Change, {self.state}{'' if self.empty else advice[self.state]}>\n{self.diff}"

    def apply(self, *, allow_effects: bool = False) -> None:
        """Change the live objects to what `diff` shows, wholly or not at all.

        A change that has `effects` needs `allow_effects=True`, and then its code runs again, for real.
        """
        if self.state != "pending":
            raise ChangeError(f"This change was already {self.state}. Call tell again for a new one.")
        if self.effects and not allow_effects:
            raise ChangeError(
                f"This change has effects that cannot be previewed or undone: {'; '.join(self.effects)}. "
                "Read its .code, then call .apply(allow_effects=True) to run that for real."
            )
        with _refusing("applied"):
            if (changed := self._snapshot.first_changed()) is not None:
                where = path_text(self._snapshot.path(changed))
                raise ChangeError(f"{where} has changed since the preview. Call tell again for a new one")
        if self.effects:
            self._run_for_real()
        else:
            with _refusing("applied"):
                self._replay(self._transitions)
        self.state = "applied"
        self._newcomers = self._snapshot.newcomers(self._transitions)

    def undo(self) -> None:
        """Restore the objects, unless that would overwrite a later edit. `effects` are not taken back."""
        if self.state != "applied":
            was = "has not been applied" if self.state == "pending" else "was already undone"
            raise ChangeError(f"This change {was}, so there is nothing to undo.")
        with _refusing("undone"):
            for target, facet, _, after in self._transitions:
                if not facet.still_has(target, after):
                    where = path_text(self._snapshot.path(target))
                    raise ChangeError(f"{where} was edited since, and that edit would be lost")
            if (changed := self._newcomers.first_changed()) is not None:
                raise ChangeError(f"the {type(changed).__name__} that it added was edited since")
            self._replay(reverse(self._transitions))
        self.state = "undone"

    def _replay(self, transitions: list[Transition]) -> None:
        if not transitions:
            return
        replay(transitions)
        for batch in self._snapshot.batches:
            for facet in batch.states:
                if isinstance(facet, CachingAttributes):
                    for target in batch.targets:
                        facet.clear(target)
        for session in self._snapshot.having(SESSION):
            reread(session)

    def _run_for_real(self) -> None:
        try:
            run_program(self.code, self._variables)
        except BaseException as error:
            self._replay(reverse(self._reversible()))
            if not isinstance(error, Exception):
                raise
            raise ChangeError(
                f"The code failed: {printable(str(error))}. The objects are restored, "
                "but the effects that it had until then remain."
            ) from error
        self._transitions = self._reversible()

    def _reversible(self) -> list[Transition]:
        found = []
        for one in self._snapshot.transitions():
            with contextlib.suppress(Irreversible):
                if list(one.facet.edits(one.target, one.before, one.after)):
                    found.append(one)
        return found


@contextlib.contextmanager
def _refusing(done: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = error if isinstance(error, ChangeError) else printable(f"{type(error).__name__}: {error}")
        raise ChangeError(f"The change cannot be {done}: {reason}. Nothing was changed.") from error
