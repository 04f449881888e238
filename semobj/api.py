"""Questions, commands and evaluations, as programs call them.

The agent is imported where it is needed, so that a script which only replays recipes does not wait for it.
"""

import functools
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from semobj import config
from semobj.agent.events import Event, Step
from semobj.agent.question import Question, from_message
from semobj.errors import UsageError
from semobj.generators import finish
from semobj.proxy import unwrap
from semobj.recipes.sending import Send
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.program import run_program

if TYPE_CHECKING:
    from semobj.changes.change import Change
    from semobj.conversation import Answer


def ask(subject: object, question: str, *, returns: object = None) -> Answer:
    """Ask an object a question. Nothing changes. Raises `CannotAnswer` rather than guess."""
    from semobj.conversation import Conversation

    return Conversation(subject).ask(question, returns=returns)


def tell(subject: object, command: str) -> Change:
    """Rehearse a command. Nothing changes until you call `apply` on the result."""
    from semobj.conversation import Conversation

    return finish(Conversation(subject).telling(command))


def message(name: str, positional: Sequence[object], named: Mapping[str, object]) -> Question:
    """Make the question that a semantic message stands for."""
    return from_message(
        name,
        [unwrap(value) for value in positional],
        {label: unwrap(value) for label, value in named.items()},
        structure_only=config.current().share == "structure",
    )


def sending(
    subject: object, name: str, positional: Sequence[object], named: Mapping[str, object]
) -> Generator[Event, None, Answer]:
    """Answer a semantic message by its recipe, or else by the model, and report the work as it goes on."""
    from semobj.agent.loop import Outcome
    from semobj.conversation import Conversation
    from semobj.models.protocol import Usage

    question, this = _prepared(subject, name, positional, named)
    if not (found := this.replay(shown=True)):
        return (yield from _asking_the_model(subject, question, this))
    recipe, replay = found
    yield (step := Step("recipe", recipe.code, replay.preview))
    outcome = Outcome(replay.value, replay.preview, replay.preview, recipe.code, (step,), Usage())
    arguments = {**question.arguments, **this.arguments_for(recipe)}
    return Conversation(subject).adopt(replace(question, arguments=arguments), outcome)


def send(subject: object, name: str, positional: Sequence[object], named: Mapping[str, object]) -> Any:
    """Send a semantic message and return its value."""
    question, this = _prepared(subject, name, positional, named)
    if found := this.replay(shown=False):
        return found[1].value
    return finish(_asking_the_model(subject, question, this)).value


def _prepared(
    subject: object, name: str, positional: Sequence[object], named: Mapping[str, object]
) -> tuple[Question, Send]:
    question, labels = message(name, positional, named), [*[""] * len(positional), *named]
    return question, Send(unwrap(subject), name, labels, question.arguments, config.current())


def _asking_the_model(subject: object, question: Question, this: Send) -> Generator[Event, None, Answer]:
    from semobj.conversation import Conversation

    for name in this.secret_arguments():
        text = question.text.replace(repr(question.arguments[name]), f"`{name}`")
        question = replace(question, text=text)
    if this.correction:
        question = replace(question, text=f"{question.text}: {this.correction}")
    # A recipe must not depend on what was said before, so each message opens a conversation.
    answer = yield from Conversation(subject).asking(question)
    if answer.basis == "computed":
        this.learn(answer.code, answer.steps)
    return answer


def evaluate(subject: object, code: str) -> Any:
    """Run your own code on `obj`, isolated like a model's, and return its value. Secrets are not masked."""
    if not isinstance(code, str) or not code.strip():
        raise UsageError('evaluate takes Python as text, as in evaluate(items, "len(obj)").')
    job = functools.partial(_value_of, code)
    return run_isolated(job, {"obj": unwrap(subject)}, config.current(), live=True, masked=False)


def _value_of(code: str, variables: dict[str, Any]) -> Any:
    return run_program(code, variables).value
