"""The database as the caller's transaction sees it. The other half is Operations.java."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from gdb_ext.plugin.frames import Channel
from gdb_loaders.neo4j.access import Explanation, Field, Index
from gdb_loaders.neo4j.cypher import OWN_LABELS, RESULT_LABEL
from gdb_loaders.neo4j.lease import within_transaction
from gdb_loaders.neo4j.scope import Scope
from gdb_loaders.neo4j.store import CypherStore, write_at_once
from gdb_loaders.records import Record
from gdb_loaders.writeback import WritePlan, WriteSummary
from gdb_procedures.arrays import Array, Longs, distinct
from gdb_procedures.errors import GraphChangedError, InputError
from gdb_procedures.progress import Progress, silent

_PAGE_NODES = 50_000
#: Reading every relationship in store order costs about this share of visiting every node's own.
_SCAN_SHARE = 0.25


class CallerAccess:
    """An `Access` for one call. Neo4j reuses no id while the caller's transaction is open."""

    store_id = "caller"

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def read(self, query: str, /, **parameters: Any) -> Sequence[Sequence[Any]]:
        return self._channel.ask("execute", query, parameters)  # type: ignore[no-any-return]

    def stamp(self, *, write: bool = False) -> frozenset[str]:
        return frozenset()

    def ids_pinned(self, *, write: bool = False) -> AbstractContextManager[None]:
        return nullcontext()

    def names(self) -> Sequence[Sequence[str]]:
        return self._channel.ask("names")  # type: ignore[no-any-return]

    def indexes(self) -> list[Index]:
        """The unique ones, which are all that a result depends on."""
        unique = self._channel.ask("unique")
        return [Index(label, names[0], True) for label, names in unique if len(names) == 1]

    def explain(self, query: str, parameters: Mapping[str, Any]) -> Explanation:
        return Explanation(*self._channel.ask("explain", query, parameters))

    def pairs(self, rows: str, parameters: Mapping[str, Any]) -> Iterator[Array]:
        return self._pairs("pairs", f"{rows} RETURN source, target", parameters)

    def nodes(self, scope: Scope) -> Longs:
        def labelled(labels: Sequence[str | None]) -> Longs:
            return distinct(np.concatenate([page for each in labels for page in self._channel.pages("nodes", each)]))

        return labelled(scope.labels) if scope.labels else np.setdiff1d(labelled([None]), labelled(OWN_LABELS), True)

    def columns(
        self, scope: Scope, handles: Longs, fields: Sequence[Field], progress: Progress
    ) -> tuple[Longs, list[list[Any]]]:
        found = [handles[:0]]
        columns: list[list[Any]] = [[] for _ in fields]
        for start in range(0, len(handles), _PAGE_NODES):
            present, parts = self._channel.ask("columns", handles[start : start + _PAGE_NODES], fields)
            found.append(present)
            for column, part in zip(columns, parts, strict=True):
                column += part
        return np.concatenate(found), columns

    def names_of(self, scope: Scope, handles: list[int]) -> dict[int, Any]:
        """The user's ids of nodes that the query gave."""
        found, [names] = self.columns(scope, np.array(handles, np.int64), [scope.name_field], silent)
        if len(found) < len(handles):
            raise InputError("One of the given nodes has been deleted.")
        if None in names:
            raise InputError(f"One of the given nodes has no {scope.key!r}.")
        return dict(zip(handles, names, strict=True))

    def edges(self, scope: Scope, handles: Longs, progress: Progress) -> Iterator[Array]:
        [[everything]] = self.read("MATCH ()-[r]->() RETURN count(r)")
        own = sum(self.read(query)[0][0] for query in scope.degree_counts())
        if own >= _SCAN_SHARE * everything:
            only = self.names()[1]
            yield from self._pairs("scan", () if set(only) <= set(scope.types) else scope.types)
            return
        for start in range(0, len(handles), _PAGE_NODES):
            yield from self._pairs("expand", handles[start : start + _PAGE_NODES], scope.types)

    def around(
        self, scope: Scope, handles: Longs, fields: Sequence[Field], limit: int
    ) -> tuple[list[list[Any]], Longs, Longs]:
        lengths, heads = self._channel.ask(
            "around", handles, scope.types, scope.labels or OWN_LABELS, bool(scope.labels), limit
        )
        found, columns = self.columns(scope, handles, fields, silent)
        if min(len(lengths), len(found)) < len(handles):
            raise GraphChangedError
        return columns, lengths, heads

    def commit(self, scope: Scope, name: str, plan: Callable[..., WritePlan], progress: Progress) -> WriteSummary:
        with within_transaction(self.read, f"property {name}"):
            return write_at_once(_CallerStore(self, scope, name), plan).summary(1)

    def _pairs(self, *request: Any) -> Iterator[Array]:
        return (page.reshape(-1, 2).T for page in self._channel.pages(*request))


class _CallerStore(CypherStore):
    def __init__(self, access: CallerAccess, scope: Scope, name: str) -> None:
        super().__init__(access.read, scope, name)
        self._access = access

    def records(self) -> list[Record]:
        """Not through Cypher. Its cursor would keep the large buffer that a record needs, and Neo4j goes through all
        of that buffer for each list of numbers that it reads later in the transaction."""
        query = f"MATCH (r:{RESULT_LABEL} {{property: $name}}) RETURN id(r), keys(r)"
        found = []
        for handle, keys in self._run(query, name=self._name):
            fields = [Field("property", key) for key in keys]
            columns = self._access.columns(self._scope, np.array([handle]), fields, silent)[1]
            found.append(Record.from_properties({key: value for key, [value] in zip(keys, columns, strict=True)}))
        return found
