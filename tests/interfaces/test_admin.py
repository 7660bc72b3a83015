import json

import networkx as nx
import pytest

import gdb_ext as gx
from tests.interfaces.test_cli import cli

SITES = ("--label", "N", "--key", "id")
CUT = "MATCH (:N {id: 0})-[r]-() DELETE r"
NEW = "MATCH (n:N {id: 4}) CREATE (n)-[:T]->(:N {id: 20}), (n)-[:T]->(:N {id: 21})"
GROW = "MATCH (n:N {id: 8}) CREATE (n)-[:T]->(:N {id: 20})"


@pytest.fixture
def sites(db, configured):
    db.import_graph(nx.path_graph(9), label="N", relationship_type="T")
    return db.graph("N", key="id")


@pytest.mark.parametrize(
    ("command", "change", "reason"),
    [
        ("dominating-set --write x", CUT, "No member reaches 0"),
        ("dominating-set --write x", "MATCH (n:N {id: 4}) REMOVE n.x", "No member reaches 3, 4, 5"),
        ("dominating-set --write-dominator x", NEW, "out of date at 20, 21"),
        ("metric-basis --write x", NEW, "No member can tell"),
        ("metric-basis --write-rank x", NEW, "No member can tell"),
        ("metric-basis --write-coordinates x", GROW, "out of date"),
        ("metric-basis --max-landmarks 1 --write x", NEW, "down from 100.0%"),
        ("densest --reference 0,1,2 --write x", CUT, "out of date at 0"),
        ("locate --distances 0=8 --top 1 --write x", "MATCH (n:N {id: 7}) CREATE (n)-[:T]->(:N {id: 20})", "at 20"),
    ],
)
def test_verify_notices_when_a_result_no_longer_holds(sites, cypher, command, change, reason):
    cli(*command.split(), *SITES)
    cypher("CREATE (:Elsewhere)")
    cli("results", "verify", "x")
    cypher(change)
    assert reason in cli("results", "verify", code=3).stdout


def test_drop_removes_our_values_and_nothing_else(db, sites, cypher):
    db.import_graph(nx.star_graph(2), label="M", relationship_type="T")
    for selection in (sites, db.graph("M", key="id")):
        selection.write(gx.dominating_set(selection), "hub")
    cypher("MATCH (a:N {id: 0}), (b:N {id: 4}) SET a.hub = true, b.hub = 'mine'")
    listed = json.loads(cli("results", "list", "--json").stdout)
    assert [(row["selection"]["nodeLabels"], row["size"]) for row in listed] == [(["M"], 1), (["N"], 3)]
    assert "2 selections" in cli("results", "drop", "hub", code=1).stderr
    assert "no property 'id'" in cli("results", "drop", "id", code=1).stderr
    assert "from 2 nodes" in cli("results", "drop", "hub", "--label", "N").stdout
    held = "MATCH (n) WHERE n.hub IS NOT NULL RETURN labels(n)[0] AS l, n.id, n.hub ORDER BY l, n.id"
    assert cypher(held) == [["M", 0, True], ["N", 0, True], ["N", 4, "mine"]]
    assert len(json.loads(cli("results", "list", "--json").stdout)) == 1


def test_doctor_gives_remedies(sites, cypher, monkeypatch):
    def findings(*arguments, code):
        return {row["check"]: row for row in json.loads(cli("doctor", "--json", *arguments, code=code).stdout)}

    assert [row["status"] for row in findings(*SITES, code=0).values()][:5] == ["ok"] * 5
    cypher("MATCH (n:N) SET n.name = toString(n.id)")
    cypher(findings("--label", "N", "--key", "name", code=1)["indexes"]["message"].split("Run: ")[1])
    findings("--label", "N", "--key", "name", code=0)
    monkeypatch.setenv("NEO4J_PASSWORD", "hunter2")
    assert "Check NEO4J_USERNAME" in findings(code=1)["connection"]["message"]


def test_a_run_that_cannot_fit_is_refused_before_loading(sites, monkeypatch):
    needed = json.loads(cli("metric-basis", *SITES, "--estimate", "--json").stdout)
    assert (needed["node_count"], needed["relationship_count"]) == (9, 8)
    monkeypatch.setenv("GDB_EXT_MEMORY_MB", str(needed["bytes_min"] // 2**20))
    steps = []
    with pytest.raises(gx.LimitError, match="9 nodes and 8 relationships need"):
        gx.metric_basis(sites, progress=steps.append)
    assert steps == []


def test_a_warm_start_from_a_property_or_a_saved_result(db, configured, cypher, tmp_path):
    db.import_graph(nx.cycle_graph(9), label="N", relationship_type="T")
    assert "starts afresh" in cli("dominating-set", *SITES, "--warm-start", "neverSet").stderr
    nx.write_edgelist(nx.cycle_graph(9), tmp_path / "ring.txt", data=False)
    for first in range(3):
        expected = [str(first + step) for step in (0, 3, 6)]
        cypher("MATCH (n:N) SET n.old = n.id % 3 = $first", first=first)
        assert cli("dominating-set", *SITES, "--warm-start", "old").stdout.split() == expected
        call = (
            "CALL gdbext.dominatingSet.stream({warmStart: 'old'}) YIELD node RETURN toString(node.id) ORDER BY node.id"
        )
        assert [key for [key] in cypher(call)] == expected
        cli("dominating-set", *SITES, "--warm-start", "old", "--output", tmp_path / "old.json")
        again = cli("dominating-set", "--file", tmp_path / "ring.txt", "--warm-start", tmp_path / "old.json")
        assert again.stdout.split() == expected and "0 joined, 0 left" in again.stderr
