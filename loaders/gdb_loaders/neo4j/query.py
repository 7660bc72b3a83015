"""Read what the user's own Cypher returns: edges, their weights, and terms."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np

from gdb_loaders.neo4j.access import Access
from gdb_loaders.neo4j.bolt import RequestError, TransactionTooLargeError
from gdb_loaders.neo4j.cypher import any_of, quote
from gdb_loaders.neo4j.scope import Scope
from gdb_procedures.arrays import Array, Numbering
from gdb_procedures.errors import InputError
from gdb_procedures.graph import TERM_COLUMNS, EdgeData

_SHAPE = (
    "The query must return nodes as source and target, as in: MATCH (a)-[:KNOWS]->(b) RETURN a AS source, b AS target"
)
_TERMS_SHAPE = (
    "A query for terms must return nodes, none of them null, as nodes. It may also return coefficient, without and "
    "group, as in: MATCH (a)-[r:CLASHES]->(b) RETURN [a, b] AS nodes, r.cost AS coefficient"
)
_VERSION_PREFIX = re.compile(r"\s*CYPHER(\s+(\d+|\w+\s*=\s*\w+))*\s", re.IGNORECASE)


def query_edges(access: Access, scope: Scope) -> Iterator[Array]:
    """Pages of shape (2, k) of node ids. A null end, which leaves the other an isolated node, is -1."""
    with _shaped(_SHAPE):
        yield from map(_only_nodes, access.pairs(_edge_rows(access, scope), scope.parameters))


def weighted_edges(access: Access, scope: Scope, weight: str) -> EdgeData:
    """The ids of each relationship's ends, with a property of it; or those of a query's rows, with a column."""
    if scope.query is None:
        ends = any_of(scope.labels)
        rows = f"MATCH (a{ends})-[r{any_of(scope.types)}]->(b{ends}) "
        rows += f"WITH id(a) AS source, id(b) AS target, r.{quote(weight)} AS weight"
    else:
        rows = f"{_edge_rows(access, scope, weight)}, {quote(weight)} AS weight"
    with _shaped(_SHAPE):
        *both, values = _columns(access, rows, ("source", "target", "weight"), scope.parameters)
    return EdgeData(_only_nodes(np.array(both, np.int64)), {weight: np.fromiter(values, object, len(values))})


def query_terms(access: Access, query: str, numbering: Numbering, ids: Array) -> dict[str, list[Any]]:
    """The columns of a user's query for terms, with each node as its id in the selection."""
    returned = read_only(access, query, {})
    if "nodes" not in returned or not set(returned) <= set(TERM_COLUMNS):
        raise InputError(_TERMS_SHAPE)
    sides = [name for name in TERM_COLUMNS[:2] if name in returned]
    cells = {name: name for name in returned} | {name: f"[n IN [] + {name} | {_handle('n')}]" for name in sides}
    if "group" in cells:
        # The list hides the column's type from the planner, which would refuse elementId on a property.
        cells["group"] = "CASE WHEN group IS :: NODE THEN elementId([group, 0][0]) ELSE group END"
    rows = f"{_subquery(query)} WITH {', '.join(f'{cell} AS {name}' for name, cell in cells.items())}"
    with _shaped(_TERMS_SHAPE):
        columns = dict(zip(cells, _columns(access, rows, list(cells), {}), strict=True))
    for side in sides:
        lists = [[-1] if cell is None else cell for cell in columns[side]]
        handles = np.fromiter(chain.from_iterable(lists), np.int64)
        if (handles < 0).any():
            raise InputError(_TERMS_SHAPE)
        if (outside := int(((numbers := numbering.of(handles)) < 0).sum())) > 0:
            raise InputError(f"A query for terms returned {outside:,} nodes that are not in the selection.")
        names = iter(ids[numbers].tolist())
        columns[side] = [list(islice(names, len(cell))) for cell in lists]
    return columns


def _subquery(query: str) -> str:
    prefix = match.group() if (match := _VERSION_PREFIX.match(query)) else ""
    return f"{prefix}CALL () {{\n{query.removeprefix(prefix).rstrip().removesuffix(';')}\n}}"


def _handle(node: str) -> str:
    """Only a node can be matched as one, so this also refuses relationships and keys, whose ids would mislead."""
    return f"CASE WHEN {node} IS NULL THEN -1 WHEN {node} IS :: NODE THEN id({node}) ELSE -2 END"


def _edge_rows(access: Access, scope: Scope, weight: str | None = None) -> str:
    assert scope.query is not None
    returned = read_only(access, scope.query, scope.parameters)
    if not {"source", "target"} <= set(returned):
        raise InputError(_SHAPE)
    if weight not in (None, *returned):
        raise InputError(f"The query must return the weight as a column named {weight!r}.")
    return f"{_subquery(scope.query)} WITH {_handle('source')} AS source, {_handle('target')} AS target"


def _only_nodes(page: Array) -> Array:
    if (page == -2).any():
        raise InputError(_SHAPE)
    return page


@contextmanager
def _shaped(shape: str) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        if "Type mismatch" in str(error):
            raise InputError(shape) from None
        raise


def _columns(access: Access, rows: str, names: Sequence[str], parameters: Mapping[str, Any]) -> list[list[Any]]:
    """In one record, which is many times as fast as a record for each row, unless the server cannot hold that."""
    try:
        [[found]] = access.read(f"{rows} RETURN collect([{', '.join(names)}])", **parameters)
    except TransactionTooLargeError:
        found = access.read(f"{rows} RETURN {', '.join(names)}", **parameters)
    return [[row[i] for row in found] for i in range(len(names))]


def read_only(access: Access, query: str, parameters: Mapping[str, Any]) -> Sequence[str]:
    """The columns of a user's query, unless it could write or names what is not there."""
    harmless, columns, notices = access.explain(query, parameters)
    if not harmless:
        raise InputError("The query is not read-only, so it was not run.")
    for code, text in notices:
        if code in ("01N50", "01N51"):  # An unknown label or relationship type.
            raise InputError(f"The query names what the database does not have: {text}")
    return columns
