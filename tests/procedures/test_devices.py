"""The GPU path: on CUDA where there is one, and everywhere on a pretended second device."""

import networkx as nx
import numpy as np
import pytest
import torch

import gdb_ext as gx
from gdb_procedures.budget import Budget
from gdb_procedures.covering.construct import complete
from gdb_procedures.domination.instance import plain_instance
from gdb_procedures.neural import cover_gcn, device, training
from gdb_procedures.neural.decoding import select_greedily
from gdb_procedures.neural.layers import incidence
from tests import graphs
from tests.devices import CPU, CUDA, SecondDevice

GRAPH = nx.random_regular_graph(4, 60, seed=0)
LARGER = nx.random_regular_graph(4, 400, seed=0)


@pytest.fixture(
    params=["pretended", pytest.param("real", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
def gpu(request, monkeypatch):
    if request.param == "real":
        yield
        return
    monkeypatch.setattr(device, "_has_cuda", lambda: True)
    monkeypatch.setattr(Budget, "supervise", lambda _, solve: solve())  # The pretence holds on this thread only.
    cover_gcn.load.cache_clear()
    with SecondDevice():
        yield
    cover_gcn.load.cache_clear()


def test_the_pretence_catches_what_cuda_would():
    with SecondDevice():
        there = torch.ones(2, device=CUDA)
        assert (there + there).device == CUDA and (there.cpu() + torch.ones(2)).numpy().tolist() == [2, 2]
        for mistake in (lambda: there + torch.ones(2), there.numpy, lambda: torch.nn.Linear(2, 2)(there)):
            with pytest.raises(AssertionError):
                mistake()


def test_a_dominating_set_is_scored_and_decoded_on_the_device(gpu):
    result = gx.dominating_set(LARGER, method="gnn", refine="none")
    assert nx.is_dominating_set(LARGER, result.nodes) and result.stages[-1].device == "cuda"
    assert result.size < gx.dominating_set(LARGER, method="search", refine="none").size


@pytest.mark.parametrize("method", ["gnn", "mask-gnn"])
def test_a_basis_is_learnt_on_the_device(gpu, method, monkeypatch):
    monkeypatch.setattr("gdb_procedures.neural.mask_gnn._EPOCHS", 20)
    monkeypatch.setattr("gdb_procedures.neural.basis_gnn._STEPS", (5, 5))
    result = gx.metric_basis(GRAPH, method=method, refine="none")
    assert graphs.is_resolving(GRAPH, result.nodes) and result.stages[-1].device == "cuda"


def test_embeddings_are_learnt_on_the_device(gpu, monkeypatch):
    monkeypatch.setattr("gdb_procedures.neural.basis_gnn._STEPS", (5, 5))
    result = gx.embed(GRAPH, steps=5)
    assert result.vectors.shape == (60, 32) and result.stages[-1].device == "cuda"


def test_a_program_is_learnt_on_the_device(gpu, monkeypatch):
    monkeypatch.setattr("gdb_procedures.neural.hypergraph._STEPS", (200, 200))
    result = gx.max_coverage(GRAPH, 8, method="gnn", refine="none")
    assert result.size <= 8 and result.objective >= 30 and result.stages[-1].device == "cuda"


def test_weights_trained_on_the_device_load_on_the_cpu(gpu, tmp_path):
    training.train(tmp_path / "weights", graphs=2, steps=40, seed=0, device="cuda")
    assert nx.is_dominating_set(
        GRAPH, gx.dominating_set(GRAPH, method="gnn", device="cpu", weights=tmp_path / "weights").nodes
    )


def test_batched_selection_agrees_with_the_compiled_greedy():
    for seed in range(20):
        random = np.random.default_rng(seed)
        instance = plain_instance(gx.Graph.from_edges(nx.gnp_random_graph(60, 0.08, seed=seed).edges))
        instance = instance._replace(cost=random.uniform(1, 3, instance.columns))
        maps = random.uniform(0.1, 1, (instance.columns, 4))
        rows = incidence(instance, CPU, normalised=False)
        chosen = select_greedily(device.dense(maps, CPU), device.dense(instance.cost, CPU), rows).numpy()
        for picked, preference in zip(chosen.T, maps.T, strict=True):
            pruned = complete(instance, np.zeros(instance.columns, np.uint8), preference.copy(), True, 0)
            assert (picked >= pruned).all() and picked.sum() <= 1.3 * pruned.sum(), seed


def test_running_out_of_device_memory_gives_a_remedy():
    with pytest.raises(gx.DeviceError, match="device cpu"), device.running(1):
        raise torch.OutOfMemoryError
