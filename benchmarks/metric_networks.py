"""What the metric-basis networks add: beside free logits, search, the ILP, and other embeddings."""

from functools import partial
from statistics import mean
from unittest.mock import patch

import click
import networkx as nx
import numpy as np
import torch
from scipy.stats import mannwhitneyu
from torch import nn

import gdb_ext as gx
from benchmarks.families import warm_up
from benchmarks.metric import real_graphs, solved
from benchmarks.report import DATA, row, table
from gdb_loaders.memory import edge_list
from gdb_procedures.budget import Budget
from gdb_procedures.metric.embed import pretrained
from gdb_procedures.neural import basis_gnn, mask_gnn
from gdb_procedures.neural.layers import ResidualGCN, adjacency
from gdb_procedures.neural.position_gnn import embeddings
from gdb_procedures.options import EmbedOptions

_FAMILIES = {
    "tree": partial(nx.random_labeled_tree, 100),
    "G(n, m)": partial(nx.gnm_random_graph, 100, 300),
    "G(n, p)": partial(nx.gnp_random_graph, 100, 0.1),
    "clustered": partial(nx.powerlaw_cluster_graph, 100, 3, 0.5),
    "regular": partial(nx.random_regular_graph, 4, 100),
    "Watts-Strogatz": partial(nx.connected_watts_strogatz_graph, 100, 4, 0.2),
}


@click.group()
def main():
    warm_up("gnn")


class _Free(nn.Module):
    """Parameters in place of a network's output."""

    def __init__(self, *shape):
        super().__init__()
        self.values = nn.Parameter(0.3 * torch.randn(*shape))

    def forward(self, _):
        return self.values


class _FreeLearner(basis_gnn.Learner):
    learning_rate = 0.2

    def build(self):
        return nn.Sequential(_Free(self._graph.node_count, basis_gnn.MAPS))


@main.command()
@click.argument("data", type=DATA)
def gnn(data):
    """The network alone, the same loss on free logits, and search for as long as the network took."""
    table("Basis size", "Graph", "Greedy", "Network", "Seconds", "Free logits", "search, same time")
    for known, graph in real_graphs(data):
        network = solved(graph, method="gnn", refine="none")
        with patch.object(basis_gnn, "Learner", _FreeLearner):
            free = solved(graph, method="gnn", refine="none")
        search = solved(graph, method="search", time_limit=network.seconds)
        row(
            known["graph"].split(".")[0],
            network.stages[1].size,
            network.size,
            f"{network.seconds:.1f}",
            free.size,
            search.size,
        )


@main.command()
@click.option("--graphs", default=2)
def mask(graphs):
    """Reward 1 / size, as a share of the ILP's, which gets 3 s. Every answer resolves, so no pair is charged."""
    table("100 nodes", "Family", "ILP size", "Proven", "mask-gnn", "Aligned", "Free matrix", "search, same time")
    for family, build in _FAMILIES.items():
        rows = []
        for seed in range(graphs):
            graph = edge_list(build(seed=seed)).to_graph()
            exact, run = (
                solved(graph, method="exact", time_limit=3),
                partial(solved, graph, method="mask-gnn", refine="none"),
            )
            results = [run(), run(alignment="both")]
            with patch.object(mask_gnn, "_network", lambda count, _: _Free(count, count)):
                results.append(run())
            results.append(solved(graph, method="search", time_limit=results[0].seconds))
            rows.append([exact.size, exact.optimal, *(exact.size / result.size for result in results)])
        size, proven, *rewards = np.mean(rows, 0)
        row(family, f"{size:.1f}", f"{proven:.0%}", *(f"{reward:.0%}" for reward in rewards))


class _PlainGCN(nn.Module):
    def __init__(self, features, graph, dimensions):
        super().__init__()
        self._features, self._adjacency = features, adjacency(graph, features.device)
        self.layers, self.out = nn.ModuleList(ResidualGCN(32) for _ in range(2)), nn.Linear(32, dimensions)

    def forward(self, nodes):
        state = self._features
        for layer in self.layers:
            state = layer(state, state, self._adjacency)
        return self.out(state[nodes])


def _three_embeddings(graph, seed):
    ours, options = gx.embed(graph, random_seed=seed), EmbedOptions(random_seed=seed)
    anchors = np.random.default_rng(seed).choice(graph.ids, len(ours.anchors), replace=False)
    features = pretrained(graph, options, Budget())[1]
    plain = embeddings(
        lambda: _PlainGCN(features, graph, options.dimensions), graph, features.device, options, Budget()
    )
    return ours.vectors, gx.embed(graph, anchors=anchors, random_seed=seed).vectors, plain


def _auc(vectors, alike, unlike):
    scores = [(vectors[pairs[0]] * vectors[pairs[1]]).sum(1) for pairs in (alike, unlike)]
    return mannwhitneyu(*scores).statistic / len(scores[0]) / len(scores[1])


@main.command()
@click.argument("data", type=DATA)
@click.option("--seeds", default=3)
def embed(data, seeds):
    """ROC AUC of cosine similarity. A tenth of the edges is held out before anchors are chosen."""
    table(f"ROC AUC, mean of {seeds} seeds", "Task", "Basis anchors", "Random anchors", "Plain GCN")
    for name, whole in (
        ("grid", edge_list(nx.grid_2d_graph(20, 20)).to_graph()),
        ("caveman", edge_list(nx.connected_caveman_graph(20, 20)).to_graph()),
        ("email-eu-core", gx.read_graph(data / "email-eu-core.edges.gz")),
    ):
        scores, count = {}, whole.node_count
        for seed in range(seeds):
            random = np.random.default_rng(seed)
            held, kept = np.split(random.permutation(whole.edge_indices(), axis=1), [whole.edge_count // 10], axis=1)
            pairs = np.array(np.triu_indices(count, 1))
            tasks = {"Links": (held, pairs[:, ~np.isin([count, 1] @ pairs, [count, 1] @ whole.edge_indices())])}
            if name == "caveman":
                together = pairs[0] // 20 == pairs[1] // 20
                tasks["Same community"] = pairs[:, together], pairs[:, ~together]
            models = _three_embeddings(gx.Graph.from_edges(kept.T, range(count)), seed)
            for task, sides in tasks.items():
                scores.setdefault(task, []).append([_auc(vectors, *sides) for vectors in models])
        for task, values in scores.items():
            row(f"{task}, {name}", *(f"{mean(column):.3f}" for column in zip(*values, strict=True)))


if __name__ == "__main__":
    main()
