"""The slash commands. A command's docstring is its help."""

import difflib
import keyword
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from semobj.errors import EvaluationError, UsageError
from semobj.frontends import saving
from semobj.frontends.chat import Chat, Place
from semobj.plaintext import visible

if TYPE_CHECKING:
    from semobj.conversation import Answer

_COMMAND = re.compile(r"/([A-Za-z?]*)(?:\s+(.*))?|!\s*(.*)", re.DOTALL)
_ALIASES = {"": "help", "?": "help", "quit": "exit", "q": "exit", "cd": "into", "clear": "new"}


@dataclass(frozen=True)
class Command:
    run: Callable[[Chat, str], bool | None]
    """Returns True to leave conversation mode."""
    argument: str

    @property
    def help(self) -> str:
        return self.run.__doc__ or ""


def is_command(line: str) -> bool:
    return bool(_COMMAND.fullmatch(line.strip()))


def obey(chat: Chat, line: str) -> bool:
    """Ask a question or run a command, and tell whether the user wants to leave."""
    if not (found := _COMMAND.fullmatch(line.strip())):
        chat.ask(line)
        return False
    name, argument = ("tell", found[3]) if found[1] is None else (found[1].lower(), found[2] or "")
    name = _ALIASES.get(name, name)
    if not (command := COMMANDS.get(name)):
        near = difflib.get_close_matches(name, COMMANDS, 1)
        advice = f"Did you mean /{near[0]}?" if near else "/help lists them."
        raise UsageError(f"There is no command /{name}. {advice}")
    is_required = command.argument and not command.argument.startswith("[")
    if (argument and not command.argument) or (is_required and not argument):
        raise UsageError(f"Write it as: /{name} {command.argument}".rstrip())
    return bool(command.run(chat, argument))


def _help(chat: Chat, _: str) -> None:
    """List the commands."""
    from semobj.display.passages import Passage

    forms = {f"/{name} {command.argument}": command.help for name, command in COMMANDS.items()}
    lines = [Passage((f"{form:18}", "builtin"), (text, "plain")) for form, text in forms.items()]
    chat.show([*lines, Passage(("Anything else is a question, and changes nothing.", "faint"))])


def _inspect(chat: Chat, path: str) -> None:
    """Show the object, or a part such as rows[0], as a tree."""
    chat.show_tree(_part(chat.place, path) if path else chat.place)


def _into(chat: Chat, path: str) -> None:
    """Talk to a part of the object, or else to the last answer."""
    from semobj.tools.code import Code

    if path:
        _require_no_secret(path, chat.place)
        chat.place = _part(chat.place, path)
    else:
        answer = _last_answer(chat)
        _require_no_secret(answer.code.strip().rpartition("\n")[2], chat.place)
        setup = Code(answer.code).with_result("obj = {}") or f"{answer.code}\nobj = answer"
        chat.place = Place("answer", answer.value, f"{chat.place.setup}\n{setup}", chat.place)
    chat.show_tree(chat.place)


def _back(chat: Chat, _: str) -> None:
    """Return to the object that /into left."""
    if not chat.place.outer:
        raise UsageError(f"The conversation began at {chat.place.name}, so there is nowhere to go back to.")
    chat.place = chat.place.outer
    chat.note(f"Talking to {chat.place.name}.")


def _code(chat: Chat, _: str) -> bool:
    """Put the last code into the next cell."""
    from semobj.display.passages import of_code

    codes = [exchange.code for exchange in chat.thread.conversation.exchanges if exchange.code]
    if not codes:
        raise UsageError("There is no code yet. Ask a question first.")
    given = chat.thread.conversation.arguments
    bindings = [_binding(name, given[name]) for name in given if re.search(rf"\b{name}\b", codes[-1])]
    code = visible("\n".join([chat.place.setup, *bindings, codes[-1]]).strip())
    if chat.offer_code:
        chat.offer_code(code)
    else:
        chat.show(of_code(code))
    return bool(chat.offer_code)


