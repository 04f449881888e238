"""The IPython extension. A startup file may load it, so the agent and rich wait until they are needed."""

import functools
from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from semobj.errors import SemobjError
from semobj.frontends import debugger, syntax
from semobj.frontends.magics import SemobjMagics
from semobj.frontends.mcp_magics import McpMagics
from semobj.frontends.probe_magics import ProbeMagics
from semobj.frontends.recipe_magics import RecipeMagics
from semobj.frontends.shell import is_notebook
from semobj.frontends.tour_magics import TourMagics
from semobj.plaintext import visible

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from semobj.display.passages import Passage

_OTHER_MAGICS = (TourMagics, ProbeMagics, RecipeMagics, McpMagics)
# By type, the function that makes passages of it. Both are named, so that neither is imported yet.
_PASSAGES = {
    "semobj.conversation.Answer": "semobj.display.answers:of_answer",
    "semobj.changes.change.Change": "semobj.display.passages:of_change",
    "semobj.tracing.run.Run": "semobj.display.probes:of_run",
    "semobj.tours.tour.Tour": "semobj.display.tour:of_tour",
}
_OWN_HTML = {"semobj.tours.tour.Tour": "semobj.display.tour_html:stepper"}


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Add the magics, the operators `?` and `!`, `ask` in the debugger, and the display of results."""
    magics = SemobjMagics(shell)
    shell.register_magics(magics, *_OTHER_MAGICS)
    shell.input_transformers_cleanup.insert(0, syntax.protect_cell_body)
    shell.input_transformers_cleanup.append(magics.rewrite)
    shell.events.register("post_run_cell", magics.note_failure)
    debugger.extend_pdb()
    formatters = _formatters(shell)
    for name, function in _PASSAGES.items():
        passages = functools.partial(_call, function)
        formatters["text/plain"].for_type(name, functools.partial(_print_text, passages, is_notebook(shell)))
        formatters["text/html"].for_type(name, functools.partial(_as_html, passages))
    for name, function in _OWN_HTML.items():
        formatters["text/html"].for_type(name, functools.partial(_call, function))
    # IPython's hook for an exception's own display. `set_custom_exc` would evict the user's handler.
    SemobjError._render_traceback_ = _short_message  # type: ignore[attr-defined]


def unload_ipython_extension(shell: InteractiveShell) -> None:
    manager: Any = shell.magics_manager
    magics = manager.registry[SemobjMagics.__name__]
    manager.registry[McpMagics.__name__].stop()
    for provider in (SemobjMagics, *_OTHER_MAGICS):
        for kind, names in manager.registry.pop(provider.__name__).magics.items():
            for name in names:
                del manager.magics[kind][name]
    shell.input_transformers_cleanup.remove(syntax.protect_cell_body)
    shell.input_transformers_cleanup.remove(magics.rewrite)
    shell.events.unregister("post_run_cell", magics.note_failure)
    debugger.restore_pdb()
    for name in _PASSAGES:
        for medium in ("text/plain", "text/html"):
            _formatters(shell)[medium].pop(name, None)
    del SemobjError._render_traceback_  # type: ignore[attr-defined]


def _formatters(shell: Any) -> Any:
    return shell.display_formatter.formatters


def _call(function: str, shown: object) -> Any:
    return resolve_name(function)(shown)


def _print_text(
    passages_of: Callable[[object], list[Passage]],
    in_notebook: bool,
    shown: object,
    printer: Any,
    cycle: bool,
) -> None:
    from semobj.display import passages, terminal

    if len(printer.stack) > 1:  # inside a container, where many lines each would be too much
        printer.text(visible(repr(shown).partition("\n")[0]))
    else:
        printer.text((passages.plain if in_notebook else terminal.coloured)(passages_of(shown)))


def _as_html(passages_of: Callable[[object], list[Passage]], shown: object) -> str:
    from semobj.display.html import html

    return html(passages_of(shown))


def _short_message(error: SemobjError) -> list[str]:
    from semobj.display import passages

    return [passages.plain(passages.of_error(error))]
