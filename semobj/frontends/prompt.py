"""Conversation mode: the object's tree, and then a prompt."""

import contextlib
import re
from collections.abc import Iterable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.application import create_app_session
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.styles import Style

from semobj import config
from semobj.display import passages
from semobj.errors import SemobjError, StorageError
from semobj.frontends import commands, paths, saving
from semobj.frontends.chat import Chat
from semobj.models.notice import announce
from semobj.objects.secrets import scrubbed
from semobj.plaintext import visible
from semobj.storage.documents import Format

_HISTORY = Format("prompt history", 1)
_LINES_KEPT = 500
_NAME_WIDTH = 32
_BARE_COMMANDS = ("exit", "quit", "exit()", "quit()", "help", "?")
_KEYS = "/help   Tab completes   Alt-Enter adds a line   Ctrl-D leaves"
_STYLE = Style.from_dict(
    {
        "name": "bold ansimagenta",
        "bottom-toolbar": "noreverse ansibrightblack",
    }
)


def converse(chat: Chat) -> None:
    """Read and answer lines until the user leaves."""
    # A session of our own keeps this prompt apart from IPython's and the debugger's.
    with create_app_session():
        session = _session(chat)
        while True:
            try:
                line = _read(session, chat)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            if line and _obey(chat, f"/{line.rstrip('()')}" if line in _BARE_COMMANDS else line):
                return


def _read(session: PromptSession[str], chat: Chat) -> str:
    name = visible(chat.place.name)
    name = name if len(name) <= _NAME_WIDTH else f"...{name[-_NAME_WIDTH:]}"
    usage = chat.thread.conversation.usage
    total = passages.plain([passages.of_usage(usage)]) + "   " if usage.requests else ""
    print()
    with chat.thread.conversation.expecting():
        return session.prompt(
            [("class:name", f"{name}> ")],
            bottom_toolbar=[("", total + _KEYS)],
            in_thread=True,  # the caller may be inside an event loop
        ).strip()


def _obey(chat: Chat, line: str) -> bool:
    try:
        return commands.obey(chat, line)
    except SemobjError as error:
        chat.show(passages.of_error(error))
    except KeyboardInterrupt:
        chat.note("Interrupted.")
    return False


def _session(chat: Chat) -> PromptSession[str]:
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def add_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return PromptSession(
        history=_History(),
        completer=_Completer(chat),
        auto_suggest=AutoSuggestFromHistory(),
        key_bindings=keys,
        multiline=True,
        reserve_space_for_menu=6,
        vi_mode=getattr(chat.shell, "editing_mode", "") == "vi",
        style=_STYLE,
    )


class _Completer(Completer):
    """Commands and their arguments complete as they are typed. In a question, Tab completes a field."""

    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed, subject = document.text_before_cursor, self._chat.place.subject
        command, _, argument = typed.partition(" ")
        if re.fullmatch(r"/\w*", typed):
            for name, found in commands.COMMANDS.items():
                if name.startswith(typed[1:]):
                    yield Completion(f"/{name}", -len(typed), f"/{name} {found.argument}", found.help)
        elif command in ("/inspect", "/into"):
            yield from _offered(paths.completions(argument, subject), argument)
        elif command in ("/save", "/resume", "/export"):
            names = [] if command == "/export" else saving.saved_names()
            yield from _offered((name for name in names if name.startswith(argument)), argument)
            if complete_event.completion_requested:
                yield from PathCompleter(expanduser=True).get_completions(Document(argument), complete_event)
        elif complete_event.completion_requested:
            word = re.split(r"\W", typed)[-1]
            names = paths.field_names(subject)
            yield from _offered((name for name in names if name.lower().startswith(word.lower())), word)


def _offered(texts: Iterable[str], typed: str) -> Iterator[Completion]:
    return (Completion(visible(text), -len(typed)) for text in texts)


class _History(History):
    """What was typed, across sessions, without secrets. A damaged file is named and left alone."""

    def __init__(self) -> None:
        super().__init__()
        self._file = config.home_folder() / "history.json"
        self._lines: list[str] = []
        try:
            self._lines = self._read()
        except StorageError as error:
            announce(str(error))

    def _read(self) -> list[str]:
        if not self._file.exists():
            return []
        return _HISTORY.load(self._file, lambda saved: [line.strip() for line in saved["lines"]])

    def load_history_strings(self) -> Iterable[str]:
        return reversed(self._lines)

    def store_string(self, string: str) -> None:
        # Reading first keeps the lines of other sessions. No trouble with the file may cost a question.
        with contextlib.suppress(SemobjError):
            _HISTORY.save(self._file, {"lines": [*self._read(), scrubbed(string)][-_LINES_KEPT:]})
