"""Questions, commands and evaluations, as programs call them."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from semobj import config
from semobj.agent.question import Question, from_message
from semobj.changes.change import Change
from semobj.conversation import Answer, Conversation, finish
from semobj.errors import UsageError
from semobj.proxy import unwrap
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.program import run_program


def ask(subject: object, question: str, *, returns: object = None) -> Answer:
    """Ask an object a question. Nothing changes. Raises `CannotAnswer` rather than guess."""
    return Conversation(subject).ask(question, returns=returns)


def tell(subject: object, command: str) -> Change:
    """Rehearse a command. Nothing changes until you call `apply` on the result."""
    return finish(Conversation(subject).telling(command))


def message(name: str, positional: Sequence[object], named: Mapping[str, object]) -> Question:
    """Make the question that a semantic message stands for."""
    return from_message(
        name,
        [unwrap(value) for value in positional],
        {label: unwrap(value) for label, value in named.items()},
        structure_only=config.current().share == "structure",
    )


def send(subject: object, name: str, positional: Sequence[object], named: Mapping[str, object]) -> Any:
    """Send a semantic message and return its value."""
    return finish(Conversation(subject).asking(message(name, positional, named))).value


def evaluate(subject: object, code: str) -> Any:
    """Run your own code on `obj`, isolated like a model's, and return its value. Secrets are not masked."""
    if not isinstance(code, str) or not code.strip():
        raise UsageError('evaluate takes Python as text, as in evaluate(items, "len(obj)").')
    job = functools.partial(_value_of, code)
    return run_isolated(job, {"obj": unwrap(subject)}, config.current(), live=True, masked=False)


def _value_of(code: str, variables: dict[str, Any]) -> Any:
    return run_program(code, variables).value
