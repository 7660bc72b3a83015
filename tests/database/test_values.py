"""Node properties and labels as input, and values other than flags as output."""

import json

import networkx as nx
import pytest

import gdb_ext as gx


@pytest.fixture
def towns(db, cypher):
    cypher(
        "CREATE (a:Shop {id: 'a'})<-[:T]-(b:Depot {id: 'b', rent: 1.5})-[:T]->(c:Shop:Depot {id: 'c', rent: 9}), "
        "(c)<-[:T]-(d:Depot {id: 'd', rent: 2})-[:T]->(e:Shop {id: 'e'}), (c)-[:T]->(d)"
    )
    return db.graph(["Shop", "Depot"], "T", "id")


def held(cypher, name):
    return dict(cypher("MATCH (n) WHERE n[$name] IS NOT NULL AND n.id IS NOT NULL RETURN n.id, n[$name]", name=name))


def test_costs_labels_and_direction_come_from_the_database(towns):
    options = {"candidate_labels": "Depot", "target_labels": "Shop", "radius": 2}
    for graph in (towns, towns.load(properties="rent", labels=["Shop", "Depot"])):
        assert gx.dominating_set(graph, **options).nodes == ["c"]
        assert gx.dominating_set(graph, cost="rent", **options).cost == 3.5
        assert gx.dominating_set(graph, direction="outgoing", radius=3).nodes == ["b"]
        assert gx.dominating_set(graph, direction="incoming", radius=3).nodes == ["a", "e"]
    for graph, options, message in (
        (towns, {"cost": "rent"}, "Node 'a' has none"),
        (towns, {"cost": "rnet"}, "Did you mean 'rent'"),
        (towns, {"target_labels": "shop"}, "Did you mean 'Shop'"),
        (towns.load(), {"cost": "rent"}, r"load\(properties=\['rent'\]\)"),
    ):
        with pytest.raises(gx.InputError, match=message):
            gx.dominating_set(graph, **options)


def test_dominators_are_rewritten_and_cleared_but_a_users_edit_is_kept(towns, cypher):
    towns.write(gx.dominating_set(towns, required=["b", "d"]), "hub", values="dominator")
    assert held(cypher, "hub") == {"a": "b", "b": "b", "c": "b", "d": "d", "e": "d"}
    cypher("MATCH (n {id: 'e'}) SET n.hub = 'mine'")
    with pytest.raises(gx.WriteRefusedError, match="1 of the members"):
        towns.write(gx.dominating_set(towns), "hub", values="dominator")
    summary = towns.write(gx.dominating_set(towns, required=["c"], targets=["b", "c"]), "hub", values="dominator")
    assert held(cypher, "hub") == {"b": "c", "c": "c", "e": "mine"} and (summary.added, summary.cleared) == (0, 2)
    towns.write(gx.dominating_set(towns, required=["a"], targets=["a"]), "hub")
    assert held(cypher, "hub") == {"a": True, "e": "mine"}


def test_a_refusal_leaves_no_value_behind(towns, cypher):
    with pytest.raises(gx.WriteRefusedError):
        towns.write(gx.dominating_set(towns), "rent", values="dominator")
    assert held(cypher, "rent") == {"b": 1.5, "c": 9, "d": 2}


def test_ranks_and_coordinates_are_written_with_their_landmarks(db, cypher):
    db.import_graph(nx.disjoint_union(nx.petersen_graph(), nx.path_graph(3)), label="N", relationship_type="T")
    nodes = db.graph("N", key="id")
    for seed in range(2):
        result = gx.metric_basis(nodes, random_seed=seed)
        nodes.write(result, "rank", values="rank")
        facts = nodes.write(result, "at", values="coordinates").facts
        assert held(cypher, "rank") == result.values("rank") and held(cypher, "at") == result.values("coordinates")
        assert facts["resolved"] == 1 and sorted(facts["landmarks"]) == result.nodes
        assert json.loads(cypher("MATCH (r:GdbExtResult {property: 'at'}) RETURN r.facts")[0][0]) == facts


def test_a_vector_index_accepts_embeddings(db, cypher):
    db.import_graph(nx.connected_caveman_graph(6, 6), label="N", relationship_type="T")
    nodes = db.graph("N", key="id")
    for steps in (1, 60):
        nodes.write(gx.embed(nodes, dimensions=8, steps=steps), "position")
    config = "{indexConfig: {`vector.dimensions`: 8, `vector.similarity_function`: 'cosine'}}"
    cypher(f"CREATE VECTOR INDEX positions FOR (n:N) ON n.position OPTIONS {config}")
    try:
        cypher("CALL db.awaitIndexes()")
        near = cypher(
            "MATCH (n:N {id: 15}) CALL db.index.vector.queryNodes('positions', 36, n.position) "
            "YIELD node RETURN node.id"
        )
    finally:
        cypher("DROP INDEX positions")
    assert len(near) == 36 and {node // 6 for [node] in near[:4]} == {2}


def test_a_query_may_choose_the_newest_cypher(db, cypher, server):
    db.import_graph(nx.star_graph(3), label="N", relationship_type="T")
    prefix = "CYPHER 5" if server.version.startswith("5") else "CYPHER 25"
    chosen = db.graph(query=f"{prefix} MATCH (a)-->(b) RETURN a AS source, b AS target", key="id")
    assert gx.dominating_set(chosen).nodes == [0]
