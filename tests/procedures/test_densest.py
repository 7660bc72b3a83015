import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import gdb_ext as gx
from benchmarks.global_densest import GlobalDensest
from tests import graphs


def test_matches_brute_force():
    for seed in range(1500):
        graph, rng = graphs.small_graph(seed, 9), random.Random(seed)
        reference = rng.sample(sorted(graph), rng.randint(1, len(graph)))
        anchors = rng.sample(sorted(graph), min(rng.choice([0, 0, 1, 2]), len(graph)))
        result = gx.anchored_densest_subgraph(graph, reference, anchors)
        assert (result.nodes, result.density) == graphs.densest(graph, reference, anchors), seed


def larger_query(seed):
    """Reference sets with holes, beside hubs: the answer often leaves R, and hubs are often cut short."""
    rng = random.Random(seed)
    n = rng.randint(20, 200)
    graph = rng.choice(
        [
            lambda: nx.powerlaw_cluster_graph(n, rng.randint(1, 5), rng.random(), seed=seed),
            lambda: nx.random_geometric_graph(n, rng.uniform(1, 2.5) / n**0.5, seed=seed),
            lambda: nx.bipartite.random_graph(n // 4, n - n // 4, rng.uniform(3, 12) / n, seed=seed),
            lambda: nx.relaxed_caveman_graph(n // 8, 8, 0.15, seed=seed),
        ]
    )()
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    ball = sorted(nx.ego_graph(graph, rng.randrange(len(graph)), rng.randint(1, 3)))
    reference = rng.sample(ball, max(1, int(len(ball) * rng.uniform(0.1, 0.9))))
    return graph, reference, reference[: rng.choice([0, 1, 3])]


def test_matches_the_global_algorithm():
    outside = 0
    for seed in range(800):
        graph, reference, anchors = larger_query(seed)
        oracle = GlobalDensest(len(graph), np.array(graph.edges, int).reshape(-1, 2))
        result = gx.anchored_densest_subgraph(graph, reference, anchors)
        assert (result.nodes, result.density) == oracle.bisection(reference, anchors), seed
        assert (result.nodes, result.density) == oracle.dinkelbach(reference, anchors), seed
        outside += not set(result.nodes) <= set(reference)
    assert outside > 200


def test_a_reference_set_without_edges_can_have_a_positive_density():
    result = gx.anchored_densest_subgraph(nx.complete_bipartite_graph(2, 3), [2, 3, 4])
    assert (result.nodes, result.density) == ([0, 1, 2, 3, 4], Fraction(6, 5))


def test_isolated_reference_nodes_are_returned():
    result = gx.anchored_densest_subgraph(nx.empty_graph(5), [3], [1])
    assert (result.nodes, result.density) == ([1, 3], 0)


def test_a_hub_is_not_read_whole():
    graph = nx.complete_graph(5)
    graph.add_edges_from((5, node) for node in [*range(5), *range(6, 50_000)])
    result = gx.anchored_densest_subgraph(graph, range(5))
    assert (result.nodes, result.density) == ([0, 1, 2, 3, 4], 4)
    assert result.edges_read < 50


def test_a_far_answer_is_exact_within_the_budget_and_an_error_past_it():
    ring = gx.Graph.from_edges(nx.cycle_graph(20_000).edges)
    assert gx.anchored_densest_subgraph(ring, [7]).density == Fraction(2, 20_000)
    with pytest.raises(gx.LimitError, match=r"more than 1,000 edges.*as anchors alone"):
        gx.anchored_densest_subgraph(ring, [7], max_edges=1000)
    with pytest.raises(gx.LimitError, match="time_limit"):
        gx.anchored_densest_subgraph(ring, [7], time_limit=1e-9)


def test_anchors_alone_grow_a_reference_set_by_short_walks_that_leave_out_hubs():
    graph = nx.grid_2d_graph(9, 9)
    graph.add_edges_from(("hub", node) for node in list(graph))
    grown = set()
    for seed in range(20):
        result = gx.anchored_densest_subgraph(graph, anchors=[(4, 4)], random_seed=seed)
        assert (4, 4) in result.nodes and "hub" not in result.reference
        assert 1 < len(result.reference) <= 7
        assert result.nodes == gx.anchored_densest_subgraph(graph, result.reference, [(4, 4)]).nodes
        assert result.reference == gx.anchored_densest_subgraph(graph, anchors=[(4, 4)], random_seed=seed).reference
        grown.add(tuple(result.reference))
    assert len(grown) > 10
    assert gx.anchored_densest_subgraph(nx.empty_graph(3), anchors=[1]).nodes == [1]


@pytest.mark.parametrize("missing", [99, "1", 1.5, 2**70, None])
def test_an_unknown_node_is_named(missing):
    with pytest.raises(gx.UnknownNodeError, match=f"no node {missing!r}"):
        gx.anchored_densest_subgraph(nx.path_graph(4), [1, missing])


def test_nodes_may_come_in_any_container():
    graph = nx.karate_club_graph()
    expected = gx.anchored_densest_subgraph(graph, [0, 1, 2, 3]).nodes
    for reference in (
        np.arange(4),
        {0, 1, 2, 3},
        range(4),
        [np.int32(v) for v in (3, 3, 2, 1, 0)],
        iter(range(4)),
    ):
        assert gx.anchored_densest_subgraph(graph, reference).nodes == expected
    for wrong in (None, [], "0123", [[0]]):
        with pytest.raises(gx.InputError):
            gx.anchored_densest_subgraph(graph, wrong)