def _binding(name: str, value: object) -> str:
    from semobj.agent.question import is_short

    if is_short(value) and not name.startswith("given_secret"):
        return f"{name} = {value!r}"
    return f"{name} = ...  # the {type(value).__name__} that you passed"


def _bind(chat: Chat, name: str) -> None:
    """Bind the last answer's live value to a variable."""
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UsageError(f"{name} cannot be the name of a variable. Write it as: /bind best")
    value = chat.variables[name] = _last_answer(chat).value
    chat.note(f"{name} is now that {type(value).__name__}.")


def _tell(chat: Chat, command: str) -> None:
    """Show a change, and ask to apply it. So does a leading !."""
    change = chat.tell(command)
    if not change.empty:
        chat.note("Applied. /undo takes it back." if change.state == "applied" else "Not applied.", "strong")


def _undo(chat: Chat, _: str) -> None:
    """Take back the last change."""
    from semobj.display.passages import Passage, of_diff

    ours = [change for change, place in chat.changes if place.whole is chat.place.whole]
    if not (applied := [change for change in ours if change.state == "applied"]):
        raise UsageError(
            f"No change to {chat.place.name} has been applied here, so there is nothing to undo."
        )
    applied[-1].undo()
    chat.show([Passage(("Undone:", "strong")), *of_diff(applied[-1].diff)])


def _steps(chat: Chat, _: str) -> None:
    """Unfold the last answer's experiments."""
    from semobj.display.answers import of_steps

    exchanges = chat.thread.conversation.exchanges
    if not exchanges or not exchanges[-1].steps:
        raise UsageError("There are no experiments to show. Ask a question first.")
    chat.show(of_steps(exchanges[-1]))


def _history(chat: Chat, _: str) -> None:
    """Show the conversation so far, and its total."""
    chat.show_history()


def _new(chat: Chat, _: str) -> None:
    """Start afresh with this object."""
    chat.forget()
    chat.note(f"A new conversation with {chat.place.name}.")


def _exit(chat: Chat, _: str) -> bool:
    """Leave, as Ctrl-D does. The conversation is kept."""
    return True


COMMANDS = {
    "help": Command(_help, ""),
    "inspect": Command(_inspect, "[path]"),
    "into": Command(_into, "[path]"),
    "back": Command(_back, ""),
    "code": Command(_code, ""),
    "bind": Command(_bind, "name"),
    "tell": Command(_tell, "command"),
    "undo": Command(_undo, ""),
    "steps": Command(_steps, ""),
    "history": Command(_history, ""),
    "new": Command(_new, ""),
    "save": Command(saving.save, "[name]"),
    "resume": Command(saving.resume, "[name]"),
    "export": Command(saving.export, "file"),
    "exit": Command(_exit, ""),
}


def _last_answer(chat: Chat) -> Answer:
    if not chat.thread.answer:
        raise UsageError(f"{chat.place.name} has given no answer yet. Ask a question first.")
    return chat.thread.answer


def _require_no_secret(way: str, place: Place) -> None:
    """As a subject of its own, a secret would lose the name by which it is known to be one."""
    from semobj.objects.secrets import is_secret_name

    if name := next(filter(is_secret_name, re.findall(r"\w[\w -]*", way)), None):
        raise UsageError(f"{name} counts as a secret, which a model must not see. Ask {place.name} instead.")


def _part(place: Place, path: str) -> Place:
    from semobj.api import evaluate
    from semobj.frontends.paths import steps_of

    steps = steps_of(path, place.name, place.subject)
    try:
        part = evaluate(place.subject, f"obj{steps}")
    except EvaluationError as error:
        raise UsageError(f"Cannot reach {place.name}{steps}: {error}. /inspect shows the parts.") from None
    setup = place.setup + steps if place.setup.endswith(f"obj = {place.name}") else None
    return Place(place.name + steps, part, setup or f"{place.setup}\nobj = obj{steps}", place)
