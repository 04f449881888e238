"""Finding the code that a text offers, and running it as its reader would."""

import ast
import contextlib
import inspect
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import FunctionType, MethodType, ModuleType
from typing import Any

from semobj.changes.rehearsal import rehearse
from semobj.errors import EvaluationError
from semobj.objects.preview import clip, preview
from semobj.objects.secrets import redact
from semobj.objects.sketch import Sketch
from semobj.source.dossier import is_code_subject, is_wrapped
from semobj.source.locate import definitions_near, module_of
from semobj.source.stacks import Stacked, focus_of
from semobj.source.syntax import parsed
from semobj.tools.code import names_in
from semobj.tools.completion import completed, with_definitions
from semobj.tools.hints import run_with_hints
from semobj.tools.workbench import Workbench

_CODE = re.compile(
    r"(?P<fence>```+|~~~+)[ \t]*(?P<label>[\w+-]*)[ \t]*\r?\n"
    r"(?P<block>.*?)(?:^[ \t]*(?P=fence)|(?P=fence)$|\Z)"
    r"|`+(?P<span>[^`\n]+)`+"
    r"|(?P<bare>\bobj(?:\.\w+)+\((?:[^()\n]|\([^()\n]*\))*\)|^[ \t]*[\w.\[\]'\"]+(?:\(| = )[^`\n]*$)",
    re.DOTALL | re.MULTILINE,
)
_MARGIN = re.compile(r"[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)?")
_FILLS_A_CACHE = re.compile(r"(^|\.)_\w+: None -> ")
_LONGEST_RESULT = 400


@dataclass(frozen=True)
class Snippet:
    """Code that has been run on a throwaway copy, with its value or what it changed there."""

    code: str
    result: str
    changes: bool = False


@dataclass(frozen=True)
class Offer:
    """Code in a text, and where it stands."""

    code: str
    start: int
    end: int
    is_block: bool
    is_span: bool
    """It stands between backticks in a sentence."""

    def replaced_in(self, text: str, block: str) -> str:
        """Put a block in the offer's place, as far indented, so that it stays inside its list item."""
        before = text[: self.start].rpartition("\n")[2]
        margin = re.sub(r"\S", " ", before) if _MARGIN.fullmatch(before) else ""
        return text[: self.start] + textwrap.indent(block, margin).lstrip() + text[self.end :]

    @property
    def may_be_a_fragment(self) -> bool:
        """Whether names may be left to the reader, as in `console.print(obj)` or `self.cache = {}`."""
        match tree.body if not self.is_block and (tree := parsed(self.code)) else []:
            case [ast.Expr(ast.Call(ast.Attribute()) as call)]:
                return "obj" in names_in(call)
            case [ast.Assign() | ast.AugAssign()]:
                return self.is_span
        return False


def offers_in(text: str, quotable: str) -> Iterator[Offer]:
    """Yield each block of code, and each call or assignment in prose that quotes no block or `quotable`."""
    blocks = (found["block"] for found in _CODE.finditer(text) if _is_code_block(found))
    quotable = "".join("".join([quotable, *blocks]).split())
    for found in _CODE.finditer(text):
        code = textwrap.dedent(found["block"] or found["span"] or found["bare"] or "").strip()
        if code and (_is_code_block(found) or (_acts(code) and "".join(code.split()) not in quotable)):
            yield Offer(code, *found.span(), found["block"] is not None, found["span"] is not None)


def _is_code_block(found: re.Match[str]) -> bool:
    return found["block"] is not None and found["label"].lower() not in ("text", "txt", "output")


def _acts(code: str) -> bool:
    """Tell code to run from the mention of a name, a signature, a formula, or code with a part left out."""
    nodes = list(ast.walk(tree)) if (tree := parsed(code)) else []
    indices = {part for node in nodes if isinstance(node, ast.Subscript) for part in ast.walk(node.slice)}
    if any(isinstance(node, ast.Constant) and node.value is ... and node not in indices for node in nodes):
        return False
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Delete | ast.Import | ast.ImportFrom):
            return True
        if isinstance(node, ast.Call) and (
            "obj" in names_in(node) or any(isinstance(one, ast.Constant) for one in ast.walk(node))
        ):
            return True
    return False


