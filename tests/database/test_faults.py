"""Failures, on a server of their own: it has little transaction memory, and the tests stop and restart it."""

import socket

import networkx as nx
import psutil
import pytest

import gdb_ext as gx
from gdb_loaders.neo4j import stream
from tests.conftest import emptied

COUNT = 40_000
RECORD = "MATCH (r:GdbExtResult) RETURN r.complete"


@pytest.fixture
def db(small):
    with emptied(small()) as database:
        yield database


@pytest.fixture
def many(db):
    """Two results that are too large for one transaction, and have half of their nodes in common."""
    db.import_graph(nx.empty_graph(COUNT * 3 // 2), label="N", relationship_type="T")
    nodes = db.graph("N", key="id")
    graph = nodes.load()
    return nodes, *(gx.anchored_densest_subgraph(graph, range(first, first + COUNT)) for first in (0, COUNT // 2))


def flagged(cypher):
    return sorted(key for [key] in cypher("MATCH (n:N) WHERE n.hub RETURN n.id"))


def at_second_batch(action):
    def observe(step):
        if step.task == "Writing hub" and step.done:
            action()

    return observe


def test_loads_and_imports_shrink_their_pages_to_fit(db):
    graph = nx.star_graph(60_000)
    graph.add_edges_from(nx.gnm_random_graph(60_000, 150_000, seed=0).edges)
    db.import_graph(graph, label="N", relationship_type="T")
    query = "MATCH (a)-->(b) RETURN a AS source, b AS target"
    assert db.graph("N", key="id").load() == db.graph(query=query, key="id").load() == gx.Graph.from_edges(graph.edges)


def test_a_write_too_large_for_one_transaction_goes_in_batches(many, cypher):
    nodes, first, second = many
    for result in (first, second):
        assert nodes.write(result, "hub").transactions > 3
        assert flagged(cypher) == result.nodes
    assert cypher(RECORD) == [[True]] and cypher("MATCH (l:GdbExtLock) RETURN l") == []


def test_an_interrupted_write_is_on_record_and_a_rerun_repairs_it(many, cypher):
    nodes, first, second = many
    nodes.write(first, "hub")

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nodes.write(second, "hub", progress=at_second_batch(interrupt))
    assert cypher(RECORD) == [[False]] and flagged(cypher) not in (first.nodes, second.nodes)
    nodes.write(gx.anchored_densest_subgraph(nodes, [5]), "hub")
    assert cypher(RECORD) == [[True]] and flagged(cypher) == [5]


def test_a_writer_that_has_lost_its_lease_stops(many, cypher):
    nodes, first, _ = many

    def take_over():
        cypher("MATCH (l:GdbExtLock) SET l.expires = 0")
        nodes.write(gx.anchored_densest_subgraph(nodes, [5]), "hub")

    with pytest.raises(gx.WriteRefusedError, match="took over"):
        nodes.write(first, "hub", progress=at_second_batch(take_over))
    assert cypher(RECORD) == [[True]] and flagged(cypher) == [5]


def test_a_server_stopped_mid_load_loses_nothing_and_the_connection_recovers(small, db, cypher, monkeypatch):
    db.import_graph(nx.cycle_graph(3000), label="N", relationship_type="T")
    nodes = db.graph("N", "T", "id")
    graph = nodes.load()
    result, server = gx.dominating_set(graph), small()
    monkeypatch.setattr(stream, "_FIRST_PAGE_NODES", 1)

    def kill(step):
        if step.task == "Reading relationships" and server.running:
            process = psutil.Process(server.pid)
            process.kill()
            process.wait()

    with pytest.raises(gx.DatabaseError, match=f"Cannot reach Neo4j at 127.0.0.1:{server.port}"):
        nodes.load(progress=kill)
    small()
    nodes.write(result, "hub")
    assert flagged(cypher) == result.nodes and nodes.load() == graph


def test_a_wrong_password_is_named_and_not_shown(small):
    with pytest.raises(gx.DatabaseError, match="rejected the user name or password") as raised:
        gx.connect(small().uri, auth=("neo4j", "hunter2-secret"))
    assert "hunter2" not in str(raised.value)
    with pytest.raises(gx.DatabaseError, match="nowhere"):
        gx.connect(small().uri, auth=small().auth, database="nowhere")


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_unreachable_server_is_named(scheme):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(gx.DatabaseError, match=f"Cannot reach Neo4j at {address}"):
            gx.connect(f"{scheme}://{address}", auth=("neo4j", "x"))


@pytest.mark.parametrize("uri", ["bolt://neo4j:hunter2@127.0.0.1", "hunter2", "ftp://127.0.0.1/hunter2"])
def test_a_malformed_uri_is_not_echoed(uri):
    with pytest.raises(gx.InputError) as raised:
        gx.connect(uri)
    assert "hunter2" not in str(raised.value)
