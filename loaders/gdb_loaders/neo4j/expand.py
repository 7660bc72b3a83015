"""Neighbours fetched on demand, so that a local question never loads the graph."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from gdb_loaders.neo4j.bolt import Bolt
from gdb_loaders.neo4j.cypher import any_of, quote
from gdb_loaders.neo4j.keys import KEY_TYPES, Snapshot, checked_keys, guard_array
from gdb_loaders.neo4j.scope import Scope
from gdb_loaders.neo4j.stream import ID_BITS, node_columns
from gdb_procedures.arrays import Longs, offsets, run_starts
from gdb_procedures.densest.source import Lists
from gdb_procedures.errors import GraphChangedError, UnknownNodeError
from gdb_procedures.ids import id_array, id_order
from gdb_procedures.progress import silent
from gdb_procedures.results import Origin

_PAGE_NODES = 20_000


class LazyNeighbours:
    """A `NeighbourSource` for one run. Its handles are Neo4j's node ids."""

    def __init__(self, bolt: Bolt, scope: Scope, guard: str | None) -> None:
        self._bolt, self._scope, self._guard = bolt, scope, guard
        self._expressions = scope.name("n"), "null" if guard is None else f"n.{quote(guard)}"
        self._columns = "id(n), {} AS name, {} AS guard".format(*self._expressions)
        self.snapshot = Snapshot(bolt.store_id, scope.identity, guard, None, np.empty(0, np.int64))
        self.refresh()

    def refresh(self) -> None:
        self.snapshot.stamp = self._bolt.stamp() if self._scope.key is None else None
        #: The name and guard of each node met, and the nodes whose name is known to be theirs alone.
        self._known: dict[int, tuple[Any, Any]] = {}
        self._located: set[int] = set()
        #: The parallel relationships and self-loops at nodes that were read whole.
        self._repeats: dict[tuple[int, int], int] = {}

    def locate_query(self) -> str:
        return f"MATCH (n) WHERE {self._scope.holds('n')} AND {self._scope.name('n')} IN $names RETURN {self._columns}"

    def neighbours_query(self) -> str:
        around = f"MATCH (n)-[{any_of(self._scope.types)}]-(m) WHERE {self._scope.holds('m')} RETURN id(m) LIMIT $limit"
        return f"UNWIND $ids AS i MATCH (n) WHERE id(n) = i RETURN {self._columns}, COLLECT {{ {around} }}"

    def locate(self, nodes: Sequence[Hashable]) -> Longs:
        names = [node.item() if isinstance(node, np.generic) else node for node in nodes]
        kinds = {str} if self._scope.key is None else KEY_TYPES
        sendable = [n for n in names if type(n) in kinds and not (isinstance(n, int) and n.bit_length() > 63)]
        rows = self._bolt.read(self.locate_query(), names=sendable)
        checked_keys(self._scope, [name for _, name, _ in rows])
        self._known |= {handle: (name, guard) for handle, name, guard in rows}
        handle_of = {name: handle for handle, name, _ in rows}
        if unknown := [name for name in names if name not in handle_of]:
            raise UnknownNodeError(unknown)
        self._located.update(handle_of.values())
        return np.array([handle_of[name] for name in names], np.int64)

    def neighbours(self, handles: Longs, limit: int, total: int) -> Lists:
        counts, heads = np.zeros(len(handles), np.int64), [handles[:0]]
        for start in range(0, len(handles), _PAGE_NODES):
            if total < 0:
                break
            page = slice(start, start + _PAGE_NODES)
            counts[page], page_heads = self._page(handles[page], limit)
            heads.append(page_heads)
            total -= len(page_heads)
        return int(counts.sum()), offsets(counts)[:-1], counts, np.concatenate(heads)

    def _page(self, handles: Longs, limit: int) -> tuple[Longs, Longs]:
        """Relationships are read as they come, and made distinct here, which also counts the repeats.

        The first allowance covers a graph that stores each edge both ways. A node that has more repeats than
        that, and too few distinct neighbours so far, is read again with a larger one.
        """
        lists: dict[int, list[int]] = {}
        allowance, pending = 2 * limit + 8, handles
        whole = np.ones(len(handles), np.bool_)
        unread = whole.copy()
        while len(pending):
            rows = self._bolt.read(self.neighbours_query(), ids=pending.tolist(), limit=allowance)
            if len(rows) < len(pending):
                raise GraphChangedError
            for handle, name, guard, around in rows:
                self._known.setdefault(handle, (name, guard))
                lists[handle] = around
            ordered = [lists[handle] for handle in handles.tolist()]
            lengths = np.fromiter(map(len, ordered), np.int64, len(ordered))
            pairs = np.fromiter(chain.from_iterable(ordered), np.int64, lengths.sum())
            pairs |= np.arange(len(handles)).repeat(lengths) << ID_BITS
            pairs.sort()
            owner, head = pairs >> ID_BITS, pairs & (1 << ID_BITS) - 1
            kept = run_starts(pairs) & (head != handles[owner])
            counts = np.bincount(owner[kept], minlength=len(handles))
            whole[unread] = lengths[unread] < allowance
            unread = ~whole & (counts < limit)
            allowance, pending = 8 * allowance, handles[unread]
        repeated, times = np.unique(pairs[~kept & whole[owner]], return_counts=True)
        for pair, extra in zip(repeated.tolist(), times.tolist(), strict=True):
            ends = int(handles[pair >> ID_BITS]), pair & (1 << ID_BITS) - 1
            self._repeats[min(ends), max(ends)] = extra
        rank = np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts)
        return np.minimum(counts, limit), head[kept][rank < limit]

    def in_order(self, handles: Longs) -> Longs:
        if unnamed := set(handles.tolist()) - self._known.keys():
            found, columns = node_columns(self._bolt, self._scope, np.array(list(unnamed)), self._expressions, silent)
            if len(found) < len(unnamed):
                raise GraphChangedError
            self._known |= zip(found.tolist(), zip(*columns, strict=True), strict=True)
        distinct_handles, place = np.unique(handles, return_inverse=True)
        names = [self._known[handle][0] for handle in distinct_handles.tolist()]
        rank = np.argsort(id_order(checked_keys(self._scope, names)))
        return handles[np.argsort(rank[place], kind="stable")]

    def identify(self, handles: Longs) -> tuple[list[Any], Origin]:
        handles = self.in_order(handles)
        names, guards = ([self._known[handle][column] for handle in handles.tolist()] for column in (0, 1))
        if self._scope.key is not None and not self._located.issuperset(handles.tolist()):
            self.locate(names)  # A key that another node shares would not say which of them is meant.
        self.snapshot.handles = np.union1d(self.snapshot.handles, handles)
        return names, Origin(
            self.snapshot, id_array(names), handles, None if self._guard is None else guard_array(guards)
        )

    def dropped(self) -> tuple[int, int]:
        loops = sum(times for (u, v), times in self._repeats.items() if u == v)
        return sum(self._repeats.values()) - loops, loops
