"""`%ask`, `%tell` and `%why`."""

import ast
import functools
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from IPython.core.magic import (
    Magics,
    line_cell_magic,
    line_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)

from semobj.errors import SemobjError, UsageError
from semobj.frontends import commands, syntax
from semobj.frontends.chat import Chat, Place
from semobj.frontends.shell import evaluate, interruptible, keep
from semobj.frontends.stacks import as_traceback, without_runners
from semobj.proxy import unwrap

_OPTIONS = {"ask": ("--new", "--value"), "tell": ("--new",)}
_EXAMPLES = {"ask": "what do you contain?", "tell": "remove the duplicates"}
_GOES_ON_FROM_WHY = re.compile(r"(is|are|was|were|do|does|did|has|have|ca|can|wo|would|not)(n't)?\b")

Scope = Mapping[str, Any] | None


class _Request(NamedTuple):
    chat: Chat
    text: str
    options: list[str]


@magics_class
class SemobjMagics(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._chat: Chat | None = None
        self._failure: BaseException | None = None
        self._explained: Any = None

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def ask(self, line: str, cell: str | None = None, local_ns: Scope = None) -> Any:
        """Ask an object a question. Nothing changes, and the live value is left in `_`.

            %ask shop                              conversation mode
            %ask shop who buys most?
            %ask shop and in 2023?                 continues the conversation with shop
            %ask --new shop who buys least?        starts afresh
            %ask /help                             a command to the latest conversation
            best = %ask shop.orders[-1] who placed you?
            best = shop ? oldestOpenOrder          the value alone; also `%ask --value`

        The subject is an expression, and ends at the first space outside brackets and quotes.
        `%%ask shop` takes the question from the body of the cell, and `%%ask` keeps the latest subject.
        """
        with interruptible():
            chat, text, options = self._read("ask", line, cell, local_ns)
            wants_value = "--value" in options
            with without_runners(chat.place.whole):
                if not text:
                    answer = chat.open(f"%ask {line.strip() or 'obj'} {_EXAMPLES['ask']}")
                elif commands.is_command(text) and not wants_value:
                    commands.obey(chat, text)
                    answer = None
                elif wants_value and (sending := self._as_message(chat.place.subject, text, local_ns)):
                    answer = chat.answer_by(sending, with_value=False)
                else:
                    answer = chat.ask(text, with_value=not wants_value)
        if answer is None:
            return None
        return answer.value if cell is None and answer.value is not None else keep(self.shell, answer.value)

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def tell(self, line: str, cell: str | None = None, local_ns: Scope = None) -> Any:
        """Rehearse a command, show its diff, and ask whether to apply it. The `Change` is left in `_`.

            %tell orders cancel the spring items
            orders ! cancel the spring items       the same
            %ask orders /undo

        With no one to ask, nothing is applied.
        """
        with interruptible():
            chat, text, _ = self._read("tell", line, cell, local_ns)
            if not text:
                example = f"%tell {chat.place.name} {_EXAMPLES['tell']}"
                raise UsageError(f"Say what you want after the object, as in: {example}")
            change = chat.tell(text)
        from semobj.display.passages import of_state

        keep(self.shell, change)
        # A look at the result would put something else into `_`.
        chat.show(of_state(change, "_", f"%ask {chat.place.name} /undo"))
        return change if cell is None else None

    @no_var_expand
    @line_magic
    def why(self, line: str) -> Any:
        """Explain the last exception, from its stack and local variables.

        %why
        %why is the list empty here?           a question of your own about it
        """
        error = self._failure or getattr(sys, "last_value", None)
        if error is None or isinstance(error, SemobjError):
            raise UsageError("No exception has been raised yet. Run the code that fails, and then %why.")
        question = line.strip() or "did this happen?"
        question = f"why {question}" if _GOES_ON_FROM_WHY.match(question) else question
        self._explained = error  # A failed question takes its place in `sys.last_value`.
        setup = f"obj = {syntax.MAGICS}.explained()"
        chat = self._talk_to(Place(type(error).__name__, error, setup))
        with interruptible(), without_runners(error):
            return chat.ask(question).value

    def explained(self) -> Any:
        """Return the exception of the last `%why`, with the frames that the model's code saw."""
        frames = list(traceback.walk_tb(self._explained.__traceback__))
        return self._explained.with_traceback(as_traceback(frames))

    def note_failure(self, result: Any) -> None:
        """Remember the last exception of the user's code, which a failed question must not displace."""
        error = result and (result.error_before_exec or result.error_in_exec)
        if isinstance(error, Exception) and not isinstance(error, SemobjError):
            self._failure = error

    def keep(self, value: object) -> None:
        """Take the value of a line such as `%ask shop ...`. A command has none, and leaves `_` alone."""
        if value is not None:
            keep(self.shell, value)

    def rewrite(self, lines: list[str]) -> list[str]:
        return syntax.rewrite(lines, self._is_automagic)

    def _is_automagic(self, name: str) -> bool:
        return bool(self.shell.automagic and self.shell.find_magic(name) and name not in self.shell.user_ns)

    def _read(self, magic: str, line: str, cell: str | None, scope: Scope) -> _Request:
        options = []
        expression, text = syntax.split_subject(line)
        while expression.startswith("--"):
            if expression not in _OPTIONS[magic]:
                raise UsageError(
                    f"%{magic} has no option {expression}. It takes {' and '.join(_OPTIONS[magic])}."
                )
            options.append(expression)
            expression, text = syntax.split_subject(text)
        if expression and not (magic == "ask" and expression.startswith("/")):
            subject = unwrap(self._subject(magic, expression, text, scope))
            chat = self._talk_to(Place(expression, subject, f"obj = {expression}"))
        elif self._chat:
            chat, text = self._chat, f"{expression} {text}"
        else:
            example = expression or _EXAMPLES[magic]
            raise UsageError(f"Name an object first, as in: %{magic} items {example}")
        if "--new" in options:
            chat.forget()
        return _Request(chat, f"{text}\n{cell or ''}".strip(), options)

    def _subject(self, magic: str, expression: str, text: str, scope: Scope) -> object:
        try:
            return evaluate(self.shell, expression, scope)
        except UsageError as error:
            if not (self._chat and text and expression.isalpha()) or "Did you mean" in str(error):
                raise
            # The user may have taken the subject for granted, as in `%ask and in 2023?`.
            advice = f"To go on with {self._chat.place.name}, write %%{magic} and your words below it."
            raise UsageError(f"{error} {advice}") from None

    def _talk_to(self, place: Place) -> Chat:
        self._chat = self._chat or Chat(place, self.shell, self.shell.user_ns, self.shell.set_next_input)
        self._chat.place = place
        return self._chat

    def _as_message(self, subject: object, text: str, scope: Scope) -> Callable[[], Any] | None:
        """Read `name` or `name(arguments)` as a semantic message. Anything else is a question in words."""
        match syntax.parse(text):
            case ast.Module([ast.Expr(ast.Name(name))]):
                return functools.partial(_sending, subject, name, (), {})
            case ast.Module([ast.Expr(ast.Call(ast.Name(name), positional, named))]) if f"{name}(" in text:
                values = evaluate(self.shell, ast.unparse(ast.List(positional, ast.Load())), scope)
                labelled: dict[str, object] = {}
                for keyword in named:
                    value = evaluate(self.shell, ast.unparse(keyword.value), scope)
                    labelled |= {keyword.arg: value} if keyword.arg else value
                return functools.partial(_sending, subject, name, values, labelled)
        return None


def _sending(*message: Any) -> Any:
    from semobj.api import sending  # slow, so it waits until the transcript shows something

    return sending(*message)
