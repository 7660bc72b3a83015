"""Fetch neighbours within the run's budget, and count the cost."""

import numpy as np

from gdb_procedures.arrays import Longs
from gdb_procedures.budget import Budget
from gdb_procedures.densest.source import Lists, NeighbourSource
from gdb_procedures.errors import LimitError
from gdb_procedures.progress import Step, silent

_REMEDY = (
    "That happens when the reference nodes have few or no edges among themselves. "
    "Pass them as anchors alone, so that a reference set is grown around them, or raise {}."
)


class Reader:
    def __init__(self, source: NeighbourSource, max_edges: int, budget: Budget) -> None:
        self._source = source
        self._max_edges = max_edges
        self._budget = budget
        self.rounds = 0
        self.edges_read = 0

    def check_clock(self) -> None:
        limit = self._budget.time_limit
        if self._budget.halted or (limit is not None and self._budget.elapsed() > limit):
            raise LimitError(f"The densest subgraph was not found in time. {_REMEDY.format('time_limit')}")

    def try_read(self, handles: Longs, limit: int | None = None) -> Lists | None:
        """Up to `limit` neighbours of each node, or None if they are more than the budget allows."""
        self.check_clock()
        left = self._max_edges - self.edges_read
        lists = self._source.neighbours(handles, min(limit or left + 1, left + 1), left)
        self.rounds += 1
        if lists[0] > left:
            return None
        self.edges_read += lists[0]
        if self._budget.progress is not silent:
            self._budget.progress(Step("Reading neighbours", self.edges_read))
        return lists

    def read(self, handles: Longs, limit: int | None = None) -> Lists:
        lists = self.try_read(handles, limit)
        if lists is None:
            raise LimitError(
                f"An exact answer needs more than {self._max_edges:,} edges to be read. {_REMEDY.format('max_edges')}"
            )
        return lists

    def lists(self, handles: Longs, limit: int | None = None) -> dict[int, Longs]:
        _, starts, lengths, pool = self.read(handles, limit)
        spans = zip(handles.tolist(), starts, starts + lengths, strict=True)
        return {node: pool[start:stop].astype(np.int64) for node, start, stop in spans}