def try_snippet(code: str, bench: Workbench, above: Sequence[Snippet] = ()) -> Snippet:
    """Run a snippet, with the imports that it takes for granted, or raise `EvaluationError`.

    Where the subject is code, a function that a snippet `above` defines anew takes the place of the old one.
    """
    subject = bench.variables["obj"]
    if is_code_subject(subject):
        # Reading a frame's locals here would undo what was assigned to them in a debugger.
        if not isinstance(subject, Stacked):
            code = completed(
                code, {*bench.variables, *scope_of(subject)}, bench.sketch.bindings, keeps_print=True
            )
        mends = [one.code for one in above if functions_in(one.code)]
        return Snippet(code, bench.run(_result_after, mends, code, code="\n".join([*mends, code])))
    code = bench.complete(_with_imports(code, subject), keeps_print=True)
    # A rehearsal also takes a write to a file, which it names and leaves undone. A failure is told below.
    with contextlib.suppress(EvaluationError):
        change = rehearse(code, bench.variables, bench.settings)
        edits = [line for line in change.diff.split("\n") if not _FILLS_A_CACHE.search(line)]
        if edits and not change.empty:
            shown = "the object" if bench.structure_only else "\n".join(edits)
            return Snippet(code, clip(redact(shown), _LONGEST_RESULT), changes=True)
    return Snippet(code, bench.run(_result, code, code=code))


def _with_imports(code: str, subject: object) -> str:
    """Import the classes of the subject's parts by their names, as a person would."""
    names = names_in(tree) if (tree := parsed(code)) else set()
    imports = [
        f"from {cls.__module__} import {cls.__name__}"
        for cls in (definitions_near(subject) if names else ())
        if isinstance(cls, type)
        and cls.__name__ in names
        and cls.__module__ not in ("__main__", "builtins")
        and "." not in cls.__qualname__
        and not re.search(rf"\b(import|class)\b.*\b{cls.__name__}\b", code)
    ]
    return with_definitions(code, imports)


def functions_in(code: str) -> list[str]:
    """Return the names of the functions that the code defines."""
    body = tree.body if (tree := parsed(code)) else []
    return [node.name for node in body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]


def _result_after(
    mends: list[str], code: str, sketch: Sketch, structure_only: bool, variables: dict[str, Any]
) -> str:
    scope = scope_of(variables["obj"]) | variables
    with contextlib.ExitStack() as restoring:
        for mend in mends:
            names = functions_in(mend)
            made = run_with_hints(f"{mend}\n[{', '.join(names)}]", sketch, structure_only, scope).value
            for name, new in zip(names, made, strict=True):
                if function := function_of(old := scope.get(name)):
                    scope |= {key: new for key in (name, "obj") if scope[key] is old}
                    # Its callers look it up in their module, which is the user's own if nothing is isolated.
                    if function.__globals__.get(name) is old:
                        restoring.callback(function.__globals__.update, {name: old})
                        function.__globals__[name] = new
        return _result(code, sketch, structure_only, scope)


def _result(code: str, sketch: Sketch, structure_only: bool, variables: dict[str, Any]) -> str:
    ran = run_with_hints(code, sketch, structure_only, variables)
    if ran.value is None and ran.printed and not structure_only:
        return clip(redact(ran.printed.rstrip()), _LONGEST_RESULT)
    return preview(ran.value, _LONGEST_RESULT, structure_only=structure_only)


def scope_of(subject: Any) -> dict[str, Any]:
    """Return the names that the subject's own code sees, if it is code: a snippet about it may use them."""
    if isinstance(subject, Stacked):
        frame = focus_of(subject)
        return {**frame.f_globals, **frame.f_locals} if frame else {}
    if isinstance(subject, ModuleType):
        return dict(vars(subject))
    if isinstance(subject, type):
        return {**vars(module_of(subject) or ModuleType("")), subject.__name__: subject}
    if function := function_of(subject):
        closed = inspect.getclosurevars(function).nonlocals
        return {**function.__globals__, **closed, function.__name__: getattr(subject, "__func__", subject)}
    return {}


def function_of(subject: Any) -> Any:
    """Return the Python function that the subject is, binds or wraps, or None."""
    function = subject.__func__ if type(subject) is MethodType else subject
    inner = inspect.unwrap(function) if type(function) is FunctionType or is_wrapped(function) else None
    return inner if inspect.isfunction(inner) else None
