"""Position-aware embeddings: the PP-GNN of Sun (Neurocomputing, 2023), after You, Ying and Leskovec's P-GNN."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from gdb_procedures.arrays import Array, Ints, Longs
from gdb_procedures.budget import Budget
from gdb_procedures.graph import Graph
from gdb_procedures.neural.device import running
from gdb_procedures.neural.layers import descend
from gdb_procedures.options import EmbedOptions
from gdb_procedures.progress import Step

_WIDTH, _LAYERS = 32, 2
_BATCH, _LEARNING_RATE, _SHARPNESS = 256, 0.01, 10.0
#: Nodes at a time. On a CPU their messages then stay in its cache.
_CHUNK, _CPU_CHUNK = 4096, 192


class PositionGNN(nn.Module):
    """Each node hears every anchor, weighted by 1 / (1 + distance). Node numbers (b,) give vectors (b, dimensions).

    A node's vector depends only on itself and the anchors, so memory follows the batch and not the graph.
    """

    def __init__(self, features: Tensor, anchors: Longs, distances: Ints, dimensions: int) -> None:
        super().__init__()
        self._features, self._anchors = features, torch.tensor(anchors, device=features.device)
        self._distances = torch.tensor(distances.T, device=features.device)
        self.own = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in range(_LAYERS))
        self.heard = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH, bias=False) for _ in range(_LAYERS))
        self.position = nn.Linear(len(anchors) * _WIDTH, dimensions)

    def forward(self, nodes: Tensor) -> Tensor:
        both = torch.cat([self._anchors, nodes])
        count, distances = len(self._anchors), self._distances[both]
        closeness = torch.where(distances < 0, 0.0, 1 / (1 + distances.clamp(min=0)))[..., None]
        state = self._features[both]
        for own, heard in zip(self.own, self.heard, strict=True):
            messages = torch.addcmul(own(state)[:, None], closeness, heard(state[:count])).relu_()
            state = messages.mean(1)
        return self.position(messages[count:].flatten(1))  # type: ignore[no-any-return]


def embeddings(
    build: Callable[[], nn.Module], graph: Graph, device: torch.device, options: EmbedOptions, budget: Budget
) -> Array:
    """Train a network to put the ends of an edge closer than other nodes, and return its vectors, of length 1."""
    edges, random = graph.edge_indices().astype(np.int64), np.random.default_rng(options.random_seed)
    with running(options.concurrency, options.random_seed):
        network = build().to(device)
        optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE)

        def vectors(nodes: Array) -> Tensor:
            return nn.functional.normalize(network(torch.tensor(nodes, device=device)), dim=1)

        for step in range(options.steps if graph.edge_count else 0):
            if budget.halted:
                break
            budget.progress(Step("Training", step, options.steps))
            ends = random.permuted(edges[:, random.integers(graph.edge_count, size=_BATCH)], axis=0)
            nodes, place = np.unique(
                np.append(ends, random.integers(graph.node_count, size=_BATCH // 2)), return_inverse=True
            )
            tails, heads, strangers = vectors(nodes)[torch.tensor(place, device=device)].split(_BATCH)
            margin = (tails * heads).sum(1, keepdim=True) - tails @ strangers.T
            descend(optimiser, nn.functional.softplus(-_SHARPNESS * margin).mean())
        found = np.empty((graph.node_count, options.dimensions), np.float32)
        size = _CPU_CHUNK if device.type == "cpu" else _CHUNK
        with torch.no_grad():
            for start in range(0, graph.node_count, size):
                nodes = np.arange(start, min(start + size, graph.node_count))
                found[nodes] = vectors(nodes).cpu().numpy()
        return found
