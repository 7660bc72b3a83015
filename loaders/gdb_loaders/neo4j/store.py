"""Write-back: the store's operations as Cypher, and Bolt's transactions around them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from neo4j import Transaction

from gdb_loaders.neo4j.bolt import Bolt, TransactionTooLargeError
from gdb_loaders.neo4j.cypher import RESULT_LABEL, quote
from gdb_loaders.neo4j.lease import Lease, Run
from gdb_loaders.neo4j.scope import Scope
from gdb_loaders.records import Members, Record
from gdb_loaders.writeback import WritePlan, WriteSummary
from gdb_procedures.arrays import Array, Bools, Longs
from gdb_procedures.progress import Progress, Step

_BATCH = 50_000
_READ, _CLAIM = 20_000, 100_000


class CypherStore:
    def __init__(self, run: Run, scope: Scope, name: str) -> None:
        self._run, self._scope, self._name = run, scope, name
        self._value = f"n.{quote(name)}"

    def records(self) -> list[Record]:
        rows = self._run(f"MATCH (r:{RESULT_LABEL} {{property: $name}}) RETURN properties(r)", name=self._name)
        return [Record.from_properties(stored) for [stored] in rows]

    def save(self, record: Record) -> None:
        self._run(
            f"MERGE (r:{RESULT_LABEL} {{property: $record.property, selection: $record.selection}}) SET r = $record",
            record=record.to_properties(),
        )

    def delete(self, record: Record) -> None:
        query = f"MATCH (r:{RESULT_LABEL} {{property: $name, selection: $selection}}) DELETE r"
        self._run(query, name=record.property, selection=record.selection)

    def read(self, members: Members, *, selected: bool) -> tuple[Bools, Array]:
        present, values = np.zeros(len(members.handles), np.bool_), np.full(len(members.handles), None)
        query = (
            f"{self._same(members, selected)} WITH i, {self._value} AS value "
            "RETURN collect(CASE WHEN value IS NULL THEN 2 * i ELSE 2 * i + 1 END), collect(value)"
        )
        for start in range(0, len(present), _READ):
            [(codes, held)] = self._run(query, **_parameters(members.take(slice(start, start + _READ))))
            places, filled = np.divmod(np.array(codes, np.int64), 2)
            present[start + places] = True
            values[start + places[filled > 0]] = np.fromiter(held, object, len(held))
        return present, values

    def claim(self, members: Members, values: Array) -> Bools:
        pages = (slice(start, start + _CLAIM) for start in range(0, len(values), _CLAIM))
        return np.concatenate([np.zeros(0, np.bool_), *(self._claim(members.take(p), values[p]) for p in pages)])

    def _claim(self, members: Members, values: Array) -> Bools:
        flags = members.digests is None
        if flags and members.guards is None:  # Not indexing the lists is quicker.
            match = f"UNWIND $ids AS i MATCH (n) WHERE id(n) = i AND {self._scope.holds('n')}"
        else:
            match = self._same(members, True)
        [(done,)] = self._run(
            f"{match} AND {self._value} IS NULL "
            f"SET {self._value} = coalesce({self._value}, {'true' if flags else '$values[i]'}) "
            "WITH collect(id(n)) AS done RETURN CASE WHEN size(done) < size($ids) THEN done END",
            **_parameters(members),
            values=None if flags else values.tolist(),
        )
        return np.ones(len(values), np.bool_) if done is None else np.isin(members.handles, done)

    def replace(self, handles: Longs, values: Array, expected: Array | None) -> None:
        """Cypher locks a node before it evaluates a value that reads the same property, so no update is lost."""
        value = "$values[i]"
        if expected is not None:
            value = (
                f"CASE WHEN {self._value} IS NULL OR {self._value} = $expected[i] THEN {value} ELSE {self._value} END"
            )
        self._run(
            f"UNWIND range(0, size($ids) - 1) AS i MATCH (n) WHERE id(n) = $ids[i] SET {self._value} = {value}",
            ids=handles.tolist(),
            values=values.tolist(),
            expected=None if expected is None else expected.tolist(),
        )

    def _same(self, members: Members, selected: bool) -> str:
        """Clauses that bind `n` to each member that is still the same node, and `i` to its place."""
        same = ["id(n) = $ids[i]"]
        if members.guard_property is not None:
            # Wrapping the guard keeps the planner from seeking its index, which is slower than the id.
            same.append(f"coalesce(n.{quote(members.guard_property)} = $guards[i], $guards[i] IS NULL)")
        if selected:
            same.append(self._scope.holds("n"))
        return f"UNWIND range(0, size($ids) - 1) AS i MATCH (n) WHERE {' AND '.join(same)}"


def _parameters(members: Members) -> dict[str, Any]:
    return {"ids": members.handles.tolist(), "guards": None if members.guards is None else members.guards.tolist()}


def write_at_once(store: CypherStore, plan: Callable[..., WritePlan]) -> WritePlan:
    planned = plan(store, eager=True)
    for start in range(0, planned.changes, _BATCH):
        planned.apply(store, start, start + _BATCH)
    planned.finish(store)
    return planned


def commit(bolt: Bolt, scope: Scope, name: str, plan: Callable[..., WritePlan], progress: Progress) -> WriteSummary:
    """Plan and write in one transaction, or in batches under a lease if the server cannot hold that."""

    def store(transaction: Transaction) -> CypherStore:
        return CypherStore(lambda query, /, **parameters: transaction.run(query, parameters).values(), scope, name)

    progress(Step(f"Writing {name}"))
    with Lease(bolt, f"property {name}", progress) as lease:
        try:
            return lease.run(lambda transaction: write_at_once(store(transaction), plan), last=True).summary(
                lease.commits
            )
        except TransactionTooLargeError:
            pass
        planned = lease.run(lambda transaction: plan(store(transaction), eager=False))
        lease.run(lambda transaction: planned.begin(store(transaction)))
        lease.run_batches(
            f"Writing {name}",
            planned.changes,
            _BATCH,
            lambda transaction, *span: planned.apply(store(transaction), *span),
        )
        lease.run(lambda transaction: planned.finish(store(transaction)), last=True)
        return planned.summary(lease.commits)
