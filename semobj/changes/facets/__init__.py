"""The kinds of state that objects have, and which of them a class has."""

import abc
import array
import functools
import logging
import random
import sqlite3
import types
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from typing import Any

from semobj.changes.alignment import is_value
from semobj.changes.facets.arrays import ArrayCells
from semobj.changes.facets.attributes import (
    Attributes,
    CachingAttributes,
    ClassAttributes,
    Properties,
    RandomState,
    UserAttributes,
)
from semobj.changes.facets.base import Facet
from semobj.changes.facets.containers import DictItems, SequenceItems, SetItems
from semobj.changes.facets.databases import DATABASE
from semobj.changes.facets.hidden import Fingerprint, Referents, closure, local_values
from semobj.changes.facets.sessions import sqlalchemy_facets
from semobj.changes.facets.tables import TableCells
from semobj.objects.kinds import DICTS
from semobj.sandbox.allowed import is_mutable_class
from semobj.sandbox.identity import loaded_classes

FINGERPRINT = Fingerprint()

_BY_BASE: dict[Any, tuple[Facet, ...]] = {
    **{base: (SequenceItems(base),) for base in (list, tuple, bytearray)},
    deque: (SequenceItems(deque), Properties("maxlen")),
    array.array: (SequenceItems(array.array), Properties("typecode")),
    **{base: (DictItems(base),) for base in (*DICTS, OrderedDict)},
    **{base: (SetItems(base),) for base in (set, frozenset)},
    defaultdict: (DictItems(dict), Properties("default_factory")),
    sqlite3.Connection: (DATABASE, Properties("row_factory", "text_factory")),
    random.SystemRandom: (),
    random.Random: (RandomState(),),
    types.FunctionType: (Referents(closure),),
    types.FrameType: (Referents(local_values),),
    weakref.ref: (Referents(lambda reference: [weakref.ref.__call__(reference)]),),
    **dict.fromkeys((types.MethodType, types.BuiltinFunctionType, functools.partial), (Referents(),)),
    **dict.fromkeys((types.MappingProxyType, types.TracebackType, sqlite3.Cursor), (Referents(),)),
    **dict.fromkeys((types.SimpleNamespace, int, float, str, bytes), ()),
}
_WITHOUT_STATE: tuple[Any, ...] = (
    types.ModuleType,
    types.CodeType,
    types.MemberDescriptorType,
    types.GetSetDescriptorType,
    types.MethodDescriptorType,
    types.GenericAlias,
    property,
    classmethod,
    staticmethod,
    functools._lru_cache_wrapper,
    type(vars(abc.ABC)["_abc_impl"]),  # what `isinstance` caches
)


def _keeps_hidden_state(base: type) -> bool:
    written_in_c = not is_mutable_class(base) or type(vars(base).get("__new__")) is types.BuiltinFunctionType
    return written_in_c and base.__basicsize__ > object.__basicsize__


def _clear_graph_cache(graph: Any) -> None:
    vars(graph).get("__networkx_cache__", {}).clear()


def _find_facets(cls: Any) -> tuple[Facet, ...]:
    if is_value(cls) or issubclass(cls, _WITHOUT_STATE):
        return ()
    if issubclass(cls, type):
        return (ClassAttributes(),)
    if (facets := sqlalchemy_facets(cls)) is not None:
        return facets
    if issubclass(cls, loaded_classes("pandas", "DataFrame", "Series")):
        return (TableCells(), UserAttributes())
    if str(cls.__module__).partition(".")[0] == "pandas":
        return (FINGERPRINT,)
    if issubclass(cls, loaded_classes("networkx", "Graph")):
        return (CachingAttributes(cls, {"__networkx_cache__"}, _clear_graph_cache),)
    if issubclass(cls, logging.Logger):
        return (CachingAttributes(cls, {"_cache", "manager"}, lambda logger: logger.setLevel(logger.level)),)
    attributes = (Attributes(cls),) if cls.__dictoffset__ or hasattr(cls, "__slots__") else ()
    if issubclass(cls, loaded_classes("numpy", "ndarray")):
        return (*attributes, ArrayCells())
    if issubclass(cls, BaseException):
        members = (vars(base).items() for base in cls.__mro__ if base.__module__ == "builtins")
        names = [name for each in members for name, one in each if type(one) is types.MemberDescriptorType]
        return (*attributes, Properties("args", "__cause__", "__context__", "__traceback__", *names))
    if known := next((base for base in cls.__mro__ if base in _BY_BASE), None):
        return (*attributes, *_BY_BASE[known])
    if any(map(_keeps_hidden_state, cls.__mro__)):
        return (*attributes, Referents(), FINGERPRINT)
    return attributes


facets_of: Callable[[type], tuple[Facet, ...]] = functools.lru_cache(maxsize=4096)(_find_facets)
"""Return the facets that together are the whole state of an instance of the class."""
