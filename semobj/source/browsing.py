"""A page about a package, module, class or function, coarse enough that one is usually all it takes."""

import contextlib
import enum
import functools
import inspect
import os
import re
import textwrap
from collections import deque
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from semobj.objects.kinds import is_code, is_library_class
from semobj.objects.members import first_sentence, signature_of
from semobj.objects.preview import clip, preview
from semobj.objects.secrets import HIDDEN, is_secret_name, redact
from semobj.source.locate import declared_fields, resolve, steps_of, submodules_of

LIMIT = 5_000
_PROTOCOLS = re.compile(r"__(?:init|call|iter|next|len|getitem|contains|enter|lt|add)__")
_SILENT_BASES = ("builtins.object", "typing.", "abc.", "enum.", "pydantic.")


class _Entry(NamedTuple):
    name: str
    declaration: str
    note: str = ""


_Section = tuple[str, list[_Entry]]


def browse(name: str, subject: object, namespace: Mapping[str, object], structure_only: bool = False) -> str:
    """Describe the package, module, class or function of this name, in about `LIMIT` characters.

    An instance stands for its class. With `structure_only`, only names and signatures come out. Raises
    `UsageError`, with the nearest names, if there is no such thing.
    """
    target: Any = resolve(name, subject, namespace)
    page = _Page(structure_only)
    if isinstance(target, ModuleType):
        return page.of_module(target)
    if isinstance(target, type):
        return page.of_class(target)
    label = next(step for step in reversed(steps_of(name)) if isinstance(step, str))
    if function := function_in(target):
        return page.of_function(label, function)
    lead = ""
    if type(target) in (list, tuple, set, frozenset, deque, dict) and target:
        first = next(iter(target.values() if type(target) is dict else target))
        if not is_library_class(type(first)):
            lead, target = (
                f"# {name} is a {type(target).__name__}; this is the class of its first item\n",
                first,
            )
    if type(target).__module__ == "builtins" or is_secret_name(label):
        return redact(page.entry(label, target).declaration)
    return lead + page.of_class(type(target))


def function_in(member: Any) -> Any:
    """Return the function inside a method, property or decorator, or None if this is data."""
    if isinstance(member, property):
        member = member.fget or member
    elif isinstance(member, functools.cached_property | functools.partial | functools.partialmethod):
        member = member.func
    elif isinstance(member, classmethod | staticmethod) or inspect.ismethod(member):
        member = member.__func__
    return member if inspect.isroutine(member) or inspect.isdatadescriptor(member) else None


def _annotation(annotation: object) -> str:
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return re.sub(r"\b(?:[a-z_]\w*\.)+(?=[A-Za-z])", "", text)


class _Verbatim(str):
    """Text that a signature prints without quotes."""

    __repr__ = str.__str__


