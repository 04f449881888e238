"""Reading what objects compute: properties, and the getters through which a library shows its data."""

import contextlib
import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from semobj.objects import members, words
from semobj.objects.adapters.registry import SAMPLE_SIZE
from semobj.objects.kinds import is_iterator, is_library_class, is_scalar

_SECONDS = 0.02
_MOST_OBJECTS = 200


def computed_values(cls: type, objects: Sequence[Any], stored: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Map each property's name, and each getter's call, to its values. Slow ones give only a few."""
    found = {
        name: _read(objects, lambda one, name=name: getattr(one, name))  # type: ignore[misc]
        for name in members.properties_of(cls)
        if name not in stored
    }
    known = {frozenset(words.stems(name)) for name in (*stored, *found) if not str(name).startswith("_")}
    for name in members.getters_of(cls) if is_library_class(cls) else ():
        if words.stems(name) not in known:
            values = _read(objects, lambda one, name=name: getattr(one, name)())  # type: ignore[misc]
            if name.startswith(members.LISTING) and len(values) == 1 and is_iterator(values[0]):
                values = _read(values, lambda listing: list(itertools.islice(listing, SAMPLE_SIZE)))
                values = [listed for listed in values if len(listed) < SAMPLE_SIZE]
            if all(is_scalar(value) or type(value) in (list, tuple) for value in values):
                found[f"{name}()"] = values
    return {name: values for name, values in found.items() if values}


def _read(objects: Sequence[Any], reader: Callable[[Any], Any]) -> list[Any]:
    deadline = time.monotonic() + _SECONDS
    values = []
    for value in objects[:_MOST_OBJECTS]:
        with contextlib.suppress(Exception):
            values.append(reader(value))
        if time.monotonic() > deadline:
            break
    return values
