"""Loggers, whose children are known only to a registry that the whole process shares."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from semobj.objects.adapters.records import records, value_of
from semobj.objects.adapters.registry import Column, Name, Part, adapter
from semobj.objects.kinds import is_a, is_scalar
from semobj.objects.state import fields_of
from semobj.objects.words import identifier

_BELOW = (
    "[one for one in @.manager.loggerDict.values() if isinstance(one, logging.Logger) "
    "and (@ is logging.root or one.name.startswith(@.name + '.'))]"
)
_HANDLERS = f"[handler for holder in [@, *{_BELOW}] for handler in holder.handlers]"
_LEVEL = "logging.getLevelName(@.level)"
_OF_THE_TOP = ("@.name", _LEVEL, "@.propagate", "len(@.filters)")
_OF_CHILDREN = (
    *_OF_THE_TOP[:3],
    "@.disabled",
    "logging.getLevelName(@.getEffectiveLevel())",
    "len(@.handlers)",
    "len(@.filters)",
)
_OF_RECORDS = ("@.name  # its logger", "@.levelname", "@.getMessage()")
_WORKINGS = "level mode encoding errors delay utc suffix extMatch interval rolloverAt flushOnClose"
_MOST_HANDLERS = 8


@adapter("logging.Logger")
def logger(top: Any, code: str) -> Iterator[Part]:
    yield "logging.Logger"
    yield from _settings(code, top, _OF_THE_TOP)
    yield from records("logger", _BELOW, top, code, _OF_CHILDREN)
    for field in ("type(handler).__name__", "handler.name", _LEVEL.replace("@", "handler")):
        if any(values := [value_of(field, handler=handler) for handler in top.handlers]):
            yield Column(field, values, under=f"for handler in {code}.handlers:  # {len(values)}")
    yield from _handlers(top, code)


def _handlers(top: Any, code: str) -> Iterator[Part]:
    """Name each handler at or below the logger that its own name or its class tells from the others."""
    found: Any = value_of(_HANDLERS.replace("@", "top"), top=top)
    labels = {handler: handler.name or type(handler).__name__ for handler in found}
    counts = Counter(labels.values())
    for handler in [one for one in labels if counts[labels[one]] == 1][:_MOST_HANDLERS]:
        name = identifier(labels[handler]).removesuffix("_handler") + "_handler"
        test = f"{'one.name' if handler.name else 'type(one).__name__'} == {labels[handler]!r}"
        yield Name(name, f"next(one for one in {_HANDLERS.replace('@', code)} if {test})")
        if is_a(handler, "logging.BufferingHandler"):
            yield from records("record", "@.buffer", handler, name, _OF_RECORDS)
        own = [
            f"@.{field}"
            for field, value in fields_of(handler).items()
            if field not in _WORKINGS.split() and field[0] != "_" and value is not None and is_scalar(value)
        ]
        formats = ["@.formatter._fmt"] * hasattr(handler.formatter, "_fmt")
        yield from _settings(name, handler, [_LEVEL, *formats, *own])


def _settings(code: str, holder: object, fields: Sequence[str]) -> Iterator[Column]:
    for field in fields:
        yield Column(field.replace("@", code), [value_of(field.replace("@", "holder"), holder=holder)])
