"""Instrumented code gives the same results, exceptions and order of effects as the original."""

import ast
import colorsys
import difflib
import fnmatch
import heapq
import inspect
import random
import shlex
import statistics
import string
import textwrap
import urllib.parse

import pytest

from semobj import config
from semobj.tracing.probes import Probe, normal
from semobj.tracing.probing import probe
from semobj.tracing.rewriting import has_value, parts_of

LOUD = """\
effects = []

class Loud:
    def __init__(self, n): vars(self)["n"] = n
    def note(self, what): effects.append((what, self.n)); return self.n
    def __bool__(self): return self.note("bool") % 2 == 1
    def __add__(self, other): return Loud((self.note("add") + other.n) % 7)
    def __floordiv__(self, other): return Loud(self.note("div") // other.n)
    def __lt__(self, other): return self.note("lt") < other.n
    def __iter__(self): return iter([Loud(self.note("iter")), Loud(1)])
    def __getattr__(self, name): return Loud(self.note("get " + name) + 1)
    def __setattr__(self, name, value): self.note("set " + name)
    def __getitem__(self, key): return Loud(self.note("item") + 2)
    def __setitem__(self, key, value): self.note("set item")
    def __delitem__(self, key): self.note("del item")
    def __call__(self, *rest, **named): return Loud(self.note("call") + len(rest))
    def __format__(self, spec): return str(self.note("format"))
    def __enter__(self): return Loud(self.note("enter"))
    def __exit__(self, *error): self.note("exit")

def outcomes(functions):
    for function in functions:
        for start in range(3):
            try:
                result = function(Loud(start), Loud(start + 2))
                effects.append([one.n for one in result] if hasattr(type(result), "send") else result.n)
            except Exception as error:
                effects.append(repr(error))
    return effects
"""
VALUES = [
    *("(E + E)", "(E // E)", "E.field", "E[E]", "E[E:E, 1]", "E(*E, key=E)", "(E if T else E)", "(a := E)"),
    *("(lambda a, c=E: a + b + c)(E)", "[a + x for x in b if x][0]", "next(x + b for x in a)"),
    *("Loud(len(f'{a + b:>{1 + 1}}'))", "{1: E, **{2: E}}[2]"),
]
TESTS = ["(T and T)", "(T or T)", "(not T)", "(E < E < E)", "(T if T else T)", "E"]
STATEMENTS = [
    *("a = E", "a, *c = b.field = E", "b += E", "a.field += E", "a[E] += E", "del b[E]", "b = E or E"),
    *("return E", "yield E", "assert T, 'no'", "c: Loud = E", "effects.append(sorted(locals()))"),
    *("if T:\nB\nelse:\nB", "for a, b.field in [E, E]:\nB", "while T:\nB\n    break", "with E as b:\nB"),
    "try:\nB\nexcept ZeroDivisionError as error:\nB\nfinally:\n    E",
    "match [E]:\n    case [a] if T: E\n    case [*c]: E",
    "def inner():\n    'Doc.'\n    nonlocal b\n    b = E\neffects.append((inner(), inner.__doc__))",
]


def filled(form, chance, depth):
    def part(letter):
        if letter == "B":
            return textwrap.indent(
                filled(chance.choice(STATEMENTS[: 12 if depth < 2 else None]), chance, depth - 1), "    "
            )
        if letter in "ET":
            forms = VALUES if letter == "E" else TESTS
            is_leaf = depth <= 0 or (letter == "E" and chance.random() < 0.4)
            return chance.choice("ab") if is_leaf else filled(chance.choice(forms), chance, depth - 1)
        return letter

    return "".join(map(part, form.replace("Error", "\0"))).replace("\0", "Error")


def program(seed):
    chance = random.Random(seed)
    functions = []
    for number in range(12):
        body = [filled(chance.choice(STATEMENTS), chance, 3) for _ in range(3)]
        functions.append(
            f"def f{number}(a, b):\n{textwrap.indent(chr(10).join(body), '    ')}\n    return a + b\n"
        )
    return functions


def expressions_in(source):
    queue = list(ast.parse(textwrap.dedent(source)).body[0].body)
    found = set()
    for parent in queue:
        for node in parts_of(parent):
            queue.append(node)
            if has_value(node, parent) or isinstance(node, ast.Attribute | ast.Subscript):
                found.add(ast.unparse(node))
    return sorted(text for text in found if normal(text) == text)


def probes_for(source, chance, share):
    kinds = ["value", "value", "count", "time", "thread"]
    return [
        Probe(text, kind=chance.choice(kinds)) for text in expressions_in(source) if chance.random() < share
    ]


@pytest.mark.parametrize("seed", range(4))
def test_random_programs_behave_the_same(cell, seed):
    config.configure(timeout=60)
    sources, chance = program(seed), random.Random(seed)
    names = cell(LOUD + "\n".join(sources))
    names["functions"] = functions = [names[f"f{number}"] for number in range(len(sources))]
    share = 1 if seed % 2 else 0.4
    probes = {
        function: probes_for(source, chance, share)
        for function, source in zip(functions, sources, strict=True)
    }
    run = probe("outcomes(functions)", probes, names)
    assert len(run.log) > 100
    assert run.value == names["outcomes"](functions)


def text(chance):
    return "".join(chance.choices("ab \t\n'\"\\%*[]?/:#=&.1", k=chance.randrange(12)))


def numbers(chance):
    return [chance.randrange(-3, 9) for _ in range(chance.randrange(5))]


STANDARD = [
    (textwrap.dedent, textwrap.dedent, [text]),
    (textwrap.wrap, textwrap.TextWrapper._wrap_chunks, [text, lambda chance: chance.randrange(6)]),
    (shlex.split, shlex.shlex.read_token, [text]),
    (fnmatch.translate, fnmatch.translate, [text]),
    (string.capwords, string.capwords, [text]),
    (urllib.parse.parse_qsl, urllib.parse.parse_qsl, [text]),
    (statistics.median, statistics.median, [numbers]),
    (heapq.merge, heapq.merge, [numbers, numbers]),
    (difflib.ndiff, difflib.SequenceMatcher.find_longest_match, [text, text]),
    (colorsys.rgb_to_hls, colorsys.rgb_to_hls, [random.Random.random] * 3),
]


def results(calls):
    found = []
    for function, arguments in calls:
        try:
            result = function(*arguments)
            found.append(list(result) if inspect.isgenerator(result) else result)
        except Exception as error:
            found.append(repr(error))
    return found


def test_standard_library_functions_behave_the_same():
    config.configure(timeout=60)
    chance = random.Random(7)
    calls = [(entry, [make(chance) for make in makers]) for entry, _, makers in STANDARD for _ in range(12)]
    probes = {inner: probes_for(inspect.getsource(inner), chance, 1) for _, inner, _ in STANDARD}
    run = probe("results(calls)", probes, {"results": results, "calls": calls})
    assert {hit.function for hit in run.log} == {inner.__qualname__ for inner in probes}
    assert run.value == results(calls)
    assert any("Error" in str(one) for one in run.value)
