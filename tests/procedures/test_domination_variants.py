import math
import random

import networkx as nx
import pytest

import gdb_ext as gx
from gdb_procedures.domination import instance
from tests import graphs


def random_variant(seed):
    rng, base = random.Random(seed), graphs.small_graph(seed, 9)
    graph = nx.DiGraph()
    graph.add_nodes_from(base)
    for u, v in base.edges:
        graph.add_edges_from(rng.choice([[(u, v)], [(v, u)], [(u, v), (v, u)]]))
    options = graphs.random_choices(graph, rng)
    options |= {"radius": rng.randint(1, 3), "direction": rng.choice(["both", "outgoing", "incoming"])}
    if rng.random() < 0.5:
        options["targets"] = [node for node in graph if rng.random() < 0.7]
    return graph, options


@pytest.mark.parametrize("method", ["search", "gnn", "exact"])
def test_every_variant_matches_brute_force(method):
    for seed in range(500):
        graph, options = random_variant(seed)
        walked = {"both": graph.to_undirected(), "outgoing": graph, "incoming": graph.reverse()}[options["direction"]]
        hops = dict(nx.all_pairs_shortest_path_length(walked, options["radius"]))
        targets = set(options.get("targets", graph))

        def valid(nodes, hops=hops, targets=targets):
            return targets <= {reached for node in nodes for reached in hops[node]}

        optimum = graphs.cheapest(graph, options, valid)
        if optimum is None:
            with pytest.raises(gx.InputError, match="No candidate reaches"):
                gx.dominating_set(graph, **options)
            continue
        result = gx.dominating_set(graph, method=method, **options)
        assert valid(result.nodes) and graphs.permitted(graph, options, result.nodes), seed
        assert result.optimal and result.lower_bound == result.cost == pytest.approx(optimum), seed
        dominators = result.values("dominator")
        assert dominators.keys() == targets, seed
        for node, member in dominators.items():
            assert hops[member][node] == min(hops[other].get(node, math.inf) for other in result.nodes), seed


def test_labels_and_costs_come_from_node_attributes():
    graph = nx.path_graph("abcde")
    nx.set_node_attributes(
        graph, {"a": "Shop", "b": "Depot", "c": ["Shop", "Depot"], "d": "Depot", "e": "Shop"}, "labels"
    )
    nx.set_node_attributes(graph, {"b": 1.5, "c": 9, "d": 2}, "rent")
    labels = {"candidate_labels": "Depot", "target_labels": ["Shop"]}
    assert gx.dominating_set(graph, radius=2, **labels).nodes == ["c"]
    result = gx.dominating_set(graph, radius=2, cost="rent", **labels)
    assert (result.nodes, result.cost) == (["b", "d"], 3.5)


def test_a_free_node_that_adds_nothing_is_left_out():
    assert gx.dominating_set(nx.star_graph(3), cost=dict.fromkeys(range(4), 0), required=[0]).nodes == [0]


def test_an_undirected_graph_points_both_ways():
    assert gx.dominating_set(nx.star_graph(5), direction="incoming").nodes == [0]
    assert gx.dominating_set(nx.DiGraph(nx.star_graph(5).edges), direction="incoming").size == 5


def test_a_hub_stays_cheap_at_any_radius_and_a_huge_instance_is_refused(monkeypatch):
    monkeypatch.setattr(instance, "MAX_ENTRIES", 100_000)
    assert gx.dominating_set(nx.star_graph(30_000), radius=3).size == 1
    with pytest.raises(gx.LimitError, match="smaller radius"):
        gx.dominating_set(nx.wheel_graph(2000), radius=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forbidden": [0, 1]}, "No candidate reaches 0"),
        ({"required": [1], "forbidden": [1]}, "1 cannot be both"),
        ({"targets": [7]}, "no node 7"),
        ({"cost": "rent"}, "cost 'rent'.*Node 0 has none, and 2 more"),
        ({"cost": {0: 1, 1: "2", 2: 1}}, "Node 1 has '2'"),
        ({"cost": {0: 1, 1: -1, 2: 1}}, "Node 1 has -1"),
        ({"cost": {0: 1, 1: math.nan, 2: True}}, "Node 1 has nan, and 1 more"),
        ({"cost": {0: 1, 1: 1e20, 2: 1}}, "times the smallest"),
        ({"target_labels": "Shop"}, "No node of this graph has the label 'Shop'"),
        ({"radius": 0}, "radius"),
        ({"weights": "absent.safetensors"}, "no file of weights"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(gx.InputError, match=message):
        gx.dominating_set(nx.path_graph(3), **options)
