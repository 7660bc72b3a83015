import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import networkx as nx
import pytest

import gdb_ext as gx
from gdb_loaders.records import Record

RECORDS = "MATCH (r:GdbExtResult) RETURN properties(r) ORDER BY r.selection"


def answer(selection, keys):
    """A result with exactly these members: a densest subgraph of isolated nodes is its reference set."""
    return gx.anchored_densest_subgraph(selection, keys)


@pytest.fixture
def nodes(db, cypher):
    cypher("UNWIND range(0, 9) AS i CREATE (:N {id: i, name: 'n' + i})")
    return db.graph("N", key="id")


@pytest.fixture
def values(cypher):
    return lambda name="hub": dict(cypher("MATCH (n) WHERE n[$p] IS NOT NULL RETURN n.id, n[$p]", p=name))


def reuse_id_of(cypher, key, properties, label="N"):
    """Delete a node, and create others until one has its id."""
    [[handle]] = cypher("MATCH (n {id: $key}) WITH n, id(n) AS handle DETACH DELETE n RETURN handle", key=key)
    for _ in range(100):
        time.sleep(0.2)
        cypher("UNWIND range(1, 5000) AS i CREATE (:Filler)")
        if cypher(
            f"MATCH (n:Filler) WHERE id(n) = $i REMOVE n:Filler SET n:{label}, n = $p RETURN 1", i=handle, p=properties
        ):
            cypher("MATCH (n:Filler) DELETE n")
            return
    pytest.fail("Neo4j never reused the id")


def test_members_are_flagged_and_recorded(db, cypher, values):
    db.import_graph(nx.karate_club_graph(), label="N", relationship_type="T")
    people = db.graph("N", "T", "id")
    result = gx.dominating_set(people, random_seed=3)
    summary = people.write(result, "hub")
    assert values() == dict.fromkeys(result.nodes, True)
    assert (summary.members, summary.added, summary.cleared, summary.skipped, summary.transactions) == (4, 4, 0, 0, 1)
    [[record]] = cypher(RECORDS)
    assert [record[name] for name in ("property", "procedure", "complete", "size", "formatVersion")] == [
        "hub",
        "dominating-set",
        True,
        4,
        1,
    ]
    assert json.loads(record["options"])["random_seed"] == 3 and record["writtenAt"].year >= 2025
    assert sorted(Record.from_properties(record).members[0].guards) == result.nodes
    assert cypher("MATCH (n) RETURN count(n)") == [[35]]
    assert db.graph().load().node_count == 34
    assert db.graph(query="MATCH (n) RETURN n AS source, null AS target").load().node_count == 34


def test_a_rerun_clears_its_former_members_and_no_other_node(nodes, cypher, values):
    nodes.write(answer(nodes, [0, 1, 2, 3]), "hub")
    cypher("MATCH (n {id: 0}) REMOVE n:N")
    cypher("MATCH (n {id: 1}) SET n.hub = 'mine now'")
    cypher("MATCH (n {id: 9}) SET n.hub = true")
    summary = nodes.write(answer(nodes, [3, 4]), "hub")
    assert values() == {1: "mine now", 3: True, 4: True, 9: True}
    assert (summary.members, summary.added, summary.cleared) == (2, 1, 2)
    assert len(cypher(RECORDS)) == 1


def test_an_empty_result_clears_the_former_members(db, nodes, cypher, values):
    small = db.graph(query="MATCH (n:N) WHERE n.id < 2 RETURN n AS source, null AS target", key="id")
    small.write(gx.dominating_set(small), "hub")
    assert values() == {0: True, 1: True}
    cypher("MATCH (n:N) WHERE n.id < 2 REMOVE n:N")
    small.write(gx.dominating_set(small), "hub")
    assert values() == {}


@pytest.mark.parametrize("value", ["text", True, False, 0, [1, 2]])
def test_the_users_values_are_replaced_only_on_request(nodes, cypher, values, value):
    cypher("MATCH (n) WHERE n.id IN [1, 8] SET n.hub = $value", value=value)
    with pytest.raises(gx.WriteRefusedError, match="1 of the members already have a value"):
        nodes.write(answer(nodes, [0, 1]), "hub")
    assert values() == {1: value, 8: value} and cypher(RECORDS) == []
    nodes.write(answer(nodes, [0, 1]), "hub", overwrite=True)
    assert values() == {0: True, 1: True, 8: value}


def test_the_key_is_never_written(db, nodes, cypher, values):
    with pytest.raises(gx.WriteRefusedError, match="is the key"):
        nodes.write(answer(nodes, [0]), "id", overwrite=True)
    cypher("CREATE CONSTRAINT FOR (n:N) REQUIRE n.name IS UNIQUE")
    with pytest.raises(gx.WriteRefusedError, match="is the key"):
        db.graph("N").write(gx.dominating_set(db.graph("N")), "name", overwrite=True)
    assert values("name") == {i: f"n{i}" for i in range(10)}


def test_selections_share_a_property_without_touching_each_others_nodes(db, nodes, cypher, values):
    cypher("MATCH (n) SET n:M")
    other = db.graph("M", key="id")
    nodes.write(answer(nodes, [0, 1]), "hub")
    other.write(answer(other, [5]), "hub")
    with pytest.raises(gx.WriteRefusedError):
        other.write(answer(other, [1]), "hub")
    assert set(values()) == {0, 1, 5}
    other.write(answer(other, [1]), "hub", overwrite=True)
    nodes.write(answer(nodes, [2]), "hub")
    assert set(values()) == {1, 2}


