"""A subject's documentation and source in small pieces, for a model that can read only a few."""

import ast
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from semobj.objects import members
from semobj.objects.kinds import is_code, is_library_class
from semobj.objects.secrets import is_secret_name, redact
from semobj.source.cells import cells, source_of
from semobj.source.locate import declared_fields, definitions_near, module_of
from semobj.source.ownership import is_user_module
from semobj.source.ranking import Embed, by_words, relevance
from semobj.source.syntax import comment_above, parsed

_LONGEST, _MOST_CLASSES, _MOST_EMBEDDED = 320, 12, 250
_NEAREST_CLASSES = 4
_LEAST_SHARE = 0.3
"""A passage with less than this share of the best one's relevance would only distract."""
_FRAMEWORKS = ("builtins", "enum", "abc", "typing", "collections.abc")
_HEADING = re.compile(r"[A-Z][\w ]{,20}:|[-=]{3,}")


@dataclass(frozen=True)
class Passage:
    source: str
    """The name of the class or module that it stands in."""
    text: str
    method: str = ""
    """The method of the subject that it describes, if it does."""
    is_signature: bool = False


def passages_about(subject: Any, structure_only: bool) -> list[Passage]:
    """Gather what the classes of the subject and of its parts say of themselves, the nearest first."""
    own = subject if isinstance(subject, type) else type(subject)
    held = list(dict.fromkeys([own, *filter(_is_documented, definitions_near(subject))]))
    # A field may hold the name of a style, say, where the meaning is told by a class that it could hold.
    declared = [one for cls in held[:_NEAREST_CLASSES] for one in _declared_by(cls) if _is_documented(one)]
    classes = list(dict.fromkeys([*held, *declared]))[:_MOST_CLASSES]
    found: list[Passage] = []
    for cls in classes:
        if cls is own or cls not in own.__mro__:
            found += _methods(
                cls, "obj" if cls is own and not is_code(subject) else cls.__name__, structure_only
            )
        if not structure_only:
            texts = [
                *_doc_pieces(cls),
                *(() if is_library_class(cls) else _statements(source_of(cls), inside=True)),
            ]
            found += [Passage(cls.__name__, text) for text in texts]
    for module in dict.fromkeys(map(module_of, () if structure_only else classes)):
        if module and is_user_module(module.__name__):
            sources = [source_of(module), *(cells().values() if module.__name__ == "__main__" else ())]
            constants = (text for source in sources for text in _statements(source, inside=False))
            found += [Passage(module.__name__, text) for text in constants]
    return [replace(one, text=redact(one.text)[:_LONGEST]) for one in dict.fromkeys(found)]


def nearest(passages: Sequence[Passage], query: str, room: int, embed: Embed) -> list[Passage]:
    """Return the passages that bear most on the query and fit into `room` characters, the best first."""

    def ranked(some: Sequence[Passage], by: Embed) -> list[tuple[float, Passage]]:
        scores = relevance(query, [one.text for one in some], by)
        return sorted(zip(scores, some, strict=True), key=lambda pair: -pair[0])

    if len(passages) > _MOST_EMBEDDED:
        passages = [passage for _, passage in ranked(passages, by_words)[:_MOST_EMBEDDED]]
    best = ranked(passages, embed)
    ends = itertools.accumulate(len(passage.text) + 1 for _, passage in best)
    return [
        passage
        for (score, passage), end in zip(best, ends, strict=True)
        if end <= room and score >= best[0][0] * _LEAST_SHARE
    ]


def _is_documented(definition: object) -> bool:
    return isinstance(definition, type) and definition.__module__ not in _FRAMEWORKS


def _declared_by(cls: type) -> list[Any]:
    """Return what the annotations of a class's fields name, be they objects or text."""
    names = re.findall(r"\w+", " ".join(map(str, declared_fields(cls).values())))
    known = vars(module_of(cls) or cls)
    return [known[name] for name in names if name in known]


def _methods(cls: type, owner: str, structure_only: bool) -> Iterator[Passage]:
    for name, method in members.methods_of(cls).items():
        note = "" if structure_only else members.first_sentence(inspect.getdoc(method))
        # Shown an optional parameter, a small model makes up a value for it.
        form = re.sub(r"(, )?\w+=\.\.\.", "", members.call_form(name, method))
        text = f"{owner}.{form}{'  # ' * bool(note)}{note}"
        yield Passage(cls.__name__, text, name if owner == "obj" else "", is_signature=True)


def _doc_pieces(cls: type) -> Iterator[str]:
    """Split a class's doc into paragraphs, and a list of parameters into its entries."""
    doc = inspect.cleandoc(cls.__doc__ or "") if members.doc_of(cls) else ""
    for paragraph in re.split(r"\n\s*\n", doc):
        lines = paragraph.split("\n")
        body = textwrap.dedent("\n".join(line for line in lines if not _HEADING.fullmatch(line.strip())))
        is_list = body.count("\n") + 1 < len(lines) or "\n " in body
        for piece in re.split(r"\n(?=\S)", body) if is_list else [body]:
            # A parameter's type and a default of None take more room than they are worth.
            piece = re.sub(
                r"^(\w+) \(.*?\):| Defaults to None\.",
                lambda m: f"{m[1]}:" if m[1] else "",
                " ".join(piece.split()),
            )
            if " " in piece and not piece.startswith(">>>"):
                yield piece


def _statements(source: str, *, inside: bool) -> Iterator[str]:
    """Yield a class's fields and methods, or a module's constants, each with the comments around it."""
    tree, lines = parsed(source), source.split("\n")
    body = tree.body if tree else []
    for node in getattr(body[0], "body", ()) if inside and body else body:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        name = getattr(targets[0], "id", "")
        if is_secret_name(name):
            continue
        if name.isupper() or (inside and isinstance(node, ast.Assign | ast.AnnAssign | ast.FunctionDef)):
            own = lines[node.lineno - 1 : node.end_lineno]
            yield textwrap.dedent("\n".join([*comment_above(lines, node.lineno), *own]))
