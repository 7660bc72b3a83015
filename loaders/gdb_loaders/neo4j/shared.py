"""Neighbours for many local searches at once, fetched together and kept."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from gdb_loaders.neo4j.access import Access
from gdb_loaders.neo4j.expand import LazyNeighbours
from gdb_loaders.neo4j.scope import Scope
from gdb_procedures.arrays import Longs, offsets
from gdb_procedures.densest.source import Lists
from gdb_procedures.errors import GraphChangedError

#: Longer lists are left to the one search that needs them.
_LONGEST = 2**16
_PAGE_NODES = 2000
_KEPT_ENTRIES = 10_000_000


class Deferred(Exception):
    """A search asked for something that is not here yet. Run it again after `fetch`."""


class SharedNeighbours(LazyNeighbours):
    """While it is `deferring`, a request that would reach the database is noted and raises `Deferred`."""

    def __init__(self, access: Access, scope: Scope, guard: str | None, unique: bool) -> None:
        super().__init__(access, scope, guard, unique)
        self.deferring = True
        self._first_stamp = self.snapshot.stamp

    def refresh(self) -> None:
        super().refresh()
        self.snapshot.stamp = getattr(self, "_first_stamp", self.snapshot.stamp)  # Earlier results share it.
        self._handle_of: dict[Any, int] = {}
        #: Each node's neighbours, and how many were asked for. Fewer than that are all of them.
        self._lists: dict[int, tuple[Longs, int]] = {}
        self._entries, self._dropped = 0, (0, 0)
        self._forget_requests()

    @property
    def full(self) -> bool:
        return self._entries + 40 * len(self._known) > _KEPT_ENTRIES

    def _forget_requests(self) -> None:
        self._wanted_names: set[Any] = set()
        self._wanted_fields: set[int] = set()
        self._wanted_lists: dict[int, int] = {}

    def fetch(self) -> None:
        """Read all that was asked for since the last time."""
        deferring, self.deferring = self.deferring, False
        try:
            if self._wanted_names:
                self._handle_of |= self._find(list(self._wanted_names))
            if self._wanted_fields:
                self._describe(self._wanted_fields)
            by_limit = defaultdict(list)
            for handle, limit in self._wanted_lists.items():
                by_limit[min(8 ** -(-limit.bit_length() // 3), _LONGEST)].append(handle)
            for limit, handles in by_limit.items():
                for start in range(0, len(handles), _PAGE_NODES):
                    self._keep(np.sort(handles[start : start + _PAGE_NODES]), limit)
        except GraphChangedError:
            self.refresh()
        self._forget_requests()
        self.deferring, self._dropped = deferring, super().dropped()

    def _keep(self, handles: Longs, limit: int) -> None:
        if self._entries < 2 * _KEPT_ENTRIES:
            counts, heads = self._page(handles, limit)
            starts = offsets(counts).tolist()
            for handle, start, stop in zip(handles.tolist(), starts, starts[1:], strict=False):
                self._lists[handle] = heads[start:stop], limit
            self._entries += len(heads)

    def locate(self, nodes: Sequence[Hashable]) -> Longs:
        if unknown := [node for node in nodes if node not in self._handle_of]:
            if not self.deferring:
                return super().locate(nodes)
            self._wanted_names.update(node.item() if isinstance(node, np.generic) else node for node in unknown)
            raise Deferred
        return np.array([self._handle_of[node] for node in nodes], np.int64)

    def neighbours(self, handles: Longs, limit: int, total: int) -> Lists:
        lists, missing = [], []
        for handle in handles.tolist():
            heads, asked = self._lists.get(handle) or (handles, 0)
            lists.append(heads if len(heads) <= limit else heads[:limit])
            if asked < limit and len(heads) >= asked:
                missing.append(handle)
        if not missing:
            counts = np.fromiter(map(len, lists), np.int64, len(lists))
            starts = offsets(counts)
            return int(starts[-1]), starts[:-1], counts, np.concatenate([handles[:0], *lists])
        if not self.deferring:
            return super().neighbours(handles, limit, total)
        self._wanted_lists |= {handle: max(limit, self._wanted_lists.get(handle, 0)) for handle in missing}
        raise Deferred

    def _describe(self, handles: set[int]) -> None:
        if self.deferring:
            self._wanted_fields |= handles
            raise Deferred
        super()._describe(handles)

    def _note(self, handles: Longs) -> None:
        """Nothing carries this snapshot past a commit, so it need not list its nodes."""

    def dropped(self) -> tuple[int, int]:
        return self._dropped
