"""What a small model is told of the turns before a question, so that a follow-up has little to get wrong."""

import ast
import re
from collections.abc import Sequence

from semobj.agent.checks.follow_ups import amends
from semobj.agent.question import Turn
from semobj.objects import words
from semobj.objects.sketch import Sketch
from semobj.tools.code import Code, names_in
from semobj.tools.completion import as_written

_POINTING = re.compile(
    r"\b(it|its|they|their|them|those|these|ones?|he|his|him|she|her|th(at|is))\b", re.IGNORECASE
)
_UP_TO_A_CONDITION = re.compile(r".*?(\bif\b|\bWHERE\b|\bobj(?=\[\(?obj\[))", re.DOTALL)
_TALLIES = ("count = 0", "found = []", "values = []")
_NUMBER = re.compile(r"-?[\d.]+")


class Thread:
    """Gives each earlier answer a name: the thing that was chosen, or the records that were counted."""

    def __init__(self, turns: Sequence[Turn], question: str, sketch: Sketch) -> None:
        self._question, self._sketch = question, sketch
        self._asked = [turn.question for turn in turns if turn.code]
        self.is_amended = bool(turns and turns[-1].code) and amends(question)
        self.programs: list[str] = []
        """Each turn's program, as the model might have written it."""
        self._definitions: dict[str, str] = {}
        self._last_answer = ""
        for turn in turns:
            whole = program = as_written(turn.code, sketch) if turn.code else 'decline("no answer")'
            if not self.is_amended:  # the condition to change may be in an earlier answer's code
                for definition in reversed(self._definitions.values()):
                    program = program.replace(definition, "")
            self.programs.append(program)
            self._last_answer = self._name(turn, Code(whole)) if turn.code else ""

    def _name(self, turn: Turn, code: Code) -> str:
        """Define a name for the turn's answer, and return the line that tells the model of it."""
        is_many = bool(_NUMBER.fullmatch(turn.preview)) or turn.preview.startswith(("[", "DataFrame"))
        if is_many and (chosen := _records_of(code)):
            before, member, source = chosen
            statements = [one for one in before if ast.unparse(one) not in _TALLIES]
            name, note = f"those_{words.plural(member)}", f"the {words.plural(member)} of the last answer"
        elif code.result and not _NUMBER.fullmatch(turn.preview):
            statements, source = code.tree.body[:-1], ast.unparse(code.result)
            name = "the_" + "_".join(
                [word for word in words.split(turn.question) if word not in words.FILLER][:3]
            )
            note = f"the last answer: {' '.join(turn.preview.split())[:80]}"
        else:
            return ""
        self._definitions.pop(name, None)
        self._definitions[name] = "\n".join([*map(ast.unparse, statements), f"{name} = {source}\n"])
        return f"{name}  # {note}"

    @property
    def whole_question(self) -> str:
        """The words that give the answer its form: for an amendment, those of the question that it amends."""
        asked = self._asked if self.is_amended else []
        return next((one for one in reversed(asked) if not amends(one)), self._question)

    @property
    def opening(self) -> str:
        """How the amended program begins, where the follow-up names a value to add or swap."""
        names_a_value = self._sketch.mentions or re.search(r"\d", self._question)
        found = _UP_TO_A_CONDITION.match(self.programs[-1]) if self.is_amended and names_a_value else None
        return found[0] if found else ""

    @property
    def note(self) -> str:
        if self.is_amended:
            return "# Write the last program again with this change. Keep its other conditions."
        if not self._asked or not _POINTING.search(self._question):
            return ""
        return (
            self._last_answer or "# This is about the same records as the last program. Keep its conditions."
        )

    @property
    def names(self) -> list[str]:
        return list(self._definitions)

    def completed(self, program: str) -> str:
        """Begin a program with the code of the earlier answers that it names, so that it stands alone."""
        for name, definition in reversed(self._definitions.items()):
            if re.search(rf"\b{name}\b", program) and f"{name} = " not in program:
                program = definition + program
        return program


def _records_of(code: Code) -> tuple[list[ast.stmt], str, str] | None:
    """Find the records that a program picks: the statements before, a name for one, and their list."""
    for position, statement in reversed(list(enumerate(code.tree.body))):
        before = code.tree.body[:position]
        if isinstance(statement, ast.For):
            clauses = _clauses_of(statement)
            member = re.findall(r"for (\w+) in", clauses)
            return (before, member[-1], f"[{member[-1]} {clauses}]") if member else None
        for node in ast.walk(statement):
            match node:
                case ast.ListComp(_, [ast.comprehension(iter=ast.List() | ast.Tuple())]):
                    return None  # positions that a model chose; the answer itself is the records
                case ast.GeneratorExp(_, loops) | ast.ListComp(_, loops) if isinstance(
                    loops[-1].target, ast.Name
                ):
                    return before, loops[-1].target.id, ast.unparse(ast.ListComp(loops[-1].target, loops))
                case ast.Subscript(ast.Name("obj"), ast.Compare() | ast.BinOp() as mask) if "obj" in names_in(
                    mask
                ):
                    return before, "row", ast.unparse(node)
    return None


def _clauses_of(loop: ast.stmt) -> str:
    """Write nested loops and tests around a single step as the clauses of a comprehension."""
    clauses = []
    while isinstance(loop, ast.For | ast.If):
        if loop.orelse or len(loop.body) > 1:
            return ""
        header = ast.unparse(loop).partition(":\n")[0]
        clauses.append(header)
        loop = loop.body[0]
    return " ".join(clauses) if isinstance(loop, ast.AugAssign | ast.Expr) else ""
