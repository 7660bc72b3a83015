"""The graph convolution and the covering loss that both networks are built from."""

import warnings
from types import SimpleNamespace
from typing import Any, get_type_hints

import numpy as np
import torch
from torch import Tensor, nn

from gdb_procedures.arrays import Array
from gdb_procedures.covering.instance import Instance
from gdb_procedures.graph import Graph
from gdb_procedures.neural.device import Operator, product, sparse

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "`torch.jit.script` is")
    from torch_geometric import inspector
    from torch_geometric.nn import GCNConv


def _evaluated(hint: Any, names: dict[str, Any]) -> Any:
    return get_type_hints(SimpleNamespace(__annotations__={"hint": hint}), names)["hint"]


# torch-geometric 2.8 reads a layer's type hints through a private function whose signature Python 3.15 changed.
inspector.eval_type = _evaluated

#: What an uncovered row costs in the loss, against 1 for an average column.
_PENALTY = 1.5


def gcn_weights(start: Array, items: Array, item_degree: Array) -> Array:
    """1 / √(degree · degree) for each entry of some compressed rows."""
    degree = np.diff(start)
    weights: Array = np.repeat(degree.astype(np.float32), degree) * item_degree.astype(np.float32)[items]
    return weights**-0.5


def incidence(instance: Instance, device: torch.device, *, normalised: bool) -> Operator:
    """The matrix that sums over each row's columns."""
    rows, columns = (instance.row_start, instance.row_columns), (instance.column_start, instance.column_rows)

    def matrix(own: tuple[Array, Array], other: tuple[Array, Array]) -> Tensor:
        values = gcn_weights(*own, np.diff(other[0])) if normalised else np.ones(instance.entries, np.float32)
        return sparse(*own, values, len(other[0]) - 1, device)

    return Operator(matrix(rows, columns), matrix(columns, rows))


def adjacency(graph: Graph, device: torch.device) -> Operator:
    """The matrix that sums over each node's neighbours, normalised."""
    weights = gcn_weights(graph.indptr, graph.indices, graph.degrees())
    matrix = sparse(graph.indptr, graph.indices, weights, graph.node_count, device)
    return Operator(matrix, matrix)


class ResidualGCN(nn.Module):
    """Updates targets (t, width) from sources (s, width) through an operator (t, s)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = GCNConv(width, width, normalize=False)
        self.own = nn.Linear(width, width, bias=False)
        self.norm = nn.LayerNorm(width)

    def forward(self, targets: Tensor, sources: Tensor, operator: Operator) -> Tensor:
        update = torch.relu(self.convolution(sources, operator.forward) + self.own(targets))
        return self.norm(targets + update)  # type: ignore[no-any-return]


class NodeEncoder(nn.Module):
    """A learnt vector for each node of one graph, and graph convolutions, give states (nodes, width)."""

    def __init__(self, nodes: int, width: int, depth: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.3 * torch.randn(nodes, width))
        self.layers = nn.ModuleList(ResidualGCN(width) for _ in range(depth))

    def forward(self, operator: Operator) -> Tensor:
        state: Tensor = self.embedding
        for layer in self.layers:
            state = layer(state, state, operator)
        return state


def perceptron(width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs))


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()


def expected_cost(logits: Tensor, cost: Tensor, rows: Operator) -> Tensor:
    """Σ cost·p + 1.5·Σ over rows Π(1 - p), for each map: logits (columns, maps) give a loss (maps,).

    That is the expected cost of drawing each column with probability p and paying for the rows left uncovered.
    """
    uncovered = torch.exp(product(*rows, -nn.functional.softplus(logits)))
    return cost @ torch.sigmoid(logits) + _PENALTY * uncovered.sum(0)


def entropy(logits: Tensor) -> Tensor:
    """Each map's entropy. A fading reward for it keeps maps from committing before they have coordinated."""
    return (nn.functional.softplus(logits) - logits * torch.sigmoid(logits)).sum(0)
