"""Generated training graphs, reduced as the solver reduces them and labelled with its own best covers."""

from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay, KDTree

from gdb_procedures.arrays import Array
from gdb_procedures.budget import Budget
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.search import new_walk, search
from gdb_procedures.domination.instance import covering_instance
from gdb_procedures.domination.solver import RELAXATION_STEPS
from gdb_procedures.graph import Graph
from gdb_procedures.neural.cover_gcn import features

_LABELS = 4
_LABEL_WORK_PER_ENTRY = 1000


def _random(n: int, degree: int, random: np.random.Generator) -> Array:
    return random.integers(n, size=(n * degree // 2, 2))


def _geometric(n: int, degree: int, random: np.random.Generator) -> Array:
    pairs: Array = KDTree(random.random((n, 2))).query_pairs((degree / np.pi / n) ** 0.5, output_type="ndarray")
    return pairs


def _mesh(n: int, degree: int, random: np.random.Generator) -> Array:
    """A triangulation, thinned to the mean degree if that is under six."""
    corners = Delaunay(random.random((n, 2))).simplices
    edges = np.unique(np.sort(np.concatenate([corners[:, :2], corners[:, 1:], corners[:, ::2]])), axis=0)
    return edges[random.random(len(edges)) < degree / 6]


def _networkx(build: Callable[[int, int, int], nx.Graph]) -> Callable[[int, int, np.random.Generator], Array]:
    return lambda n, degree, random: np.array(build(n, degree, int(random.integers(2**31))).edges)


#: Each family makes the edges of a graph with about n nodes and the given mean degree.
FAMILIES: dict[str, Callable[[int, int, np.random.Generator], Array]] = {
    "random": _random,
    "geometric": _geometric,
    "mesh": _mesh,
    "regular": _networkx(lambda n, degree, seed: nx.random_regular_graph(degree, n + n % 2, seed)),
    "small-world": _networkx(lambda n, degree, seed: nx.watts_strogatz_graph(n, degree + degree % 2, 0.15, seed)),
    "power-law": _networkx(lambda n, degree, seed: nx.barabasi_albert_graph(n, (degree + 1) // 2, seed)),
}


class Example(NamedTuple):
    instance: Instance
    row_features: Array
    column_features: Array
    #: (columns, labels): the best covers of independent searches.
    labels: Array


def generated_example(random: np.random.Generator) -> Example:
    while True:
        family = list(FAMILIES.values())[random.integers(len(FAMILIES))]
        degree = int(np.exp(random.uniform(np.log(3), np.log(26))))
        graph = Graph.from_edges(family(int(random.integers(150, 256)), degree, random))
        problem = CoverProblem(covering_instance(graph), Budget(), int(random.integers(2**62)), 1)
        if problem.core.columns >= 50:
            return _labelled(problem)


def _labelled(problem: CoverProblem) -> Example:
    problem.raise_bounds(problem.relax(RELAXATION_STEPS))
    walks = [new_walk(problem.core, problem.greedy(), problem.seed()) for _ in range(_LABELS)]
    bounds, quota = (problem.row_bounds, problem.column_bounds), problem.part_entries * _LABEL_WORK_PER_ENTRY
    for walk in walks:
        search(problem.core, walk, *bounds, problem.part_bound, quota, 2**62, problem.budget.halt)
    labels = np.stack([walk.best for walk in walks], 1)
    return Example(problem.core, *features(problem.core, problem.relaxation), labels)
