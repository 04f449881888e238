"""Descriptions of the kinds of object whose stored fields say little, such as frames and connections."""

from semobj.objects.adapters import code, files, graphs, markup, sql, tables
from semobj.objects.adapters.registry import Column, Part, Value, adapter, adapter_for

__all__ = [
    "Column",
    "Part",
    "Value",
    "adapter",
    "adapter_for",
    "code",
    "files",
    "graphs",
    "markup",
    "sql",
    "tables",
]
