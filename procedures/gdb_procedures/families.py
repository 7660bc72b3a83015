"""The families of generated graphs that the networks are trained on."""

from collections.abc import Callable

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay, KDTree

from gdb_procedures.arrays import Array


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
