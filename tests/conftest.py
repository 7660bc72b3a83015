import os
import signal
from contextlib import ExitStack

import pytest

import gdb_ext as gx


def pytest_addoption(parser):
    parser.addoption("--neo4j", default=None, help="The Neo4j release to test against.")


def pytest_configure():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with it ignored.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # Tests share their cores.
    os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # Servers here live too briefly to optimise.


@pytest.fixture(autouse=True)
def no_outside_database(monkeypatch, tmp_path):
    """No test can reach a database or a local server that belongs to whoever runs it."""
    for name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GDB_EXT_SERVER_DIR", str(tmp_path / "server"))


@pytest.fixture(scope="session")
def neo4j_version(request):
    return request.config.getoption("--neo4j")


@pytest.fixture(scope="session")
def server(neo4j_version, tmp_path_factory):
    """A real Neo4j. If it cannot start, the tests that need it fail."""
    with gx.local_server(tmp_path_factory.mktemp("neo4j"), version=neo4j_version, plugin=True) as running:
        yield running


@pytest.fixture(scope="session")
def small(neo4j_version, tmp_path_factory):
    """Returns a server with little transaction memory, starting it again on the same port if a test has stopped it."""
    folder, started = tmp_path_factory.mktemp("small"), []

    def running():
        if not started or not started[-1].running:
            port, settings = started[-1].port if started else None, {"db.memory.transaction.max": "4m"}
            started.append(
                stack.enter_context(gx.local_server(folder, version=neo4j_version, port=port, settings=settings))
            )
        return started[-1]

    with ExitStack() as stack:
        yield running


def emptied(server):
    database = gx.connect(server.uri, auth=server.auth)
    with database.driver.session() as session:
        session.run("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 500 ROWS").consume()
        session.run("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 500 ROWS").consume()
        for kind, listing in (("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "RANGE INDEXES")):
            for name in session.run(
                f"SHOW {listing} YIELD name, labelsOrTypes WHERE labelsOrTypes <> ['GdbExtLock']"
            ).value():
                session.run(f"DROP {kind} `{name}`").consume()
    return database


@pytest.fixture
def db(server):
    """A connection to an empty database."""
    with emptied(server) as database:
        yield database


@pytest.fixture
def configured(db, server, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", server.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", server.password)


@pytest.fixture
def cypher(db):
    """Runs a query, and returns its rows as lists."""
    return lambda query, /, **parameters: [
        record.values() for record in db.driver.execute_query(query, parameters).records
    ]
