"""A recipe: the code that answered a semantic message, and the conditions under which it still does."""

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from semobj.objects import words

Shape = dict[str, dict[str, str]]
"""For each class, record or table, the kinds of value in each field, as in "number | missing"."""


@dataclass(frozen=True)
class Parameter:
    """The place of one argument. `label` is its keyword, or empty if it is passed by position."""

    label: str
    kind: str
    variable: str
    only: str = ""
    """The `repr` of the one value for which the code is right, if that value is written into it."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Recipe:
    message: str
    subject: str
    parameters: tuple[Parameter, ...] = ()
    code: str = ""
    shape: Shape = field(default_factory=dict)
    instructions: str = ""
    correction: str = ""
    allows_ties: bool = False
    model: str = ""
    homes: dict[str, list[str]] = field(default_factory=dict)
    """For each text that the code looks for, the fields in which it was found."""
    vocabulary: dict[str, list[str]] = field(default_factory=dict)
    """Digests of the texts that those fields held, where they held only a few; and of absent arguments."""
    notes: dict[str, list[str]] = field(default_factory=dict)
    """For each class or table, digests of the docstring, hint or header that says what its fields mean."""
    pinned_in: Path | None = None

    @property
    def key(self) -> str:
        """What must be the same in a send for this recipe to be tried."""
        kinds = [(one.label, one.kind) for one in self.parameters]
        return json.dumps([spelling(self.message), self.subject, kinds, self.instructions])

    @property
    def only(self) -> list[str]:
        return [one.only for one in self.parameters]

    @property
    def title(self) -> str:
        shown = (
            f"{one.label}{'=' * bool(one.label)}{one.only or f'<{one.kind}>'}" for one in self.parameters
        )
        return f"{self.subject}.{self.message}({', '.join(shown)})"

    def __repr__(self) -> str:
        return f"<Recipe {self.title}{', pinned' * bool(self.pinned_in)}>"

    def as_fields(self) -> dict[str, Any]:
        return {name: value for name, value in dataclasses.asdict(self).items() if name != "pinned_in"}


def spelling(name: str) -> str:
    """Return what `bestCustomer` and `best_customer` have in common."""
    return " ".join(words.split(name))


def from_fields(fields: Mapping[str, Any], pinned_in: Path | None = None) -> Recipe:
    """Build a recipe from saved fields. Raises `ValueError` for one that is absent, unknown or mistyped."""
    rest = dict(fields)
    texts = {name: _take(rest, name, str) for name in ("message", "subject", "code")}
    texts |= {name: _take(rest, name, str, "") for name in ("instructions", "correction", "model")}
    recipe = Recipe(
        parameters=tuple(map(_parameter, _take(rest, "parameters", list, []))),
        shape=_table(rest, "shape", dict),
        allows_ties=_take(rest, "allows_ties", bool, False),
        homes=_table(rest, "homes", list),
        vocabulary=_table(rest, "vocabulary", list),
        notes=_table(rest, "notes", list),
        pinned_in=pinned_in,
        **dict[str, Any](texts),
    )
    _require_no_more(rest)
    return recipe


def _parameter(fields: object) -> Parameter:
    if not isinstance(fields, dict):
        raise ValueError("each of `parameters` must be a table")
    rest = dict(fields)
    label, only = (_take(rest, name, str, "") for name in ("label", "only"))
    parameter = Parameter(label, _take(rest, "kind", str), _take(rest, "variable", str), only)
    _require_no_more(rest)
    if not parameter.variable.isidentifier() or parameter.variable == "obj":
        raise ValueError(f"`variable` must be a Python name other than obj, not {parameter.variable!r}")
    return parameter


def _table(fields: dict[str, Any], name: str, row: type) -> dict[str, Any]:
    table: dict[str, Any] = _take(fields, name, dict, {})
    for cells in table.values():
        is_right = type(cells) is row
        if not is_right or {*map(type, cells.values() if row is dict else cells)} - {str}:
            raise ValueError(f"each entry of `{name}` must be a {row.__name__} of texts")
    return table


def _take[T](fields: dict[str, Any], name: str, kind: type[T], default: T | None = None) -> T:
    value = fields.pop(name, default)
    if value is None:
        raise ValueError(f"`{name}` is missing")
    if not isinstance(value, kind):
        raise ValueError(f"`{name}` must be a {kind.__name__}, not a {type(value).__name__}")
    return value


def _require_no_more(rest: Mapping[str, Any]) -> None:
    if rest:
        raise ValueError(f"`{next(iter(rest))}` is unknown")
