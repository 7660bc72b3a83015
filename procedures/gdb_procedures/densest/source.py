"""What the local search needs from a graph, and that protocol over one in memory."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

import numpy as np

from gdb_procedures.arrays import Array, Longs
from gdb_procedures.compiled import kernel
from gdb_procedures.graph import Graph
from gdb_procedures.results import Origin

#: The total length of some lists, where each starts and its length, and the array that they lie in.
Lists = tuple[int, Longs, Longs, Array]


class NeighbourSource(Protocol):
    """A simple undirected graph whose nodes are known by non-negative integer handles."""

    def locate(self, nodes: Sequence[Hashable]) -> Longs:
        """The handles of the user's nodes. An unknown node is an error."""

    def neighbours(self, handles: Longs, limit: int, total: int) -> Lists:
        """Distinct neighbours of each node.

        At most `limit` are read of one node. Once more than `total` have been read, the rest may be left out.
        """

    def identify(self, handles: Longs) -> tuple[list[Any], Origin | None]:
        """The user's ids of some nodes in canonical order, and where those nodes live."""

    def in_order(self, handles: Longs) -> Longs:
        """Handles sorted by the user's ids."""

    def dropped(self) -> tuple[int, int]:
        """How many parallel relationships and self-loops were met."""

    def refresh(self) -> None:
        """Forget what has been read, because the graph has changed."""


class MemorySource:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.locate = graph.locate
        self.identify = graph.identify

    def neighbours(self, handles: Longs, limit: int, total: int) -> Lists:
        return *_spans(self._graph.indptr, handles, limit), self._graph.indices

    def in_order(self, handles: Longs) -> Longs:
        return np.sort(handles)

    def dropped(self) -> tuple[int, int]:
        return self._graph.parallel_edges, self._graph.self_loops

    def refresh(self) -> None:
        """A graph in memory never changes."""


@kernel
def _spans(indptr: Longs, nodes: Longs, limit: int) -> tuple[int, Longs, Longs]:
    starts, lengths = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.int64)
    for i, node in enumerate(nodes):
        starts[i], lengths[i] = indptr[node], min(indptr[node + 1] - indptr[node], limit)
    return int(lengths.sum()), starts, lengths
