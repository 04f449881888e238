import traceback

import pytest

from semobj.errors import EvaluationError
from semobj.sandbox.program import PRINT_LIMIT, PROGRAM_FILE, run_program


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("answer = 1\n2", 2),
        ("answer = 1\nother = 2", 1),
        ("other = 2", None),
        ("", None),
        ("(n * 2 for n in obj)", [2, 4]),
        ("answer = map(str, obj)", ["1", "2"]),
        ("{'a': 1}.items()", [("a", 1)]),
    ],
)
def test_the_value_is_the_last_expression_or_else_answer(code, value):
    assert run_program(code, {"obj": [1, 2]}).value == value


def test_the_subjects_own_iterator_is_not_consumed():
    numbers = iter([1, 2])
    assert run_program("obj[0]", {"obj": [numbers]}).value is numbers
    assert next(numbers) == 1


def test_printing_is_captured_and_says_what_was_cut(capsys):
    printed = run_program("import sys\nprint('a', file=sys.stderr)\nprint('b' * 10_000)", {}).printed
    assert printed.startswith("a\nbbb")
    assert printed.endswith(f"({10_003 - PRINT_LIMIT:,} more characters were printed)")
    assert capsys.readouterr() == ("", "")


def test_an_error_keeps_its_cause_line_and_columns():
    with pytest.raises(EvaluationError, match=r"^KeyError: 'x' \(line 2\)$") as caught:
        run_program("n = 1\nn + obj['x']", {"obj": {}})
    frame = traceback.extract_tb(caught.value.__cause__.__traceback__)[-1]
    assert (frame.filename, frame.lineno, frame.colno, frame.end_colno) == (PROGRAM_FILE, 2, 4, 12)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("n = 1\nn +", r"SyntaxError: invalid syntax \(line 2\)"),
        ("n = 1\nmap(int, 'x')", r"ValueError: .* \(line 2\)"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("import itertools\nitertools.count()", "over 1,000,000 items"),
        ("[eval('1')]", r"Refused. Line 1: eval\(\)"),
        ("input()", "waits for a person"),
        ("class A:\n    def __del__(self): pass", "Line 2: __del__"),
    ],
)
def test_bad_programs_say_what_is_wrong(code, message):
    with pytest.raises(EvaluationError, match=message):
        run_program(code, {})
