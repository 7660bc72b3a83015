"""Sessions and transactions on one database, with the driver's errors put into plain words."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from gdb_loaders.neo4j.settings import Settings
from gdb_procedures.errors import DatabaseError, InputError

_CONNECT_SECONDS = 5
#: A connection that has been idle this long, as during a solve, is tested before it is used.
_IDLE_SECONDS = 2
#: A lost connection is retried briefly, so that a dead server is reported at once. A lost race is retried longer.
_CONNECTION_ATTEMPTS, _RACE_ATTEMPTS = 3, 12


class RequestError(DatabaseError):
    """The server refused or failed a request."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class TransactionTooLargeError(RequestError):
    """A transaction passed the server's memory limit. The driver would call that transient, and repeat it."""


class ConnectionLostError(DatabaseError):
    """The server is unreachable."""


def open_driver(uri: str, auth: Any) -> neo4j.Driver:
    if "@" in uri:
        raise InputError("Give the user name and password apart from the URI.")
    try:
        if not urlsplit(uri).hostname:
            raise ValueError("it has no host")
        return neo4j.GraphDatabase.driver(
            uri,
            auth=auth,
            connection_timeout=_CONNECT_SECONDS,
            connection_acquisition_timeout=2 * _CONNECT_SECONDS,
            liveness_check_timeout=_IDLE_SECONDS,
            telemetry_disabled=True,
        )
    except DriverError, ValueError:
        raise InputError("The URI must look like neo4j://host:7687, neo4j+s://host or bolt://host:7687.") from None


class Bolt:
    def __init__(self, driver: neo4j.Driver, database: str | None, address: str) -> None:
        #: How another process can connect, unless the user brought the driver.
        self.settings = Settings(None, None, database)
        self.driver, self._database, self._address = driver, database, address

    def identify(self) -> None:
        """Connect, and learn which store this is, whatever address reached it."""
        self.store_id: str = self.read("CALL db.info() YIELD id RETURN id")[0][0]

    @contextmanager
    def session(self, *, write: bool = False, quiet: bool = True, fetch_size: int = -1) -> Iterator[neo4j.Session]:
        """Sessions share the driver's bookmarks, so in a cluster each sees what was written before it."""
        try:
            with self.driver.session(
                database=self._database,
                default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
                bookmark_manager=self.driver.execute_query_bookmark_manager,
                notifications_min_severity="OFF" if quiet else None,
                fetch_size=fetch_size,
            ) as session:
                try:
                    yield session
                except KeyboardInterrupt:
                    # The connection may be in the middle of a message. Only a cancellation makes the driver drop it.
                    session.__exit__(asyncio.CancelledError, None, None)  # type: ignore[no-untyped-call]
                    raise
        except (Neo4jError, DriverError) as error:
            raise self._explained(error) from None

    def read(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """The records of a query, which the server will not let write."""

        def attempt() -> list[neo4j.Record]:
            with self.session() as session:
                return list(session.run(query, parameters))

        return _retried(attempt, _CONNECTION_ATTEMPTS)

    def write[T](self, work: Callable[[neo4j.Transaction], T]) -> T:
        """Run `work` in one transaction, and again if it loses a deadlock."""

        def attempt() -> T:
            with self.session(write=True) as session:
                transaction = session.begin_transaction()  # Closing the session rolls it back.
                result = work(transaction)
                transaction.commit()
                return result

        return _retried(attempt, 1)

    def stamp(self, *, write: bool = False) -> frozenset[str]:
        """A value that changes with every commit to the database."""
        with self.session(write=write) as session:
            session.run("RETURN 1").consume()
            return session.last_bookmarks().raw_values

    @contextmanager
    def ids_pinned(self, *, write: bool = False) -> Iterator[Callable[[], object]]:
        """Keep an idle transaction open. Neo4j does not reuse an id that an open transaction could have seen.

        It gives a function that fails if the transaction has ended.
        """
        with self.session(write=write) as session:
            transaction = session.begin_transaction()
            transaction.run("RETURN 1").consume()
            try:
                yield lambda: transaction.run("RETURN 1").consume()
            finally:
                with suppress(Neo4jError, DriverError):
                    transaction.close()

    def _explained(self, error: Neo4jError | DriverError) -> DatabaseError:
        if isinstance(error, AuthError):
            return DatabaseError(
                f"{self._address} rejected the user name or password. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        code = (error.code or "") if isinstance(error, Neo4jError) else ""
        if not isinstance(error, Neo4jError) or code.endswith("DatabaseUnavailable"):
            cause = str(error).splitlines()[0] if str(error) else type(error).__name__
            return ConnectionLostError(f"Cannot reach {self._address}. Check that it is running there. ({cause})")
        if "Memory" in code:
            return TransactionTooLargeError(f"Neo4j ran out of transaction memory: {error.message}", code)
        return RequestError(f"Neo4j reported: {error.message}", code)


def _retried[T](attempt: Callable[[], T], connection_attempts: int) -> T:
    tries = 0
    while True:
        tries += 1
        try:
            return attempt()
        except ConnectionLostError as error:
            if tries >= connection_attempts or "imed out" in str(error):
                raise
        except RequestError as error:
            if tries >= _RACE_ATTEMPTS or not error.code.endswith(("DeadlockDetected", "EntityNotFound", "Outdated")):
                raise
        time.sleep(random.uniform(0.02, 0.05) * tries)
