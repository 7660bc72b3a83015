"""The information content heuristic of Hauptmann, Schmied and Viehmann, compiled. It shares no code with the solver."""

import numba
import numpy as np
from scipy.sparse.csgraph import shortest_path

from benchmarks.verify import adjacency


@numba.njit(cache=True)
def _best_landmark(distance, nodes, starts, x_log_x):
    """The node that leaves the least Σ size·log(size). Only groups that are still unresolved are visited."""
    count = np.zeros(len(distance) + 1, np.int64)
    best, least = 0, np.inf
    for landmark in range(len(distance)):
        hops, total = distance[landmark], 0.0
        for group in range(len(starts) - 1):
            members = nodes[starts[group] : starts[group + 1]]
            for node in members:
                count[hops[node]] += 1
            for node in members:
                total += x_log_x[count[hops[node]]]
                count[hops[node]] = 0
        if total < least:
            best, least = landmark, total
    return best


def ich(graph):
    size = graph.node_count
    distance = np.minimum(shortest_path(adjacency(graph), "D", unweighted=True), size).astype(np.uint16)
    x_log_x = np.arange(size + 1) * np.log(np.maximum(np.arange(size + 1), 1))
    nodes, starts, chosen = np.arange(size, dtype=np.uint32), np.array([0, size]), []
    while len(nodes) > 1:
        chosen.append(_best_landmark(distance, nodes, starts, x_log_x))
        key = np.arange(len(starts) - 1).repeat(np.diff(starts)) * (size + 1) + distance[chosen[-1], nodes]
        sizes = np.unique(key, return_counts=True)[1]
        nodes = nodes[np.argsort(key, kind="stable")][(sizes > 1).repeat(sizes)]
        starts = np.concatenate([[0], np.cumsum(sizes[sizes > 1])])
    return graph.ids[chosen].tolist()
