"""`%ask` and `%tell`, and the conversations that they keep."""

from __future__ import annotations

import ast
import contextlib
import difflib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from IPython.core.magic import Magics, line_cell_magic, magics_class, needs_local_scope, no_var_expand

from semobj.consent import consent
from semobj.errors import SemobjError, UsageError
from semobj.frontends import syntax
from semobj.proxy import unwrap

if TYPE_CHECKING:
    from semobj.agent.question import Question
    from semobj.changes.change import Change
    from semobj.conversation import Conversation
    from semobj.display.transcript import Transcript

# A conversation keeps its subject alive, and an expression such as `df[mask]` makes a new one each time.
_CONVERSATIONS_KEPT = 16
_OPTIONS = {"ask": ("--new", "--value"), "tell": ("--new",)}
_EXAMPLES = {"ask": "what do you contain?", "tell": "remove the duplicates"}


class _Request(NamedTuple):
    subject: object
    text: str
    options: list[str]


def is_notebook(shell: object) -> bool:
    return hasattr(shell, "kernel")


@magics_class
class SemobjMagics(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._conversations: dict[int, Conversation] = {}

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def ask(self, line: str, cell: str | None = None, local_ns: Mapping[str, Any] | None = None) -> Any:
        """Ask an object a question. Nothing changes, and the live value is left in `_`.

            %ask shop who buys most?
            %ask shop and in 2023?                 continues the conversation with shop
            %ask --new shop who buys least?        starts afresh
            best = %ask shop.orders[-1] who placed you?
            best = shop ? oldestOpenOrder          the value alone; also `%ask --value`

        The subject is an expression, and ends at the first space outside brackets and quotes.
        `%%ask shop` takes the question from the body of the cell.
        """
        with _interruptible(), self._transcript() as transcript:
            from semobj.agent.question import Question
            from semobj.conversation import Conversation, finish

            request = self._read("ask", line, cell, local_ns)
            wants_value = "--value" in request.options
            if wants_value and (message := self._as_message(request.text, local_ns)):
                work = Conversation(request.subject).asking(message)
            else:
                work = self._conversation(request).asking(Question(request.text))
            answer = finish(work, transcript.observe)
        transcript.show_answer(answer, with_text=not wants_value)
        return answer.value if cell is None else self.keep(answer.value)

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def tell(self, line: str, cell: str | None = None, local_ns: Mapping[str, Any] | None = None) -> Any:
        """Rehearse a command, show its diff, and ask whether to apply it. The `Change` is left in `_`.

            %tell orders cancel the spring items
            orders ! cancel the spring items       the same
            _.undo()

        With no one to ask, nothing is applied.
        """
        from semobj.display.passages import of_state

        with _interruptible():
            with self._transcript() as transcript:
                from semobj.conversation import finish

                request = self._read("tell", line, cell, local_ns)
                change = finish(self._conversation(request).telling(request.text), transcript.observe)
            transcript.show_change(change)
            if not change.empty and self._is_approved(change):
                change.apply(allow_effects=True)
        self.keep(change)
        transcript.show(of_state(change, "_"))
        return change if cell is None else None

    def keep(self, value: object) -> None:
        """Make a value the cell's result without displaying it, which would run its `repr`."""
        self.shell.displayhook.update_user_ns(value)
        self.shell.displayhook.fill_exec_result(value)

    def rewrite(self, lines: list[str]) -> list[str]:
        return syntax.rewrite(lines, self._is_automagic)

    def _is_automagic(self, name: str) -> bool:
        return bool(self.shell.automagic and self.shell.find_magic(name) and name not in self.shell.user_ns)

    def _transcript(self) -> Transcript:
        if is_notebook(self.shell):
            from semobj.display.notebook import NotebookTranscript

            return NotebookTranscript()
        from semobj.display.terminal import TerminalTranscript

        return TerminalTranscript()

    def _read(self, magic: str, line: str, cell: str | None, scope: Mapping[str, Any] | None) -> _Request:
        options = []
        expression, text = syntax.split_subject(line)
        while expression.startswith("--"):
            if expression not in _OPTIONS[magic]:
                raise UsageError(
                    f"%{magic} has no option {expression}. It takes {' and '.join(_OPTIONS[magic])}."
                )
            options.append(expression)
            expression, text = syntax.split_subject(text)
        if not expression:
            raise UsageError(f"Name an object first, as in: %{magic} items {_EXAMPLES[magic]}")
        subject = unwrap(self._evaluate(expression, scope))
        if not (text := f"{text}\n{cell or ''}".strip()):
            raise UsageError(
                f"Say what you want after the object, as in: %{magic} {expression} {_EXAMPLES[magic]}"
            )
        return _Request(subject, text, options)

    def _evaluate(self, expression: str, scope: Mapping[str, Any] | None) -> Any:
        # One namespace, so that a comprehension in the expression sees local names too.
        names = {**self.shell.user_global_ns, **(scope or {})}
        try:
            return eval(expression, names)
        except SemobjError:
            raise
        except NameError as error:
            near = difflib.get_close_matches(error.name or "", names, 1)
            advice = f"Did you mean {near[0]!r}?" if near else "The object comes first, then your words."
            raise UsageError(f"The {error}. {advice}") from None
        except SyntaxError:
            raise UsageError(
                f"{expression} is not a Python expression. The object comes first, "
                "and ends at the first space outside brackets and quotes."
            ) from None
        except Exception as error:
            raise UsageError(f"{expression} raised {type(error).__name__}: {error}") from None

    def _as_message(self, text: str, scope: Mapping[str, Any] | None) -> Question | None:
        """Read `name` or `name(arguments)` as a semantic message. Anything else is a question in words."""
        from semobj.api import message

        match syntax.parse(text):
            case ast.Module([ast.Expr(ast.Name(name))]):
                return message(name, (), {})
            case ast.Module([ast.Expr(ast.Call(ast.Name(name), positional, named))]) if f"{name}(" in text:
                values = self._evaluate(ast.unparse(ast.List(positional, ast.Load())), scope)
                labelled: dict[str, object] = {}
                for keyword in named:
                    value = self._evaluate(ast.unparse(keyword.value), scope)
                    labelled |= {keyword.arg: value} if keyword.arg else value
                return message(name, values, labelled)
        return None

    def _conversation(self, request: _Request) -> Conversation:
        from semobj.conversation import Conversation

        conversation = self._conversations.pop(id(request.subject), None)
        if conversation is None or "--new" in request.options:
            conversation = Conversation(request.subject)
        self._conversations[id(request.subject)] = conversation
        if len(self._conversations) > _CONVERSATIONS_KEPT:
            del self._conversations[next(iter(self._conversations))]
        return conversation

    def _is_approved(self, change: Change) -> bool:
        question = "Run this for real, with effects that cannot be undone?" if change.effects else "Apply?"
        return bool(consent(question))


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """Let Ctrl-C stop the cell as usual, but with one line in place of a traceback."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt._render_traceback_ = lambda: ["Interrupted."]  # type: ignore[attr-defined]
        raise
