"""Reading what an object stores, without running any of its code."""

import contextlib
from collections.abc import Mapping
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

from semobj.objects.kinds import per_class


@per_class
def slots_of(cls: type) -> dict[str, MemberDescriptorType]:
    """Return the descriptors of the slots that a class and its bases declare, by attribute name."""
    return {
        name: member
        for base in reversed(cls.__mro__)
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType)
    }


@per_class
def _dict_descriptor(cls: type) -> GetSetDescriptorType | MemberDescriptorType | None:
    found = (vars(base).get("__dict__") for base in cls.__mro__)
    return next((one for one in found if isinstance(one, GetSetDescriptorType | MemberDescriptorType)), None)


def instance_dict(value: object) -> dict[str, Any] | None:
    """Return the object's very `__dict__`, if it has one."""
    descriptor = _dict_descriptor(type(value))
    stored = descriptor.__get__(value) if descriptor else None
    return stored if isinstance(stored, dict) else None


def fields_of(value: object) -> dict[str, Any]:
    """Return a new dict of the object's instance attributes and filled slots."""
    fields = dict(instance_dict(value) or {})
    for name, slot in slots_of(type(value)).items():
        with contextlib.suppress(AttributeError):
            fields[name] = slot.__get__(value)
    return fields


def without_workings(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out what SQLAlchemy keeps on the user's objects, which leads to all of its machinery."""
    return {name: field for name, field in fields.items() if not str(name).startswith("_sa_")}
