"""Stops and paths on real libraries, held against the source by other means than the navigator's."""

import ast
import functools
import importlib
import inspect
import itertools
import random
import re
from pathlib import Path

import pytest

import semobj
from semobj import config
from semobj.source.navigation.outline import Spot
from semobj.tours import itinerary
from semobj.tours.questions import calls_for_tour
from semobj.tours.terrain import Terrain
from tests.loopback import say
from tests.tours.depot import guide, write

MODULES = ["textwrap", "shlex", "json.decoder", "configparser", "difflib", "csv", "string", "fractions"]


@functools.cache
def lines_of(file):
    return Path(file).read_text("utf-8").split("\n")


@functools.cache
def scopes_of(file):
    """Map each line to the qualified name of its innermost function or class."""
    scopes = {}

    def visit(node, prefix):
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                first = min(one.lineno for one in [child, *child.decorator_list])
                scopes.update(dict.fromkeys(range(first, child.end_lineno + 1), prefix + child.name))
                visit(child, prefix + child.name + ("." if isinstance(child, ast.ClassDef) else ".<locals>."))
            else:
                visit(child, prefix)

    visit(ast.parse("\n".join(lines_of(file))), "")
    return scopes


@functools.cache
def blocks_of(file):
    """Pair each line of a statement or of its header with each line of the whole statement."""
    pairs = set()
    for node in ast.walk(ast.parse("\n".join(lines_of(file)))):
        if isinstance(node, ast.stmt | ast.ExceptHandler) and not isinstance(node, ast.ClassDef):
            header = max(node.body[0].lineno - 1, node.lineno) if hasattr(node, "body") else node.end_lineno
            pairs.update(
                itertools.product(range(node.lineno, header + 1), range(node.lineno, node.end_lineno + 1))
            )
    return pairs


def random_start(seed):
    chance = random.Random(seed)
    module = importlib.import_module(MODULES[seed % len(MODULES)])
    owners = [module, *(one for one in vars(module).values() if inspect.isclass(one))]
    functions = [one for owner in owners for one in vars(owner).values() if inspect.isfunction(one)]
    functions = [one for one in functions if one.__code__.co_filename == module.__file__]
    function = max(chance.sample(functions, 4), key=lambda one: len(one.__code__.co_code))
    lines = sorted({line for *_, line in function.__code__.co_lines() if line})
    words = chance.sample(re.findall(r"\b[a-z]{5,}\b", inspect.getsource(function)), 3)
    return (
        module.__file__,
        chance.choice(lines),
    ) if seed % 3 == 0 else function, f"where is {' '.join(words)}?"


@pytest.mark.parametrize("seed", range(8))
def test_every_stop_is_a_real_line_whatever_the_model_says(scripted, seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr("semobj.source.navigation.inference._SECONDS", 0)

    def model(request):
        lines = [*re.findall(r"^(\d+) ", request["messages"][-1]["content"], re.M), "0", "99999"]
        stops = (f"Stop {chance.randrange(10)}:{chance.choice(lines)} Here." for _ in range(seed))
        return say("\n".join([str(chance.randrange(30)), *stops]))

    scripted(model)
    tour = semobj.tour(*random_start(seed))
    assert tour.stops
    for stop in tour.stops:
        places = [(step.file, step.line) for step in stop.path]
        assert places[-1] == (stop.file, stop.line)
        assert places[0] == (tour.stops[0].path[0].file, tour.stops[0].path[0].line)
        assert len(set(places)) == len(places)
        for place in (stop, *stop.path):
            assert place.code == lines_of(place.file)[place.line - 1].rstrip()
            assert place.function == scopes_of(place.file).get(place.line, "<module>")


@pytest.mark.parametrize("seed", range(8))
def test_every_step_of_a_path_is_an_edge_and_every_edge_stands_in_the_source(seed):
    start, question = random_start(seed)
    terrain = Terrain(start, question, {}, config.current(), is_static=False)
    terrain.survey()
    terrain.spread([terrain.start], question)
    graph = terrain.graph
    links = [link for links in graph.links.values() for link in links]
    edges = {(link.origin, link.target) for link in links}
    assert len(edges) > 10

    for link in links:
        origin, target = link.origin.definition, link.target.definition
        if link.move in ("member", "enclosing"):
            outer, inner = (origin, link.target) if link.move == "member" else (target, link.origin)
            is_within = outer.source is inner.definition.source and outer.first <= inner.line <= outer.last
            assert is_within or Path(outer.source.file).parent in Path(inner.definition.source.file).parents
        elif link.move == "reference":
            assert link.name in link.target.code
            assert link.name in origin.qualname
        elif link.move in ("assignment", "use"):
            assert link.name in " ".join(
                Spot(origin, line).code for line in origin.statement_at(link.origin.line)
            )
            assert link.name in link.target.code
        else:
            assert link.name in link.origin.code
            assert target.name in link.target.code
            is_renamed = f"as {link.name}" in origin.source.text or target.name.startswith("__")
            assert target.name.startswith(link.name) or is_renamed

    for spot in graph.distances:
        steps = [step for step, _ in itinerary.walkthrough(spot, terrain)]
        assert (steps[0], steps[-1], len(set(steps))) == (terrain.start, spot, len(steps))
        for before, after in itertools.pairwise(steps):
            # A definition's head leads into its body, and may be left out on the way there.
            is_inside = before.definition is after.definition and (
                before.is_head or (before.line, after.line) in blocks_of(before.definition.source.file)
            )
            assert is_inside or {(before, after), (before, after.definition.head)} & edges, (before, after)


def test_jedi_bears_out_one_namesake_and_refutes_the_other(tmp_path, scripted, monkeypatch):
    monkeypatch.setattr("semobj.source.navigation.inference._SECONDS", 100)
    text = """
        class Oven:
            def warm(self):
                return "bread"

        class Sauna:
            def warm(self):
                return "bread"

        def made():
            return Oven()

        def bake():
            return made().warm()
        """
    write(tmp_path, {"bakery.py": text})
    scripted(guide("(?:Oven|Sauna).warm"), timeout=110)
    tour = semobj.tour((tmp_path / "bakery.py", 12), "where is bread warmed?")
    hows = {stop.function: " ".join(step.how for step in stop.path) for stop in tour.stops}
    assert "The definition of warm." in hows["Oven.warm"]
    assert "warm" not in hows.get("Sauna.warm", "").replace("Sauna.warm", "")


def test_which_questions_call_for_a_tour(depot):
    desk = depot.Desk(None)
    assert calls_for_tour("Where does a parcel get refused?", depot.Desk.send)
    assert calls_for_tour("how does the rate get here", depot.tariff)
    assert calls_for_tour("where is the price computed?", desk)
    assert not calls_for_tour("where does the heaviest parcel go?", desk)
    assert not calls_for_tour("how do I get a quote?", depot.tariff)
    assert not calls_for_tour("how many methods does it have?", depot.Desk)
    assert not calls_for_tour("where does it get sorted?", sorted)
