"""A named lock that lives in the database, so that it holds between machines."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

from neo4j import Transaction

from gdb_loaders.neo4j.access import Index
from gdb_loaders.neo4j.bolt import Bolt, RequestError, TransactionTooLargeError
from gdb_loaders.neo4j.cypher import LOCK_LABEL, quote
from gdb_loaders.neo4j.scope import node_indexes
from gdb_procedures.errors import DatabaseError, LockError
from gdb_procedures.progress import Progress, Step

#: Runs a query with keyword parameters in some transaction, and gives its rows.
Run = Callable[..., Sequence[Sequence[Any]]]
LEASE_SECONDS = 30
_WAIT_SECONDS = 600
_SMALLEST_BATCH = 50
#: `timestamp()` is when the statement began, which may be long ago.
_NOW = "datetime.realtime().epochMillis"
#: The first SET takes the node's write lock, so the test after it sees the last writer's commit.
_TAKE = (
    f"MERGE (l:{LOCK_LABEL} {{name: $name}}) SET l.expires = coalesce(l.expires, 0) "
    f"WITH l WHERE l.owner = $owner OR ($first AND l.expires < {_NOW}) "
    f"SET l.owner = $owner, l.expires = {_NOW} + $milliseconds RETURN count(*)"
)
_HELD = f"MATCH (l:{LOCK_LABEL} {{name: $name}}) WHERE l.expires >= {_NOW} RETURN count(*)"
_EXPIRY = f"MATCH (l:{LOCK_LABEL} {{name: $name}}) RETURN l.expires"
_RELEASE = f"MATCH (l:{LOCK_LABEL} {{name: $name}}) SET l.expires = l.expires WITH l WHERE l.owner = $owner DELETE l"


def require_unique(bolt: Bolt, label: str, name: str, constraint: str = "") -> None:
    """Create a uniqueness constraint, in a transaction of its own. Without one, MERGE races."""
    statement = f"CREATE CONSTRAINT {constraint} IF NOT EXISTS FOR (n:{quote(label)}) REQUIRE n.{quote(name)} IS UNIQUE"
    try:
        bolt.write(lambda transaction: transaction.run(statement).consume())
    except RequestError:
        if Index(label, name, True) not in node_indexes(bolt):  # Or another writer has just made it.
            raise


@contextmanager
def within_transaction(run: Run, name: str) -> Iterator[None]:
    """Take the lock for the rest of a transaction that cannot be retried. An error must roll it back.

    It waits by reading, as a failed attempt would keep the lock's node from its owner.
    """
    identity, deadline = {"name": name, "owner": uuid.uuid4().hex}, time.monotonic() + _WAIT_SECONDS
    while run(_HELD, name=name)[0][0] and time.monotonic() < deadline:
        time.sleep(0.1)
    if not run(_TAKE, **identity, first=True, milliseconds=0)[0][0]:
        raise LockError(f"Another writer holds {name}. Try again.")
    yield
    run(_RELEASE, **identity)


class _BusyError(Exception):
    """Another owner holds the lease."""


class Lease:
    """Runs transactions under a lock. Between them it is a node with an expiry, so a dead owner frees it.

    Work that fits one transaction creates and deletes the node within it, and leaves nothing behind.
    """

    def __init__(self, bolt: Bolt, name: str, progress: Progress, owner: str | None = None) -> None:
        self._bolt, self._progress = bolt, progress
        self._identity = {"name": name, "owner": owner or uuid.uuid4().hex}
        self._held = False
        self.commits = 0
        if Index(LOCK_LABEL, "name", True) not in node_indexes(bolt):
            require_unique(bolt, LOCK_LABEL, "name", "gdb_ext_lock")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._held:
            with suppress(DatabaseError):  # It will expire.
                self._bolt.write(lambda transaction: transaction.run(_RELEASE, self._identity).consume())

    def take_unless_in_use(self) -> bool:
        """Wait for a dead owner's lease to expire, but give up as soon as a living one renews it."""
        expiries: set[int] = set()
        while len(expiries) < 2:
            try:
                self._commit(lambda _: None, last=False)
            except _BusyError:
                expiries.update(expires for [expires] in self._bolt.read(_EXPIRY, name=self._identity["name"]))
                time.sleep(0.1)
            else:
                return True
        return False

    def renew(self) -> None:
        self.run(lambda _: None)

    def _commit[T](self, work: Callable[[Transaction], T], *, last: bool) -> T:
        def locked(transaction: Transaction) -> T:
            taken = transaction.run(_TAKE, self._identity, first=not self._held, milliseconds=int(LEASE_SECONDS * 1000))
            if not taken.value()[0]:
                raise _BusyError
            result = work(transaction)
            if last:
                transaction.run(_RELEASE, self._identity).consume()
            return result

        result = self._bolt.write(locked)
        self._held, self.commits = not last, self.commits + 1
        return result

    def run[T](self, work: Callable[[Transaction], T], *, last: bool = False) -> T:
        """Commit `work` under the lock, waiting for it the first time. The `last` transaction releases it."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                return self._commit(work, last=last)
            except _BusyError:
                if self._held:
                    raise LockError("This work stalled, and another writer took over its lock.") from None
                if time.monotonic() > deadline:
                    raise LockError(f"Another writer still holds {self._identity['name']}.") from None
                self._progress(Step("Waiting for another writer"))
                time.sleep(0.1)

    def run_batches(self, task: str, total: int, size: int, work: Callable[[Transaction, int, int], object]) -> None:
        """Commit `work` for each range of `total` items, in smaller ranges when the server lacks the memory."""
        done = 0
        while done < total:
            self._progress(Step(task, done, total))
            try:
                self.run(lambda transaction: work(transaction, done, done + size))  # noqa: B023
            except TransactionTooLargeError:
                if size <= _SMALLEST_BATCH:
                    raise
                size //= 2
            else:
                done += size
