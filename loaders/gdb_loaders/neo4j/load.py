"""Load a whole selection into a `Graph`."""

import mmap
from dataclasses import replace
from functools import partial

import numpy as np

from gdb_loaders.memory import Wanted
from gdb_loaders.neo4j.access import Access, Field
from gdb_loaders.neo4j.keys import Snapshot, checked_keys, guard_array
from gdb_loaders.neo4j.query import query_edges, query_terms, weighted_edges
from gdb_loaders.neo4j.scope import Scope
from gdb_procedures.arrays import Array, Numbering, distinct
from gdb_procedures.graph import EdgeData, Graph
from gdb_procedures.progress import Progress, Step
from gdb_procedures.results import Origin


def _numbered(numbering: Numbering, handles: Array) -> Array:
    """The edges between known nodes. Unlike the allocator's, mapped memory returns to the system when dropped."""
    ends = numbering.of(handles)
    ends = ends[:, (ends >= 0).all(0)]
    page = np.frombuffer(mmap.mmap(-1, 4 * ends.size + 1), np.int32, ends.size).reshape(ends.shape)
    page[:] = ends
    return page


def load_graph(access: Access, scope: Scope, guard: str | None, wanted: Wanted, progress: Progress) -> Graph:
    """Reads see no snapshot, so a node may vanish and an edge may lead to a new one; both are left out."""
    pages: list[Array] = []
    properties, labels, weighted = [*wanted.properties, *wanted.optional], wanted.labels, None
    with access.ids_pinned():
        stamp = access.stamp()
        if wanted.weight is not None:
            weighted = weighted_edges(access, scope, wanted.weight)
            pages.append(weighted.ends)
        if scope.query is None:
            handles = access.nodes(scope)
        else:
            rows = 0
            for page in () if weighted else query_edges(access, scope):
                pages.append(page)
                rows += page.shape[1]
                progress(Step("Reading the query's rows", rows))
            handles = distinct(np.concatenate([[-1], *map(distinct, pages)]))[1:]
        kept = [*properties, *([] if guard in (None, scope.key) else [guard or ""])]
        fields = [scope.name_field, *(Field("label", name) for name in labels), *(Field("property", p) for p in kept)]
        handles, (names, *columns) = access.columns(scope, handles, fields, progress)
        ids, numbering = checked_keys(scope, names), Numbering(handles)
        numbered = partial(_numbered, numbering)
        del names

        pages = list(map(numbered, (pages.pop() for _ in range(len(pages)))))
        if weighted:
            inside = (numbering.of(weighted.ends) >= 0).all(0)
            weighted = EdgeData(pages[0], {name: values[inside] for name, values in weighted.columns.items()})
        elif scope.query is None:
            pages += map(numbered, access.edges(scope, handles, progress))
        answers = {query: query_terms(access, query, numbering, ids) for query in wanted.queries}
    del numbered, numbering
    snapshot = Snapshot(access.store_id, scope.identity, guard, stamp, handles)
    guard_values = None if guard is None else ids if guard == scope.key else guard_array(columns[-1])
    graph = Graph.from_pages(
        ids,
        pages,
        Origin(snapshot, ids, handles, guard_values),
        {name: np.fromiter(column, object) for name, column in zip(properties, columns[len(labels) :], strict=False)},
        {name: np.array(column, np.bool_) for name, column in zip(labels, columns, strict=False)},
        weighted,
    )
    return replace(graph, answers=answers)
