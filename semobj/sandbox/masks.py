"""The stand-in for a secret. It holds no text to read, and it notes every attempt to compute with it.

It is no subclass of `str`, because C code such as `re` and `join` would read one without telling it. What
is true of the secret without being a clue to it still works: it is not empty, it is an instance of its type,
and it equals another secret or does not. Equal secrets share one mask.

All state here belongs to one isolated child, which runs one job.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple, NoReturn

from semobj.errors import SecretUsed
from semobj.objects.secrets import HIDDEN
from semobj.sandbox.policy import PROGRAM_FILE

ADVICE = (
    "The result depends on a secret, such as a password or a key, and secrets are masked. "
    "Use other fields or columns, or return the object that holds it."
)

# As good as `id`, which reports each call to the audit hooks and so takes several times as long.
address = object.__hash__


class _Facts(NamedTuple):
    kind: type
    shown: str
    hashed: int | None


@dataclass
class Ledger:
    """What was masked in this child, and what the program did with it."""

    facts: dict[int, _Facts] = field(default_factory=dict)
    masks: list[MaskedSecret] = field(default_factory=list)
    live: dict[int, object] = field(default_factory=dict)
    survey: object = None
    """Kept, because freeing it would take a good part of the time that making it did."""
    in_subject: bool = False
    used: bool = False
    rendered: bool = False


ledger = Ledger()


def callers() -> Iterator[FrameType]:
    """Yield the running frames, innermost first."""
    frame = sys._getframe().f_back
    while frame:
        yield frame
        frame = frame.f_back


def in_program() -> bool:
    """Tell whether model code is running, as opposed to a sketch or a preview of its result."""
    return any(frame.f_code.co_filename == PROGRAM_FILE for frame in callers())


def refuse(*_: object, **__: object) -> NoReturn:
    """Stop a computation on a secret. The ledger remembers it, in case the program catches the error."""
    ledger.used |= in_program()
    raise SecretUsed(ADVICE)


class MaskedSecret:
    """Its value cannot be used."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        facts = ledger.facts[address(self)]
        if name == "__class__" and in_program():
            return facts.kind
        # `os.environ` decodes each value that it hands out, and a signer encodes a key that it may never use.
        if name in ("decode", "encode", "__deepcopy__"):
            return lambda *_: self
        # pandas 2 would take it for a list, and measure it. `iter` goes by the class, and is still refused.
        if name == "__iter__":
            raise AttributeError(name)
        if name.startswith("_") or not hasattr(facts.kind, name):
            return object.__getattribute__(self, name)
        return refuse() if in_program() else getattr(facts.shown, name)

    def __repr__(self) -> str:
        shown = str(self)
        return shown if shown == HIDDEN else repr(shown)

    def __str__(self) -> str:
        ledger.rendered |= in_program()
        return ledger.facts[address(self)].shown

    def __format__(self, _: str) -> str:
        return str(self)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        could_match = issubclass(type(other), (str, bytes, int, float, ledger.facts[address(self)].kind))
        return refuse() if could_match and other and in_program() else self is other

    def __hash__(self) -> int:
        # A holder that is already a key somewhere must keep its hash, or it could not be found again.
        hashed = ledger.facts[address(self)].hashed
        caller = sys._getframe(1).f_code
        if not in_program():
            return address(self) if hashed is None else hashed
        is_holder = caller.co_name == "__hash__" and caller.co_filename != PROGRAM_FILE
        return hashed if is_holder and hashed is not None else refuse()

    def __del__(self) -> None:
        """Do nothing. An object with a finalizer may not leave the sandbox, so no mask reaches a caller."""


_BINARY = "add sub mul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHER = (
    "lt le gt ge len iter reversed contains getitem int float complex index round trunc abs neg pos invert "
    "bytes fspath buffer reduce reduce_ex sizeof"
)
for _name in [*_OTHER.split(), *(side + name for name in _BINARY.split() for side in ("", "r"))]:
    setattr(MaskedSecret, f"__{_name}__", refuse)


def new_mask(secret: object, shown: str = HIDDEN) -> MaskedSecret:
    """Return a stand-in for the secret that prints as `shown`."""
    mask = MaskedSecret()
    kind = type(secret)
    # A number's hash is the number.
    ledger.facts[address(mask)] = _Facts(kind, shown, hash(secret) if kind in (str, bytes) else None)
    ledger.masks.append(mask)
    return mask
