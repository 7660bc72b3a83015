"""Generated graphs for benchmarks. They are far larger than any that a network was trained on."""

import numpy as np

import gdb_ext as gx
from gdb_procedures.families import FAMILIES


def generated(family, nodes, degree, seed=0):
    return gx.Graph.from_edges(FAMILIES[family](nodes, degree, np.random.default_rng([seed, 1])), range(nodes))


def warm_up(method="search"):
    """Load every kernel, and for gnn torch too, so that no timing includes that."""
    graph = generated("geometric", 3000, 12)
    gx.dominating_set(graph, method=method, max_iterations=100_000)
    gx.metric_basis(generated("power-law", 200, 4), method=method, max_iterations=10_000)
