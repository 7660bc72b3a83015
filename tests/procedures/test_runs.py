"""What every run of a covering procedure promises: repeatability, limits, interruption and its account."""

import _thread
import json
import random

import networkx as nx
import pytest

import gdb_ext as gx
from tests import graphs

both = pytest.mark.parametrize(
    ("solve", "valid"), [(gx.dominating_set, nx.is_dominating_set), (gx.metric_basis, graphs.is_resolving)]
)
HARD = nx.random_regular_graph(6, 400, seed=2)


@both
@pytest.mark.parametrize("method", ["search", "gnn"])
def test_a_seed_gives_one_answer_whatever_the_order_of_the_input(solve, valid, method):
    edges = [(f"n{u}", f"n{v}") for u, v in nx.random_regular_graph(5, 300, seed=1).edges]
    shuffled = [(v, u) for u, v in random.Random(0).sample(edges, len(edges))]
    options = {"method": method, "device": "cpu", "concurrency": 2}
    first = solve(nx.Graph(edges), **options)
    assert valid(nx.Graph(edges), first.nodes)
    assert solve(nx.Graph(shuffled), **options).nodes == first.nodes
    assert solve(nx.Graph(edges), **options, random_seed=1).nodes != first.nodes


@both
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"time_limit": 0.3}, "time_limit"),
        ({"time_limit": 0.5, "method": "exact"}, "time_limit"),
        ({"time_limit": 0.3, "refine": "iterated-greedy"}, "time_limit"),
        ({"max_iterations": 10}, "max_iterations"),
        ({"refine": "none"}, "finished"),
    ],
)
def test_a_limit_gives_the_best_valid_answer(solve, valid, options, reason):
    result = solve(HARD, **options)
    assert valid(HARD, result.nodes)
    assert (result.stop_reason, result.optimal) == (reason, False)
    assert 0 < result.lower_bound < result.size == result.stages[-1].size


@both
@pytest.mark.parametrize("stage", ["search", "exact"])
def test_ctrl_c_raises_with_the_best_answer(solve, valid, stage):
    def press(step):
        if step.task == f"Solving: {stage}":
            _thread.interrupt_main()

    with pytest.raises(gx.Interrupted) as raised:
        solve(
            HARD,
            method=stage,
            refine="none" if stage == "exact" else "search",
            time_limit=3600,
            progress=press,
        )
    assert valid(HARD, raised.value.result.nodes)
    assert raised.value.result.stop_reason == "interrupted"


@both
@pytest.mark.parametrize("method", ["auto", "gnn", "search", "exact"])
def test_an_empty_graph_gives_an_empty_result(solve, valid, method):
    result = solve(nx.Graph(), method=method)
    assert (result.nodes, result.optimal, result.lower_bound) == ([], True, 0)


@both
def test_results_use_the_users_ids_and_count_what_was_ignored(solve, valid):
    graph = nx.MultiDiGraph([("a", (1, 2)), ((1, 2), "a"), ("a", (1, 2)), ("a", "a"), ("a", 40), (40, 2.5)])
    result = solve(graph)
    assert valid(nx.Graph(graph), result.nodes)
    assert (result.parallel_edges, result.self_loops) == (2, 1)
    assert result.to_pandas()["node"].tolist() == result.nodes
    assert json.loads(json.dumps(result.to_dict()))["size"] == result.size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timelimit": 1}, "no option 'timelimit'. Did you mean 'time_limit'"),
        ({"time_limit": -1}, "time_limit: Input should be greater than 0"),
        ({"time_limit": float("nan")}, "time_limit"),
        ({"method": "best"}, "'auto', 'gnn', 'search' or 'exact'"),
        ({"method": "search", "device": "cuda"}, "CPU only"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(gx.InputError, match=message):
        gx.dominating_set(HARD, **options)


def test_something_that_is_not_a_graph_gets_a_hint():
    with pytest.raises(gx.InputError, match="read_graph"):
        gx.dominating_set("edges.csv")
