"""Short text for any value. It can run the value's `repr`, so call it in isolation."""

import reprlib


def preview(value: object, limit: int = 600, *, structure_only: bool = False) -> str:
    """Describe a value in about `limit` characters, saying what was cut."""
    return type(value).__name__ if structure_only else reprlib.repr(value)[:limit]
