"""A network that learns landmarks for one graph from that graph alone, with no labels."""

import numpy as np
import torch
from torch import Tensor, nn

from gdb_procedures.arrays import Array
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.graph import Graph
from gdb_procedures.neural.device import choose_device, dense, running, sparse
from gdb_procedures.neural.layers import Operator, ResidualGCN, entropy, expected_cost, gcn_weights, incidence

_WIDTH, _MAPS = 32, 8
_LEARNING_RATE = 0.02
#: A round's steps are as many as this work allows, within a range.
_WORK_PER_ROUND = 100_000_000
_STEPS = (10, 100)


class BasisGNN(nn.Module):
    """A learnt vector for each node, two graph convolutions and an MLP give logits (nodes, 8)."""

    def __init__(self, nodes: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.3 * torch.randn(nodes, _WIDTH))
        self.layers = nn.ModuleList(ResidualGCN(_WIDTH) for _ in range(2))
        self.maps = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _MAPS))

    def forward(self, adjacency: Operator) -> Tensor:
        state: Tensor = self.embedding
        for layer in self.layers:
            state = layer(state, state, adjacency)
        return self.maps(state) - 4  # type: ignore[no-any-return]


class Learner:
    """Keeps one network across rounds, as more rows become known."""

    def __init__(self, graph: Graph, device: str, threads: int, seed: int) -> None:
        self.device, self._threads, self._graph = choose_device(device), threads, graph
        with running(threads), torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            self._network = BasisGNN(graph.node_count).to(self.device)
            weights = gcn_weights(graph.indptr, graph.indices, graph.degrees())
            matrix = sparse(graph.indptr, graph.indices, weights, graph.node_count, self.device)
        self._adjacency = Operator(matrix, matrix)
        self._optimiser = torch.optim.Adam(self._network.parameters(), _LEARNING_RATE)

    def fit(self, problem: CoverProblem) -> Array | None:
        """Lower the expected cost of covering the problem's rows. Returns maps (8, nodes), or None if halted."""
        graph, core = self._graph, problem.core
        work = core.entries + 4 * len(graph.indices) + 60 * graph.node_count
        steps = int(np.clip(_WORK_PER_ROUND // work, *_STEPS))
        with running(self._threads):
            columns = torch.tensor(problem.of_core(np.arange(graph.node_count)), device=self.device)
            rows, cost = incidence(core, self.device, normalised=False), dense(core.cost, self.device)
            for step in range(steps):
                if problem.budget.halted:
                    return None
                logits = self._network(self._adjacency)
                own = logits[columns]
                loss = expected_cost(own, cost, rows) - 0.05 * (1 - step / steps) * entropy(own)
                self._optimiser.zero_grad()
                torch.autograd.backward(loss.mean())
                self._optimiser.step()
            return torch.sigmoid(logits.detach().T.clamp(min=-30)).cpu().numpy()
