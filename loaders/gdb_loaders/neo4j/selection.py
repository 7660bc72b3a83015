"""A part of a Neo4j database, named but not yet read."""

import json
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any
from weakref import WeakSet

import numpy as np

from gdb_loaders.neo4j.access import Access
from gdb_loaders.neo4j.cypher import any_of, quote
from gdb_loaders.neo4j.expand import LazyNeighbours
from gdb_loaders.neo4j.keys import Snapshot
from gdb_loaders.neo4j.load import load_graph
from gdb_loaders.neo4j.query import query_edges
from gdb_loaders.neo4j.scope import Scope, check_names, guard_property, sample_key
from gdb_loaders.neo4j.stream import count_present
from gdb_loaders.records import Members
from gdb_loaders.writeback import WritePlan, WriteSummary
from gdb_procedures.arrays import distinct
from gdb_procedures.densest.source import MemorySource, NeighbourSource
from gdb_procedures.errors import DatabaseError, InputError, WriteRefusedError
from gdb_procedures.graph import Graph
from gdb_procedures.ids import parse_ids
from gdb_procedures.progress import Progress, log, silent
from gdb_procedures.results import Column, Origin, Result

#: The reads that some graph or result in this process still rests on.
_live_snapshots: WeakSet[Snapshot] = WeakSet()


