"""Put a graph into Neo4j, adding only what is not there yet."""

from dataclasses import dataclass

import numpy as np
from neo4j import Transaction

from gdb_loaders.neo4j.cypher import quote
from gdb_loaders.neo4j.lease import Lease, require_unique
from gdb_loaders.neo4j.remote import BoltAccess
from gdb_loaders.neo4j.scope import Scope, node_indexes, sample_key
from gdb_loaders.neo4j.stream import EdgeStream
from gdb_procedures.arrays import Array, Longs, Numbering, distinct
from gdb_procedures.errors import DatabaseError, InputError, listed
from gdb_procedures.graph import EdgeList
from gdb_procedures.progress import Progress

_BATCH = 25_000


@dataclass(frozen=True)
class ImportSummary:
    nodes: int
    nodes_created: int
    relationships: int
    relationships_created: int
    #: Rows of the input that repeated an earlier one, direction included.
    repeated_rows: int


def import_edges(
    bolt: BoltAccess, edges: EdgeList, label: str, kind: str, key: str, progress: Progress
) -> ImportSummary:
    """Nodes are matched by key, and relationships by their ends and direction. A rerun completes a broken run."""
    scope = Scope((label,), (kind,), key)
    keys = _keys(bolt, scope, edges.ids)
    if not any(index[:2] == (label, key) for index in node_indexes(bolt)):
        require_unique(bolt, label, key)
    handles = np.empty(len(keys), np.int64)
    created: dict[tuple[str, int], int] = {}  # By batch, as a transaction may run twice.

    def merge_nodes(transaction: Transaction, start: int, stop: int) -> None:
        batch = keys[start:stop]
        reply = transaction.run(
            f"UNWIND range(0, size($keys) - 1) AS i MERGE (n:{quote(label)} {{{quote(key)}: $keys[i]}}) "
            "RETURN collect(i), collect(id(n))",
            keys=batch,
        )
        [(places, ids)] = reply.values()
        if len(ids) > len(batch):
            repeated = [batch[i] for i in np.flatnonzero(np.bincount(places) > 1)]
            raise InputError(f"The key {key!r} is not unique: more than one {label} node has {listed(repeated)}.")
        handles[start + np.array(places)] = ids
        created["nodes", start] = reply.consume().counters.nodes_created

    def create_relationships(transaction: Transaction, start: int, stop: int) -> None:
        batch = missing[start:stop]
        reply = transaction.run(
            "UNWIND range(0, size($tails) - 1) AS i MATCH (a) WHERE id(a) = $tails[i] "
            f"MATCH (b) WHERE id(b) = $heads[i] CREATE (a)-[:{quote(kind)}]->(b)",
            tails=handles[batch >> 32].tolist(),
            heads=handles[batch & 0xFFFFFFFF].tolist(),
        )
        if reply.consume().counters.relationships_created < len(batch):
            raise DatabaseError("Nodes were deleted during the import. Run it again to complete it.")

    with Lease(bolt, f"import {label}", progress) as lease, bolt.ids_pinned(write=True):
        lease.run_batches("Importing nodes", len(keys), _BATCH, merge_nodes)
        wanted = distinct(edges.ends[0].astype(np.int64) << 32 | edges.ends[1])
        missing = wanted[~_present(bolt, scope, handles, wanted, lease)]
        lease.run_batches("Importing relationships", len(missing), _BATCH, create_relationships)
    return ImportSummary(len(keys), sum(created.values()), len(wanted), len(missing), edges.ends.shape[1] - len(wanted))


def _keys(bolt: BoltAccess, scope: Scope, ids: Array) -> list[object]:
    """The ids in the type that the label's keys have already, so that 7 and "7" never become two nodes."""
    keys: list[object] = ids.tolist()
    if odd := [key for key in keys if not (isinstance(key, str) or (type(key) is int and -(2**63) <= key < 2**63))]:
        raise InputError(f"Neo4j keys must be text or 64-bit integers, not {listed(odd)}.")
    sample = sample_key(bolt, scope)
    if sample is None or not keys or type(sample) in set(map(type, keys)):
        return keys
    if isinstance(sample, str):
        return [str(key) for key in keys]
    if ids.dtype == object:
        raise InputError(
            f"{scope.labels[0]} nodes have numbers as {scope.key!r}, but these ids are text: {listed(keys)}."
        )
    return keys


def _present(bolt: BoltAccess, scope: Scope, handles: Longs, wanted: Longs, lease: Lease) -> Array:
    """Which of the sorted, packed pairs are relationships already. One scan is far cheaper than a MERGE each."""
    present, nodes = np.zeros(len(wanted), np.bool_), Numbering(handles)
    for page in EdgeStream(bolt, scope, np.sort(handles)) if len(wanted) else ():
        lease.renew()
        tails, heads = nodes.of(page)
        pairs = (tails << 32 | heads)[heads >= 0]
        places = np.minimum(np.searchsorted(wanted, pairs), len(wanted) - 1)
        present[places[wanted[places] == pairs]] = True
    return present
