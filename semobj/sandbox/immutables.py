"""Writing into immutable holders, in a child. A rebuilt one would not be live, and would come back masked."""

import ctypes
from typing import Any

_POINTER_SIZE = ctypes.sizeof(ctypes.c_void_p)


def set_tuple_item(holder: tuple[object, ...], index: int, mask: object) -> None:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(mask))
    ctypes.c_void_p.from_address(id(holder) + tuple.__basicsize__ + index * _POINTER_SIZE).value = id(mask)


def set_frozen_item(holder: Any, key: object, mask: object) -> None:
    """A frozendict is laid out as a dict with a hash after it, so it can be one for a moment."""
    kind = ctypes.c_void_p.from_address(id(holder) + object.__basicsize__ - _POINTER_SIZE)
    frozen, kind.value = kind.value, id(dict)
    try:
        holder[key] = mask
    finally:
        kind.value = frozen
