"""Turn questions and the operators `?` and `!` into calls of magics, before IPython can misread them.

Left alone, IPython takes `%ask shop what is this?` for a request for help on `this`.
"""

import ast
import re
import tokenize
from collections.abc import Callable, Iterator

MAGICS = "get_ipython().magics_manager.registry['SemobjMagics']"
# Shows nothing, and leaves the value in `_`.
_KEEP = MAGICS + ".keep({})"

_LEXEME = re.compile(r"""('''|\"\"\"|'|")(?:\\.|[^\\])*?\1|.""", re.DOTALL)
_MAGIC = re.compile(r"%(ask|tell|why|tour)(?:\s+(.*))?", re.DOTALL)
_AUTOMAGIC = re.compile(r"(ask|tell|why|tour)\s+(?:[\w\[({'\"]|--)")
_OPERATOR = re.compile(r"([?!])\s+(.+)", re.DOTALL)
_ESCAPES = tuple("%!?,;/")


def split_subject(line: str) -> tuple[str, str]:
    """Split at the first space outside brackets and quotes."""
    line = line.strip()
    end = next((index for index, lexeme in _outermost(line) if lexeme.isspace()), len(line))
    return line[:end], line[end:].lstrip()


def parse(source: str) -> ast.Module | None:
    """Return the tree of valid Python, and None for anything else."""
    try:
        return ast.parse(source)
    except SyntaxError, ValueError:
        return None


def protect_cell_body(lines: list[str]) -> list[str]:
    """Take the body of `%%ask` before IPython strips what looks like a prompt from it."""
    first, _, body = "".join(lines).lstrip().partition("\n")
    if not (magic := _MAGIC.fullmatch(first[1:].rstrip())) or first[0] != "%":
        return lines
    return [f"get_ipython().run_cell_magic({magic[1]!r}, {magic[2] or ''!r}, {body or ' '!r})\n"]


# This keeps it out of IPython's test for a complete cell, which must go on waiting for the body.
protect_cell_body.has_side_effects = True  # type: ignore[attr-defined]


def rewrite(lines: list[str], is_automagic: Callable[[str], bool]) -> list[str]:
    """Rewrite our statements in a cell. `is_automagic` tells whether a bare name would run a magic."""
    if not lines or lines[0].startswith("%%"):
        return lines
    # IPython also splits at characters, such as a form feed, that do not end a line of Python.
    rows = re.findall(r".*\n|.+", "".join(lines))
    automatic = is_automagic if len("".join(rows).strip().split("\n")) == 1 else lambda name: False
    start = 0
    while start < len(rows):
        end = start + 1
        while end < len(rows) and rows[end - 1].rstrip("\r\n").endswith("\\"):
            end += 1
        line = re.sub(r"\\\r?\n(?=.)", " ", "".join(rows[start:end]))
        statement = line.strip()
        if not statement or statement.startswith("#"):
            end = start + 1
        elif call := _as_call(statement, automatic):
            indent = line[: len(line) - len(line.lstrip())]
            rows[start:end] = [f"{indent}{call}\n", *["\n"] * (end - start - 1)]
        elif not (statement.startswith(_ESCAPES) or _split_target(statement)[1].startswith(("%", "!"))):
            end = start + _rows_in_statement(rows[start:])
        start = end
    return "".join(rows).splitlines(keepends=True)


def _as_call(statement: str, is_automagic: Callable[[str], bool]) -> str | None:
    if (word := _AUTOMAGIC.match(statement)) and is_automagic(word[1]) and not parse(statement):
        statement = f"%{statement}"
    target, value = _split_target(statement)
    subject, rest = split_subject(value)
    if magic := _MAGIC.fullmatch(value):
        name, line = magic[1], magic[2] or ""
    elif (operator := _OPERATOR.fullmatch(rest)) and parse(f"({subject})"):
        if not target and is_automagic(subject):
            return None  # as in `ls ? *.py`
        name, line = "tell", f"{subject} {operator[2]}"
        if operator[1] == "?":
            return f"{target}get_ipython().run_line_magic('ask', {'--value ' + line!r})"
    else:
        return None
    call = f"get_ipython().run_line_magic({name!r}, {line!r})"
    return target + call if target else _KEEP.format(call)


def _split_target(statement: str) -> tuple[str, str]:
    """Split off a leading `name = ` or `return `, if the statement has one."""
    if returning := re.match(r"return\s+", statement):
        return returning[0], statement[returning.end() :]
    end = next((index + 1 for index, lexeme in _outermost(statement) if lexeme == "="), 0)
    # The line break makes this fail where the sign stands in a comment.
    if end and parse(f"{statement[:end]} (\n0)"):
        return f"{statement[:end]} ", statement[end:].lstrip()
    return "", statement


def _outermost(text: str) -> Iterator[tuple[int, str]]:
    depth = 0
    for lexeme in _LEXEME.finditer(text):
        depth += (lexeme[0] in ("(", "[", "{")) - (lexeme[0] in (")", "]", "}"))
        if depth <= 0:
            yield lexeme.start(), lexeme[0]


def _rows_in_statement(rows: list[str]) -> int:
    try:
        tokens = tokenize.generate_tokens(iter(rows).__next__)
        return next((token.start[0] for token in tokens if token.type == tokenize.NEWLINE), len(rows))
    except tokenize.TokenError, SyntaxError:
        return len(rows)
