"""Loggers, whose children are known only to a registry that the whole process shares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from semobj.objects.adapters.records import records, value_of
from semobj.objects.adapters.registry import Column, Part, Value, adapter

_BELOW = (
    "[one for one in @.manager.loggerDict.values() if isinstance(one, logging.Logger) "
    "and (@ is logging.root or one.name.startswith(@.name + '.'))]"
)
_FIELDS = ("@.name", "logging.getLevelName(@.level)", "@.propagate", "@.disabled")
_OF_CHILDREN = ("logging.getLevelName(@.getEffectiveLevel())", "len(@.handlers)", "len(@.filters)")


@adapter("logging.Logger")
def logger(top: Any, code: str) -> Iterator[Part]:
    yield "logging.Logger"
    for field in _FIELDS:
        yield Column(field.replace("@", code), [value_of(field.replace("@", "top"), top=top)])
    yield Value(f"{code}.handlers", top.handlers)
    yield Value(f"{code}.filters", top.filters)
    yield from records("logger", _BELOW, top, code, (*_FIELDS, *_OF_CHILDREN))