def test_another_key_rewrites_the_same_selection(db, nodes, values):
    nodes.write(answer(nodes, [0, 1]), "hub")
    by_name = db.graph("N", key="name")
    by_name.write(answer(by_name, ["n1", "n2"]), "hub")
    assert set(values()) == {1, 2}


def test_a_result_from_elsewhere_is_matched_by_key(nodes, values):
    nodes.write(gx.dominating_set(nx.star_graph([7, 1, 2])), "hub")
    assert values() == {7: True}
    with pytest.raises(gx.UnknownNodeError, match="70"):
        nodes.write(gx.dominating_set(nx.star_graph([70, 1, 2])), "hub")
    assert values() == {7: True}


def test_members_that_have_gone_are_skipped_even_when_their_id_is_reused(nodes, cypher, values):
    nodes.write(answer(nodes, [3]), "hub")
    result = answer(nodes, [0, 1, 2, 4])
    reuse_id_of(cypher, 1, {"id": 100})
    reuse_id_of(cypher, 2, {"id": 2}, label="Order")
    reuse_id_of(cypher, 3, {"id": 300, "hub": True})
    cypher("MATCH (n {id: 0}) DELETE n")
    assert nodes.write(result, "hub").skipped == 3
    assert values() == {4: True, 300: True}
    assert cypher(RECORDS)[0][0]["skipped"] == 3


def test_without_a_key_a_uniqueness_constraint_guards_the_ids(db, nodes, cypher, values):
    cypher("CREATE CONSTRAINT FOR (n:N) REQUIRE n.name IS UNIQUE")
    result = gx.dominating_set(db.graph("N"))
    reuse_id_of(cypher, 1, {"id": 100, "name": "newcomer"})
    assert db.graph("N").write(result, "hub").skipped == 1
    assert set(values()) == set(range(10)) - {1}


def test_with_neither_only_an_unchanged_database_is_written(db, nodes, cypher, values):
    keyless = db.graph("N")
    everyone, nearly = gx.dominating_set(keyless), gx.metric_basis(keyless)
    one = answer(keyless, everyone.nodes[:1])
    for result, name in ((everyone, "hub"), (nearly, "landmark"), (one, "hub")):
        keyless.write(result, name)
    assert (len(values()), len(values("landmark"))) == (1, 9)
    cypher("CREATE (:Unrelated)")
    with pytest.raises(gx.WriteRefusedError, match="Select with a key"):
        keyless.write(everyone, "hub")
    assert len(values()) == 1


def test_no_id_is_reused_while_ids_are_pinned(db, nodes, cypher):
    with db.bolt.ids_pinned():
        [[handle]] = cypher("MATCH (n {id: 0}) WITH n, id(n) AS handle DELETE n RETURN handle")
        for _ in range(12):
            time.sleep(0.25)
            assert handle not in cypher("UNWIND range(1, 8000) AS i CREATE (n) RETURN collect(id(n))")[0][0]


def test_writers_never_interleave(server, nodes, cypher, values):
    results = [answer(nodes, [i, i + 1, i + 2]) for i in range(6)]

    def write(result):
        with gx.connect(server.uri, server.auth) as own:
            for _ in range(5):
                own.graph("N", key="id").write(result, "hub")

    cypher("DROP CONSTRAINT gdb_ext_lock IF EXISTS")  # They race to create it too.
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, results))
    [[record]] = cypher(RECORDS)
    assert sorted(values()) == sorted(Record.from_properties(record).members[0].guards)
    assert sorted(values()) in [result.nodes for result in results]


def test_a_writer_waits_for_a_lease_and_takes_over_a_dead_one(nodes, cypher, values):
    cypher("CREATE (:GdbExtLock {name: 'property hub', owner: 'dead', expires: timestamp() + 1500})")
    steps = []
    nodes.write(answer(nodes, [1]), "hub", progress=steps.append)
    assert "Waiting for another writer" in [step.task for step in steps]
    assert values() == {1: True} and cypher("MATCH (l:GdbExtLock) RETURN l") == []


@pytest.mark.parametrize(
    ("damage", "message"), [("r.formatVersion = 2", "newer gdb-ext"), ("r.members = 'x'", "damaged")]
)
def test_a_record_that_cannot_be_read_stops_the_write(nodes, cypher, values, damage, message):
    nodes.write(answer(nodes, [1]), "hub")
    cypher(f"MATCH (r:GdbExtResult) SET {damage}")
    with pytest.raises(gx.WriteRefusedError, match=message):
        nodes.write(answer(nodes, [2]), "hub")
    assert values() == {1: True}


def test_a_write_that_fails_changes_nothing(nodes, cypher, values):
    cypher("CREATE CONSTRAINT FOR (n:N) REQUIRE n.hub IS UNIQUE")
    first = answer(nodes, [1])
    nodes.write(first, "hub")
    before = cypher(RECORDS)
    with pytest.raises(gx.DatabaseError, match="already exists"):
        nodes.write(answer(nodes, [2, 3]), "hub")
    assert values() == {1: True} and cypher(RECORDS) == before


def test_a_result_whose_nodes_were_edited_writes_those_nodes(nodes, values):
    nodes.write(replace(answer(nodes, [1, 2]), nodes=[3, 4]), "hub")
    assert set(values()) == {3, 4}


def test_ctrl_c_during_a_query_rolls_back_and_leaves_the_connection_usable(db, cypher):
    def work(transaction):
        transaction.run("CREATE (:Half)").consume()
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        transaction.run("UNWIND range(1, 1000000) AS i UNWIND range(1, 1000000) AS j RETURN sum(i - j)").consume()

    with pytest.raises(KeyboardInterrupt):
        db.bolt.write(work)
    assert cypher("MATCH (n:Half) RETURN n") == []
