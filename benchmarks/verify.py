"""Checks of answers by SciPy alone. They share no code with the solvers."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path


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
    """Refine the classes of nodes with equal distances, a landmark at a time."""
    matrix, classes = adjacency(graph), np.zeros(graph.node_count, np.int64)
    landmarks = _numbers(graph, nodes)
    for start in range(0, len(landmarks), 64):
        for row in shortest_path(matrix, "D", unweighted=True, indices=landmarks[start : start + 64]):
            hops = np.where(np.isinf(row), graph.node_count, row).astype(np.int64)
            classes = np.unique(classes * (graph.node_count + 1) + hops, return_inverse=True)[1]
    return len(np.unique(classes)) == graph.node_count
