import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import networkx as nx
import pytest

from gdb_ext.jobs.daemon import Daemon
from gdb_ext.jobs.file import read_jobs
from gdb_ext.jobs.history import History
from gdb_loaders.neo4j import lease
from tests.database.test_workers import until
from tests.interfaces.test_cli import cli

JOBS = """
[[job]]
name = "hubs"
schedule = "0 3 * * *"
procedure = "dominating-set"
graph = { node_labels = ["N"], key = "id" }
write = "hub"
write_dominator = "servedBy"
retries = 2
retry_delay = 0.01

[[job]]
name = "broken"
schedule = "0 3 * * *"
procedure = "densest"
reference_query = "MATCH (n:N) SET n.hub = true RETURN n"
write = "ring"

[[job]]
name = "ring"
procedure = "densest"
graph = { node_labels = "N" }
reference_query = "MATCH (n:N) WHERE n.id < 3 RETURN n"
write = "ring"

[[job]]
name = "slow"
schedule = "0 4 * * *"
procedure = "dominating-set"
graph = { node_labels = "Hard" }
options = { method = "search", time_limit = 100 }
write = "hub"
"""


@pytest.fixture
def file(tmp_path, db, configured):
    db.import_graph(nx.path_graph(9), label="N", relationship_type="T")
    (tmp_path / "jobs.toml").write_text(JOBS)
    return tmp_path / "jobs.toml"


@pytest.fixture
def hard(db):
    db.import_graph(nx.random_regular_graph(6, 1000, seed=0), label="Hard", relationship_type="T")


def runs(file, *name):
    return json.loads(cli("jobs", "history", file, *name, "--json").stdout)


def flagged(cypher, name="hub"):
    return [key for [key] in cypher("MATCH (n) WHERE n[$name] RETURN n.id ORDER BY n.id", name=name)]


def test_a_rerun_reports_who_joined_and_who_left(file, cypher):
    cli("jobs", "once", file, "hubs")
    assert flagged(cypher) == [1, 4, 7]
    cypher("MATCH (n:N) WHERE n.id >= 7 DETACH DELETE n")
    lines = [json.loads(line) for line in cli("jobs", "once", file, "hubs", "--json").stderr.splitlines()]
    second, first = runs(file)
    assert (first["report"]["joined"], second["report"]["left"]) == ([1, 4, 7], [7])
    assert flagged(cypher) == [1, 4, *second["report"]["joined"]] and lines[-1]["report"] == second["report"]
    assert cypher("MATCH (l:GdbExtLock) RETURN l") == []
    cli("results", "verify")


def test_a_job_needs_no_key_and_finds_its_reference_by_query(file, cypher):
    cli("jobs", "once", file, "ring")
    assert flagged(cypher, "ring") == [0, 1, 2]
    assert "not read-only" in cli("jobs", "once", file, "broken", code=1).stderr and flagged(cypher) == []
    assert "Did you mean 'hubs'" in cli("jobs", "once", file, "hub", code=2).stderr


def test_an_absent_server_is_retried_and_no_log_holds_the_password(file, monkeypatch, server):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{reserved.getsockname()[1]}")
        output = cli("jobs", "once", file, "hubs", code=69).output
    assert [(run["status"], run["attempts"]) for run in runs(file)] == [("unavailable", 3)]
    assert server.password not in output + str(runs(file))


def test_a_timeout_writes_nothing(file, hard, cypher):
    file.write_text(JOBS + "timeout = 1")
    cli("jobs", "once", file, "slow", code=124)
    assert flagged(cypher) == cypher("MATCH (l:GdbExtLock) RETURN l") == []


def test_missed_runs_fold_into_one_and_a_failure_stops_no_other_job(file, cypher):
    now, found = datetime.now(UTC), read_jobs(file)
    del found.jobs["slow"]
    daemon = Daemon(found, [str(file)], 4, lambda: now)
    daemon.tick()
    assert not daemon.running
    now += timedelta(days=10)
    until(lambda: daemon.tick() or not daemon.running)
    assert sorted((run["job"], run["status"]) for run in runs(file)) == [("broken", "failed"), ("hubs", "succeeded")]
    assert flagged(cypher) == [1, 4, 7]


def test_a_job_never_overlaps_itself_and_sigterm_ends_the_daemon_cleanly(file, hard, cypher, tmp_path):
    History(read_jobs(file).history).start("slow")  # A run that was cut short, so the job is due at once.
    with subprocess.Popen(
        [sys.executable, "-m", "gdb_ext", "jobs", "run", file, "--json"], stderr=subprocess.PIPE
    ) as daemon:
        try:
            until(lambda: cypher("MATCH (l:GdbExtLock) RETURN l"))
            cli("jobs", "once", file, "slow", "--history", tmp_path / "another machine", code=75)
        finally:
            daemon.terminate()
        assert json.loads(daemon.communicate(timeout=30)[1].splitlines()[-1])["message"] == "Stopped."
    assert daemon.returncode == 0 and [run["status"] for run in runs(file)] == ["interrupted", "killed"]
    assert flagged(cypher) == cypher("MATCH (l:GdbExtLock) RETURN l") == []


def test_a_run_that_loses_its_lock_stops(file, hard, cypher, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 3)
    with ThreadPoolExecutor() as pool:
        pool.submit(until, lambda: cypher("MATCH (l:GdbExtLock) SET l.owner = 'another' RETURN l"))
        assert "took over" in cli("jobs", "once", file, "slow", code=69).stderr
    assert flagged(cypher) == []
