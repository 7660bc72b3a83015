"""Checks of answers by SciPy alone. They share no code with the solvers."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order


def adjacency(graph):
    return csr_array((np.ones(len(graph.indices)), graph.indices, graph.indptr), shape=(graph.node_count,) * 2)


def _numbers(graph, nodes):
    number = {node: i for i, node in enumerate(graph.ids.tolist())}
    return [number[node] for node in nodes]


def dominates(graph, nodes):
    chosen = np.zeros(graph.node_count)
    chosen[_numbers(graph, nodes)] = 1
    return bool((chosen + adjacency(graph) @ chosen).all())


def resolves(graph, nodes):
    """Refine the classes of nodes with equal distances, a landmark at a time, looking only at nodes still alike."""
    matrix, count = adjacency(graph), graph.node_count
    alike, classes = np.arange(count), np.zeros(count, np.int64)
    landmarks = _numbers(graph, nodes)
    for landmark in landmarks:
        order, parent = breadth_first_order(matrix, landmark)
        place, hops = np.empty(count, np.int64), np.full(count, count)
        place[order] = np.arange(len(order))
        above, ends = place[parent[order[1:]]], [1]  # Each level holds the children of the one before.
        while ends[-1] < len(order):
            ends.append(1 + int(above.searchsorted(ends[-1])))
        hops[order] = np.arange(len(ends)).repeat(np.diff([0, *ends]))
        _, classes, sizes = np.unique(classes * (count + 1) + hops[alike], return_inverse=True, return_counts=True)
        alike, classes = alike[sizes[classes] > 1], classes[sizes[classes] > 1]
    return len(alike) < 2
