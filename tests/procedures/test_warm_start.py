import random
from itertools import combinations

import networkx as nx
import pytest

import gdb_ext as gx
from benchmarks.verify import dominates, resolves

SOLVERS = [(gx.dominating_set, dominates), (gx.metric_basis, resolves)]


def rewired(graph, count, seed):
    chance, changed = random.Random(seed), graph.copy()
    changed.remove_edges_from(chance.sample(list(graph.edges), count))
    changed.add_edges_from(chance.sample(list(graph), 2) for _ in range(count))
    return gx.Graph.from_edges(changed.edges, changed.nodes)


@pytest.mark.parametrize(("solve", "valid"), SOLVERS)
@pytest.mark.parametrize("seed", range(12))
def test_a_rerun_is_optimal_and_keeps_an_equally_good_answer(solve, valid, seed):
    graph = rewired(nx.gnm_random_graph(9, 12, seed=seed), 1, seed)
    best = solve(graph, method="exact").size
    answers = [list(nodes) for nodes in combinations(range(9), best) if valid(graph, nodes)]
    former = random.Random(seed).choice(answers)
    same = solve(graph, warm_start=former)
    assert (same.nodes, same.joined, same.left, same.optimal) == (former, [], [], True)
    former = [*random.Random(seed).sample(range(9), 4), "gone"]
    repaired = solve(graph, warm_start=former)
    assert repaired.nodes in answers
    assert set(repaired.joined) == set(repaired.nodes) - set(former)
    assert set(repaired.left) == set(former) - set(repaired.nodes)
    if solve is gx.dominating_set:
        assert len(repaired.joined) == min(len(set(nodes) - set(former)) for nodes in answers)


@pytest.mark.parametrize(("solve", "valid"), SOLVERS)
def test_a_small_change_moves_few_members(solve, valid):
    graph = nx.random_geometric_graph(3000, 0.022, seed=0)
    before = solve(graph, method="search")
    changed = rewired(graph, 3, 0)
    after = solve(changed, warm_start=before)
    assert valid(changed, after.nodes) and len(after.joined) <= 0.02 * before.size
    assert after.lower_bound <= after.size <= 1.005 * solve(changed, method="search").size


def test_a_rerun_respects_todays_options():
    graph = nx.path_graph(6)
    nx.set_node_attributes(graph, {1: True, 4: True, 0: "yes"}, "hub")
    assert gx.dominating_set(graph, warm_start="hub").joined == []
    moved = gx.dominating_set(graph, warm_start="hub", forbidden=[1], required=[5])
    assert 1 in moved.left and 5 in moved.joined and nx.is_dominating_set(graph, moved.nodes)
    assert gx.metric_basis(nx.cycle_graph(9), max_landmarks=1, warm_start=[6]).nodes == [6]
