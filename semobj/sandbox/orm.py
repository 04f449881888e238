"""SQLAlchemy's rows and mapped instances, which belong to a session and may be loaded at any time."""

import collections
import functools
import re
import sys
from collections.abc import Callable
from typing import Any

from semobj.objects.kinds import is_a
from semobj.objects.secrets import is_secret_name
from semobj.objects.state import instance_dict
from semobj.sandbox.masks import MaskedSecret, new_mask

STATE = "_sa_instance_state"
_SCHEMA = re.compile(
    r"sqlalchemy\.(sql\..*|engine\.cursor\..*|util\..*LRUCache|dialects\..*(Preparer|Compiler)"
    r"|orm\.(attributes|context|decl_\w+|instrumentation|mapper|path_registry|properties|relationships)\..*)"
)


def is_schema(kind: type) -> bool:
    """Tell whether instances describe tables and statements. There, `password` only names a column."""
    return bool(_SCHEMA.fullmatch(f"{kind.__module__}.{kind.__name__}"))


def is_mapped(kind: type) -> bool:
    return "_sa_class_manager" in vars(kind)


def stored_state(value: object) -> Any:
    """Return SQLAlchemy's record of a mapped instance that is a row of some session, or else `None`."""
    state = (instance_dict(value) or {}).get(STATE) if is_mapped(type(value)) else None
    return state if state is not None and state.persistent else None


def is_unflushed(session: Any) -> bool:
    return bool(session.new or session.deleted or any(map(session.is_modified, session.dirty)))


def fetched(session: Any, kind: type, identity: tuple[object, ...]) -> object:
    """In the parent, return the session's own instance for a row that a child has loaded."""
    if not is_a(session, "sqlalchemy.Session"):
        raise ValueError(f"it would query a {type(session).__name__}")
    with session.no_autoflush:
        if (instance := session.get(kind, identity)) is None:
            raise ValueError(f"it holds a {kind.__name__} that only the code has stored")
    return instance


def as_plain(value: Any) -> object:
    """Return a result's row as a named tuple or a dict, a name as a `str`, and anything else as `None`."""
    if is_a(value, "sqlalchemy.quoted_name"):
        return "".join(value)
    if is_a(value, "sqlalchemy.Row"):
        return _row_class(value._fields)(*value)
    return dict(value) if is_a(value, "sqlalchemy.RowMapping") else None


@functools.cache
def _row_class(fields: tuple[str, ...]) -> Any:
    return collections.namedtuple("Row", fields, rename=True)


def mask_what_is_loaded(while_loading: Callable[[bool], None]) -> None:
    """In a child, mask the secret attributes of each instance as it is loaded.

    Reading an attribute may load whole rows, with secret columns that nobody asked for. `while_loading`
    is told when such a load begins and ends.
    """
    orm = sys.modules.get("sqlalchemy.orm")
    if orm is None:
        return

    def mask(state: Any, *_: object) -> None:
        for attribute in state.mapper.column_attrs:
            names = [attribute.key, *(str(getattr(column, "name", "")) for column in attribute.columns)]
            value = state.dict.get(attribute.key)
            if any(map(is_secret_name, names)) and type(value) not in (MaskedSecret, bool) and value:
                state.dict[attribute.key] = new_mask(value)

    def load(execution: Any) -> Any:
        if not (execution.is_relationship_load or execution.is_column_load):
            return None
        while_loading(True)
        try:
            return execution.invoke_statement()
        finally:
            while_loading(False)

    listen = sys.modules["sqlalchemy.event"].listen
    listen(orm.Mapper, "load", mask, raw=True)
    listen(orm.Mapper, "refresh", mask, raw=True)
    listen(orm.Session, "do_orm_execute", load)
