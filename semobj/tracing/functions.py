"""Finding live functions: those that an object stands for, and those that a trace has seen."""

import builtins
import functools
import gc
from collections.abc import Iterable
from types import CodeType, FunctionType, MethodType

from semobj.objects.state import instance_dict
from semobj.tracing.trace import Function


def functions_of(target: object) -> list[list[FunctionType]]:
    """Return the functions that a person may mean by this object, in groups, the likeliest first."""
    if isinstance(target, property):
        return [_likeliest([target.fget, target.fset, target.fdel])]
    if isinstance(target, type):
        return [_likeliest(one for one in vars(target).values() if not isinstance(one, type))]
    if isinstance(target, MethodType | classmethod | staticmethod):
        return functions_of(target.__func__)
    wrappers = (functools.partial, functools.partialmethod, functools.cached_property)
    if isinstance(target, (*wrappers, functools.singledispatchmethod)):
        return functions_of(target.func)
    wrapped = (instance_dict(target) or {}).get("__wrapped__")
    groups = functions_of(wrapped) if wrapped is not None and wrapped is not target else []
    if isinstance(target, FunctionType):
        # A decorator that does not use `wraps` holds the function in its closure.
        held = [one for cell in target.__closure__ or () for one in gc.get_referents(cell)]
        return [*groups, [target], [one for one in held if isinstance(one, FunctionType)]]
    called = (vars(base).get("__call__") for base in type(target).__mro__)
    return groups or [[one] for one in called if isinstance(one, FunctionType)]


def _likeliest(members: Iterable[object]) -> list[FunctionType]:
    return [function for member in members for group in functions_of(member)[:1] for function in group]


def live_functions(functions: Iterable[Function]) -> dict[Function, FunctionType]:
    """Find the objects behind functions that ran. Code that only the run itself made has none."""
    wanted = {one[:3]: one for one in functions}
    return {wanted[place]: one for one in all_functions() if (place := place_of(one.__code__)) in wanted}


def all_functions() -> list[FunctionType]:
    # Each function refers to the built-ins. Listing all objects would make a fork copy its whole heap.
    return [one for one in gc.get_referrers(vars(builtins)) if type(one) is FunctionType]


def place_of(code: CodeType) -> tuple[str, str, int]:
    """Return the name, file and line, as they begin a `Function`."""
    return code.co_qualname, code.co_filename, code.co_firstlineno
