"""The mask network of Sun's PP-GNN (Neurocomputing, 2023), trained on the one graph whose basis it seeks."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from gdb_procedures.arrays import Bytes, Ints
from gdb_procedures.choices import Choices
from gdb_procedures.graph import Graph
from gdb_procedures.neural.device import choose_device, dense, running
from gdb_procedures.neural.layers import NodeEncoder, adjacency, descend, perceptron
from gdb_procedures.options import MetricOptions

_WIDTH, _MAX_DEPTH = 32, 20
_EPOCHS, _LEARNING_RATE, _PRICE = 1000, 0.01, 3.0
_RIDGE = 1e-2


class Sampler:
    """A GNN gives a matrix H (nodes, nodes) in place of the distances, and sampled free logits mask its columns.

    The loss asks that the columns which are left identify every node, and pays for each.
    """

    def __init__(self, graph: Graph, distances: Ints, choices: Choices, options: MetricOptions, seed: int) -> None:
        self.device = choose_device(options.device)
        self._graph, self._distances, self._choices, self._options, self._seed = (
            graph,
            distances,
            choices,
            options,
            seed,
        )

    def samples(self, halt: Bytes) -> Iterator[Bytes]:
        """The mask of each epoch."""
        count, device, alignment = self._graph.node_count, self.device, self._options.alignment
        diameter, random = int(self._distances.max()), np.random.default_rng(self._seed)
        depth = min(max(diameter, 1), _MAX_DEPTH) if alignment in ("depth", "both") else 2
        with running(self._options.concurrency if count > 300 else 1, self._seed):
            network = _network(count, depth).to(device)
            logits = torch.zeros(count, device=device, requires_grad=True)
            optimiser = torch.optim.Adam([*network.parameters(), logits], _LEARNING_RATE)
            operator, identity = adjacency(self._graph, device), torch.arange(count, device=device)
            allowed, required, cost = (dense(values, device) for values in self._choices)
            distances = dense(np.where(self._distances < 0, diameter + 1, self._distances), device)
            for _ in range(_EPOCHS):
                if halt[0]:
                    return
                # Hard Gumbel-softmax over two classes: the sample goes forward, and its gradient is the soft one's.
                soft = torch.sigmoid(logits + dense(random.logistic(size=count), device))
                mask = required + (allowed - required) * (soft.round() - soft.detach() + soft)
                matrix = network(operator)
                loss = nn.functional.cross_entropy(_decoded(matrix * mask), identity, reduction="sum")
                loss = loss + _PRICE * (cost @ mask) / cost.mean().clamp(min=1e-30)
                if alignment in ("distances", "both"):
                    loss = loss + (matrix - distances).square().mean(1).sum()
                descend(optimiser, loss)
                yield (mask.detach() > 0.5).cpu().numpy().astype(np.uint8)


def _network(count: int, depth: int) -> nn.Module:
    return nn.Sequential(NodeEncoder(count, _WIDTH, depth), perceptron(_WIDTH, count))


def _decoded(masked: Tensor) -> Tensor:
    """(H ⊙ m)·Z + b, with Z and b fitted to the identity by least squares and then held constant."""
    inputs = nn.functional.pad(masked, (0, 1), value=1.0)
    with torch.no_grad():
        exact = inputs.double()
        gram = exact.T @ exact
        gram.diagonal().add_(_RIDGE)
        weights = torch.linalg.solve(gram, exact.T).float()
    return torch.mm(inputs, weights) * len(masked)
