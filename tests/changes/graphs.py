"""Random object graphs, random edits to them, and a way to compare graphs that knows nothing of semobj."""

import array
import random
from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass


class Plain:
    pass


class Slotted:
    __slots__ = ("a", "b", "c")


class Mixed(Slotted):
    pass


@dataclass(frozen=True, eq=False)
class Frozen:
    a: object = None


class Tagged(list):
    def append(self, item):
        self.a = getattr(self, "a", None), len(self)
        super().append(item)


class Logged(dict):
    def __setitem__(self, key, value):
        self.a = getattr(self, "a", 0), key
        super().__setitem__(key, value)


ATOMS = [0, 1, 1.0, True, None, -0.0, 0.0, "", "a", "b", b"a", 7, (1, 2), (1.0, 2)]
KINDS = [Plain, Slotted, Mixed, Frozen, list, Tagged, deque, dict, OrderedDict, Logged, set, bytearray]
KINDS += [lambda: defaultdict(list), lambda: deque(maxlen=3), lambda: array.array("i")]


def _edit(rng, nodes):
    """Return one statement over `n`, the list of all nodes."""
    index = rng.randrange(len(nodes))
    node, it = nodes[index], f"n[{index}]"
    other, atom = f"n[{rng.randrange(len(nodes))}]", repr(rng.choice(ATOMS))
    value = rng.choice([atom, atom, other, other, f"[{other}, {atom}]", f"({other},)", f"{{'k': {other}}}"])
    key, name = repr(rng.choice(["a", "b", "c", 1, 2, (1, 2)])), rng.choice("abc")
    if isinstance(node, bytearray | array.array):
        value = str(rng.randrange(3))
    if isinstance(node, list | deque | bytearray | array.array):
        at = rng.randrange(len(node) or 1)
        choices = [f"{it}.append({value})"] * 3 + [f"{it}.reverse()"]
        if node:
            choices += [
                f"{it}[{at}] = {value}",
                f"del {it}[{at}]",
                f"x = {it}[{at}]; del {it}[{at}]; {it}.append(x)",
            ]
            choices += [f"x = {it}.pop(); {it}.insert({at}, {value})"]
    elif isinstance(node, dict):
        choices = [f"{it}[{key}] = {value}"] * 3 + [
            f"{it}.pop({key}, 0)",
            f"{it}[{key}] = {it}.pop({key}, 0)",
        ]
        if isinstance(node, OrderedDict) and node:
            choices += [f"{it}.move_to_end({rng.choice(list(node))!r}, last=False)"]
        if isinstance(node, defaultdict):
            choices += [f"{it}[{key}]"]
    elif isinstance(node, set):
        choices = [f"{it}.add({atom})", f"{it}.add({atom})", f"{it}.discard({atom})"]
    else:
        choices = [f"object.__setattr__({it}, {name!r}, {value})"] * 2
        if name in _fields(node):
            choices += [f"object.__delattr__({it}, {name!r})"]
    return rng.choice(choices)


def _edits(rng, nodes, count):
    statements = []
    for _ in range(count):
        statements.append(_edit(rng, nodes))
        exec(statements[-1], {"n": nodes})
    return "\n".join(statements)


def graph(seed):
    """Return the nodes of a graph with sharing and cycles. The same seed gives the same graph."""
    rng = random.Random(seed)
    nodes = [rng.choice(KINDS)() for _ in range(rng.randint(2, 14))]
    _edits(rng, nodes, 6 * len(nodes))
    return nodes


def edits_for(seed):
    """Return code that edits `graph(seed)`, bound to `n`, and the graph that running it directly gives."""
    rng, nodes = random.Random(-seed - 1), graph(seed)
    return _edits(rng, nodes, rng.randint(1, 12)), nodes


def _fields(node):
    slots = {name: getattr(node, name) for name in "abc" if isinstance(node, Slotted) and hasattr(node, name)}
    return sorted((getattr(node, "__dict__", {}) | slots).items())


def picture(nodes):
    """Return the graph's structure, with objects numbered in the order met, and those objects."""
    met, numbers = [], {}

    def visit(value):
        if type(value) is tuple:
            return tuple(map(visit, value))
        if isinstance(value, int | float | str | bytes | None):
            return repr(value)
        if id(value) not in numbers:
            numbers[id(value)] = len(met)
            met.append(value)
        return numbers[id(value)]

    visit(nodes)
    structure = []
    for node in met:
        if isinstance(node, set):
            items = sorted(map(repr, node))
        elif isinstance(node, dict):
            items = list(map(visit, node.items()))
        else:
            items = list(map(visit, node)) if hasattr(node, "__iter__") else []
        structure.append((type(node), items, list(map(visit, _fields(node)))))
    return structure, met
