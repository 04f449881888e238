"""The `semobj` command."""

from __future__ import annotations

import difflib
import importlib.metadata
import os
import sys
from collections.abc import Sequence

_HELP = """\
Talk to live Python objects.

usage:
  semobj [IPython's arguments]   IPython with semobj loaded; there, try: %ask obj your question
  semobj demo                    put four questions to a small shop, and check the answers
  semobj --version

The model is the one that SEMOBJ_MODEL and SEMOBJ_BASE_URL name, else OpenAI's if OPENAI_API_KEY
is set, else an embedded one that is downloaded on first use."""


def main(arguments: Sequence[str] | None = None) -> int:
    match list(sys.argv[1:] if arguments is None else arguments):
        case ["-h" | "--help" | "help", *_] | ["demo", "-h" | "--help"]:
            print(_HELP)
        case ["-V" | "--version", *_]:
            print(f"semobj {importlib.metadata.version('semobj')}")
        case ["demo"]:
            from semobj.frontends import demo

            return demo.main()
        case ["demo", *_]:
            return _refuse("demo takes no arguments. See semobj --help.")
        case [word, *_] if not word.startswith("-") and not os.path.exists(word):
            near = difflib.get_close_matches(word, ["demo"], 1)
            advice = f"Did you mean semobj {near[0]}?" if near else "See semobj --help."
            return _refuse(f"{word!r} is neither a command nor a file. {advice}")
        case for_ipython:
            from IPython import start_ipython

            start_ipython(["--ext=semobj", *for_ipython])
    return 0


def _refuse(reason: str) -> int:
    print(f"semobj: {reason}", file=sys.stderr)
    return 2
