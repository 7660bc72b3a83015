"""Write-back over Bolt: the store's operations as Cypher, and the transactions around them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from neo4j import Transaction

from gdb_loaders.neo4j.bolt import Bolt, TransactionTooLargeError
from gdb_loaders.neo4j.cypher import RESULT_LABEL, quote
from gdb_loaders.neo4j.lease import Lease
from gdb_loaders.neo4j.scope import Scope
from gdb_loaders.records import Members, Record
from gdb_loaders.writeback import State, Store, WritePlan, WriteSummary
from gdb_procedures.arrays import Bytes, Longs
from gdb_procedures.progress import Progress, Step

_BATCH = 50_000
_INSPECTED = 20_000


def inspect_query(scope: Scope, name: str, guard: str | None, *, selected: bool) -> str:
    """For each id in turn, a `State` in the low bits; only nodes that are still the same are listed."""
    # Wrapping the guard keeps the planner from seeking its index, which is slower than the id.
    same = ["id(n) = $ids[i]"]
    same += [] if guard is None else [f"coalesce(n.{quote(guard)} = $guards[i], $guards[i] IS NULL)"]
    same += [scope.holds("n")] if selected else []
    state = (
        f"CASE n.{quote(name)} = true WHEN true THEN {State.FLAG} WHEN false THEN {State.OTHER} ELSE {State.EMPTY} END"
    )
    return f"UNWIND range(0, size($ids) - 1) AS i MATCH (n) WHERE {' AND '.join(same)} RETURN collect(4 * i + {state})"


class BoltStore:
    def __init__(self, transaction: Transaction, scope: Scope, name: str) -> None:
        self._run, self._scope, self._name = transaction.run, scope, name
        self._value = f"n.{quote(name)}"

    def records(self) -> list[Record]:
        rows = self._run(f"MATCH (r:{RESULT_LABEL} {{property: $name}}) RETURN properties(r)", name=self._name)
        return [Record.from_properties(stored) for stored in rows.value()]

    def save(self, record: Record) -> None:
        self._run(
            f"MERGE (r:{RESULT_LABEL} {{property: $record.property, selection: $record.selection}}) SET r = $record",
            record=record.to_properties(),
        ).consume()

    def inspect(self, members: Members, *, selected: bool) -> Bytes:
        query = inspect_query(self._scope, self._name, members.guard_property, selected=selected)
        states = np.full(len(members.handles), State.GONE, np.uint8)
        for start in range(0, len(states), _INSPECTED):
            handles, _, guards = members.take(slice(start, start + _INSPECTED))
            reply = self._run(query, ids=handles.tolist(), guards=[] if guards is None else guards.tolist())
            found = np.array(reply.value()[0], np.int64)
            states[start + found // 4] = found % 4
        return states

    def flag(self, handles: Longs, *, overwrite: bool) -> None:
        self._set(handles, "true" if overwrite else f"coalesce({self._value}, true)")

    def unflag(self, handles: Longs) -> None:
        self._set(handles, f"nullIf({self._value}, true)")

    def _set(self, handles: Longs, value: str) -> None:
        """Cypher locks a node before it evaluates a value that reads the same property, so no update is lost."""
        query = f"UNWIND $ids AS i MATCH (n) WHERE id(n) = i SET {self._value} = {value}"
        self._run(query, ids=handles.tolist()).consume()


def commit(bolt: Bolt, scope: Scope, name: str, plan: Callable[[Store], WritePlan], progress: Progress) -> WriteSummary:
    """Plan and write in one transaction, or in batches under a lease if the server cannot hold that."""
    store = partial(BoltStore, scope=scope, name=name)

    def at_once(transaction: Transaction) -> WritePlan:
        planned = plan(store(transaction))
        planned.apply(store(transaction), 0, planned.changes)
        planned.finish(store(transaction))
        return planned

    progress(Step(f"Writing {name}"))
    with Lease(bolt, f"property {name}", progress) as lease:
        try:
            return lease.run(at_once, last=True).summary(lease.commits)
        except TransactionTooLargeError:
            pass
        planned = lease.run(lambda transaction: plan(store(transaction)))
        lease.run(lambda transaction: planned.begin(store(transaction)))
        lease.run_batches(
            f"Writing {name}",
            planned.changes,
            _BATCH,
            lambda transaction, *span: planned.apply(store(transaction), *span),
        )
        lease.run(lambda transaction: planned.finish(store(transaction)), last=True)
        return planned.summary(lease.commits)
