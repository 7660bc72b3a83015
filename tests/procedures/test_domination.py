import networkx as nx
import pytest

import gdb_ext as gx
from tests import graphs


@pytest.mark.parametrize("method", ["auto", "gnn", "search", "exact"])
def test_matches_brute_force(method):
    for seed in range(300):
        graph = graphs.small_graph(seed, 12)
        result = gx.dominating_set(graph, method=method, random_seed=seed)
        assert nx.is_dominating_set(graph, result.nodes), seed
        assert result.optimal and result.size == result.lower_bound == graphs.domination_number(graph), seed


@pytest.mark.parametrize("method", ["gnn", "search"])
@pytest.mark.parametrize("refine", ["none", "iterated-greedy"])
def test_weaker_settings_stay_valid_and_claim_no_false_proof(method, refine):
    for seed in range(150):
        graph = graphs.small_graph(seed, 12)
        result = gx.dominating_set(graph, method=method, refine=refine)
        assert nx.is_dominating_set(graph, result.nodes), seed
        assert result.lower_bound <= graphs.domination_number(graph) <= result.size, seed
        assert result.optimal == (result.size == result.lower_bound), seed


@pytest.mark.parametrize(
    ("graph", "optimum"),
    [
        (nx.karate_club_graph(), 4),
        (nx.petersen_graph(), 3),
        (nx.grid_2d_graph(10, 10), 24),
        (nx.hypercube_graph(7), 16),
        (nx.cycle_graph(3001), 1001),
        (nx.star_graph(20_000), 1),
        (nx.disjoint_union_all([nx.cycle_graph(4)] * 2000), 4000),
    ],
)
def test_known_optima(graph, optimum):
    assert gx.dominating_set(graph, method="search").size == optimum


def test_exact_closes_a_gap_that_the_relaxation_leaves():
    graph = nx.random_regular_graph(5, 70, seed=1)
    assert not gx.dominating_set(graph, method="search", refine="none").optimal
    result = gx.dominating_set(graph, method="exact", refine="none")
    assert result.optimal and result.stages[-1].name == "exact"
    assert result.size == gx.dominating_set(graph, method="search").size


def test_each_step_of_the_pipeline_improves_on_the_last():
    graph = nx.random_geometric_graph(5000, 0.03, seed=3)
    greedy = gx.dominating_set(graph, method="search", refine="none")
    network = gx.dominating_set(graph, method="gnn", refine="none", device="cpu")
    refined = gx.dominating_set(graph, max_iterations=300_000)
    assert [(stage.name, stage.device) for stage in network.stages][-1] == ("network", "cpu")
    assert "network" in [stage.name for stage in refined.stages]
    assert refined.size < network.size < 0.95 * greedy.size
    assert refined.size < 1.1 * refined.lower_bound
    assert (
        gx.dominating_set(graph, method="search", refine="iterated-greedy", max_iterations=200).size
        < 0.95 * greedy.size
    )
