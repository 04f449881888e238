"""The RestrictedPython policy: ordinary Python passes, and passes unchanged."""

import ast

from RestrictedPython.transformer import RestrictingNodeTransformer

from semobj.errors import EvaluationError

PROGRAM_FILE = "<semobj program>"


class OrdinaryPython(RestrictingNodeTransformer):
    """Checks and never rewrites: the process boundary protects, so loops keep their speed and positions."""

    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name(id="eval" | "exec" | "compile" as name)):
                self.error(node, f"{name}() hides code from its reader, so write the code out")
            case ast.Call(func=ast.Name(id="input" | "breakpoint" as name)):
                self.error(node, f"{name}() waits for a person, and an evaluation has none")
            case ast.FunctionDef(name="__del__"):
                self.error(node, "__del__ could run after the evaluation has ended")
        return self.node_contents_visit(node)


def checked_tree(code: str | ast.Module) -> ast.Module:
    """Parse a program and check it against the policy."""
    tree = ast.parse(code, PROGRAM_FILE)
    policy = OrdinaryPython()
    policy.visit(tree)
    if policy.errors:
        raise EvaluationError(f"Refused. {'. '.join(policy.errors)}.")
    return tree
