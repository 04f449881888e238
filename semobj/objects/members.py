"""What a class offers beyond stored fields: its doc, properties and methods."""

import dis
import inspect
import itertools
import re
from annotationlib import Format, ForwardRef
from collections.abc import Iterator
from typing import Any

from semobj.objects import words
from semobj.objects.kinds import ancestry, is_library_class, per_class

# What these bases add to a user's class is the framework's business, and says nothing of the data.
_FRAMEWORKS = ("builtins.", "pydantic.", "typing.", "abc.", "enum.")
LISTING = ("iter", "walk")
"""How the names of methods begin that list an object's records."""
_GETTER = re.compile(
    r"(get|is|has|list|iter|walk)_?(?!.*(next|wait|lock|pass|event|response|line$|ch$))\w*|[a-z]+(list|s)",
    re.I,
)


def doc_of(cls: type) -> str:
    """Return the class's own doc on one line. Of a library's, only the first sentence."""
    doc = vars(cls).get("__doc__")
    if not isinstance(doc, str) or doc.startswith(f"{cls.__name__}(") or cls.__module__ == "builtins":
        return ""
    return first_sentence(doc) if is_library_class(cls) else " ".join(doc.replace("`", "").split())[:400]


def first_sentence(doc: str | None) -> str:
    paragraph = " ".join((doc or "").strip().partition("\n\n")[0].split())
    return re.split(r"(?<=\.) ", paragraph, maxsplit=1)[0][:100]


def _public(cls: type) -> Iterator[tuple[str, Any]]:
    seen = set()
    for base, name in zip(cls.__mro__, ancestry(cls), strict=True):
        if not name.startswith(_FRAMEWORKS) or (base is cls and not name.startswith("builtins.")):
            for attribute, member in vars(base).items():
                if not attribute.startswith("_") and attribute not in seen:
                    seen.add(attribute)
                    yield attribute, member


@per_class
def properties_of(cls: type) -> list[str]:
    """Name the public attributes that are computed, or that C code stores."""
    return [name for name, member in _public(cls) if _is_computed(member)]


def _is_computed(member: object) -> bool:
    return hasattr(type(member), "__get__") and not callable(member) and not isinstance(member, classmethod)


def methods_of(cls: type) -> dict[str, Any]:
    return {name: member for name, member in _public(cls) if inspect.isroutine(member) and callable(member)}


@per_class
def getters_of(cls: type) -> list[str]:
    """Name the methods that take nothing and, going by their names, only report."""
    return [
        name
        for name, method in methods_of(cls).items()
        if _GETTER.fullmatch(name)
        and not name.startswith(("read", "set", "pop", "process", "clear", "reset"))
        and name not in ("keys", "values", "items", "get")
        and inspect.isfunction(method)
        and method.__code__.co_argcount - len(method.__defaults__ or ()) * name.startswith(LISTING) == 1
        and gives_a_value(method)
    ]


def gives_a_value(function: Any) -> bool:
    """Tell whether the function may return something. One that never does is there for its effect."""
    if not inspect.isfunction(function) or inspect.isgeneratorfunction(function):
        return returned_by(function) != "None"
    return any(
        (step.opname == "RETURN_VALUE" and not (last.opname == "LOAD_CONST" and last.argval is None))
        or (step.opname == "RETURN_CONST" and step.argval is not None)
        for last, step in itertools.pairwise(dis.get_instructions(function))
    )


def signature_of(function: Any) -> inspect.Signature:
    """An annotation may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def call_form(name: str, function: Any, *, bound: bool = True) -> str:
    """Write a call with the function's first parameters."""
    try:
        parameters = list(signature_of(function).parameters.values())
    except TypeError, ValueError:
        return f"{name}(...)"
    if bound and not isinstance(function, staticmethod):
        parameters = parameters[1:]
    names = [
        p.name if p.default is p.empty else f"{p.name}=..."
        for p in parameters
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    return f"{name}({', '.join(names[:4])})"


def returned_by(function: Any) -> str:
    """Return the annotated type of the function's result, or "" when it has none."""
    try:
        annotation = signature_of(function).return_annotation
    except TypeError, ValueError:
        return ""
    if annotation is inspect.Signature.empty:
        return ""
    name = annotation.__forward_arg__ if isinstance(annotation, ForwardRef) else annotation
    return str(getattr(name, "__name__", name)).strip("'\"")


def bearing_on(question: str, functions: dict[str, Any], most: int) -> list[str]:
    """Name the few functions whose names share the most words with the question."""
    asked = words.stems(question)

    def score(name: str) -> tuple[float, int]:
        own = words.stems(name)
        in_doc = words.stems(first_sentence(functions[name].__doc__))
        return len(asked & own) ** 2 / len(own) + len(asked & in_doc) / 4, -len(name)

    def is_related(name: str) -> bool:
        own = words.stems(name.rpartition(".")[2]) - {"iter"}
        return 2 * len(asked & own) > len(own) and gives_a_value(functions[name])

    related = filter(is_related, functions)
    return sorted(related, key=score, reverse=True)[:most]
