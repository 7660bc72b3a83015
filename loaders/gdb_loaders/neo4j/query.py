"""Read the edges that the user's own Cypher returns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gdb_loaders.neo4j.access import Access
from gdb_loaders.neo4j.bolt import RequestError
from gdb_loaders.neo4j.scope import Scope
from gdb_procedures.arrays import Array
from gdb_procedures.errors import InputError

_SHAPE = (
    "The query must return nodes as source and target, as in: MATCH (a)-[:KNOWS]->(b) RETURN a AS source, b AS target"
)
_VERSION_PREFIX = re.compile(r"\s*CYPHER(\s+(\d+|\w+\s*=\s*\w+))*\s", re.IGNORECASE)


def query_edges(access: Access, scope: Scope) -> Iterator[Array]:
    """Pages of shape (2, k) of node ids. A null end, which leaves the other an isolated node, is -1."""
    assert scope.query is not None
    if not {"source", "target"} <= set(read_only(access, scope.query, scope.parameters)):
        raise InputError(_SHAPE)
    prefix = match.group() if (match := _VERSION_PREFIX.match(scope.query)) else ""
    body = scope.query.removeprefix(prefix).rstrip().removesuffix(";")
    # Only a node can be matched as one, so this also refuses relationships and keys, whose ids would mislead.
    ends = ", ".join(
        f"CASE WHEN {end} IS NULL THEN -1 WHEN {end} IS :: NODE THEN id({end}) ELSE -2 END AS {end}"
        for end in ("source", "target")
    )
    rows = f"{prefix}CALL () {{\n{body}\n}} WITH {ends}"
    try:
        for page in access.pairs(rows, scope.parameters):
            if (page == -2).any():
                raise InputError(_SHAPE)
            yield page
    except RequestError as error:
        if "Type mismatch" in str(error):
            raise InputError(_SHAPE) from None
        raise


def read_only(access: Access, query: str, parameters: Mapping[str, Any]) -> Sequence[str]:
    """The columns of a user's query, unless it could write or names what is not there."""
    harmless, columns, notices = access.explain(query, parameters)
    if not harmless:
        raise InputError("The query is not read-only, so it was not run.")
    for code, text in notices:
        if code in ("01N50", "01N51"):  # An unknown label or relationship type.
            raise InputError(f"The query names what the database does not have: {text}")
    return columns
