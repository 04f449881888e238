"""networkx graphs."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from semobj.objects.adapters.registry import SAMPLE_SIZE, Column, Part, Value, adapter


@adapter("networkx.Graph")
def graph(graph: Any, code: str) -> Iterator[Part]:
    kind = "directed" if graph.is_directed() else "undirected"
    yield f"{kind} networkx {type(graph).__name__}; networkx is imported as nx"
    for name, value in graph.graph.items():
        yield Value(f"{code}.graph[{name!r}]", value)

    nodes = list(itertools.islice(graph.nodes, SAMPLE_SIZE))
    loop, whole = f"for node in {code}.nodes:  # {len(graph)} nodes", len(nodes) == len(graph)
    yield Column("node", nodes, under=loop, complete=whole)
    yield from _attributes(f"{code}.nodes[node]", [graph.nodes[node] for node in nodes], loop, whole)
    yield Column(f"{code}.degree[node]", (), under=loop, note="its number of edges")
    for method in ("successors", "predecessors") if graph.is_directed() else ("neighbors",):
        yield Column(f"list({code}.{method}(node))", (), under=loop, note="nodes")

    edges = [data for _, _, data in itertools.islice(graph.edges(data=True), SAMPLE_SIZE)]
    count = graph.number_of_edges()
    loop = f"for u, v, edge in {code}.edges(data=True):  # {count} edges"
    yield Column("u, v", (), under=loop, note="nodes")
    yield from _attributes("edge", edges, loop, len(edges) == count)


def _attributes(code: str, records: Sequence[Mapping[Any, object]], loop: str, whole: bool) -> Iterator[Part]:
    for name in itertools.islice(dict.fromkeys(name for record in records for name in record), 200):
        values = [record[name] for record in records if name in record]
        note = "not on all" if len(values) < len(records) else ""
        yield Column(f"{code}[{name!r}]", values, under=loop, note=note, complete=whole)
