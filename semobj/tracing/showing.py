"""Values from a run as short text that a model may see."""

from __future__ import annotations

import re

from semobj.objects.preview import preview
from semobj.objects.secrets import HIDDEN, is_secret_name


def names_secret(expression: str) -> bool:
    """Tell whether an expression reads something with a secret name. Masking misses what a run makes."""
    return any(map(is_secret_name, re.findall(r"\w+", expression)))


def shown(expression: str, value: object, room: int = 80) -> str:
    """Preview the value of an expression on one line."""
    return HIDDEN if names_secret(expression) else preview(value, room)
