"""Generated graphs for benchmarks. They are far larger than any that a network was trained on."""

import numpy as np

import gdb_ext as gx
from gdb_procedures.neural.families import FAMILIES


def generated(family, nodes, degree, seed=0):
    return gx.Graph.from_edges(FAMILIES[family](nodes, degree, np.random.default_rng([seed, 1])), range(nodes))
