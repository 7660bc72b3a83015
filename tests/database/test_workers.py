"""The plugin's workers, on a server of their own that allows one worker and one waiting call."""

import time
from concurrent.futures import ThreadPoolExecutor

import neo4j
import networkx as nx
import psutil
import pytest
from neo4j.exceptions import Neo4jError

import gdb_ext as gx
from tests.interfaces.test_cli import cli

LONG = "CALL gdbext.dominatingSet.write({nodeLabels: 'N', method: 'search', timeLimit: 60, writeProperty: 'hub'})"
SHORT = "CALL gdbext.densest.stats([0], {nodeLabels: 'N', key: 'id', anchors: [1]}) YIELD optimal"


@pytest.fixture(scope="module")
def server(neo4j_version, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"WORKERS": 1, "QUEUE": 1, "HANG_SECONDS": 2, "MEMORY_MB": 700}.items():
            patch.setenv(f"GDB_EXT_{name}", str(value))
        with gx.local_server(folder, version=neo4j_version, plugin=True) as running:
            yield running


def until(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def gone(worker):
    return not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def start(db, cypher, server):
    """Starts a query, and returns its future and its worker once that is solving."""
    db.import_graph(nx.random_regular_graph(6, 1000, seed=0), label="N", relationship_type="T")

    def started(query=LONG):
        cypher(SHORT)
        [worker] = psutil.Process(server.pid).children()
        idle = worker.num_threads()
        call = pool.submit(lambda: db.driver.session().run(query).values())
        until(lambda: call.done() or gone(worker) or worker.num_threads() > idle)
        return call, worker

    with ThreadPoolExecutor() as pool:
        yield started


def terminate(cypher):
    found = cypher("SHOW TRANSACTIONS YIELD transactionId, currentQuery WHERE currentQuery STARTS WITH 'CALL gdbext'")
    cypher("TERMINATE TRANSACTIONS $ids", ids=[row[0] for row in found])


@pytest.mark.parametrize(
    ("fault", "message"),
    [("kill", "ended unexpectedly"), ("suspend", "did no work"), ("terminate", "terminated"), ("timeout", "timeout")],
)
def test_a_fault_fails_one_query_only(start, cypher, fault, message):
    call, worker = start(neo4j.Query(LONG, timeout=2 if fault == "timeout" else None))
    if fault == "terminate":
        terminate(cypher)
    elif fault != "timeout":
        getattr(worker, fault)()
    with pytest.raises(Neo4jError, match=message):
        call.result(20)
    until(lambda: gone(worker))
    assert cypher(SHORT) == [[True]] and cypher("MATCH (n) WHERE n.hub OR n:GdbExtResult RETURN n") == []


def test_a_worker_that_needs_too_much_memory_is_ended(db, cypher):
    db.import_graph(nx.barabasi_albert_graph(12_000, 2, seed=0), label="N", relationship_type="T")
    with pytest.raises(Neo4jError, match="more than its 700 MB"):
        cypher("CALL gdbext.dominatingSet.stats({radius: 20})")
    assert cypher(SHORT) == [[True]]


def test_the_queue_is_capped(start, db, cypher):
    call, _ = start()
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(lambda: db.driver.session().run(SHORT).values()) for _ in range(2)]
        [refused] = until(lambda: [each for each in waiting if each.done()])
        assert "queue is full" in str(refused.exception())
        terminate(cypher)
        assert all("terminated" in str(each.exception()) for each in {call, *waiting} - {refused} if each.exception())


def test_a_stream_frees_its_worker_for_the_rest_of_the_query(db, cypher):
    db.import_graph(nx.disjoint_union(nx.star_graph(3), nx.star_graph(4)), label="N", relationship_type="T")
    query = (
        "CALL gdbext.dominatingSet.stream({key: 'id'}) YIELD node "
        "CALL gdbext.densest.stats([node]) YIELD size RETURN node.id, size"
    )
    assert cypher(query) == [[0, 4], [4, 5]]


def test_install_keeps_the_administrators_limits(tmp_path):
    assert "not a Neo4j home" in cli("plugin", "install", "--neo4j-home", tmp_path, code=1).output
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf" / "neo4j.conf").write_text(
        "# server.directories.plugins=no\nserver.directories.plugins = more\n"
    )
    cli("plugin", "install", "--neo4j-home", tmp_path, "--workers", 7)
    cli("plugin", "install", "--neo4j-home", tmp_path, "--queue", 3)
    assert {"workers=7", "queue=3"} < set((tmp_path / "more" / "gdb-ext.properties").read_text().split())
    assert (tmp_path / "more" / "gdb-ext.jar").exists()


def test_no_worker_outlives_a_killed_server(start, server):
    """This stays the last test that uses the server."""
    call, worker = start()
    psutil.Process(server.pid).kill()
    until(lambda: gone(worker))
    assert call.exception(20)
