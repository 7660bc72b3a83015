"""Neighbours fetched on demand, so that a local question never loads the graph."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from gdb_loaders.neo4j.access import Access, Field
from gdb_loaders.neo4j.keys import KEY_TYPES, Snapshot, checked_keys, guard_array
from gdb_loaders.neo4j.scope import Scope
from gdb_loaders.neo4j.stream import ID_BITS
from gdb_procedures.arrays import Array, Longs, offsets, run_starts
from gdb_procedures.densest.source import Lists
from gdb_procedures.errors import GraphChangedError, UnknownNodeError
from gdb_procedures.ids import id_order
from gdb_procedures.progress import silent
from gdb_procedures.results import Origin

_PAGE_NODES = 20_000


class LazyNeighbours:
    """A `NeighbourSource` for one run. Its handles are Neo4j's node ids."""

    def __init__(self, access: Access, scope: Scope, guard: str | None, unique: bool) -> None:
        self._unique = unique or scope.key is None
        self._access, self._scope, self._guard = access, scope, guard
        #: A node's name, and its guard if that is another property.
        self._fields = [scope.name_field, *([] if guard in (None, scope.key) else [Field("property", guard or "")])]
        self.snapshot = Snapshot(access.store_id, scope.identity, guard, None, np.empty(0, np.int64))
        self.refresh()

    def refresh(self) -> None:
        self.snapshot.stamp = self._access.stamp() if self._scope.key is None else None
        #: The name and guard of each node met, and the nodes whose name is known to be theirs alone.
        self._known: dict[int, tuple[Any, Any]] = {}
        self._located: set[int] = set()
        #: The parallel relationships and self-loops at nodes that were read whole.
        self._repeats: dict[tuple[int, int], int] = {}

    def locate_query(self) -> str:
        values = [field.of("n") for field in self._fields]
        return (
            f"MATCH (n) WHERE {self._scope.holds('n')} AND {values[0]} IN $names "
            f"RETURN collect([id(n), {values[0]}, {values[-1]}])"
        )

    def locate(self, nodes: Sequence[Hashable]) -> Longs:
        names = [node.item() if isinstance(node, np.generic) else node for node in nodes]
        handle_of = self._find(names)
        if unknown := [name for name in names if name not in handle_of]:
            raise UnknownNodeError(unknown)
        return np.array([handle_of[name] for name in names], np.int64)

    def _find(self, names: Sequence[Any]) -> dict[Any, int]:
        kinds = {str} if self._scope.key is None else KEY_TYPES
        sendable = [n for n in names if type(n) in kinds and (not isinstance(n, int) or -(2**63) <= n < 2**63)]
        [[rows]] = self._access.read(self.locate_query(), names=sendable)
        checked_keys(self._scope, [name for _, name, _ in rows])
        self._known |= {handle: (name, guard) for handle, name, guard in rows}
        self._located.update(handle for handle, _, _ in rows)
        return {name: handle for handle, name, _ in rows}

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
        allowance, pending, pairs = 2 * limit + 8, np.arange(len(handles)), handles[:0]
        whole = np.zeros(len(handles), np.bool_)
        while len(pending):
            columns, lengths, heads = self._access.around(self._scope, handles[pending], self._fields, allowance)
            self._learn(handles[pending], columns)
            pairs = np.concatenate([pairs, heads | pending.repeat(lengths) << ID_BITS])
            pairs.sort()
            owner, head = pairs >> ID_BITS, pairs & (1 << ID_BITS) - 1
            kept = run_starts(pairs) & (head != handles[owner])
            counts = np.bincount(owner[kept], minlength=len(handles))
            whole[pending] = lengths < allowance
            unread = ~whole & (counts < limit)
            allowance, pending = 8 * allowance, np.flatnonzero(unread)
            if len(pending):
                pairs = pairs[~unread[owner]]
        for pair, extra in Counter(pairs[~kept & whole[owner]].tolist()).items():
            ends = int(handles[pair >> ID_BITS]), pair & (1 << ID_BITS) - 1
            self._repeats[min(ends), max(ends)] = extra
        rank = np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts)
        return np.minimum(counts, limit), head[kept][rank < limit]

    def _learn(self, handles: Longs, columns: list[list[Any]]) -> None:
        for handle, name, guard in zip(handles.tolist(), columns[0], columns[-1], strict=True):
            self._known.setdefault(handle, (name, guard))

    def _describe(self, handles: set[int]) -> None:
        found, columns = self._access.columns(self._scope, np.array(list(handles)), self._fields, silent)
        if len(found) < len(handles):
            raise GraphChangedError
        self._learn(found, columns)

    def _names(self, handles: list[int]) -> Array:
        if unnamed := {handle for handle in handles if handle not in self._known}:
            self._describe(unnamed)
        return checked_keys(self._scope, [self._known[handle][0] for handle in handles])

    def in_order(self, handles: Longs) -> Longs:
        distinct_handles, place = np.unique(handles, return_inverse=True)
        rank = np.argsort(id_order(self._names(distinct_handles.tolist())))
        return handles[np.argsort(rank[place], kind="stable")]

    def identify(self, handles: Longs) -> tuple[list[Any], Origin]:
        ids = self._names(handles.tolist())
        order = id_order(ids)
        handles, ids, guards = handles[order], ids[order], None
        if not self._unique and not self._located.issuperset(handles.tolist()):
            self.locate(ids.tolist())  # A key that another node shares would not say which of them is meant.
        if self._guard is not None:
            own = self._guard == self._scope.key
            guards = ids if own else guard_array([self._known[handle][1] for handle in handles.tolist()])
        self._note(handles)
        return ids.tolist(), Origin(self.snapshot, ids, handles, guards)

    def _note(self, handles: Longs) -> None:
        if self._scope.key is None:
            self.snapshot.handles = np.union1d(self.snapshot.handles, handles)

    def dropped(self) -> tuple[int, int]:
        loops = sum(times for (u, v), times in self._repeats.items() if u == v)
        return sum(self._repeats.values()) - loops, loops
