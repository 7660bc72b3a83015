"""A part of the graph around an answer, small enough to draw. It reads only that part, from memory or Neo4j."""

from collections.abc import Hashable, Sequence
from itertools import islice
from typing import Any

import networkx as nx
import numpy as np

from gdb_procedures.densest.source import NeighbourSource

MOST_NODES = 250
_MOST_EDGES = 2500
#: Of a hub, so many neighbours are read, and so many are drawn.
_READ, _FOLLOWED = 5000, 80


def excerpt(source: NeighbourSource, first: Sequence[Hashable], then: Sequence[Hashable]) -> Any:
    """A NetworkX graph, grown breadth first from the nodes `first`, and from each of `then` while there is room."""
    around: dict[int, list[int]] = {}
    seeds = [first[: MOST_NODES // 2], *([node] for node in then[:MOST_NODES])]
    for seed in seeds:
        layer = source.locate(seed).tolist() if seed and len(around) < MOST_NODES else []
        while layer := list(islice(dict.fromkeys(n for n in layer if n not in around), MOST_NODES - len(around))):
            _, starts, lengths, items = source.neighbours(np.array(layer), _READ, _READ * MOST_NODES)
            around |= {
                node: items[a : a + count].tolist() for node, a, count in zip(layer, starts, lengths, strict=True)
            }
            layer = [other for node in layer for other in around[node][:_FOLLOWED]]
    handles = source.in_order(np.array(list(around), np.int64))
    name = dict(zip(handles.tolist(), source.identify(handles)[0], strict=True))
    graph = nx.Graph()
    graph.add_nodes_from((name[node], {"cut": any(other not in name for other in around[node])}) for node in name)
    graph.add_edges_from((name[node], name[other]) for node in name for other in around[node] if other in name)
    if (count := graph.number_of_edges()) > _MOST_EDGES:
        spare = np.random.default_rng(0).permutation(count)[_MOST_EDGES:]
        edges = list(graph.edges)
        graph.remove_edges_from(edges[i] for i in spare)
        graph.graph["thinned"] = True
    return graph
