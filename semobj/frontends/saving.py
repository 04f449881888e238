"""The slash commands that write and read files. A command's docstring is its help."""

import os
import re
import time
from pathlib import Path

from semobj import config
from semobj.consent import consent
from semobj.errors import UsageError
from semobj.frontends.chat import Chat, Thread


def save(chat: Chat, name: str) -> None:
    """Save the conversation, without secrets."""
    thread = chat.thread
    if name:
        file = _saved_file(name)
    else:
        file = thread.file or _saved_file(f"{_stem(chat)}-{time.strftime('%Y%m%d-%H%M%S')}")
    if file.suffix.lower() in (".md", ".html"):
        raise UsageError(f"/save writes JSON, to be resumed. For a document, write: /export {name}")
    if file != thread.file:
        _confirm_replacing(file)
    thread.conversation.save(file)
    thread.file = file
    chat.note(f"Saved to {file}.")


def resume(chat: Chat, name: str) -> None:
    """Go on with a saved conversation, by default the latest."""
    from semobj.conversation import Conversation

    file = _saved_file(name) if name else max(_folder().glob(f"{_stem(chat)}-[0-9]*.json"), default=None)
    if not file:
        names = ", ".join(saved_names()[:10])
        advice = f"Name one of these: {names}." if names else "/save makes one."
        raise UsageError(f"No conversation is saved for {chat.place.name}. {advice}")
    chat.thread = Thread(Conversation.resume(file, chat.place.subject), file=file)
    chat.show_history()


def export(chat: Chat, name: str) -> None:
    """Write the conversation to a .md or .html file."""
    from semobj.display.export import export

    _confirm_replacing(file := _path(name))
    chat.note(f"Exported to {export(chat.thread.conversation, file)}.")


def saved_names() -> list[str]:
    return sorted(file.stem for file in _folder().glob("*.json"))


def _folder() -> Path:
    return config.home_folder() / "conversations"


def _stem(chat: Chat) -> str:
    return re.sub(r"\W+", "_", chat.place.name).strip("_")[:60] or "object"


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name.strip("'\""))).absolute()


def _saved_file(name: str) -> Path:
    """A bare name stands for a file in semobj's home folder, and anything else is a path."""
    return _path(name) if re.search(r"[./\\]", name) else _folder() / f"{_path(name).name}.json"


def _confirm_replacing(file: Path) -> None:
    if os.path.exists(file) and not consent(f"Replace {file}?"):
        raise UsageError(f"{file} exists, and was left as it is. Choose another name.")
