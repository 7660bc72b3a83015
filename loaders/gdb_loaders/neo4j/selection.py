"""A part of a Neo4j database, named but not yet read."""

import json
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any
from weakref import WeakSet

import numpy as np

from gdb_loaders.memory import Wanted
from gdb_loaders.neo4j.access import Access
from gdb_loaders.neo4j.cypher import any_of
from gdb_loaders.neo4j.expand import LazyNeighbours
from gdb_loaders.neo4j.keys import Snapshot
from gdb_loaders.neo4j.load import load_graph
from gdb_loaders.neo4j.query import query_edges
from gdb_loaders.neo4j.scope import Scope, check_names, check_writable, guard_property, index_advice, sample_key
from gdb_loaders.neo4j.stream import count_present
from gdb_loaders.records import Members
from gdb_loaders.writeback import WritePlan, WriteSummary
from gdb_procedures.arrays import distinct
from gdb_procedures.densest.source import MemorySource, NeighbourSource
from gdb_procedures.errors import DatabaseError, InputError, WriteRefusedError
from gdb_procedures.graph import Graph
from gdb_procedures.ids import parse_ids
from gdb_procedures.progress import Progress, log, silent
from gdb_procedures.results import Column, MetricBasisResult, Origin, Result

#: The reads that some graph or result in this process still rests on.
_live_snapshots: WeakSet[Snapshot] = WeakSet()


