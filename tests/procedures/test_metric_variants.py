import random
import re
from collections import Counter
from functools import partial
from itertools import combinations

import networkx as nx
import pytest

import gdb_ext as gx
from gdb_procedures.metric import pairs
from tests import graphs


@pytest.mark.parametrize("doubly", [False, True])
@pytest.mark.parametrize("method", ["search", "exact"])
def test_every_variant_matches_brute_force(doubly, method, monkeypatch):
    if method == "exact":  # Hashes then say almost nothing, and the exact searches must decide.
        monkeypatch.setattr(pairs, "_HASH_WORK", 1)
        monkeypatch.setattr(pairs, "_SMALLEST_BALL", 1)
    for seed in range(250):
        graph = graphs.small_graph(seed, 9)
        options = graphs.random_choices(graph, random.Random(seed))
        valid = partial(graphs.is_doubly_resolving if doubly else graphs.is_resolving, graph)
        optimum = graphs.cheapest(graph, options, valid)
        if optimum is None:
            with pytest.raises(gx.InputError, match="No candidate can tell") as raised:
                gx.metric_basis(graph, doubly=doubly, **options)
            named = {int(text) for text in re.findall(r"-?\d+", str(raised.value))}
            assert len(named) == 2 and named <= set(graph), seed
            continue
        result = gx.metric_basis(graph, doubly=doubly, method=method, **options)
        assert valid(result.nodes) and graphs.permitted(graph, options, result.nodes), seed
        assert result.cost == pytest.approx(optimum) and result.lower_bound <= result.cost, seed
        assert result.optimal or method != "exact", seed


def test_the_pair_that_cannot_be_told_apart_is_named():
    with pytest.raises(gx.InputError, match="tell 'b' from 'c'"):
        gx.metric_basis(nx.Graph(["ab", "ac", "ad"]), candidates=["a", "d"])


def identified(graph, landmarks):
    rows = [nx.shortest_path_length(graph, landmark) for landmark in landmarks]
    return list(Counter(tuple(row.get(node) for row in rows) for node in graph).values()).count(1) / len(graph)


def test_a_budget_identifies_as_many_nodes_as_brute_force():
    for seed in range(150):
        graph, most = graphs.small_graph(seed, 11), 1 + seed % 3
        options = graphs.random_choices(graph, random.Random(seed))
        options.pop("cost", None)
        sets = (nodes for size in range(most + 1) for nodes in combinations(graph, size))
        best = max(identified(graph, nodes) for nodes in sets if graphs.permitted(graph, options, nodes))
        result = gx.metric_basis(graph, max_landmarks=most, **options)
        assert result.size <= most and graphs.permitted(graph, options, result.nodes), seed
        assert result.resolved == pytest.approx(best) == identified(graph, result.nodes), seed
        assert best == 1 or not result.optimal, seed


def test_ranks_and_coordinates():
    graph = nx.disjoint_union(nx.barabasi_albert_graph(120, 1, seed=1), nx.path_graph(300))
    result = gx.metric_basis(graph, dimensions=5)
    rank, column = result.values("rank"), result.column("coordinates")
    ranked = sorted(rank, key=rank.get)
    assert sorted(rank.values()) == list(range(1, result.size + 1)) and sorted(ranked) == result.nodes
    assert column.facts == {"landmarks": ranked[:5], "resolved": pytest.approx(identified(graph, ranked[:5]))}
    assert ranked[0] in (120, 419)
    rows = [nx.shortest_path_length(graph, landmark) for landmark in ranked[:5]]
    assert result.values("coordinates") == {node: [row.get(node, -1) for row in rows] for node in graph}
    with pytest.raises(gx.InputError, match="rank, coordinates"):
        result.values("dominator")


@pytest.mark.parametrize("alignment", ["none", "both"])
def test_the_mask_network_finds_a_small_basis_by_itself(alignment):
    graph = nx.connected_watts_strogatz_graph(40, 4, 0.3, seed=0)
    result = gx.metric_basis(graph, method="mask-gnn", refine="none", alignment=alignment)
    assert graphs.is_resolving(graph, result.nodes) and result.size <= 2 * gx.metric_basis(graph).size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_landmarks": 1, "required": [0, 1]}, "more than max_landmarks"),
        ({"max_landmarks": 1, "doubly": True}, "cannot be combined"),
        ({"alignment": "depth"}, "belongs to"),
        ({"method": "mask-gnn"}, "up to 1,000 nodes"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(gx.GdbExtError, match=message):
        gx.metric_basis(nx.path_graph(1001), **options)
