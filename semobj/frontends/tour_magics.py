"""`%tour`, and the showing of any search that ends in a tour."""

import ast
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from IPython.core.magic import Magics, line_cell_magic, magics_class, needs_local_scope, no_var_expand

from semobj.errors import UsageError
from semobj.frontends import syntax
from semobj.frontends.shell import evaluate, interruptible, is_notebook, keep, names_in_scope, transcript_for

if TYPE_CHECKING:
    from semobj.tours.driving import Search
    from semobj.tours.tour import Progress, Tour

_USAGE = "%tour Logger.info where is a record dropped?"


@magics_class
class TourMagics(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._last: Tour | None = None

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def tour(self, line: str, cell: str | None = None, local_ns: Mapping[str, Any] | None = None) -> Any:
        """Find where something happens in the code, and walk there. The `Tour` is left in `_`.

            %tour Logger.info where is a record dropped?
            %tour shop/prices.py:40 how does this value get here?
            %tour --example "log.info('hi')" log where is the time added?
            %tour                                  walks the last tour again
            %tour saved.json                       walks a saved tour, or one in a variable

        The start is a function, class, module, live object, or file and line. In `%%tour`, the body of the
        cell is the example: it runs in isolation, and what it ran is searched first.
        """
        from semobj.explaining import exploring

        example, line = _split_example(line)
        expression, question = syntax.split_subject(line)
        with interruptible():
            if question:
                start, names = self._start(expression, local_ns), names_in_scope(self.shell, local_ns)
                example = cell if cell and cell.strip() else example
                self._last = present(exploring(start, question, example, names), self.shell)
            else:
                self._last = self._earlier_tour(expression, local_ns)
                show(self._last, self.shell)
        return self._last if cell is None else keep(self.shell, self._last)

    def _start(self, expression: str, scope: Mapping[str, Any] | None) -> object:
        from semobj.source.navigation.starts import names_a_file

        names = names_in_scope(self.shell, scope)
        is_variable = ":" not in expression and expression.partition(".")[0] in names
        # What is not imported yet is found by its name.
        if names_a_file(expression) or (re.fullmatch(r"[\w.:]+", expression) and not is_variable):
            return expression
        return evaluate(self.shell, expression, scope)

    def _earlier_tour(self, expression: str, scope: Mapping[str, Any] | None) -> Tour:
        from semobj.tours.tour import Tour

        if not expression:
            found: object = self._last
        elif expression.endswith(".json"):
            found = expression
        else:
            found = self._start(expression, scope)
        if isinstance(found, str | os.PathLike) and os.fspath(found).endswith(".json"):
            found = Tour.load(found)
        if not isinstance(found, Tour):
            raise UsageError(f"Name where to start, and then ask, as in: {_USAGE}")
        return found


def _split_example(line: str) -> tuple[object, str]:
    option, rest = syntax.split_subject(line)
    if not option.startswith("-"):
        return None, line
    if option not in ("--example", "-e"):
        raise UsageError(f"%tour has no option {option}. It takes --example.")
    code, rest = syntax.split_subject(rest)
    match syntax.parse(code):
        case ast.Module([ast.Expr(ast.Constant(str() as quoted))]):
            return quoted, rest
    return code, rest


def present(search: Search, shell: object, *, walking: bool = True) -> Tour:
    """Show a search's status and findings while it runs, and then its tour. Ctrl-C keeps what was found."""
    from semobj.agent.events import Status, Text
    from semobj.display.tour import of_finding
    from semobj.tours.driving import drive

    transcript = transcript_for(shell)
    findings: list[str] = []

    def observe(progress: Progress) -> None:
        if isinstance(progress, str):
            transcript.observe(Status(progress))
        elif (
            progress.stops
            and not progress.complete
            and (finding := of_finding(progress)) not in findings[-1:]
        ):
            findings.append(finding)
            transcript.observe(Text(f"{finding}\n"))

    with transcript:
        tour = drive(search, observe)
    show(tour, shell, walking=walking)
    return tour


def show(tour: Tour, shell: object, *, walking: bool = True) -> None:
    """Show a tour in the shell's medium. In a terminal, `walking` then hands it to the keys."""
    from semobj.display import passages
    from semobj.display.tour import of_tour

    if is_notebook(shell):
        import IPython.display

        from semobj.display.tour_html import stepper

        bundle = {"text/plain": passages.plain(of_tour(tour)), "text/html": stepper(tour)}
        IPython.display.display(bundle, raw=True)  # type: ignore[no-untyped-call]
        return
    from semobj.frontends.tour_walker import can_walk, walk

    transcript_for(shell).show(of_tour(tour))
    if walking and tour.stops and can_walk():
        walk(tour)
