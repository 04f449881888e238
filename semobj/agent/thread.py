"""What a small model is told of the turns before a question, so that a follow-up has little to get wrong."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from semobj.agent.checks.follow_ups import amends
from semobj.agent.checks.form import form_of
from semobj.agent.question import Turn
from semobj.objects import words
from semobj.objects.sketch import Sketch
from semobj.tools.code import Code
from semobj.tools.completion import as_written

_ONE_THING = re.compile(r"\b(it|its|they|their|them|he|his|him|she|her|there|th(at|is) \w+)\b", re.I)
_UP_TO_A_CONDITION = re.compile(r".*?(\bif\b|\bWHERE\b|\bobj\[(?=\(?obj\[))", re.DOTALL)


class Thread:
    def __init__(self, turns: Sequence[Turn], question: str, sketch: Sketch) -> None:
        self._question, self._sketch = question, sketch
        self._answered = [turn for turn in turns if turn.code]
        self.programs: list[str] = []
        """Each turn's program, as the model might have written it."""
        self._definitions: dict[str, str] = {}
        for turn in turns:
            program = as_written(turn.code, sketch) if turn.code else 'decline("no answer")'
            named = _assigned(program, _name_of(turn)) if turn.code else None
            for definition in reversed(self._definitions.values()):
                program = program.replace(definition, "")
            self.programs.append(program)
            self._definitions |= {_name_of(turn): named} if named else {}
        self._last_program = self.programs[-1] if turns and turns[-1].code else ""
        self.is_amended = bool(self._last_program) and amends(question)

    @property
    def whole_question(self) -> str:
        """The words that give the answer its form: for an amendment, those of the question that it amends."""
        asked = [turn.question for turn in self._answered] if self.is_amended else []
        return next((one for one in reversed(asked) if not amends(one)), self._question)

    @property
    def opening(self) -> str:
        """How the amended program begins, where the follow-up names a value to add or swap."""
        names_a_value = self._sketch.mentions or re.search(r"\d", self._question)
        found = _UP_TO_A_CONDITION.match(self._last_program) if self.is_amended and names_a_value else None
        return found[0].removesuffix("[") if found else ""

    @property
    def note(self) -> str:
        if self.is_amended:
            return "# Write the last program again with this change. Keep its other conditions.\n"
        if not self._last_program or not _ONE_THING.search(self._question):
            return ""
        last = self._answered[-1]
        is_measure = form_of(last.question) in ("count", "amount") or re.fullmatch(r"[\d.]+", last.preview)
        if is_measure or last.preview[:1] in "[(" or _name_of(last) not in self._definitions:
            return "# This is about the same records as the last program. Keep its conditions.\n"
        return f"{_name_of(last)}  # the last answer: {' '.join(last.preview.split())[:80]}\n"

    @property
    def names(self) -> list[str]:
        return list(self._definitions)

    def completed(self, program: str) -> str:
        """Begin a program with the code of the earlier answers that it names, so that it stands alone."""
        for name, definition in reversed(self._definitions.items()):
            if re.search(rf"\b{name}\b", program) and f"{name} = " not in program:
                program = definition + program
        return program


def _name_of(turn: Turn) -> str:
    return "the_" + "_".join([word for word in words.split(turn.question) if word not in words.FILLER][:3])


def _assigned(program: str, name: str) -> str | None:
    code = Code(program)
    return (
        f"{code.replaced((code.tree.body[-1], f'{name} = {ast.unparse(code.result)}'))}\n"
        if code.result
        else None
    )
