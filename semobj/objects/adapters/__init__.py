"""Descriptions of the kinds of object whose stored fields say little, such as frames and connections."""

from semobj.objects.adapters import (
    code,
    estimators,
    files,
    graphs,
    logs,
    mail,
    markup,
    sql,
    syntax,
    tables,
    web,
)
from semobj.objects.adapters.registry import Column, Name, Part, Value, adapter, adapter_for

__all__ = [
    "Column",
    "Name",
    "Part",
    "Value",
    "adapter",
    "adapter_for",
    "code",
    "estimators",
    "files",
    "graphs",
    "logs",
    "mail",
    "markup",
    "sql",
    "syntax",
    "tables",
    "web",
]
