"""Test sets of landmarks exactly, and keep the rows that the tests turn up."""

import numpy as np

from gdb_procedures.arrays import Bytes, Hashes, Indices, Longs, offsets, run_starts
from gdb_procedures.choices import Choices
from gdb_procedures.covering.instance import Instance, from_rows
from gdb_procedures.graph import Graph
from gdb_procedures.metric.distances import (
    UNBOUNDED,
    add_landmarks,
    components,
    distances_within,
    new_space,
    unresolved_rows,
)

#: List entries for hashing all landmarks once. With many landmarks, each hashes only a ball around itself.
_HASH_WORK = 2**29
_SMALLEST_BALL = 2**11
#: Where balls leave large groups, this many more landmarks at a time hash their whole component.
_SPLITTERS = 8
#: Entries that one test may add, and that are kept in all. Long rows are the least telling, and go first.
_NEW_ENTRIES = (100_000, 24)
_KEPT_ENTRIES = (1_500_000, 40)


class Pairs:
    """Pairs in different components need no rows: once each component is resolved, it holds a landmark.

    To resolve `doubly`, distances are taken relative to one landmark in each component, the pivot. Such a row
    says that some landmark must see a pair's distances differ by other than a given amount, which holds for
    every doubly resolving set, whatever its pivot.
    """

    def __init__(self, graph: Graph, choices: Choices, doubly: bool, seed: int, halt: Bytes) -> None:
        self.space, self._halt, self._doubly = new_space(graph), halt, doubly
        self._allowed, self._cost = choices.allowed.astype(np.uint8), np.where(choices.cost > 0, choices.cost, 1)
        #: The last unresolved pair that a test met.
        self.last_pair = (-1, -1)
        self.component, self._order = components(self.space)
        self._random = np.random.default_rng(seed)
        self._nodes = graph.node_count
        self.keys = self._random.integers(2**64, size=self._nodes, dtype=np.uint64)
        self._cap = 0
        #: What the hashes hold of each node: 1 for a ball around it, 2 for all distances to it.
        self._hashed = np.zeros(self._nodes, np.uint8)
        self._whole = np.zeros(self._nodes, np.uint8)
        self._hashes = self.unmarked_hashes()
        self._no_lag = np.zeros(self._nodes, np.int64)
        self._lengths: list[Longs] = [np.empty(0, np.int64)]
        self._items: list[Indices] = [np.empty(0, np.uint32)]

    @property
    def work(self) -> int:
        return int(self.space.work[0])

    def unmarked_hashes(self) -> Hashes:
        """Hashes before any landmark: they tell only components apart."""
        return self.component.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)

    def _missed(self, landmarks: Bytes, limit: int) -> tuple[Longs, Indices] | None:
        while True:
            self._rehash(landmarks)
            hashes, lag = self._relative(landmarks) if self._doubly else (self._hashes, self._no_lag)
            start, items, splitters, self.last_pair = unresolved_rows(
                self.space, landmarks, self._allowed, hashes, lag, self._suspects(hashes), limit, self._halt
            )
            if self._halt[0]:
                return None
            self._whole[self._random.permutation(splitters)[:_SPLITTERS]] = 1
            if len(start) > 1 or not len(splitters):
                return start, items

    def resolved_by(self, landmarks: Bytes) -> bool:
        """A test that keeps no row, for landmarks that need not include the forced ones. False if halted."""
        unreached = np.flatnonzero(np.bincount(self.component, landmarks)[self.component] == 0)
        if len(unreached) > 1:
            self.last_pair = unreached[0], unreached[1]
            return False
        return (missed := self._missed(landmarks, 1)) is not None and len(missed[0]) == 1

    def test(self, landmarks: Bytes) -> Instance | None:
        """Rows that `landmarks` leave uncovered, with none if they resolve the graph; None if halted."""
        if (missed := self._missed(landmarks, max(_NEW_ENTRIES[0], _NEW_ENTRIES[1] * self._nodes))) is None:
            return None
        start, items = missed
        self._lengths.append(np.diff(start))
        self._items.append(items.copy())
        self.space.work[0] += 10 * self._nodes + 20_000
        if sum(map(len, self._items)) > max(_KEPT_ENTRIES[0], _KEPT_ENTRIES[1] * self._nodes):
            self._forget_long_rows()
        return from_rows(start, items, self._cost)

    def instance(self) -> Instance:
        """Every row that is kept. Each is complete, so a bound on this instance is a bound on the basis."""
        self._lengths, self._items = [np.concatenate(self._lengths)], [np.concatenate(self._items)]
        self.space.work[0] += 10 * len(self._items[0])
        return from_rows(offsets(self._lengths[0]), self._items[0], self._cost)

    def _forget_long_rows(self) -> None:
        lengths, items = np.concatenate(self._lengths), np.concatenate(self._items)
        by_length = np.argsort(lengths, kind="stable")
        keep = np.zeros(len(lengths), np.bool_)
        keep[by_length[np.cumsum(lengths[by_length]) <= len(items) * 2 // 3]] = True
        self._lengths, self._items = [lengths[keep]], [items[keep.repeat(lengths)]]

    def _rehash(self, landmarks: Bytes) -> None:
        cap = max(_HASH_WORK >> int(np.count_nonzero(landmarks)).bit_length(), _SMALLEST_BALL)
        cap = min(cap, len(self.space.indices))
        if not cap <= self._cap <= 2 * cap:
            self._cap, self._hashed, self._hashes = cap, np.zeros_like(landmarks), self.unmarked_hashes()
        wanted = landmarks + (landmarks & self._whole)
        if self._doubly:  # The edge of a ball would show through the shift, so only whole components count.
            wanted = 2 * (landmarks if cap == len(self.space.indices) else landmarks & self._whole)
        changed = wanted != self._hashed
        for sign, reach in ((np.negative, self._hashed), (np.positive, wanted)):
            for kind, cap in ((1, self._cap), (2, UNBOUNDED)):
                which = np.flatnonzero(changed & (reach == kind))
                add_landmarks(self.space, which, sign(self.keys[which]), cap, self._hashes, self._halt)
        self._hashed = wanted

    def _relative(self, landmarks: Bytes) -> tuple[Hashes, Longs]:
        """Hashes of distances less the distance to the pivot, and those distances. Hashes are linear in them."""
        chosen, lag = np.flatnonzero(landmarks), self._no_lag.copy()
        distances_within(self.space, chosen[np.unique(self.component[chosen], return_index=True)[1]], lag)
        total = np.zeros(self._nodes, np.uint64)
        np.add.at(total, self.component[self._hashed > 0], self.keys[self._hashed > 0])
        return self._hashes - total[self.component] * lag.astype(np.uint64), lag

    def _suspects(self, hashes: Hashes) -> Longs:
        """Nodes that share a hash. Breadth-first order puts near ones, whose rows are short, side by side."""
        order = np.roll(self._order, self._random.integers(max(self._nodes, 1)))
        order = order[np.argsort(hashes[order], kind="stable")]
        first = run_starts(hashes[order])
        return order[~(first & np.roll(first, -1))]
