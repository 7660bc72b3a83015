"""Read the edges that the user's own Cypher returns."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from gdb_loaders.neo4j.bolt import Bolt, RequestError, TransactionTooLargeError
from gdb_loaders.neo4j.scope import Scope
from gdb_procedures.arrays import Array
from gdb_procedures.errors import InputError

#: Cypher cannot group a stream into pages without holding it. Up to this many rows are held on the server and
#: sent in pages; a longer result is read again row by row, which is slower but takes no memory there.
HELD_ROWS = 2_000_000
_PAGE_ROWS = 50_000
_SHAPE = (
    "The query must return nodes as source and target, as in: MATCH (a)-[:KNOWS]->(b) RETURN a AS source, b AS target"
)
_VERSION_PREFIX = re.compile(r"\s*CYPHER(\s+(\d+|\w+\s*=\s*\w+))*\s", re.IGNORECASE)


def query_edges(bolt: Bolt, scope: Scope) -> Iterator[Array]:
    """Pages of shape (2, k) of node ids. A null end, which leaves the other an isolated node, is -1."""
    assert scope.query is not None
    _check(bolt, scope)
    prefix = match.group() if (match := _VERSION_PREFIX.match(scope.query)) else ""
    body = scope.query.removeprefix(prefix).rstrip().removesuffix(";")
    # Only a node can be matched as one, so this also refuses relationships and keys, whose ids would mislead.
    ends = ", ".join(
        f"CASE WHEN {end} IS NULL THEN -1 WHEN {end} IS :: NODE THEN id({end}) ELSE -2 END AS {end}"
        for end in ("source", "target")
    )
    rows = f"{prefix}CALL () {{\n{body}\n}} WITH {ends}"
    try:
        for page in _pages(bolt, rows, dict(scope.parameters)):
            if (page == -2).any():
                raise InputError(_SHAPE)
            yield page
    except RequestError as error:
        if "Type mismatch" in str(error):
            raise InputError(_SHAPE) from None
        raise


def _check(bolt: Bolt, scope: Scope) -> None:
    """Plan the query without running it."""
    with bolt.session(quiet=False) as session:
        plan = session.run(f"EXPLAIN {scope.query}", dict(scope.parameters))
        columns, summary = plan.keys(), plan.consume()
    if summary.query_type != "r":
        raise InputError("The query is not read-only, so it was not run.")
    if not {"source", "target"} <= set(columns):
        raise InputError(_SHAPE)
    for status in summary.gql_status_objects:
        if status.gql_status in ("01N50", "01N51"):  # An unknown label or relationship type.
            raise InputError(f"The query names what the database does not have: {status.status_description}")


def _pages(bolt: Bolt, rows: str, parameters: dict[str, object]) -> Iterator[Array]:
    held = (
        f"{rows} LIMIT {HELD_ROWS + 1} WITH collect(source) AS sources, collect(target) AS targets "
        f"UNWIND CASE WHEN size(sources) <= {HELD_ROWS} THEN range(0, size(sources), {_PAGE_ROWS}) END AS i "
        f"RETURN sources[i..i + {_PAGE_ROWS}], targets[i..i + {_PAGE_ROWS}]"
    )
    try:
        with bolt.session(fetch_size=4) as session:
            pages = [np.array(record, np.int64) for record in session.run(held, parameters)]
    except TransactionTooLargeError:
        pages = []
    if pages:
        yield from pages
        return
    with bolt.session(fetch_size=_PAGE_ROWS) as session:
        records = iter(session.run(f"{rows} RETURN source, target", parameters))
        while page := [record.values() for record in islice(records, _PAGE_ROWS)]:
            yield np.array(page, np.int64).T
