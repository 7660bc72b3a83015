"""A network that learns landmarks for one graph from that graph alone, with no labels."""

import numpy as np
import torch
from torch import Tensor, nn

from gdb_procedures.arrays import Array
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.graph import Graph
from gdb_procedures.neural.device import choose_device, dense, running
from gdb_procedures.neural.layers import NodeEncoder, adjacency, descend, entropy, expected_cost, incidence, perceptron

_WIDTH, MAPS = 32, 8
#: A round's steps are as many as this work allows, within a range.
_WORK_PER_ROUND = 100_000_000
_STEPS = (10, 100)


class _OwnLogits(nn.Module):
    """Adds logits of each node's own, which learn 100 times as fast. Convolutions alone blur near twins together."""

    def __init__(self, nodes: int) -> None:
        super().__init__()
        self.values = nn.Parameter(0.003 * torch.randn(nodes, MAPS))

    def forward(self, logits: Tensor) -> Tensor:
        return logits + 100 * self.values


class Learner:
    """Two graph convolutions and an MLP give logits (nodes, 8). They are kept as more rows become known."""

    learning_rate = 0.003

    def __init__(self, graph: Graph, device: str, threads: int, seed: int) -> None:
        self.device, self._threads, self._graph = choose_device(device), threads, graph
        with running(threads, seed):
            self._network = self.build().to(self.device)
            self._adjacency = adjacency(graph, self.device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), self.learning_rate)

    def build(self) -> nn.Sequential:
        own = _OwnLogits(self._graph.node_count)
        return nn.Sequential(NodeEncoder(self._graph.node_count, _WIDTH, 2), perceptron(_WIDTH, MAPS), own)

    def states(self) -> Tensor:
        """What the network has learnt of each node: (nodes, 32)."""
        with running(self._threads), torch.no_grad():
            return self._network[0](self._adjacency)  # type: ignore[no-any-return]

    def fit(self, problem: CoverProblem) -> Array | None:
        """Lower the expected cost of covering the problem's rows. Returns maps (8, nodes), or None if halted."""
        graph, core = self._graph, problem.core
        work = core.entries + 4 * len(graph.indices) + 60 * graph.node_count
        steps = int(np.clip(_WORK_PER_ROUND // work, *_STEPS))
        with running(self._threads):
            columns = torch.tensor(problem.of_core(np.arange(graph.node_count)), device=self.device)
            rows, cost = (
                incidence(core, self.device, normalised=False),
                dense(core.cost / core.cost.mean() if core.columns else core.cost, self.device),
            )
            for step in range(steps):
                if problem.budget.halted:
                    return None
                logits = self._network(self._adjacency) - 4
                own = logits[columns]
                loss = expected_cost(own, cost, rows) - 0.05 * (1 - step / steps) * entropy(own)
                descend(self._optimiser, loss.mean())
            return torch.sigmoid(logits.detach().T.clamp(min=-30)).cpu().numpy()
