"""Finding what a name stands for, however loosely a model spells it."""

import ast
import builtins
import contextlib
import difflib
import dis
import gc
import importlib
import inspect
import pkgutil
import re
import sys
from annotationlib import Format
from collections import ChainMap
from collections.abc import Mapping
from itertools import islice
from types import FrameType, ModuleType
from typing import Any

from semobj.errors import UsageError
from semobj.objects.kinds import is_code, is_library_class
from semobj.objects.state import fields_of, instance_dict

_MOST_OBJECTS, _MOST_PARTS = 5_000, 100
_ACTS_ON_IMPORT = frozenset({"__main__", "antigravity", "this"})
_MISSING = object()


def steps_of(name: str) -> list[Any]:
    """Split a name such as `obj.orders[0].total()` into its attribute names and, in lists, its indexes."""

    def steps(node: ast.expr) -> list[Any]:
        match node:
            case ast.Name(id=head):
                return [head]
            case ast.Attribute():
                return [*steps(node.value), node.attr]
            case ast.Subscript():
                return [*steps(node.value), [ast.literal_eval(node.slice)]]
            case ast.Call(func=ast.Name(id="type"), args=[instance]):
                return steps(instance)
            case ast.Call():
                return steps(node.func)
        raise ValueError

    try:
        bare = re.sub(r"^(?:class|def) +|^\.", "", name.strip("`'\" \n"))
        return steps(ast.parse(re.sub(r"(?<=\w)(?:::?|#|>>)(?=\w)", ".", bare), mode="eval").body)
    except SyntaxError, ValueError, TypeError, AttributeError, RecursionError:
        raise UsageError(
            f"{name!r:.80} is not a name. Give one such as Order, Order.total or package.module."
        ) from None


def definitions_near(subject: object) -> list[Any]:
    """Return the classes, modules and functions that the subject is made of, nearest first."""
    found: dict[int, object] = {}
    seen = {id(subject)}
    queue: list[Any] = [subject]
    for one in islice(queue, _MOST_OBJECTS):
        if is_code(one):
            found[id(one)] = one
        cls = one if issubclass(type(one), type) else type(one)
        found.update((id(base), base) for base in cls.__mro__)
        if not is_code(one):
            parts = list(one.f_locals.values()) if cls is FrameType else gc.get_referents(one)
            queue += [part for part in parts[:_MOST_PARTS] if id(part) not in seen]
            seen.update(map(id, parts[:_MOST_PARTS]))
    return list(found.values())


def module_of(definition: Any) -> ModuleType | None:
    """Return the module that a class or function was defined in, or the module itself."""
    return definition if isinstance(definition, ModuleType) else sys.modules.get(definition.__module__)


def submodules_of(module: object) -> list[str]:
    """Name the modules in a package's folder, without importing them."""
    paths = (instance_dict(module) or {}).get("__path__", ())
    return [found.name for found in pkgutil.iter_modules(paths)]


def resolve(name: str, subject: object, namespace: Mapping[str, object]) -> object:
    """Return what the name stands for, without running a property. The error names the nearest names."""
    head, *rest = steps_of(name)
    scope = _scope(subject, namespace)
    value = scope[head] if head in scope else _imported(head)
    if value is _MISSING:
        alike = [known for known in scope if known.lower() == head.lower()]
        if not alike:
            raise _unknown(f"Nothing is named {head!r}.", head, list(scope))
        value = scope[alike[0]]
    for step in rest:
        value = _item(value, step[0], name) if isinstance(step, list) else _attribute(value, step)
    return value


def _scope(subject: object, namespace: Mapping[str, object]) -> Mapping[str, object]:
    definitions = definitions_near(subject)[::-1]  # the nearest is written last, and wins
    own = [one for one in definitions if not isinstance(one, type) or not is_library_class(one)]
    own.append(subject if is_code(subject) else type(subject))
    modules = [module for module in map(module_of, own) if module and module is not builtins]
    packages = tuple({f"{module.__name__.partition('.')[0]}." for module in modules})
    siblings = {name: module for name, module in list(sys.modules.items()) if name.startswith(packages)}

    def contents(holders: list[Any]) -> dict[str, object]:
        return {name: value for holder in holders for name, value in vars(holder).items()}

    classes = [base for cls in own if isinstance(cls, type) for base in cls.__mro__[-2::-1]]
    return ChainMap(
        {"obj": subject},
        dict(namespace),
        {getattr(one, "__name__", ""): one for one in definitions},
        contents(classes),
        {} if is_code(subject) else fields_of(subject),
        contents([sys.modules["__main__"], *modules]),
        {name: module for name, module in list(sys.modules.items()) if "." not in name},
        vars(builtins),
        {name.rpartition(".")[2]: module for name, module in siblings.items()},
        {
            name: value
            for name, value in contents([*filter(None, siblings.values())]).items()
            if is_code(value)
        },
        {"self": subject},
    )


def _imported(name: str) -> object:
    """Import a module of the standard library or of a package in use. Others could take long, or do harm."""
    package, last = name.partition(".")[0], name.rpartition(".")[2]
    if last not in _ACTS_ON_IMPORT and (package in sys.stdlib_module_names or package in sys.modules):
        with contextlib.suppress(ImportError):
            return importlib.import_module(name)
    return _MISSING


def _attribute(owner: Any, name: str) -> object:
    cls = owner if isinstance(owner, type) else type(owner)
    if name == "__class__":
        return cls
    stored = {} if is_code(owner) else fields_of(owner)
    value = stored[name] if name in stored else inspect.getattr_static(owner, name, _MISSING)
    if value is _MISSING and isinstance(owner, ModuleType):
        value = _imported(f"{owner.__name__}.{name}")
    if value is not _MISSING:
        return value
    declared = [field for base in cls.__mro__ for field in declared_fields(base)]
    if name in declared:
        return cls  # a field has no source of its own
    known = [*stored, *declared, *(type.__dir__(cls))]
    if isinstance(owner, ModuleType):
        known = [*vars(owner), *submodules_of(owner)]
    title = owner.__name__ if is_code(owner) else cls.__name__
    raise _unknown(f"{title} has no {name!r}.", name, known)


def _item(owner: Any, key: object, name: str) -> object:
    with contextlib.suppress(LookupError, TypeError):
        for base in (dict, list, tuple):
            if isinstance(owner, base) and (base is not dict or key in owner):
                return base.__getitem__(owner, key)  # type: ignore[index,call-overload]
    raise UsageError(f"{name} has no item {key!r} to browse. Give the name of its class.")


def declared_fields(cls: type) -> dict[str, object]:
    """Return the fields that the class itself annotates or sets in `__init__`, with their annotations."""
    fields: dict[str, object] = {}
    if inspect.isfunction(initializer := vars(cls).get("__init__")):
        stores = (one.argval for one in dis.get_instructions(initializer) if one.opname == "STORE_ATTR")
        fields = dict.fromkeys(stores)
    return fields | inspect.get_annotations(cls, format=Format.FORWARDREF)


def _unknown(problem: str, name: str, known: list[str]) -> UsageError:
    public = {one.lower(): one for one in reversed(known) if one and not one.startswith("__")}
    near = difflib.get_close_matches(name.lower(), public, 5, 0.65)
    near += [one for one in public if name.lower() in one and one not in near]
    shown = [public[one] for one in near or list(public)[::-1]][:8]
    return UsageError(f"{problem} {'The nearest names are' if near else 'There are'}: {', '.join(shown)}.")
