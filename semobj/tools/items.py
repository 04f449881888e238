"""A collection's items as lines of text, for a model to read one by one."""

import ast
import enum
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from semobj.errors import EvaluationError
from semobj.objects.kinds import is_a, is_missing, is_scalar
from semobj.objects.preview import preview
from semobj.objects.secrets import HIDDEN, is_secret_name, redact
from semobj.objects.sketch import Sketch
from semobj.objects.state import fields_of
from semobj.tools.code import Code
from semobj.tools.hints import run_with_hints
from semobj.tracing.showing import without_addresses

MOST_ITEMS = 20_000
_FEWEST_SERIALS, _FEWEST_WORDS = 20, 2.5
_CHOICE = "# The model read the candidates, and chose these.\nchosen = "
_NUMBER = re.compile(r"[(\[#]?\d+[)\]]?")


@dataclass(frozen=True)
class Items:
    """What a program's result holds."""

    count: int
    texts: tuple[str, ...]
    """One for each item, or for an even sample if there are more than `MOST_ITEMS`."""
    fields: tuple[str, ...]
    """The fields that the texts were taken from, if they are not all that the items have."""
    is_cut: bool
    """Some texts were too long to be given whole."""
    prose: int
    """How many characters there are to read, or 0 if no field holds phrases."""
    listing: str
    """The form, such as "list({})", that puts the result in the order of `texts`. Empty for one long text."""

    def choosing(self, code: str, positions: Sequence[int]) -> str:
        """Return the program that computes the items and binds those at these positions to `chosen`."""
        program = Code(code)
        assert program.result, "only a program with a result has items"
        listed = program.replaced(
            (program.result, f"candidates = {self.listing.format(ast.unparse(program.result))}")
        )
        picks = (
            f"candidates.iloc[{list(positions)}]"
            if self.listing == "{}"
            else f"[candidates[i] for i in {list(positions)}]"
        )
        return f"{listed}\n{_CHOICE}{picks}"


def repeats_choice(code: str, earlier: str) -> bool:
    """Tell whether a program writes out positions that a model chose for an earlier one."""
    if _CHOICE not in earlier:
        return False
    chosen = set(re.findall(r"\d+", earlier.rpartition(_CHOICE)[2].partition("\n")[0]))
    written = (
        set(map(ast.unparse, node.elts))
        for node in ast.walk(Code(code).tree)
        if isinstance(node, ast.List | ast.Tuple | ast.Set)
    )
    return _CHOICE in code or any(positions and positions <= chosen for positions in written)


def read_items(
    code: str, longest: int, prose_only: bool, sketch: Sketch, _: bool, variables: dict[str, Any]
) -> Items:
    """Write each item of the code's value in at most `longest` characters. Call this in the child."""
    value = run_with_hints(code, sketch, False, variables).value
    count, members, listing = _members(value, longest)
    if Code(code).result is None:
        raise EvaluationError("The code must end in an expression that gives the items.")
    records = [dict(_flattened(member)) for member in members]
    names = list(dict.fromkeys(name for record in records for name in record))
    lengths = _words_per_field(records, names)
    phrases = [name for name, length in lengths.items() if length >= _FEWEST_WORDS]
    if prose_only and (fields := phrases or list(lengths)):
        columns = [_without_serials([record.get(name) for record in records]) for name in fields]
        texts = ["; ".join(filter(None, row)) for row in zip(*columns, strict=True)]
    else:
        fields = names
        texts = ["; ".join(_entry(name, field) for name, field in record.items()) for record in records]
    # The usual mark would have the whole result declined, as one that was computed from a secret.
    texts = [" ".join(redact(text[: longest + 500]).replace(HIDDEN, "(secret)").split()) for text in texts]
    shown = tuple(text if len(text) <= longest else f"{text[:longest]}..." for text in texts)
    is_cut, prose = any(len(text) > longest for text in texts), sum(map(len, shown)) * bool(phrases)
    return Items(count, shown, tuple(fields) if fields != names else (), is_cut, prose, listing)


def _members(value: Any, longest: int) -> tuple[int, list[Any], str]:
    """Return how many items there are, those to read, and the form that lists them all in that order."""
    if _is_text(value):  # Redacting comes first: a key that is cut in two no longer looks like one.
        count, pieces, _ = _members(textwrap.wrap(redact(value), longest), longest)
        return count, pieces, ""
    if is_scalar(value) or not hasattr(value, "__len__"):
        raise EvaluationError(f"The code gives a {type(value).__name__}, and not a collection of items.")
    step = len(value) // (MOST_ITEMS + 1) + 1
    if is_a(value, "pandas.DataFrame"):
        return len(value), value.iloc[::step].to_dict("records"), "{}"
    if is_a(value, "pandas.Series"):
        return len(value), list(value.iloc[::step]), "{}"
    if is_a(value, "polars.DataFrame"):
        return len(value), value[::step].to_dicts(), "({}).to_dicts()"
    if isinstance(value, Mapping):
        return len(value), list(value.values())[::step], "list(({}).values())"
    if isinstance(value, set | frozenset):
        return len(value), sorted(value, key=repr)[::step], "sorted({}, key=repr)"
    return len(value), list(value)[::step], "list({})"


def _flattened(item: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield an item's fields, with those of a dict inside it, and without secrets."""
    if isinstance(item, Mapping):
        fields = {str(key): field for key, field in item.items()}
    elif isinstance(item, tuple):
        fields = dict(zip(getattr(item, "_fields", map(str, range(len(item)))), item, strict=True))
    else:
        fields = {"": item} if is_scalar(item) else fields_of(item) or {"": preview(item)}
    for name, field in fields.items():
        if isinstance(field, Mapping) and prefix.count(".") < 2:
            yield from () if is_secret_name(name) else _flattened(field, f"{prefix}{name}.")
        elif not (is_secret_name(name) or is_missing(field)):
            # A text with a secret inside is masked as a whole, and the rest of it is still to be read.
            yield prefix + name, str(field) if is_a(field, "semobj.MaskedSecret") else field


def _is_text(value: object) -> bool:
    return issubclass(type(value), str) and not issubclass(type(value), enum.Enum)


def _entry(name: str, field: Any) -> str:
    if isinstance(field, set | frozenset):
        field = sorted(field, key=repr)  # Their order differs from one process to the next.
    shown = field if _is_text(field) else without_addresses(preview(field, 60))
    return f"{name}: {shown}" if name else shown


def _words_per_field(records: list[dict[str, Any]], names: list[str]) -> dict[str, float]:
    """Return about how many words each field of text has."""
    texts = {name: [record[name] for record in records if _is_text(record.get(name))] for name in names}
    return {name: fmean(len(text.split(maxsplit=9)) for text in own) for name, own in texts.items() if own}


def _without_serials(column: list[Any]) -> list[str]:
    """Drop a number that only tells the items apart. Texts that are then the same are read once."""
    texts = [text if _is_text(text) else "" for text in column]
    numbers = [_NUMBER.findall(text) for text in texts]
    is_serial = (
        all(len(own) == 1 for own in numbers)
        and len({own[0] for own in numbers}) == len(texts) >= _FEWEST_SERIALS
    )
    return [_NUMBER.sub("", text) for text in texts] if is_serial else texts
