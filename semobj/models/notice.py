"""Tell the user which model is in use and where their data goes."""

from __future__ import annotations

import sys


def announce(text: str) -> None:
    print(f"semobj: {text}", file=sys.stderr, flush=True)
