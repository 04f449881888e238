"""Settings: from `configure`, else from `SEMOBJ_<NAME>`, else the default."""

import difflib
import functools
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from semobj.errors import UsageError

LONGEST_WAIT = 1_000_000
"""In seconds. People write a huge number for "no limit", and the system's `poll` overflows at 24 days."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings in force. `None` leaves the choice to semobj."""

    model: str | None = None
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    api: Literal["responses", "chat"] | None = None
    profile: Literal["small", "capable"] | None = None
    instructions: str | None = None
    isolation: Literal["fork", "copy", "none"] | None = None
    timeout: float = 10.0
    share: Literal["values", "structure"] = "values"
    max_cost: float = 0.50
    max_steps: int = 12
    max_seconds: float = 300.0
    explore_model: str | None = None
    recipes: Literal["on", "off", "pinned"] = "on"
    pinned: str | None = None

    def always_isolated(self) -> Settings:
        """Return the settings for work that nobody approves, which must never touch the live objects."""
        return replace(self, isolation=None) if self.isolation == "none" else self


def _text(value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("text")
    return str(value).strip()


def _url(value: object) -> str:
    url = _text(value)
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError("a URL such as http://localhost:11434/v1")
    return url


def _one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        choice = str(value).strip().lower()
        if choice not in choices:
            raise ValueError(" or ".join(map(repr, choices)))
        return choice

    return read


def _recipes(value: object) -> str:
    switches = dict.fromkeys(("true", "yes", "1"), "on") | dict.fromkeys(("false", "no", "0"), "off")
    return _one_of("on", "off", "pinned")(switches.get(str(value).strip().lower(), value))


def _number(wanted: str, fits: Callable[[float], bool]) -> Callable[[Any], float]:
    def read(value: Any) -> float:
        try:
            number = float(value)
        except TypeError, ValueError:
            raise ValueError(wanted) from None
        if isinstance(value, bool) or not fits(number):
            raise ValueError(wanted)
        return int(number) if number.is_integer() else number

    return read


def _seconds(value: object) -> float:
    return min(
        _number("a number of seconds above 0", lambda number: 0 < number < math.inf)(value), LONGEST_WAIT
    )


_READERS: dict[str, Callable[[Any], object]] = {
    "model": _text,
    "base_url": _url,
    "api_key": _text,
    "api": _one_of("responses", "chat"),
    "profile": _one_of("small", "capable"),
    "instructions": _text,
    "isolation": _one_of("fork", "copy", "none"),
    "timeout": _seconds,
    "share": _one_of("values", "structure"),
    "max_cost": _number("a number of US dollars, 0 or more", lambda number: number >= 0),
    "max_steps": _number("a whole number above 0", lambda number: number >= 1 and number.is_integer()),
    "max_seconds": _seconds,
    "explore_model": _text,
    "recipes": _recipes,
    "pinned": _text,
}

_configured: dict[str, Any] = {}


def _read(name: str, value: object, origin: str) -> object:
    try:
        return _READERS[name](value)
    except ValueError as wanted:
        shown = type(value).__name__ if name == "api_key" else repr(value)
        raise UsageError(f"{origin} must be {wanted}, not {shown}.") from None


def configure(**settings: object) -> None:
    """Change settings for this process. `None` returns one to its environment variable or default.

    The names are model, base_url, api_key, api, profile, instructions, isolation, timeout, share,
    max_cost, max_steps, max_seconds, explore_model, recipes and pinned. If any is wrong, none is changed.
    """
    for name in settings:
        if name not in _READERS:
            near = difflib.get_close_matches(name.lower(), _READERS, 1)
            advice = f"Did you mean {near[0]!r}?" if near else f"The settings are {', '.join(_READERS)}."
            raise UsageError(f"Unknown setting {name!r}. {advice}")
    given = {name: _read(name, value, name) for name, value in settings.items() if value is not None}
    for name in settings:
        _configured.pop(name, None)
    _configured.update({name: value for name, value in given.items() if value != ""})


@functools.cache
def _refuse_if_mistyped(variable: str) -> None:
    """To pass over `SEMOBJ_SHAER=structure` would send the values that it was set to keep back."""
    known = [name.upper() for name in (*_READERS, "home", "cache", "mcp_token")]
    near = difflib.get_close_matches(variable.upper().removeprefix("SEMOBJ_"), known, 1, cutoff=0.8)
    if near and variable != (meant := f"SEMOBJ_{near[0]}"):
        raise UsageError(
            f"The environment variable {variable} is no setting. Rename it to {meant}, or unset it."
        )


def current() -> Settings:
    """Return the settings in force now."""
    for variable in os.environ:
        if variable[:7].upper() == "SEMOBJ_":
            _refuse_if_mistyped(variable)
    values = dict(_configured)
    for name in _READERS.keys() - values.keys():
        variable = f"SEMOBJ_{name.upper()}"
        if text := os.environ.get(variable, "").strip():
            values[name] = _read(name, text, variable)
    return Settings(**values)


def cache_folder() -> Path:
    """Return the folder for model files, which `SEMOBJ_CACHE` moves."""
    import platformdirs

    return _moved_by("SEMOBJ_CACHE") or platformdirs.user_cache_path("semobj")


def home_folder() -> Path:
    """Return the folder for recipes and saved conversations, which `SEMOBJ_HOME` moves."""
    import platformdirs

    return _moved_by("SEMOBJ_HOME") or platformdirs.user_data_path("semobj")


def _moved_by(variable: str) -> Path | None:
    moved = os.environ.get(variable, "").strip()
    return Path(moved).expanduser().absolute() if moved else None
