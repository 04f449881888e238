"""A proposed rewrite of a function: its diff, and whether it still gives the same results."""

import ast
import contextlib
import difflib
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from semobj.errors import EvaluationError
from semobj.objects.preview import preview
from semobj.objects.secrets import redact
from semobj.objects.sketch import Sketch
from semobj.sandbox.program import run_program
from semobj.source.cells import source_of
from semobj.source.syntax import parsed
from semobj.tools.code import Code, names_in
from semobj.tools.snippets import function_of, functions_in, scope_of
from semobj.tools.workbench import Workbench
from semobj.tracing.showing import without_addresses

_COMPARED_CHARACTERS, _MOST_VARIATIONS = 100_000, 40


def is_rewrite(code: str, subject: object) -> bool:
    """Tell whether the code defines the subject, a function, anew."""
    function = function_of(subject)
    return function is not None and function.__name__ in functions_in(code)


def diff_of(rewrite: str, subject: object) -> str:
    """Return the unified diff from the function's source to the rewrite, or nothing if they are the same."""
    function = function_of(subject)
    before, after = redact(source_of(function)).strip().split("\n"), rewrite.strip().split("\n")
    name = function.__qualname__
    return "\n".join(difflib.unified_diff(before, after, name, f"{name}, rewritten", lineterm=""))


@dataclass(frozen=True)
class Comparison:
    same: tuple[str, ...]
    """The examples that work, and give the same result in both versions."""
    difference: str
    """The first way in which the versions were found to differ, or nothing."""


def compare(rewrite: str, examples: Sequence[str], bench: Workbench) -> Comparison:
    """Run the examples that call the function before and after the rewrite, and variations of them."""
    function = function_of(bench.variables["obj"])
    name, code = function.__name__, function.__code__
    calls = [one for one in examples if (tree := parsed(one)) and {name, "obj"} & names_in(tree)]
    varied = [other for one in calls for other in _variations(one)][:_MOST_VARIATIONS]

    def outcomes(some: Sequence[str]) -> list[tuple[str, _Outcome, _Outcome]]:
        old, new = (
            bench.run(_outcomes, [opening + one for one in some], code=opening + "\n".join(some))
            for opening in ("", f"{rewrite}\nobj = {name}\n")
        )
        return list(zip(some, old, new, strict=True))

    given = outcomes(calls) if calls else []
    others = []
    # A variation may be input that the function was never meant for, on which it fails or never ends.
    with contextlib.suppress(EvaluationError):
        others = [one for one in outcomes(varied) if one[1].works] if varied else []
    differences = [
        f"The rewrite changes the result of {named(call)}: from {old.preview} to {new.preview}."
        for call, old, new in [*given, *others]
        if old.digest != new.digest
    ]
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    if lost := [one for one in parameters if one not in {node.arg for node in Code(rewrite).nodes(ast.arg)}]:
        differences.append(f"The rewrite has no parameter {lost[0]}.")
    same = tuple(call for call, old, new in given if old.works and old.digest == new.digest)
    return Comparison(same, "".join(differences[:1]))


def named(example: str) -> str:
    """Name an example within a sentence, without its comments."""
    *earlier, last = ast.unparse(Code(example).tree).split("\n")
    return "the example that ends in " * bool(earlier) + f"`{last.strip()}`"


def _variations(example: str) -> Iterator[str]:
    """Yield the example with one number at a time made zero or negative, or one truth turned round."""
    code = Code(example)
    for node in code.nodes(ast.Constant):
        if isinstance(node.value, bool):
            yield code.replaced((node, repr(not node.value)))
        elif isinstance(node.value, int | float) and node.value:
            yield from (code.replaced((node, repr(number))) for number in (0, -node.value))


class _Outcome(NamedTuple):
    digest: str
    preview: str
    works: bool


def _outcomes(
    programs: list[str], _: Sketch, structure_only: bool, variables: dict[str, Any]
) -> list[_Outcome]:
    outcomes = []
    for program in programs:
        try:
            ran = run_program(program, scope_of(variables["obj"]) | variables)
        except EvaluationError as error:
            failure = type(error.__cause__ or error).__name__
            outcomes.append(_Outcome(failure, failure, works=False))
        else:
            whole = without_addresses(preview(ran.value, _COMPARED_CHARACTERS) + ran.printed)
            digest = hashlib.sha256(whole.encode(errors="replace")).hexdigest()
            outcomes.append(
                _Outcome(digest, preview(ran.value, 120, structure_only=structure_only), works=True)
            )
    return outcomes
