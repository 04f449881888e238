"""The `semobj` command."""

import difflib
import importlib.metadata
import os
import sys
from collections.abc import Sequence

from semobj.errors import SemobjError, UsageError
from semobj.plaintext import visible

_COMMANDS = {
    "demo": ("", "put four questions to a small shop, and check the answers"),
    "doctor": ("", "show the model, protections and files, and try a request"),
    "fetch": ("[chat|embedding]", "download the embedded models ahead of time"),
    "remove": ("[chat|embedding]", "delete them"),
    "recipes": ("...", "list, show, forget, correct, pin or export recipes"),
    "mcp": ("module:object", "serve an object to a coding agent, over stdio"),
}
_MODELS = ("chat", "embedding")
_BANNER = "%ask obj opens a conversation with an object. %why explains the last exception."
_HELP = """\
Talk to live Python objects.

usage:
  semobj [IPython's arguments]     IPython with semobj loaded; there, try: %ask obj your question
{commands}
  semobj --version

The model is the one that SEMOBJ_MODEL and SEMOBJ_BASE_URL name, else OpenAI's if OPENAI_API_KEY
is set, else an embedded one that is downloaded on first use."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 2 for a wrong use, 3 if the hub refuses a model, and 1 for any other error."""
    try:
        return _run(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except SemobjError as error:
        from semobj.models.embedded.download import DownloadRefused

        print(f"semobj: {visible(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 3 if isinstance(error, DownloadRefused) else 1


def _run(arguments: list[str]) -> int:
    match arguments:
        case ["-h" | "--help" | "help", *_]:
            print(_HELP.format(commands="\n".join(f"  {_usage(name)}" for name in _COMMANDS)))
        case ["-V" | "--version", *_]:
            print(f"semobj {importlib.metadata.version('semobj')}")
        case ["recipes", *rest]:
            from semobj.frontends import recipe_commands

            print(recipe_commands.run(rest))
        case [name, "-h" | "--help"] if name in _COMMANDS:
            print(_usage(name))
        case ["demo"]:
            from semobj.frontends import demo

            return demo.main()
        case ["doctor"]:
            from semobj.frontends import doctor

            return doctor.main()
        case ["fetch" | "remove" as name, *models] if set(models) <= set(_MODELS):
            from semobj.frontends import fetching

            (fetching.fetch if name == "fetch" else fetching.remove)(models or _MODELS)
        case ["mcp", target]:
            from semobj.frontends.mcp_extra import require_sdk

            require_sdk()
            from semobj.frontends import mcp_stdio

            mcp_stdio.serve(target)
        case [name, *_] if name in _COMMANDS:
            raise UsageError(f"{name} takes {_COMMANDS[name][0] or 'no arguments'}. See semobj --help.")
        case [word, *_] if not word.startswith("-") and not os.path.exists(word):
            near = difflib.get_close_matches(word.lower(), _COMMANDS, 1)
            advice = f"Did you mean semobj {near[0]}?" if near else "See semobj --help."
            raise UsageError(f"{word!r} is neither a command nor a file. {advice}")
        case for_ipython:
            from IPython import start_ipython

            start_ipython(["--ext=semobj", f"--InteractiveShell.banner2={_BANNER}", *for_ipython])
    return 0


def _usage(name: str) -> str:
    arguments, purpose = _COMMANDS[name]
    return f"{f'semobj {name} {arguments}':32} {purpose}"