class Selection:
    """Made by `Database.graph`. Every procedure accepts one, and reads what it needs at that time."""

    def __init__(self, access: Access, scope: Scope) -> None:
        self._access, self.scope = access, scope

    def __repr__(self) -> str:
        return f"Selection({self.scope.identity}, key={self.scope.key!r})"

    def load(
        self, *, properties: str | Sequence[str] = (), labels: str | Sequence[str] = (), progress: Progress = silent
    ) -> Graph:
        """Stream the selection into memory. Results on that graph can be passed to `write`.

        It keeps the given node `properties` and `labels`, for options such as `cost` and `candidate_labels`.
        """
        properties, labels = ([names] if isinstance(names, str) else names for names in (properties, labels))
        check_names(self._access, self.scope, properties, labels)
        graph = load_graph(self._access, self.scope, self._guard(), properties, labels, progress)
        assert graph.origin is not None and isinstance(graph.origin.snapshot, Snapshot)
        _live_snapshots.add(graph.origin.snapshot)
        return graph

    def neighbour_source(self, *, progress: Progress = silent) -> NeighbourSource:
        """Neighbours on demand. A query cannot be asked about one node, so its result is loaded whole."""
        if self.scope.query is not None:
            return MemorySource(self.load(progress=progress))
        return self._lazy()

    def parse_ids(self, texts: Sequence[str]) -> list[Hashable]:
        """Ids that were typed as text, in the type of the key."""
        return parse_ids(texts, sample_key(self._access, self.scope))

    def size(self) -> tuple[int, int]:
        """How many nodes and relationships are selected. Nothing is loaded, but a query is run."""
        scope = self.scope
        check_names(self._access, scope)
        if scope.query is None:
            patterns = (
                "(a) WHERE " + scope.holds("a"),
                f"(a{any_of(scope.labels)})-[{any_of(scope.types)}]->({any_of(scope.labels)})",
            )
            nodes, relationships = (self._access.read(f"MATCH {pattern} RETURN count(*)")[0][0] for pattern in patterns)
            return nodes, relationships
        seen, rows = np.array([-1]), 0
        for page in query_edges(self._access, scope):
            seen, rows = distinct(np.concatenate([seen, *page])), rows + int((page >= 0).all(0).sum())
        return len(seen) - 1, rows

    def check_properties(self, names: Sequence[str], cost: object = None) -> None:
        """Refuse properties that can never be written, so that a caller can find out before solving."""
        for name in names:
            quote(name)
            if name in (self.scope.key, self._guard()):
                raise WriteRefusedError(f"{name!r} is the key that identifies the nodes, so it cannot be written.")
        if len(set(names)) < len(names) or (cost is not None and cost in names):
            raise InputError("Each written property needs a name of its own, and cannot be the cost.")

    def write(
        self,
        result: Result,
        property: str,
        *,
        values: str | None = None,
        overwrite: bool = False,
        progress: Progress = silent,
    ) -> WriteSummary:
        """Set `property` to true on the result's nodes, and remove it from this selection's former members.

        With `values`, it gets those values of the result instead, such as "dominator" or "coordinates".
        A value that this selection did not write is replaced only with `overwrite`.
        """
        self.check_properties([property])
        if not isinstance(result, Result):
            raise InputError(f"Only a procedure's result can be written, not a {type(result).__name__}.")
        column = result.column(values)
        details = {
            "procedure": result.procedure,
            "options": json.dumps(result.options, ensure_ascii=False, default=str),
            "values": values,
            "facts": json.dumps(column.facts, ensure_ascii=False, default=str) if column.facts else None,
            "optimal": result.optimal,
            "writtenAt": datetime.now(UTC),
        }
        with self._access.ids_pinned(write=True), self._members(column) as (members, ordered):
            plan = partial(
                WritePlan,
                name=property,
                selection=self.scope.identity,
                members=members,
                values=ordered,
                details=details,
                overwrite=overwrite,
            )
            return replace(self._access.commit(self.scope, property, plan, progress), facts=dict(column.facts))

    def _guard(self) -> str | None:
        return self.scope.key or guard_property(self.scope, self._access.indexes())

    @cached_property
    def _local_guard(self) -> str | None:
        """Local queries take milliseconds, so they look at the schema once for each selection."""
        check_names(self._access, self.scope)
        indexes, key = self._access.indexes(), self.scope.key
        indexed = {index.label for index in indexes if index.property == key}
        if key is not None and not self.scope.labels:
            log.warning("Without a label, finding nodes by %r scans the database. Select by label.", key)
        for label in set(self.scope.labels) - indexed if key is not None else ():
            index = f"CREATE INDEX FOR (n:{quote(label)}) ON (n.{quote(key or '')})"
            log.warning("Finding nodes by %r scans every %s node, as it has no index. Run: %s", key, label, index)
        return guard_property(self.scope, indexes)

    def _lazy(self) -> LazyNeighbours:
        source = LazyNeighbours(self._access, self.scope, self._local_guard)
        _live_snapshots.add(source.snapshot)
        return source

    def _origin(self, column: Column) -> tuple[Origin, Snapshot]:
        """Where some nodes live. Those of a result from elsewhere, such as a file, are found by name."""
        origin, here = column.origin, (self._access.store_id, self.scope.identity)
        if origin is not None and origin.names.tolist() == column.nodes:
            read = origin.snapshot
            if isinstance(read, Snapshot) and (read.store_id, read.selection) == here:
                return origin, read
        if self.scope.query is not None:
            graph = self.load()
            origin = graph.identify(graph.locate(column.nodes))[1]
        else:
            source = self._lazy()
            origin = source.identify(source.locate(column.nodes))[1]
        assert origin is not None and isinstance(origin.snapshot, Snapshot)
        return origin, origin.snapshot

    @contextmanager
    def _members(self, column: Column) -> Iterator[tuple[Members, list[Any] | None]]:
        """The nodes and their values, once it is certain that their ids can be trusted. Ids must be pinned."""
        origin, snapshot = self._origin(column)
        stamp = self._access.stamp(write=True)
        guarded = origin.guards is not None and (origin.guards.dtype != object or None not in origin.guards.tolist())
        if not guarded and len(origin.handles) and snapshot.stamp != stamp:
            raise WriteRefusedError(
                "The database has changed since the graph was read, and Neo4j reuses the ids of deleted nodes. "
                "Nothing was written. Select with a key, a property that identifies each node."
            )
        origin, values = origin.take(np.argsort(origin.handles)), None  # The store is visited in order.
        if column.values is not None:
            by_name = dict(zip(column.nodes, column.values, strict=True))
            values = [by_name[name] for name in origin.names.tolist()]
        try:
            yield Members(origin.handles, snapshot.guard_property, origin.guards), values
        finally:
            if self.scope.key is None:
                with suppress(DatabaseError):
                    self._carry_forward(stamp)

    def _carry_forward(self, before: frozenset[str]) -> None:
        """Our own commits must not invalidate other results. No id is reused while ids are pinned, so a read
        that was current when the write began is current after it, if all its nodes are still there."""
        after = self._access.stamp(write=True)
        for snapshot in list(_live_snapshots) if after != before else ():
            if snapshot.stamp == before and count_present(self._access, snapshot.handles) == len(snapshot.handles):
                snapshot.stamp = after
