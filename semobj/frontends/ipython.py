"""The IPython extension. A startup file may load it, so the agent and rich wait until they are needed."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from semobj.errors import SemobjError
from semobj.frontends import syntax
from semobj.frontends.magics import SemobjMagics, is_notebook

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from semobj.display.passages import Passage

_FORMATTED_TYPES = ("semobj.conversation.Answer", "semobj.changes.change.Change")


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Add `%ask`, `%tell`, the operators `?` and `!`, and the display of answers, changes and errors."""
    magics = SemobjMagics(shell)
    shell.register_magics(magics)
    shell.input_transformers_cleanup.insert(0, syntax.protect_cell_body)
    shell.input_transformers_cleanup.append(magics.rewrite)
    formatters = _formatters(shell)
    for name in _FORMATTED_TYPES:
        formatters["text/plain"].for_type(name, functools.partial(_print_text, not is_notebook(shell)))
        formatters["text/html"].for_type(name, _as_html)
    # IPython's hook for an exception's own display. `set_custom_exc` would evict the user's handler.
    SemobjError._render_traceback_ = _short_message  # type: ignore[attr-defined]


def unload_ipython_extension(shell: InteractiveShell) -> None:
    manager: Any = shell.magics_manager
    magics = manager.registry.pop(SemobjMagics.__name__)
    for kind, names in magics.magics.items():
        for name in names:
            del manager.magics[kind][name]
    shell.input_transformers_cleanup.remove(syntax.protect_cell_body)
    shell.input_transformers_cleanup.remove(magics.rewrite)
    for name in _FORMATTED_TYPES:
        for medium in ("text/plain", "text/html"):
            _formatters(shell)[medium].pop(name, None)
    del SemobjError._render_traceback_  # type: ignore[attr-defined]


def _formatters(shell: Any) -> Any:
    return shell.display_formatter.formatters


def _passages(shown: Any) -> list[Passage]:
    from semobj.conversation import Answer
    from semobj.display import passages

    if isinstance(shown, Answer):
        return passages.of_answer(shown)
    return [*passages.of_change(shown), *passages.of_state(shown)]


def _print_text(in_terminal: bool, shown: object, printer: Any, cycle: bool) -> None:
    from semobj.display import passages, terminal

    if len(printer.stack) > 1:  # inside a container, where many lines each would be too much
        printer.text(passages.visible(repr(shown).partition("\n")[0]))
    else:
        printer.text((terminal.coloured if in_terminal else passages.plain)(_passages(shown)))


def _as_html(shown: object) -> str:
    from semobj.display.html import html

    return html(_passages(shown))


def _short_message(error: SemobjError) -> list[str]:
    from semobj.display import passages

    return [passages.plain(passages.of_error(error))]