class Selection:
    """Made by `Database.graph`. Every procedure accepts one, and reads what it needs at that time."""

    def __init__(self, access: Access, scope: Scope) -> None:
        self.access, self.scope = access, scope

    def __repr__(self) -> str:
        return f"Selection({self.scope.identity}, key={self.scope.key!r})"

    def load(
        self,
        *,
        properties: str | Sequence[str] = (),
        labels: str | Sequence[str] = (),
        weight: str | None = None,
        progress: Progress = silent,
    ) -> Graph:
        """Stream the selection into memory. Results on that graph can be passed to `write`.

        It keeps the given node `properties` and `labels`, for options such as `cost` and `candidate_labels`, and
        the relationships' `weight`.
        """
        properties, labels = ([names] if isinstance(names, str) else names for names in (properties, labels))
        return self.read(Wanted(properties, labels, weight=weight), progress)

    def read(self, wanted: Wanted, progress: Progress) -> Graph:
        weight = [wanted.weight] if wanted.weight and self.scope.query is None else []
        check_names(self.access, self.scope, [*wanted.properties, *weight], wanted.labels)
        graph = load_graph(self.access, self.scope, self._guard(), wanted, progress)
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
        return parse_ids(texts, sample_key(self.access, self.scope))

    def size(self) -> tuple[int, int]:
        """How many nodes and relationships are selected. Nothing is loaded, but a query is run."""
        scope = self.scope
        check_names(self.access, scope)
        if scope.query is None:
            patterns = (
                "(a) WHERE " + scope.holds("a"),
                f"(a{any_of(scope.labels)})-[{any_of(scope.types)}]->({any_of(scope.labels)})",
            )
            nodes, relationships = (self.access.read(f"MATCH {pattern} RETURN count(*)")[0][0] for pattern in patterns)
            return nodes, relationships
        seen, rows = np.array([-1]), 0
        for page in query_edges(self.access, scope):
            seen, rows = distinct(np.concatenate([seen, *page])), rows + int((page >= 0).all(0).sum())
        return len(seen) - 1, rows

    def database_size(self) -> tuple[int, int]:
        """How many nodes and relationships the whole database has, from its statistics."""
        [(nodes, relationships)] = self.access.read("RETURN COUNT { MATCH () }, COUNT { MATCH ()-[]->() }")
        return nodes, relationships

    def check_properties(self, names: Sequence[str], read: Sequence[str] = ()) -> None:
        """Refuse properties that can never be written, so that a caller can find out before solving."""
        check_writable(names, [self.scope.key, self._guard()] if names else [], read)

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
        facts = column.facts or ({"resolved": result.resolved} if isinstance(result, MetricBasisResult) else {})
        details = {
            "procedure": result.procedure,
            "options": json.dumps(result.options, ensure_ascii=False, default=str),
            "key": self.scope.key,
            "values": values,
            "facts": json.dumps(facts, ensure_ascii=False, default=str) if facts else None,
            "optimal": result.optimal,
            "writtenAt": datetime.now(UTC),
        }
        with self.access.ids_pinned(write=True), self._members(column) as (members, ordered, current):
            plan = partial(
                WritePlan,
                name=property,
                selection=self.scope.identity,
                members=members,
                values=ordered,
                details=details,
                overwrite=overwrite,
                current=current,
            )
            return replace(self.access.commit(self.scope, property, plan, progress), facts=dict(column.facts))

    def _ids_were_pinned(self) -> bool:
        return False

    def _guard(self) -> str | None:
        return self.scope.key or guard_property(self.scope, self.access.indexes())

    @cached_property
    def local_schema(self) -> tuple[str | None, bool]:
        """The guard, and whether a constraint keeps the key unique. Local queries are too quick to ask each time."""
        check_names(self.access, self.scope)
        indexes, key = self.access.indexes(), self.scope.key
        for advice in index_advice(self.scope, indexes):
            log.warning("%s", advice)
        unique = len(self.scope.labels) == 1 and (self.scope.labels[0], key, True) in indexes
        return guard_property(self.scope, indexes), unique

    def _lazy(self) -> LazyNeighbours:
        source = LazyNeighbours(self.access, self.scope, *self.local_schema)
        _live_snapshots.add(source.snapshot)
        return source

    def _origin(self, column: Column) -> tuple[Origin, Snapshot]:
        """Where some nodes live. Those of a result from elsewhere, such as a file, are found by name."""
        origin, here = column.origin, (self.access.store_id, self.scope.identity)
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
    def _members(self, column: Column) -> Iterator[tuple[Members, list[Any] | None, bool]]:
        """The nodes, their values, and whether nothing was committed since they were read. Ids must be pinned."""
        origin, snapshot = self._origin(column)
        stamp = self.access.stamp(write=True)
        guarded = origin.guards is not None and (origin.guards.dtype != object or None not in origin.guards.tolist())
        if not guarded and len(origin.handles) and snapshot.stamp != stamp and not self._ids_were_pinned():
            raise WriteRefusedError(
                "The database has changed since the graph was read, and Neo4j reuses the ids of deleted nodes. "
                "Nothing was written. Select with a key, a property that identifies each node."
            )
        origin, values = origin.take(np.argsort(origin.handles)), None  # The store is visited in order.
        if column.values is not None:
            by_name = dict(zip(column.nodes, column.values, strict=True))
            values = [by_name[name] for name in origin.names.tolist()]
        try:
            yield Members(origin.handles, snapshot.guard_property, origin.guards), values, snapshot.stamp == stamp
        finally:
            if self.scope.key is None:
                with suppress(DatabaseError):
                    self._carry_forward(stamp)

    def _carry_forward(self, before: frozenset[str]) -> None:
        """Our own commits must not invalidate other results. No id is reused while ids are pinned, so a read
        that was current when the write began is current after it, if all its nodes are still there."""
        after = self.access.stamp(write=True)
        for snapshot in list(_live_snapshots) if after != before else ():
            if snapshot.stamp == before and count_present(self.access, snapshot.handles) == len(snapshot.handles):
                snapshot.stamp = after


class PinnedSelection(Selection):
    """A selection that needs no key, however busy the database: an idle transaction keeps ids from being reused."""

    def __init__(self, selection: Selection, pin: Callable[[], object]) -> None:
        super().__init__(selection.access, selection.scope)
        self._pin = pin

    def _ids_were_pinned(self) -> bool:
        self._pin()
        return True
