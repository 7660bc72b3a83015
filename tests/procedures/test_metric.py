import networkx as nx
import numpy as np
import pytest

import gdb_ext as gx
from benchmarks.verify import resolves
from gdb_loaders.memory import edge_list
from gdb_procedures.choices import Choices
from gdb_procedures.metric import pairs
from tests import graphs

EVERY_NODE = Choices(np.ones(40, bool), np.zeros(40, bool), np.ones(40))


@pytest.mark.parametrize(("method", "count"), [("auto", 250), ("exact", 250), ("gnn", 15)])
def test_matches_brute_force(method, count):
    for seed in range(count):
        graph = graphs.small_graph(seed)
        result, dimension = (
            gx.metric_basis(graph, method=method, random_seed=seed),
            graphs.metric_dimension(graph),
        )
        assert graphs.is_resolving(graph, result.nodes), seed
        assert result.lower_bound <= dimension == result.size, seed
        assert result.optimal or method != "exact", seed


@pytest.mark.parametrize("refine", ["none", "iterated-greedy"])
def test_weaker_settings_stay_valid_and_claim_no_false_proof(refine):
    for seed in range(60):
        graph = graphs.small_graph(seed)
        result = gx.metric_basis(graph, refine=refine, max_iterations=100)
        assert graphs.is_resolving(graph, result.nodes), seed
        assert result.lower_bound <= graphs.metric_dimension(graph) <= result.size, seed


@pytest.mark.parametrize("tiny_balls", [False, True])
def test_rows_are_exactly_the_resolvers_of_unresolved_pairs(tiny_balls, monkeypatch):
    if tiny_balls:  # Hashes then say almost nothing, and the exact searches must decide.
        monkeypatch.setattr(pairs, "_HASH_WORK", 1)
        monkeypatch.setattr(pairs, "_SMALLEST_BALL", 1)
    for seed in range(120):
        rng = np.random.default_rng(seed)
        graph = nx.connected_watts_strogatz_graph(40, rng.choice([2, 4]), rng.random(), seed=seed)
        distance = nx.floyd_warshall_numpy(graph, range(40))
        tester = pairs.Pairs(edge_list(graph).to_graph(), EVERY_NODE, False, seed, np.zeros(1, np.uint8))
        for _ in range(4):
            landmarks = (rng.random(40) < rng.uniform(0, 0.3)).astype(np.uint8)
            differ = (distance[:, None] != distance[None, :])[np.triu_indices(40, 1)]
            unresolved = {tuple(np.flatnonzero(row)) for row in differ if not row @ landmarks}
            found = tester.test(landmarks)
            rows = {tuple(row) for row in np.split(found.row_columns, found.row_start[1:-1]) if len(row)}
            assert rows <= unresolved and bool(rows) == bool(unresolved), seed


@pytest.mark.parametrize(
    ("graph", "dimension"),
    [
        (nx.empty_graph(1), 0),
        (nx.empty_graph(6), 5),
        (nx.path_graph(70_000), 1),
        (nx.cycle_graph(2000), 2),
        (nx.star_graph(20_000), 19_999),
        (nx.petersen_graph(), 3),
        (nx.hypercube_graph(8), 6),
        (nx.wheel_graph(31), 12),
        (nx.balanced_tree(3, 4), 54),
        (nx.grid_2d_graph(20, 20), 2),
        (nx.disjoint_union_all([nx.cycle_graph(5)] * 500 + [nx.empty_graph(2)]), 1001),
    ],
)
def test_known_dimensions(graph, dimension):
    assert gx.metric_basis(graph, method="search").size == dimension


def test_the_network_alone_beats_greedy_and_search_beats_both():
    graph = edge_list(nx.random_geometric_graph(1000, 0.06, seed=7)).to_graph()
    greedy = gx.metric_basis(graph, method="search", refine="none")
    network = gx.metric_basis(graph, method="gnn", refine="none")
    searched = gx.metric_basis(graph, method="search")
    assert network.stages[-1].name == "network"
    assert all(resolves(graph, result.nodes) for result in (greedy, network, searched))
    assert searched.size <= network.size < greedy.size


def test_an_unverified_set_is_never_returned():
    graph = gx.Graph.from_edges(np.random.default_rng(0).integers(300_000, size=(900_000, 2)))
    with pytest.raises(gx.LimitError, match="before any basis was verified"):
        gx.metric_basis(graph, time_limit=1e-6)
