"""From a live function to its syntax tree, and from a rewritten tree back into the functions of a sandbox."""

import __future__

import ast
import contextlib
import dis
import gc
import importlib
import linecache
import marshal
import os
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import CodeType

from semobj.errors import UsageError
from semobj.objects.state import instance_dict
from semobj.source.ownership import file_of
from semobj.source.syntax import FunctionNode, first_line, parsed, span_of
from semobj.tracing.functions import all_functions, place_of

_OPERATIONS = frozenset({"BINARY_OP", "COMPARE_OP", "IS_OP", "CONTAINS_OP", "LOAD_CONST", "LOAD_SMALL_INT"})


class SourceFile:
    """A file or notebook cell, parsed."""

    def __init__(self, file: str, module: str) -> None:
        self.file, self.module = file, module
        path = file_of(file)
        linecache.checkcache(path)
        self.lines = linecache.getlines(path, instance_dict(sys.modules.get(module)))
        self.tree = parsed("".join(self.lines)) or ast.Module([], [])

    def statement_at(self, line: int) -> ast.stmt | None:
        """Return the top-level statement that holds a line."""
        return next((one for one in self.tree.body if first_line(one) <= line <= (one.end_lineno or 0)), None)

    def definition_of(self, code: CodeType) -> FunctionNode:
        """Find the source of this very code."""
        if not self.lines:
            raise UsageError(
                f"{code.co_qualname} has no Python source: it was made from text that is gone "
                f"({code.co_filename}). Define it in a file or a notebook cell, or probe its caller."
            )
        statement = self.statement_at(code.co_firstlineno)
        compiled = _codes_in(self._compile([statement] if statement else [], code.co_flags))
        if statement is None or not any(_is_same(code, one) for one in compiled):
            raise UsageError(
                f"The source of {code.co_qualname} in {self.file} has changed since it was loaded. "
                "Reload its module, or run its cell again."
            )
        found = [
            node
            for node in ast.walk(statement)
            if isinstance(node, FunctionNode)
            and first_line(node) == code.co_firstlineno
            and getattr(node, "name", "<lambda>") == code.co_name
        ]
        spans = set(code.co_positions())  # which tell apart the lambdas of one line
        return max(found, key=lambda node: sum(span_of(one) in spans for one in ast.walk(node)))

    def patch(self, lines: Iterable[int], rewrite: Callable[[ast.stmt], list[ast.stmt]]) -> Patch:
        """Compile anew the top-level statements that hold these lines.

        A whole statement is compiled so that private names, `super()` and closures come out as they were.
        """
        held = {self.statement_at(line) for line in lines}
        statements = [one for one in self.tree.body if one in held]
        rewritten = [new for one in statements for new in rewrite(one)]
        lazy = __future__.annotations.compiler_flag
        # An earlier cell may have postponed annotations. A file says so itself.
        says_so = any(line.startswith("from __future__") and "annotations" in line for line in self.lines)
        flags = [lazy] if says_so else [0] if os.path.isfile(self.file) else [0, lazy]
        versions = [(self._compile(statements, flag), self._compile(rewritten, flag)) for flag in flags]
        return Patch(self.file, self.module, marshal.dumps(versions))

    def _compile(self, statements: list[ast.stmt], flags: int) -> CodeType:
        flags = flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        tree = ast.fix_missing_locations(ast.Module(statements, []))
        with warnings.catch_warnings(action="ignore"):
            code: CodeType = compile(tree, self.file, "exec", flags, dont_inherit=True)
        return code


@dataclass(frozen=True)
class Patch:
    """Pairs of compiled code: as it is, and as it shall be."""

    file: str
    module: str
    marshalled: bytes


def install(patches: Sequence[Patch]) -> None:
    """Give every function that has one of the old codes the new one. Call it in a sandbox only."""
    replacements: defaultdict[tuple[str, str, int], list[tuple[CodeType, CodeType]]] = defaultdict(list)
    for patch in patches:
        if patch.module not in sys.modules:
            with contextlib.suppress(ImportError, ValueError):  # Its functions then came as copies.
                importlib.import_module(patch.module)
        for before, after in marshal.loads(patch.marshalled):
            old, new = _by_place(before), _by_place(after)
            for place, codes in old.items():
                replacements[place] += zip(codes, new[place], strict=False)
    # A closure or a decorated function may have no name to find it by. A fork hides old objects by freezing.
    gc.unfreeze()
    functions = all_functions()
    gc.freeze()
    modules = {patch.module for patch in patches}
    for function in (one for one in functions if str(one.__globals__.get("__name__")) in modules):
        live = function.__code__
        fitting = [pair for pair in replacements.get(place_of(live), ()) if _is_same(live, pair[0])]
        if fitting:
            spans = set(live.co_positions())
            _, code = max(fitting, key=lambda pair: len(spans.intersection(pair[0].co_positions())))
            function.__code__ = code.replace(co_flags=live.co_flags)


def lines_with_code(code: CodeType) -> set[int]:
    """Return the lines that have instructions, in a function and in those inside it."""
    return {line for one in (code, *_codes_in(code)) for *_, line in one.co_lines() if line}


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes_in(constant)


def _by_place(module: CodeType) -> defaultdict[tuple[str, str, int], list[CodeType]]:
    codes = defaultdict(list)
    for code in _codes_in(module):
        codes[place_of(code)].append(code)
    return codes


def _is_same(live: CodeType, compiled: CodeType) -> bool:
    """Compare what the code does. Its exact instructions depend on what else its file imports."""
    postponed = (live.co_flags ^ compiled.co_flags) & __future__.annotations.compiler_flag
    if postponed or place_of(live) != place_of(compiled) or live.co_freevars != compiled.co_freevars:
        return False
    is_from_pytest = "@pytest_ar" in live.co_names  # which rewrites each `assert`
    return is_from_pytest or _gist(live) == _gist(compiled)


def _gist(code: CodeType) -> tuple[object, ...]:
    operations = {
        (one.opname, one.argval if isinstance(one.argval, frozenset) else repr(one.argval))
        for one in dis.get_instructions(code)
        if one.opname in _OPERATIONS and not isinstance(one.argval, CodeType)
    }
    return code.co_names, code.co_varnames, operations
