"""Turn a graph into a covering instance, and check an answer against the graph itself."""

import numpy as np

from gdb_procedures.arrays import Bytes, Indices, Ints, Longs
from gdb_procedures.compiled import kernel, span
from gdb_procedures.covering.instance import Instance
from gdb_procedures.graph import Graph


def covering_instance(graph: Graph) -> Instance:
    """Row and column v both list v and its neighbours, so they share their arrays."""
    start = graph.indptr + np.arange(graph.node_count + 1)
    items = _closed_neighbourhoods(graph.indptr, graph.indices)
    return Instance(start, items, start, items, np.ones(graph.node_count))


@kernel
def _closed_neighbourhoods(indptr: Longs, indices: Ints) -> Indices:
    items = np.empty(len(indices) + len(indptr) - 1, np.uint32)
    for node in range(len(indptr) - 1):
        own = indptr[node] + node
        for at in range(indptr[node], indptr[node + 1]):
            items[at + node + (indices[at] > node)] = indices[at]
            own += indices[at] < node
        items[own] = node
    return items


@kernel
def dominates(indptr: Longs, indices: Ints, chosen: Bytes) -> bool:
    """Whether every node is chosen or has a chosen neighbour."""
    for node in range(len(chosen)):
        covered = chosen[node]
        for neighbour in span(indptr, indices, node):
            covered |= chosen[neighbour]
        if not covered:
            return False
    return True
