import networkx as nx
import pytest
import torch
from safetensors.torch import load_file

import gdb_ext as gx
from benchmarks.families import generated
from gdb_procedures.domination.solver import reduced_problem
from gdb_procedures.neural import cover_gcn, training
from gdb_procedures.options import DominationOptions
from tests import graphs

GRAPH = nx.random_regular_graph(4, 200, seed=0)
both = pytest.mark.parametrize(
    ("solve", "valid"), [(gx.dominating_set, nx.is_dominating_set), (gx.metric_basis, graphs.is_resolving)]
)


@both
def test_cuda_is_used_when_present_and_is_an_error_when_absent(solve, valid):
    present = torch.cuda.is_available()
    result = solve(GRAPH, method="gnn", refine="none")
    assert valid(GRAPH, result.nodes)
    assert result.stages[-1].device == ("cuda" if present else "cpu")
    if present:
        assert valid(GRAPH, solve(GRAPH, method="gnn", device="cuda").nodes)
    else:
        with pytest.raises(gx.DeviceError, match="No CUDA device"):
            solve(nx.path_graph(3), device="cuda")


@both
def test_the_users_random_numbers_are_left_alone(solve, valid):
    cover_gcn.load.cache_clear()
    before = torch.get_rng_state()
    solve(GRAPH, method="gnn", refine="none")
    assert torch.equal(before, torch.get_rng_state())


def test_only_the_best_map_and_the_nearest_label_count():
    labels = torch.tensor([[1.0, 0, 0, 1], [0, 1, 1, 0]]).T
    logits = torch.tensor([[9.0, 9, 9, 9], [-9, 9, 9, -9]]).T
    assert training.hindsight_loss(logits, labels) == pytest.approx(0, abs=1e-3)
    assert training.hindsight_loss(logits[:, :1], labels) == pytest.approx(18, abs=1e-2)


def test_tuning_starts_from_the_shipped_weights_and_the_result_is_used(tmp_path):
    graph = gx.Graph.from_edges(nx.grid_2d_graph(40, 40).edges)
    own = reduced_problem(graph, DominationOptions())
    training.train(tmp_path / "own", graphs=4, steps=40, seed=0, device="cpu", own=own)
    tuned, shipped = (load_file(path)["maps.weight"] for path in (tmp_path / "own", cover_gcn.SHIPPED_WEIGHTS))
    assert 0 < (tuned - shipped).abs().max() < 0.05
    answers = [gx.dominating_set(graph, method="gnn", refine="none", weights=w).nodes for w in (tmp_path / "own", None)]
    assert answers[0] != answers[1]


def test_a_file_that_holds_no_weights_is_refused(tmp_path):
    (tmp_path / "notes").write_text("not weights")
    with pytest.raises(gx.InputError, match="does not hold weights"):
        gx.dominating_set(GRAPH, method="gnn", weights=tmp_path / "notes")


@pytest.mark.parametrize("family", ["geometric", "mesh", "regular", "small-world"])
def test_the_network_alone_beats_greedy_on_unseen_graphs(family):
    result = gx.dominating_set(generated(family, 3000, 8), method="gnn", refine="none")
    assert result.size < 0.96 * next(stage.size for stage in result.stages if stage.name == "greedy")


def test_a_seed_reproduces_the_weights(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        training.train(tmp_path / name, graphs=3, steps=40, seed=seed, device="cpu")
    a, b, c = (load_file(tmp_path / name)["maps.weight"] for name in "abc")
    assert torch.equal(a, b) and not torch.equal(a, c)
    assert torch.equal(cover_gcn.load(tmp_path / "a", torch.device("cpu")).maps.weight, a)
