"""The theory of Chen, Liu, Chen, Wang and Yin on its own examples, and proofs under every rule."""

import networkx as nx
import numpy as np
import pytest
import torch
from click.testing import CliRunner
from safetensors.numpy import load_file, save_file

import gdb_ext as gx
from benchmarks import solvers
from benchmarks.verify import adjacency
from gdb_ext.cli import main
from gdb_procedures.branching.choice import SHIPPED_WEIGHTS
from gdb_procedures.branching.milp import Milp, least_norm_optimum, mp_tractable, strong_branching_scores
from gdb_procedures.branching.networks import FORMAT, NETWORKS
from gdb_procedures.domination.instance import plain_instance
from gdb_procedures.neural.branch_training import fit
from gdb_procedures.neural.device import running
from tests import graphs


def vertex_cover(edges):
    ones = np.ones(8)
    return Milp(np.arange(8).repeat(2), np.ravel(edges), np.ones(16), ones, ones, ones, 0 * ones, ones, ones > 0)


def domination(*graphs):
    return Milp.covering(plain_instance(gx.Graph.from_edges(nx.disjoint_union_all(graphs).edges)))


CYCLE = vertex_cover([(i, (i + 1) % 8) for i in range(8)])
TRIANGLES = vertex_cover([(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3), (6, 7), (7, 6)])
TRIANGLE_SCORES = [1 / 4] * 6 + [0, 0]


@pytest.mark.parametrize(
    ("program", "scores"),
    [
        (CYCLE, [0] * 8),
        (TRIANGLES, TRIANGLE_SCORES),
        (domination(nx.cycle_graph(12)), [0] * 12),
        (domination(*map(nx.cycle_graph, (4, 5, 3))), [1 / 9] * 9 + [0] * 3),
    ],
)
def test_the_reference_scores(program, scores):
    assert least_norm_optimum(program) == pytest.approx(np.full(len(scores), 4 / len(scores)), abs=1e-5)
    assert strong_branching_scores(program) == pytest.approx(scores, abs=1e-6)
    assert not mp_tractable(program)


def test_what_is_mp_tractable():
    assert mp_tractable(domination(nx.complete_graph(5))) and not mp_tractable(domination(nx.karate_club_graph()))
    assert mp_tractable(CYCLE._replace(cost=np.arange(8.0))) and not mp_tractable(domination(nx.star_graph(3)))


def test_only_the_second_order_network_tells_the_counter_examples_apart():
    inputs = [
        torch.tensor(np.stack(each), dtype=torch.float32)
        for each in zip(*((*program.features(), program.matrix()) for program in (CYCLE, TRIANGLES)), strict=True)
    ]
    wanted = torch.tensor([[0.0] * 8, TRIANGLE_SCORES])

    def trained(name, seed):
        def loss(weights):  # The mean is easy to fit, and would drown the rest.
            error = NETWORKS[name].score(weights, *inputs) - wanted
            return error.std() + 0.01 * error.mean() ** 2

        with running(1, seed):
            return NETWORKS[name].score(fit(NETWORKS[name].shapes(2, 6), loss, 500, torch.device("cpu")), *inputs)

    assert torch.allclose(*trained("gnn", 0), atol=1e-6)
    assert any(torch.allclose(trained("2-fgnn", seed), wanted, atol=0.02) for seed in range(12))


@pytest.mark.parametrize("rule", ["auto", "gnn", "2-fgnn", "simple", "scip", "scrambled"])
def test_every_rule_proves_the_same_optimum(rule, tmp_path):
    options = {"branching": rule}
    if rule == "scrambled":
        weights = {
            name: each * np.nan if "score" in name else -each for name, each in load_file(SHIPPED_WEIGHTS).items()
        }
        save_file(weights, tmp_path / "weights", FORMAT)
        options = {"branching": "gnn", "branching_weights": tmp_path / "weights"}
    nodes = 0
    for seed in range(4):
        graph = gx.Graph.from_edges(nx.random_regular_graph(5, 44, seed=seed).edges)
        cost = np.random.default_rng(seed).integers(80, 100, 44) if seed % 2 else np.ones(44)
        result = gx.dominating_set(graph, method="exact", refine="none", cost=dict(enumerate(cost)), **options)
        assert result.optimal and result.cost == round(cost @ solvers.highs(adjacency(graph) + np.eye(44), cost, 60)[0])
        assert result.branching["rule"] == options["branching"].replace("auto", "gnn") and result.branching["reason"]
        nodes += result.branching["tree_nodes"]
    assert nodes > 20


def test_a_basis_is_proven_through_the_same_engine():
    graph = nx.random_regular_graph(5, 26, seed=1)
    result = gx.metric_basis(graph, method="exact", refine="none")
    assert result.optimal and result.branching["rule"] == "gnn" and graphs.is_resolving(graph, result.nodes)
    assert result.size == gx.metric_basis(graph, method="exact", branching="scip").size


def test_a_limit_ends_a_proof_with_its_bound_and_gap():
    graph = nx.random_regular_graph(8, 300, seed=0)
    result = gx.dominating_set(graph, method="exact", time_limit=1)
    assert result.stop_reason == "time_limit" and nx.is_dominating_set(graph, result.nodes)
    assert 300 / 9 <= result.lower_bound < result.size and result.gap == pytest.approx(
        1 - result.lower_bound / result.size
    )


def test_trained_weights_can_branch(tmp_path):
    arguments = ["train", "--network", "branching", "--graphs", "4", "--steps", "40", "--output", f"{tmp_path}/w"]
    assert CliRunner().invoke(main, [*arguments, "--device", "cpu"]).exit_code == 0
    graph = nx.random_regular_graph(5, 70, seed=0)
    result = gx.dominating_set(graph, method="exact", branching_weights=tmp_path / "w")
    assert result.optimal and result.branching["tree_nodes"] > 1
    (tmp_path / "w").write_text("no weights")
    with pytest.raises(gx.InputError, match="does not hold weights"):
        gx.dominating_set(graph, method="exact", branching_weights=tmp_path / "w")
