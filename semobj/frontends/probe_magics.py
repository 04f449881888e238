"""`%probe`."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from IPython.core.magic import Magics, line_cell_magic, magics_class, needs_local_scope, no_var_expand

from semobj.errors import UsageError
from semobj.frontends.shell import interruptible, names_in_scope
from semobj.frontends.syntax import split_subject

if TYPE_CHECKING:
    from semobj.tracing.run import Run

_USAGE = (
    "Give an example, a function and its expressions, as in: %probe total(cart) line_price: qty * unit; qty"
)
_FUNCTION = re.compile(
    r"(?!(?:value|stack|thread|time|count)\s*:)([\w.]+)\s*:(?!\s*\d+(?:\s|$))(.*)", re.DOTALL
)


@magics_class
class ProbeMagics(Magics):
    shell: Any

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def probe(
        self, line: str, cell: str | None = None, local_ns: Mapping[str, Any] | None = None
    ) -> Run | None:
        """Run an example in isolation, and show the values of expressions in the functions it reaches.

            %probe total(cart) line_price: qty * unit; qty when qty < 0; total: result
            %probe --edit                          the agent's last run, as a cell that you can change

            %%probe line_price: qty * unit
            cart = load()
            total(cart)

        On one line, the example ends at the first space outside brackets and quotes. See `semobj.Probe`
        for the kinds of probe. The run is left in `_`.
        """
        from semobj.tracing.probing import probe
        from semobj.tracing.run import Run

        if line.strip() == "--edit":
            self.shell.set_next_input(_as_cell(Run.latest()))
            return None
        example, wanted = split_subject(line) if cell is None else (cell, line)
        with interruptible():
            return probe(example, _by_function(wanted), names_in_scope(self.shell, local_ns))


def _by_function(text: str) -> dict[str, list[str]]:
    from semobj.tracing.probes import split

    probes: dict[str, list[str]] = {}
    function = None
    for piece in split(text):
        # The first piece names a function even if that is called `time` or `count`.
        name, colon, rest = piece.partition(":")
        if (function is None and colon) or _FUNCTION.fullmatch(piece):
            function, piece = name.strip(), rest
        if function is None or not piece.strip():
            raise UsageError(_USAGE)
        probes.setdefault(function, []).append(piece.strip())
    if not probes:
        raise UsageError(_USAGE)
    return probes


def _as_cell(run: Run) -> str:
    """Write a run as Python. Its functions and variables may have no names in the shell."""
    listed = {name: [str(one) for one in run.probes[target]] for name, target in run.targets.items()}
    return f"import semobj\nsemobj.Run.latest().again({run.example!r}, {listed!r})"
