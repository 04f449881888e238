"""The RestrictedPython policy: ordinary Python passes, and passes unchanged."""

from __future__ import annotations

import ast
from types import CodeType

from RestrictedPython import RestrictingNodeTransformer

from semobj.errors import EvaluationError

PROGRAM_FILE = "<semobj program>"
RESULT = "<result>"  # No program can spell this name.


class OrdinaryPython(RestrictingNodeTransformer):
    """Checks and never rewrites: the process boundary protects, so loops keep their speed and positions."""

    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name(id="eval" | "exec" | "compile" | "input" | "breakpoint" as name)):
                self.error(node, f"{name}() is not allowed; write the code out")
            case ast.FunctionDef(name="__del__"):
                self.error(node, "__del__ is not allowed, as it would run after the evaluation")
        return self.node_contents_visit(node)


def compile_program(code: str) -> CodeType:
    """Check and compile a program, whose last expression is stored under `RESULT`."""
    tree = ast.parse(code, PROGRAM_FILE)
    policy = OrdinaryPython()
    policy.visit(tree)
    if policy.errors:
        raise EvaluationError(f"Refused: {'; '.join(policy.errors)}.")
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = ast.copy_location(ast.Assign([ast.Name(RESULT, ast.Store())], last.value), last)
    return compile(ast.fix_missing_locations(tree), PROGRAM_FILE, "exec", dont_inherit=True)
