"""Taking a plain instance apart and putting it together, without running any code of its class."""

from collections import OrderedDict, defaultdict, deque
from itertools import chain
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

from semobj.objects.state import instance_dict, slots_of


def instance_dicts(group: list[Any]) -> list[Any]:
    """Return `instance_dict` of each of some instances of one class, or nothing if they have none."""
    if instance_dict(group[0]) is None:
        return []
    found = (vars(base).get("__dict__") for base in type(group[0]).__mro__)
    descriptor = next(one for one in found if isinstance(one, GetSetDescriptorType | MemberDescriptorType))
    return list(map(descriptor.__get__, group))


def arguments_of(value: Any, base: Any) -> list[Any]:
    """Return what `blank` needs: the part of a value that is fixed when it is made."""
    if base in (tuple, frozenset):
        return list(base.__iter__(value))
    if base in (str, bytes, int, float):
        return list(base.__getnewargs__(value))
    if base is deque:
        return [vars(deque)["maxlen"].__get__(value)]
    return list(base.__reduce__(value)[1]) if issubclass(base, BaseException) else []


def items_of(value: Any, base: Any) -> list[Any]:
    """Return a container's items, or a dict's keys and values in turn."""
    if issubclass(base, dict):
        return list(chain.from_iterable(base.items(value)))
    return list(base.__iter__(value)) if base in (list, set, deque) else []


def blank(kind: type, base: Any, arguments: list[Any]) -> Any:
    """Return an instance that has no items or fields yet."""
    value = base.__new__(kind, arguments) if base in (tuple, frozenset) else base.__new__(kind, *arguments)
    if base is deque:
        deque.__init__(value, (), *arguments)
    elif issubclass(base, BaseException):
        base.__init__(value, *arguments)
    return value


def put_items(value: Any, base: Any, items: list[Any]) -> None:
    """Add what `items_of` returned."""
    if base in (dict, defaultdict):
        dict.update(value, zip(items[::2], items[1::2], strict=True))
    elif base is OrderedDict:
        for key, item in zip(items[::2], items[1::2], strict=True):
            base.__setitem__(value, key, item)
    elif items:
        (base.update if base is set else base.extend)(value, items)


def put_fields(value: object, fields: dict[str, Any]) -> None:
    """Set what `fields_of` returned."""
    slots, stored = slots_of(type(value)), instance_dict(value)
    for name, field in fields.items():
        if name in slots:
            slots[name].__set__(value, field)
        elif stored is not None:
            stored[name] = field
