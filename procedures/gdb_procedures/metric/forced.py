"""Landmarks that some smallest basis contains, and a bound that needs no search."""

import numpy as np

from gdb_procedures.arrays import Bytes, Hashes, Ints, Longs
from gdb_procedures.choices import Choices
from gdb_procedures.compiled import inner, kernel, scramble, span
from gdb_procedures.graph import Graph


def forced_landmarks(graph: Graph, choices: Choices, doubly: bool) -> Bytes:
    """The required and free nodes, all but one node of each twin class, and what the graph's leaves demand.

    Exchanging two twins changes no distance, so a class can spare its dearest. Only a leaf tells its own
    arrival times from its neighbour's. The rule for legs holds only when all nodes are equally available.
    Every rule spares the lowest-numbered node on a tie, so they agree on leaves. Isolated nodes are twins.
    """
    forced: Bytes = (choices.required | (choices.cost == 0)).astype(np.uint8)
    reluctance = np.where(choices.allowed, np.where(forced, -1, choices.cost), np.inf)
    by_reluctance = np.argsort(-reluctance, kind="stable")
    for closed in (False, True):
        hashes = _neighbourhood_hashes(graph.indptr, graph.indices, closed)
        order = by_reluctance[np.argsort(hashes[by_reluctance], kind="stable")]
        _force_twins(graph.indptr, graph.indices, hashes, order, forced)
    if doubly:
        forced[graph.degrees() == 1] = 1
    elif choices.plain:
        _force_legs(graph.indptr, graph.indices, forced)
    forced[~choices.allowed] = 0
    return forced


def component_bound(graph: Graph, component: Ints) -> int:
    """A path needs one landmark, any other component two, and all isolated nodes but one need their own."""
    degree, nodes = graph.degrees(), np.bincount(component)
    paths = (np.bincount(component, degree > 2) == 0) & (np.bincount(component, degree) < 2 * nodes)
    return int(2 * len(nodes) - paths.sum() - (nodes == 1).any())


@kernel
def _neighbourhood_hashes(indptr: Longs, indices: Ints, closed: bool) -> Hashes:
    hashes = np.zeros(len(indptr) - 1, np.uint64)
    for node in range(len(hashes)):
        if closed:
            hashes[node] = scramble(node)
        for neighbour in span(indptr, indices, node):
            hashes[node] += scramble(neighbour)
    return hashes


@inner
def _are_twins(indptr: Longs, indices: Ints, u: int, v: int) -> bool:
    """Whether two nodes have the same neighbours, apart from each other."""
    if indptr[u + 1] - indptr[u] != indptr[v + 1] - indptr[v]:
        return False
    at = indptr[v]
    for neighbour in span(indptr, indices, u):
        if neighbour != v:
            at += indices[at] == u
            if at == indptr[v + 1] or indices[at] != neighbour:
                return False
            at += 1
    return True


@kernel
def _force_twins(indptr: Longs, indices: Ints, hashes: Hashes, order: Longs, forced: Bytes) -> None:
    spared = -1
    for node in order:
        if spared >= 0 and hashes[node] == hashes[spared] and _are_twins(indptr, indices, spared, node):
            forced[node] = 1
        else:
            spared = node


@kernel
def _force_legs(indptr: Longs, indices: Ints, forced: Bytes) -> None:
    """Only a landmark on one of two legs tells their first nodes apart, and a leg's end tells the most."""
    spared = np.full(len(forced), -1, np.int64)
    spared_length = np.zeros(len(forced), np.int64)
    for leaf in range(len(forced)):
        if indptr[leaf + 1] - indptr[leaf] != 1:
            continue
        previous, node, length = leaf, indices[indptr[leaf]], 1
        while indptr[node + 1] - indptr[node] == 2:
            previous, node = node, indices[indptr[node]] + indices[indptr[node] + 1] - previous
            length += 1
        if indptr[node + 1] - indptr[node] == 1:
            forced[max(leaf, node)] = 1  # A whole path, which either end resolves.
            continue
        if spared[node] >= 0:
            forced[spared[node] if length < spared_length[node] else leaf] = 1
        if spared[node] < 0 or length < spared_length[node]:
            spared[node], spared_length[node] = leaf, length
