"""What a basis says about each node: the landmarks' ranks, and distances to the most informative ones."""

from functools import cached_property

import numpy as np

from gdb_procedures.arrays import Ints, Longs
from gdb_procedures.graph import Graph
from gdb_procedures.metric.informative import by_information, distance_rows, pool_size, resolved_share
from gdb_procedures.results import Column


class Coordinates:
    """Nothing is worked out until it is asked for."""

    def __init__(self, graph: Graph, landmarks: Longs, dimensions: int) -> None:
        self._graph, self._landmarks, self._dimensions = graph, landmarks, dimensions

    @cached_property
    def ranked(self) -> tuple[Longs, Ints]:
        """All landmarks, the most informative first, and the distances from the first few.

        Where the distances from all would not fit in memory, an even sample is ranked ahead of the others.
        """
        landmarks = self._landmarks
        count = min(pool_size(self._graph, self._dimensions), len(landmarks))
        pool = landmarks[np.arange(count) * len(landmarks) // max(count, 1)]
        rows = distance_rows(self._graph, pool)
        order = by_information(rows, 0, self._dimensions, np.zeros(1, np.uint8))
        return np.concatenate([pool[order], np.setdiff1d(landmarks, pool)]), rows[order[: self._dimensions]]

    def column(self, name: str) -> Column:
        graph, (landmarks, rows) = self._graph, self.ranked
        if name == "rank":
            return Column(*graph.identify(landmarks), (np.argsort(landmarks) + 1).tolist())
        facts = {"landmarks": graph.ids[landmarks[: len(rows)]].tolist(), "resolved": resolved_share(rows)}
        return Column(*graph.identify(np.arange(graph.node_count)), rows.T.tolist(), facts)
