"""`semobj recipes` and `%recipes`: the same commands in a shell and in IPython."""

from collections.abc import Sequence

from semobj import recipes
from semobj.errors import UsageError
from semobj.plaintext import visible
from semobj.recipes import store

_HELP = """\
A recipe is the code of an answered semantic message. NAME is such as bestCustomer or Shop.bestCustomer.

  list [NAME]              the recipes and corrections (the default)
  show NAME                the code
  forget NAME | --all      the next send asks the model
  correct NAME WORDS       forget it, and tell the model from now on what the message means
  pin [NAME]               write it, or all, to semobj-recipes.toml, where it works with no model
  unpin NAME               take it out of that file
  export NAME [--method]   a plain Python function or method

SEMOBJ_RECIPES=off or semobj.configure(recipes="off") switches recipes off."""


def run(arguments: Sequence[str]) -> str:
    """Carry out a command, and return what it has to say."""
    return visible(_reply(list(arguments)))


def _reply(arguments: list[str]) -> str:
    match arguments:
        case [*_, "-h" | "--help"] | ["help"]:
            return _HELP
        case [] | ["list"]:
            notes = [f"{owner}: {message!r} means: {words}" for owner, message, words in store.corrections()]
            return "\n".join([*map(_line, recipes.known()), *notes, f"Recipes are {recipes.status()}."])
        case ["list", message]:
            return "\n".join(map(_line, recipes.known(message))) or f"There is no recipe for {message!r}."
        case ["show", *name] if name:
            return recipes.show(" ".join(name))
        case ["forget", "--all"]:
            return f"Forgot {recipes.forget_all()}."
        case ["forget", *name] if name:
            return f"Forgot {recipes.forget(' '.join(name))}."
        case ["correct", message, *words] if words:
            recipes.correct(message, " ".join(words))
            return f"The next send of {message} asks the model, with your words."
        case ["pin", *name]:
            return f"Pinned in {recipes.pin(' '.join(name) or None)}."
        case ["unpin", *name] if name:
            return f"Unpinned {recipes.unpin(' '.join(name))}."
        case ["export", *rest] if name := [word for word in rest if word != "--method"]:
            return recipes.export(" ".join(name), method="--method" in rest).rstrip()
    raise UsageError(f"{' '.join(arguments)!r} is not a whole command.\n\n{_HELP}")


def _line(recipe: recipes.Recipe) -> str:
    return f"{recipe.title}  ({'pinned' if recipe.pinned_in else recipe.model})"
