"""Hearing that the user corrects the answer to a semantic message."""

import re

from semobj import config
from semobj.errors import StorageError
from semobj.models.notice import announce
from semobj.recipes import pinned, store
from semobj.recipes.recipe import Recipe

# A false alarm costs one request, and a miss keeps a wrong answer.
_CORRECTION = re.compile(
    r"^\W*(no|nope|not|wrong|incorrect|actually|sorry|but|don.?t|do not|ignore|exclude|leave out)\b"
    r"|\b(i (really )?(mean|meant|wanted|asked)|instead|rather than|should(n.?t| not)? (be|have|count)"
    r"|(is|s|was|are) (wrong|incorrect|not (right|correct|what))|isn.?t (right|correct)|mistake"
    r"|you (forgot|missed|ignored))\b|, not \w",
    re.IGNORECASE,
)
_SUBJECTS_KEPT = 64
# By `id`, so that no subject is kept alive.
_last_sent: dict[tuple[int, str], Recipe] = {}


def note_send(subject: object, send: Recipe) -> None:
    _last_sent.pop(_key(subject), None)
    _last_sent[_key(subject)] = send
    for key in list(_last_sent)[:-_SUBJECTS_KEPT]:
        _last_sent.pop(key, None)


def hear(subject: object, text: str) -> None:
    """Take in the next question to a subject. If it corrects the last message, forget that recipe."""
    send = _last_sent.pop(_key(subject), None)
    settings = config.current()
    if send is None or settings.recipes == "off" or not _CORRECTION.search(text):
        return
    try:
        wrong = [one for one in store.everything() if one.key == send.key]
        store.remove(wrong)
        is_pinned = any(one.key == send.key for one in pinned.load(pinned.path(settings)))
    except StorageError as error:
        announce(str(error))
        return
    if wrong or is_pinned:
        state = f"is pinned in {pinned.path(settings)}, and stays" if is_pinned else "is forgotten"
        announce(
            f"The recipe for {send.title} {state}. To say for good what the message means, "
            f"use semobj.recipes.correct({send.message!r}, words)."
        )


def _key(subject: object) -> tuple[int, str]:
    return id(subject), type(subject).__name__
