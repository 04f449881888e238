"""The allow-list: what the parent is willing to call in order to rebuild a new value."""

import re
import sys
from collections import OrderedDict, defaultdict, deque
from types import SimpleNamespace
from typing import Any

from semobj.objects.state import instance_dict, slots_of

# By package, the constructors that its values name in `__reduce__`. None of them opens a file or runs text.
_CONSTRUCTORS = {
    "builtins": r"range|slice|bytearray|frozendict",
    "array": r"array|_array_reconstructor",
    "datetime": r"date|time|datetime|timedelta|timezone",
    "decimal": r"Decimal",
    "fractions": r"Fraction",
    "ipaddress": r"IPv\d\w+",
    "os": r"stat_result",
    "pathlib": r"\w*Path",
    "re": r"_compile",
    "time": r"struct_time",
    "zoneinfo": r"ZoneInfo",
    "dateutil": r"tzutc|tzoffset",
    "pytz": r"_p|_UTC|FixedOffset",
    "numpy": r"_reconstruct|_mareconstruct|dtype|scalar|_convert_to_stringdtype_kwargs",
    "pandas": r"DataFrame|Series|Categorical|Period|Interval|\w*(Index|Dtype|Array|BlockManager|Offset)"
    r"|_new_\w*Index|\w*unpickle\w*|Nano|Micro|Milli|Second|Minute|Hour|\w*(Day|Week|Begin|End)",
    "polars": r"DataFrame|Series",
    "pyarrow": r"_restore_array|_reconstruct_\w+|chunked_array|py_buffer|type_for_alias|schema|field"
    r"|timestamp|duration|list_|large_list|struct|dictionary|decimal128",
    "PIL": r"Image",
}
_BASES = (object, list, tuple, dict, set, frozenset, deque, OrderedDict, defaultdict, SimpleNamespace)
ATOM_BASES = (str, bytes, int, float)
FACTORIES = {kind.__name__: kind for kind in (int, float, list, set, dict)}
"""What a new `defaultdict` may keep. The parent would call any other factory later, outside the sandbox."""
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9


def is_constructor(maker: object) -> bool:
    """Tell whether this class or function makes a value of a standard type, an array, a frame or an image."""
    module, name = getattr(maker, "__module__", None) or "", getattr(maker, "__qualname__", "")
    names = _CONSTRUCTORS.get(module.partition(".")[0])
    return bool(names and re.fullmatch(names, name)) and lookup(module, name) is maker


def may_import(module: str) -> bool:
    """Tell whether the parent imports this module when a result needs it."""
    package = module.partition(".")[0]
    return "__main__" not in module and (package in _CONSTRUCTORS or package in ("uuid", "semobj"))


def lookup(module: str, qualified_name: str) -> Any:
    """Return what a loaded module defines under this name, or `None`. No module or class code runs."""
    found: Any = sys.modules.get(module)
    for name in filter(None, qualified_name.split(".")):
        found = (vars(found) if isinstance(found, type) else instance_dict(found) or {}).get(name)
    return found


def has_finalizer(kind: type) -> bool:
    return any("__del__" in vars(base) for base in kind.__mro__)


def is_mutable_class(kind: type) -> bool:
    """Tell whether the class can be assigned to, as each one can that a `class` statement made."""
    return kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE


def plain_base(kind: type) -> Any:
    """Return the built-in type that an instance is rebuilt from; `None` for a finalizer or state in C."""
    if has_finalizer(kind):
        return None
    base = kind
    while base.__base__ and _is_written_in_python(base):
        base = base.__base__
    is_error = issubclass(base, BaseException) and base.__module__ == "builtins"
    return base if base in _BASES or base in ATOM_BASES or is_error else None


def _is_written_in_python(kind: type) -> bool:
    assert kind.__base__
    # A class that is larger than its slots, dict and weak references explain keeps state in C.
    slots = len(slots_of(kind)) - len(slots_of(kind.__base__))
    pointers = slots + sum(name in vars(kind) for name in ("__dict__", "__weakref__"))
    fits = kind.__basicsize__ <= kind.__base__.__basicsize__ + pointers * tuple.__itemsize__
    return fits and is_mutable_class(kind)
