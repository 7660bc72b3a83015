"""Seeded rounds in which a job is killed, loses its server, races another, or has nodes replaced under it.

The server has so little transaction memory that some writes go in batches. Each job is a process of its own.
"""

import multiprocessing
import os
import random
import signal
from contextlib import suppress
from multiprocessing.connection import wait
from threading import Thread

import networkx as nx
import psutil

import gdb_ext as gx
from gdb_ext.jobs.file import read_jobs
from gdb_ext.jobs.runner import EXIT_CODES, Run
from gdb_loaders.neo4j import lease, store
from gdb_loaders.neo4j.stored import stored_by
from tests.conftest import emptied

NODES, ROUNDS = 6000, 52
JOB = """
[[job]]
name = "{name}"
procedure = "densest"
graph = {{ node_labels = "N", key = "id" }}
reference_query = "UNWIND range({0}, {1} - 1) AS id RETURN collect(id)"
write = "hub"
retries = 0
"""
#: Every node's own data, which no round may change. Those that no job chooses have the user's own `hub`.
CREATE = "CREATE (:N {id: id, name: 'n' + id, hub: CASE WHEN id >= $nodes THEN true END})"
OWN = "MATCH (n:N) RETURN count(n), count(CASE WHEN n.name = 'n' + n.id AND (n.id < $nodes OR n.hub) THEN 1 END)"

# Jobs are forked from a process that has imported this module, and so start with their kernels loaded.
gx.anchored_densest_subgraph(nx.path_graph(3), [0, 1])


def job(path, name, pause_at, paused):
    """Stops itself before its `pause_at`-th query of the write, so that the test can strike at that moment."""
    lease.LEASE_SECONDS, store._BATCH, queries = 0.75, 500, iter(range(10**9))
    create = store.CypherStore.__init__

    def pausing(self, run, scope, name):
        def counted(*arguments, **parameters):
            if next(queries) == pause_at:
                paused.send(True)
                paused.recv()
            return run(*arguments, **parameters)

        create(self, counted, scope, name)

    store.CypherStore.__init__ = pausing
    file = read_jobs(path)
    os._exit(EXIT_CODES[Run(file, file.job(name)).complete()])


def test_no_fault_harms_the_users_data_or_the_next_run(small, tmp_path):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    server, path = small(), tmp_path / "jobs.toml"
    (tmp_path / "login").write_text(f"NEO4J_URI={server.uri}\nNEO4J_PASSWORD={server.password}")
    database = emptied(server)
    database.import_graph(nx.empty_graph(0), label="N", relationship_type="T")
    selection, state = database.graph("N", key="id"), {"incomplete": 0, "paused": 0}

    def cypher(query, **parameters):
        with database.bolt.session(write=True) as session:
            return session.run(query, parameters, nodes=NODES).values()

    def flagged():
        return set(cypher("MATCH (n:N) WHERE n.hub AND n.id < $nodes RETURN collect(n.id)")[0][0])

    def start(name, pause_at=-1):
        ours, theirs = context.Pipe()
        process = context.Process(target=job, args=(path, name, pause_at, theirs))
        process.start()
        state["paused"] += ours in wait([ours, process.sentinel], 60) if pause_at >= 0 else 0
        return process, ours

    total = NODES + 100
    cypher(f"UNWIND range(0, {total - 1}) AS id CALL (id) {{ {CREATE} }} IN TRANSACTIONS OF 200 ROWS")
    for seed in range(ROUNDS):
        chance, old = random.Random(seed), flagged()
        spans = {name: (first := chance.randrange(1000), first + chance.choice([50, 5000])) for name in "ab"}
        path.write_text('env_file = "login"\n' + "".join(JOB.format(*span, name=name) for name, span in spans.items()))
        a, b = (set(range(*span)) for span in spans.values())
        fault = "server" if seed in (16, 33) else ("kill", "race", "reuse")[seed % 3]
        process, pipe = start("a", chance.randrange(2, 14 if len(a) > 50 else 7))
        others, replaced = [], set()
        if fault == "kill" and process.is_alive():
            os.kill(process.pid, signal.SIGKILL)
        elif fault == "server":
            running = psutil.Process(small().pid)
            running.send_signal(signal.SIGKILL if seed % 2 == 0 else signal.SIGTERM)
        elif fault == "race":
            others.append(start("b")[0])
        elif fault == "reuse":
            replaced = set(chance.sample(sorted(a | old), 10))
            swap = f"MATCH (n:N) WHERE n.id IN $ids WITH n, n.id AS id DELETE n {CREATE}"
            others.append(Thread(target=cypher, args=(swap,), kwargs={"ids": list(replaced)}))
            others[0].start()
            others[0].join(0.1)  # It waits for the job if that holds one of the nodes.
        with suppress(OSError):
            pipe.send(True)
        for each in (process, *others):
            each.join(60)
            assert not each.is_alive()
        if fault == "server":
            running.wait(60)
            small()

        stored = stored_by(selection, "hub")
        if stored is not None and not stored.record.complete:
            state["incomplete"] += 1
            assert flagged() <= set(stored.members()), (seed, fault)
        else:
            assert flagged() - replaced in [each - replaced for each in (old, a, b)], (seed, fault)
        repair = start("a")[0]
        repair.join(60)
        assert (repair.exitcode, flagged(), stored_by(selection, "hub").record.complete) == (0, a, True), (seed, fault)
        assert cypher(OWN) == [[total, total]], (seed, fault)
        assert cypher("MATCH (l:GdbExtLock) WHERE l.name <> 'job b' RETURN l") == [], (seed, fault)
    assert state["incomplete"] and state["paused"] > ROUNDS / 2
