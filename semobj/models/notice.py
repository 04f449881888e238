"""Tell the user which model is in use and where their data goes."""

import sys

from semobj.plaintext import visible


def announce(text: str) -> None:
    # A notebook shows standard error in red, as if something had failed.
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel.")
    print(f"semobj: {visible(text)}", file=sys.stdout if in_notebook else sys.stderr, flush=True)