class _Page:
    def __init__(self, structure_only: bool) -> None:
        self._structure_only = structure_only

    def of_function(self, name: str, function: Any) -> str:
        declaration = self.entry(name, function).declaration
        if self._structure_only:
            return declaration
        try:
            lines, start = inspect.getsourcelines(function)
        except OSError, TypeError:
            text = f"{declaration}\n# no Python source\n{inspect.getdoc(function) or ''}"
        else:
            inner = inspect.unwrap(function)
            place = f"{os.path.basename(inspect.getfile(inner))}:{start}"
            source = textwrap.dedent("".join(lines))
            if len(source) > LIMIT and inner.__doc__:  # a long doc must not crowd out the code
                shorten = lambda doc: f"{clip(doc[0][:-3], LIMIT // 4)}{doc[1]}"  # noqa: E731
                source = re.sub(r"(\"{3}|'{3}).*?\1", shorten, redact(source), count=1, flags=re.DOTALL)
            text = f"# {inner.__qualname__}, {place}\n{source}"
        return clip(redact(text.rstrip()), LIMIT)

    def of_class(self, cls: type) -> str:
        sections: list[_Section] = []
        listed: set[str] = set()
        for base in cls.__mro__:
            if base is cls or not f"{base.__module__}.{base.__name__}".startswith(_SILENT_BASES):
                entries = [entry for entry in self._members(base) if entry.name not in listed]
                listed.update(entry.name for entry in entries)
                if base is cls or entries:
                    sections.append(("" if base is cls else f"# inherited from {base.__name__}", entries))
        children: list[type] = type.__subclasses__(cls)
        subclasses = [_Entry(one.__name__, _class_line(one)) for one in children]
        heading = f"{_class_line(cls)}:  # in {cls.__module__}{self._doc(cls)}"
        return _fitted(heading, [*sections, *([("# subclasses", subclasses)] if subclasses else [])])

    def of_module(self, module: ModuleType) -> str:
        exported = vars(module).get("__all__")
        package = module.__name__.partition(".")[0]

        def belongs(name: str, value: object) -> bool:
            if exported is not None:
                return name in exported
            home = str(getattr(value, "__module__", "")) if is_code(value) else package
            is_own = home.lstrip("_").partition(".")[0] == package.lstrip("_")
            return is_own and not name.startswith("_") and not isinstance(value, ModuleType)

        groups: dict[str, list[_Entry]] = {
            "modules": [_Entry(name, name) for name in submodules_of(module) if not name.startswith("_")],
            "classes": [],
            "functions": [],
            "values": [],
        }
        for name, value in list(vars(module).items()):
            if belongs(name, value):
                kind = (
                    "classes" if isinstance(value, type) else "functions" if function_in(value) else "values"
                )
                groups[kind].append(self.entry(name, value))
        sections = [(f"# {kind}", entries) for kind, entries in groups.items() if entries]
        return _fitted(f"module {module.__name__}{self._doc(module)}", sections)

    def entry(self, name: str, member: Any) -> _Entry:
        if isinstance(member, type):
            methods = [key for key, one in vars(member).items() if key[0] != "_" and function_in(one)]
            listing = f": {clip(', '.join(methods), 200)}" if methods else ""
            return _Entry(name, _class_line(member) + listing, self._note(member))
        if (function := function_in(member)) is None:
            return _Entry(name, f"{name}: {type(member).__name__}{self._value(name, member, ' = {}')}")
        if isinstance(member, property | functools.cached_property) or not callable(function):
            returned = self._signature(function).partition(" -> ")[2]
            return _Entry(name, f"property {name}{returned and ': '}{returned}", self._note(function))
        kind = type(member).__name__ if isinstance(member, classmethod | staticmethod) else ""
        prefix = f"{kind and '@'}{kind} {'async ' * inspect.iscoroutinefunction(function)}".lstrip()
        return _Entry(name, f"{prefix}def {name}{self._signature(function)}", self._note(function))

    def _members(self, cls: type) -> Iterator[_Entry]:
        is_own = not is_library_class(cls)
        fields = declared_fields(cls)

        def is_shown(name: str) -> bool:
            is_bookkeeping = name.startswith(("__", "_abc_")) or issubclass(cls, enum.Enum) or name[-1] == "_"
            return name[0] != "_" or bool(_PROTOCOLS.fullmatch(name)) or (is_own and not is_bookkeeping)

        for name, annotation in fields.items():
            if is_shown(name):
                typed = f"{name}: {_annotation(annotation)}" if annotation else name
                has_default = name in vars(cls) and not function_in(vars(cls)[name])
                yield _Entry(
                    name, typed + (self._value(name, vars(cls)[name], " = {}") if has_default else "")
                )
        members = (
            {**vars(cls), **getattr(cls, "__members__", {})} if issubclass(cls, enum.Enum) else vars(cls)
        )
        for name, member in members.items():
            if name not in fields and is_shown(name):
                yield self.entry(name, member.value if isinstance(member, enum.Enum) else member)

    def _signature(self, function: Any) -> str:
        def plain(annotation: object) -> object:
            return annotation if annotation is inspect.Parameter.empty else _Verbatim(_annotation(annotation))

        def shown(parameter: inspect.Parameter) -> inspect.Parameter:
            default = parameter.default
            if default is not parameter.empty:
                default = _Verbatim(self._value(parameter.name, default, "{}") or "...")
            return parameter.replace(default=default, annotation=plain(parameter.annotation))

        with contextlib.suppress(TypeError, ValueError):
            signature = signature_of(function)
            parameters = list(map(shown, signature.parameters.values()))
            return str(inspect.Signature(parameters, return_annotation=plain(signature.return_annotation)))
        return "(...)"

    def _value(self, name: str, value: object, form: str) -> str:
        if self._structure_only:
            return ""
        return form.format(HIDDEN if is_secret_name(name) and value is not None else preview(value, 60))

    def _own_doc(self, definition: Any) -> str:
        doc = definition.__doc__
        # A dataclass with no doc gets its signature as one.
        if (
            self._structure_only
            or not isinstance(doc, str)
            or (isinstance(definition, type) and doc.startswith(f"{definition.__name__}("))
        ):
            return ""
        return redact(inspect.cleandoc(doc[: 2 * LIMIT]))

    def _note(self, definition: Any) -> str:
        return first_sentence(self._own_doc(definition))

    def _doc(self, definition: Any) -> str:
        doc = clip(self._own_doc(definition), LIMIT // 8)
        return doc and textwrap.indent(f'\n"""{doc}"""', "    ")


def _class_line(cls: type) -> str:
    bases = ", ".join(base.__name__ for base in cls.__bases__ if base is not object)
    return f"class {cls.__name__}({bases})" if bases else f"class {cls.__name__}"


def _fitted(heading: str, sections: list[_Section]) -> str:
    """Write the sections, dropping detail from the last ones first until the page fits."""

    def written(section: _Section, detail: int) -> str:
        title, entries = section
        lines = [
            f"{entry.declaration}  # {entry.note}" if detail == 2 and entry.note else entry.declaration
            for entry in entries
        ]
        body = lines if detail else [", ".join(entry.name for entry in entries)]
        return "".join(f"\n    {line}" for line in [title, *body] if line)

    parts = [written(section, 2) for section in sections]
    cut = ""
    for detail, dropped in ((1, "docs"), (0, "docs and signatures")):
        for index in reversed(range(len(sections))):
            if len(heading) + sum(map(len, parts)) > LIMIT:
                parts[index] = written(sections[index], detail)
                cut = f"\n# Some {dropped} were cut. Browse one member by its name to see more."
    return clip(redact(heading + "".join(parts)), LIMIT) + cut
