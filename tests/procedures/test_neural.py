import networkx as nx
import pytest
import torch
from safetensors.torch import load_file

import gdb_ext as gx
from gdb_procedures.neural import cover_gcn, training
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


def test_a_seed_reproduces_the_weights(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        training.train(tmp_path / name, graphs=3, steps=40, seed=seed, device="cpu")
    a, b, c = (load_file(tmp_path / name)["maps.weight"] for name in "abc")
    assert torch.equal(a, b) and not torch.equal(a, c)
    assert torch.equal(cover_gcn.load(tmp_path / "a", torch.device("cpu")).maps.weight, a)
