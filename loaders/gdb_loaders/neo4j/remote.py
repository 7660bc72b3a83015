"""`Access` over Bolt, where everything is a Cypher query."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from gdb_loaders.neo4j import store, stream
from gdb_loaders.neo4j.access import Explanation, Field
from gdb_loaders.neo4j.bolt import Bolt
from gdb_loaders.neo4j.cypher import any_of
from gdb_loaders.neo4j.scope import Scope, node_indexes
from gdb_procedures.arrays import Array, Longs
from gdb_procedures.errors import GraphChangedError
from gdb_procedures.progress import Progress, Step


def around_query(scope: Scope, fields: Sequence[Field]) -> str:
    around = f"MATCH (n)-[{any_of(scope.types)}]-(m) WHERE {scope.holds('m')} RETURN id(m) LIMIT $limit"
    values = ", ".join(field.of("n") for field in fields)
    return f"UNWIND $ids AS i MATCH (n) WHERE id(n) = i RETURN i, [{values}], COLLECT {{ {around} }}"


class BoltAccess(Bolt):
    indexes = node_indexes
    nodes = stream.node_handles
    columns = stream.node_columns
    pairs = stream.query_pages
    commit = store.commit

    def names(self) -> Sequence[Sequence[str]]:
        [known] = self.read(
            "RETURN COLLECT { CALL db.labels() YIELD label RETURN label }, "
            "COLLECT { CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType }, "
            "COLLECT { CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey }"
        )
        return known

    def explain(self, query: str, parameters: Mapping[str, Any]) -> Explanation:
        with self.session(quiet=False) as session:
            plan = session.run(f"EXPLAIN {query}", dict(parameters))
            columns, summary = plan.keys(), plan.consume()
        notices = [(status.gql_status, status.status_description) for status in summary.gql_status_objects]
        return Explanation(summary.query_type == "r", columns, notices)

    def edges(self, scope: Scope, handles: Longs, progress: Progress) -> Iterator[Array]:
        pages = stream.EdgeStream(self, scope, handles)
        for page in pages:
            yield page
            progress(Step("Reading relationships", pages.nodes_started, len(handles)))

    def around(
        self, scope: Scope, handles: Longs, fields: Sequence[Field], limit: int
    ) -> tuple[list[list[Any]], Longs, Longs]:
        ids = handles.tolist()
        rows = {handle: rest for handle, *rest in self.read(around_query(scope, fields), ids=ids, limit=limit)}
        if len(rows) < len(ids):
            raise GraphChangedError
        values, lists = zip(*map(rows.__getitem__, ids), strict=True)
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        heads = np.fromiter(chain.from_iterable(lists), np.int64, lengths.sum())
        return list(map(list, zip(*values, strict=True))), lengths, heads
