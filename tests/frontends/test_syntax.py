import ast
import random
import sysconfig
import textwrap
import tokenize
from pathlib import Path

import pytest
from IPython.core.inputtransformer2 import TransformerManager

from semobj.frontends import syntax

STOCK = TransformerManager()
OURS = TransformerManager()
OURS.cleanup_transforms.insert(0, syntax.protect_cell_body)
OURS.cleanup_transforms.append(lambda lines: syntax.rewrite(lines, {"ask", "tell", "why", "ls"}.__contains__))

# Each is a whole statement that had a meaning before, and most look a little like ours.
EXISTING = [
    "a != b",
    "a  !=  b",
    "shop?",
    "shop ?",
    "shop.orders??",
    "?shop",
    "%ask?",
    "%why?",
    "why = 1",
    "%asked shop what?",
    "!echo ! it's (open",
    "x = !echo ? y",
    "x = ! echo ! y",
    "x = %time a ? b",
    "!echo \\\n  a ? b",
    "# shop ? best",
    "# a comment that ends in \\",
    "x#y ? z",
    "x # y = shop ? best",
    "x = 'shop ? best'",
    "'a ? b'",
    "f(a, 'b ! c')",
    "x = '''\nshop ? best\n%ask shop who?\n'''",
    '"""it" ? x\norders ! cancel\n"""',
    "x = 'one \\\nshop ? two'",
    "x = (7\n%ask + 1)",
    "x = 7 \\\n%ask + 1",
    "x = '\x0cshop ? best'",
    "ask = 3",
    "ask (shop, 'who?')",
    "ask [0]",
    "ask if a else b",
    "f'{x !r} ? y'",
    "/print a ? b",
    ",print a ! b",
    "",
]


def magic_calls(cell):
    nodes = [node for node in ast.walk(ast.parse(OURS.transform_cell(cell))) if isinstance(node, ast.Call)]
    calls = [node for node in nodes if getattr(node.func, "attr", "").endswith("_magic")]
    return [tuple(argument.value for argument in node.args) for node in calls]


@pytest.mark.parametrize("cell", [*EXISTING, "ls ? a.py", "%%bash\ntest ! -e x\n%ask a b?", "%%ask?"])
def test_existing_syntax_keeps_its_meaning(cell):
    assert OURS.transform_cell(cell) == STOCK.transform_cell(cell)


def test_in_random_cells_only_the_question_changes():
    chance = random.Random(1)
    question = "x = shop ? who's (best?"
    meaning = """x = get_ipython().run_line_magic('ask', "--value shop who's (best?")"""
    for _ in range(400):
        parts = chance.choices(EXISTING, k=chance.randint(1, 6))
        place = chance.randint(0, len(parts))
        ours, by_hand = (
            "\n    ".join(["if True:", *parts[:place], line, *parts[place:]]) for line in (question, meaning)
        )
        without = "\n".join(parts)
        assert OURS.transform_cell(without) == STOCK.transform_cell(without), without
        assert OURS.transform_cell(ours) == STOCK.transform_cell(by_hand), ours


def test_the_standard_library_is_untouched_and_a_question_after_it_is_found():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    for file in random.Random(2).sample(files, 25):
        with tokenize.open(file) as source:
            lines = source.read().splitlines(keepends=True)
        *before, last = syntax.rewrite([*lines, "x = shop ? best\n"], lambda name: True)
        assert before == lines, file
        assert "run_line_magic" in last, file


def test_cells_of_standard_library_statements_keep_their_meaning():
    chance, statements = random.Random(3), []
    for file in chance.sample(sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")), 15):
        with tokenize.open(file) as source:
            lines = source.readlines()
        nodes = [node for node in ast.walk(ast.parse("".join(lines))) if isinstance(node, ast.stmt)]
        short = [node for node in nodes if node.end_lineno - node.lineno < 15]
        statements += [textwrap.dedent("".join(lines[one.lineno - 1 : one.end_lineno])) for one in short]
    assert len(statements) > 1000
    for _ in range(400):
        parts = [*chance.choices(statements, k=chance.randint(1, 3)), chance.choice(EXISTING)]
        cell = "\n".join(chance.sample(parts, len(parts)))
        assert OURS.transform_cell(cell) == STOCK.transform_cell(cell), cell


@pytest.mark.parametrize(
    "question",
    [
        "what is this?",
        "why??",
        "is {x.pop()} $5 or $HOME?",
        "who's #1",
        'a """ b (',
        "x = 3 ? a ! b;",
        "a\u2028b",
    ],
)
@pytest.mark.parametrize(
    ("form", "magic", "start"),
    [
        ("%ask shop {}", "ask", "shop"),
        ("ask shop {}", "ask", "shop"),
        ("In [3]: %ask shop {}", "ask", "shop"),
        ("for i in x:\n    %ask shop {}\n    pass", "ask", "shop"),
        ("a, b['='] = %ask shop {}", "ask", "shop"),
        ("%ask shop \\\n{}", "ask", "shop "),
        ("x: int = d['a ? b'] ? {}", "ask", "--value d['a ? b']"),
        ("def f():\n    return g(1, k=2) ? {}", "ask", "--value g(1, k=2)"),
        ("%why is {}", "why", "is"),
        ("orders ! {}", "tell", "orders"),
    ],
)
def test_a_question_arrives_as_typed(form, magic, start, question):
    assert magic_calls(form.format(question)) == [(magic, f"{start} {question}")]


def test_a_cell_body_keeps_what_looks_like_a_prompt_and_is_waited_for():
    body = ">>> shop.total()\n... why?\n"
    assert magic_calls(f"%%ask shop\n{body}") == [("ask", "shop", body)]
    assert OURS.check_complete("%%ask shop\nwhy")[0] == "incomplete"
    assert OURS.check_complete("%ask shop who's (best:")[0] == "complete"


@pytest.mark.parametrize("subject", ["shop", "d['a ] b']", "f(1, [2, 3]).x", '"a b"', r"'it\'s a'", "{1: 2}"])
def test_the_subject_ends_at_the_first_space_outside_brackets_and_quotes(subject):
    assert syntax.split_subject(f" {subject}  who's (there?") == (subject, "who's (there?")
