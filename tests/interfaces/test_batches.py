"""Many queries at once, on threads and on a real Dask cluster."""

import json
import random
import socket
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import psutil
import pytest
from distributed import Client, LocalCluster

import gdb_ext as gx
from gdb_ext import cluster
from gdb_loaders.neo4j.bolt import Bolt
from tests.database.test_workers import until
from tests.interfaces.test_cli import cli

GRAPH = nx.powerlaw_cluster_graph(400, 3, 0.6, seed=0)


def queries(count, name=lambda node: node):
    chance = random.Random(0)
    for i in range(count):
        centre = chance.randrange(len(GRAPH))
        near = [name(node) for node in [centre, *GRAPH[centre]][: chance.randint(1, 8)]]
        yield [{"reference": near}, {"reference": near, "anchors": near[:1]}, {"anchors": near[:2]}][i % 3]


def essence(results):
    return [(result.nodes, result.density, result.reference) for result in results]


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as workers, Client(workers) as connected:
        yield connected


@pytest.fixture
def sites(db):
    db.import_graph(GRAPH, label="N", relationship_type="T")
    return db.graph("N", "T", "id")


@pytest.mark.parametrize("key", ["id", "name", None])
def test_a_batch_gives_the_single_answers_in_few_fetches(db, sites, cypher, monkeypatch, key):
    cypher("MATCH (n:N) SET n.name = 'n' + n.id")
    names = dict(cypher(f"MATCH (n:N) RETURN n.id, {f'n.{key}' if key else 'elementId(n)'} AS name"))
    selection, asked, reads = db.graph("N", "T", key), list(queries(300, names.get)), []
    graph = selection.load()
    expected = essence(gx.anchored_densest_subgraph(graph, **query) for query in asked)
    monkeypatch.setattr(Bolt, "read", lambda *a, read=Bolt.read, **k: reads.append(1) or read(*a, **k))
    answers = gx.anchored_densest_subgraphs(selection, asked)
    assert essence(answers) == essence(gx.anchored_densest_subgraphs(graph, asked)) == expected
    assert len(reads) < len(asked)
    assert selection.write(answers[0], "ring").members == answers[0].size


def test_a_query_that_fails_is_named_and_spares_the_others(sites, configured, tmp_path):
    with pytest.raises(gx.InputError, match="Query 2: The graph has no node 999"):
        gx.anchored_densest_subgraphs(sites, [[1, 2], [999]])
    (tmp_path / "q.csv").write_text("1, 2\r\n\r\n999\r\n3,4,\r\n", encoding="utf-8-sig")
    (tmp_path / "q.jsonl").write_text('[1, 2]\n{"anchors": [999]}\n{"reference": ["3", 4], "note": ""}')
    for name in ("q.csv", "q.jsonl"):
        lines = cli("densest", "--label", "N", "--key", "id", "--queries", tmp_path / name, code=1).stdout.splitlines()
        assert [json.loads(line).get("reference") for line in lines] == [[1, 2], None, [3, 4]]


def test_dask_gives_the_same_answers_though_a_worker_is_killed(sites, client):
    asked = list(queries(1500))
    expected = essence(gx.anchored_densest_subgraphs(GRAPH, asked))
    assert (
        essence(gx.anchored_densest_subgraphs(GRAPH, asked[:50], scheduler=client.scheduler.address)) == expected[:50]
    )
    pids = client.run(lambda: psutil.Process().pid)
    with ThreadPoolExecutor() as pool:
        batch = pool.submit(gx.anchored_densest_subgraphs, sites, asked, scheduler=client.scheduler.address)
        busy = until(lambda: [worker for worker, tasks in client.processing().items() if "_on_worker" in str(tasks)])
        psutil.Process(pids[busy[0]]).kill()
        assert not batch.done() and essence(batch.result(120)) == expected
    client.wait_for_workers(2)
    listening = [
        c for pid in client.run(lambda: psutil.Process().pid).values() for c in psutil.Process(pid).net_connections()
    ]
    assert {c.laddr.ip for c in listening + psutil.Process().net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize("solve", [gx.dominating_set, gx.metric_basis])
@pytest.mark.parametrize("parts", [1, 5])
def test_components_and_seeds_spread_over_workers(client, solve, parts):
    graph = nx.disjoint_union_all(
        [*(nx.gnm_random_graph(12, 14, seed=seed) for seed in range(parts)), nx.empty_graph(3)]
    )
    options = {"cost": {node: 1 + node % 3 for node in graph}, "required": [0], "method": "exact"}
    spread = solve(graph, scheduler=client.scheduler.address, **options)
    assert (spread.cost, spread.optimal) == (solve(graph, **options).cost, True)
    assert 0 in spread.nodes and spread.stages[0].name == "2 tasks on Dask"
    assert solve(graph, scheduler=client.scheduler.address, warm_start=spread, **options).joined == []


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved, pytest.raises(gx.ClusterError, match="Cannot reach"):
        reserved.bind(("127.0.0.1", 0))
        gx.dominating_set(GRAPH, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
