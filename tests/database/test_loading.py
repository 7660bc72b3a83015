import networkx as nx
import numpy as np
import pytest

import gdb_ext as gx
from gdb_loaders.neo4j import stream

ODD_NAMES = ["two words", "a`b", "a\\u0060) DETACH DELETE n //", "ends\\", "Zoë 😀", "$x {y}", "1st\nline", "'\""]
EDGES = "MATCH (a:N) OPTIONAL MATCH (a)-[:T]->(b:N) RETURN a AS source, b AS target"


def pairs(graph):
    return graph.ids[graph.edge_indices()].T.tolist()


def test_every_loader_gives_the_same_graph(db, cypher, tmp_path):
    rng = np.random.default_rng(0)
    edges = rng.choice(10**6, 300, replace=False)[rng.integers(300, size=(3000, 2))]
    cypher("UNWIND range(1, 500) AS i CREATE (:Gap)")  # Gives the database's ids gaps as well.
    cypher("UNWIND $ids AS i CREATE (:N {id: i}), (:Gap)", ids=rng.permutation(np.unique(edges)).tolist())
    cypher("CREATE INDEX FOR (n:N) ON (n.id)")
    cypher("UNWIND $edges AS e MATCH (a:N {id: e[0]}), (b:N {id: e[1]}) CREATE (a)-[:T]->(b)", edges=edges.tolist())
    np.savetxt(tmp_path / "g.csv", edges, "%d", ",")
    expected = gx.Graph.from_edges(edges)
    assert expected.parallel_edges and expected.self_loops
    for graph in (
        db.graph("N", "T", "id").load(),
        db.graph(query=EDGES, key="id").load(),
        gx.read_graph(tmp_path / "g.csv"),
    ):
        assert graph == expected
        assert (graph.parallel_edges, graph.self_loops) == (expected.parallel_edges, expected.self_loops)


def test_labels_and_types_filter(db, cypher):
    cypher(
        "CREATE (a:A {id: 1})-[:T]->(b:A:B {id: 2})-[:T]->(c:B {id: 3})-[:T]->(d:C {id: 4}), "
        "(a)-[:U]->(c), (:A {id: 5})"
    )
    assert pairs(db.graph(["A"], key="id").load()) == [[1, 2]]
    assert db.graph(["A"], key="id").load().ids.tolist() == [1, 2, 5]
    assert pairs(db.graph(["A", "B"], ["T"], key="id").load()) == [[1, 2], [2, 3]]
    assert pairs(db.graph(["A", "B"], ["T", "U"], key="id").load()) == [[1, 2], [1, 3], [2, 3]]
    assert pairs(db.graph(relationship_types=["T"], key="id").load()) == [[1, 2], [2, 3], [3, 4]]


def test_without_a_key_nodes_are_element_ids(db, cypher):
    [[centre]] = cypher("CREATE (c:N) FOREACH (i IN range(1, 4) | CREATE (c)-[:T]->(:N)) RETURN elementId(c)")
    assert gx.dominating_set(db.graph()).nodes == [centre]
    assert gx.anchored_densest_subgraph(db.graph(), [centre]).size == 5


@pytest.mark.parametrize("page", [8, 60])
def test_pages_stay_bounded_around_hubs(db, cypher, monkeypatch, page):
    graph = nx.DiGraph(nx.barabasi_albert_graph(150, 2, seed=0).edges)
    graph.add_edges_from((70, node) for node in range(150, 400))
    db.import_graph(graph, label="N", relationship_type="T")
    cypher("MATCH (n:N) WHERE n.id < 20 SET n:Few")
    monkeypatch.setattr(stream, "PAGE_SIZE", page)
    selection, steps = db.graph("N", "T", "id"), []
    loaded = selection.load(progress=steps.append)
    assert loaded == gx.Graph.from_edges(graph.edges) and loaded.parallel_edges == 0
    assert steps[-1] == ("Reading relationships", 400, 400)
    assert db.graph("Few", key="id").load() == gx.Graph.from_edges(graph.subgraph(range(20)).edges)
    sizes = [edges.shape[1] for edges in stream.EdgeStream(db.bolt, selection.scope, np.sort(loaded.origin.handles))]
    assert max(sizes) <= page and sum(sizes) == len(graph.edges)


def test_a_long_query_result_is_streamed(db, monkeypatch):
    db.import_graph(nx.karate_club_graph(), label="N", relationship_type="T")
    monkeypatch.setattr(stream, "_PAGE_ROWS", 7)
    held = db.graph(query=EDGES, key="id").load()
    monkeypatch.setattr(stream, "HELD_ROWS", 20)
    streamed = db.graph(query=EDGES, key="id").load()
    assert streamed == held == gx.Graph.from_edges(nx.karate_club_graph().edges)
    assert streamed.parallel_edges == held.parallel_edges == 0


@pytest.mark.parametrize("name", ODD_NAMES)
def test_odd_names_stay_names(db, cypher, name):
    db.import_graph(nx.star_graph(3), label=name, relationship_type=name, key=name)
    selection = db.graph([name], [name], key=name)
    selection.write(gx.dominating_set(selection), f"{name}!")
    assert gx.anchored_densest_subgraph(selection, [0, 1]).nodes == [0, 1, 2, 3]
    flagged = cypher(
        "MATCH (n)-[r]->() WHERE n[$flag] RETURN DISTINCT labels(n), type(r), n[$key]", flag=f"{name}!", key=name
    )
    assert flagged == [[[name], name, 0]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"node_labels": ["person"]}, "no label 'person'. Did you mean 'Person'"),
        ({"relationship_types": ["KNOW"]}, "no relationship type 'KNOW'"),
        ({"key": "never used"}, "no property 'never used'"),
        ({"key": "rare"}, "2 of the selected nodes have no 'rare'"),
        ({"key": "team"}, "not unique: more than one node has 'ops'"),
        ({"key": "tags"}, "must hold text or numbers"),
        ({"node_labels": [""]}, "cannot name"),
        ({"node_labels": ["GdbExtResult"]}, "cannot be selected"),
        ({"node_labels": ["Person"], "query": EDGES}, "not both"),
        ({"query": "MATCH (a)-->(b) RETURN a, b"}, "must return nodes as source and target"),
        ({"query": "MATCH (a)-->(b) RETURN a.rare AS source, b AS target"}, "must return nodes"),
        ({"query": "MATCH (a)-[r]->(b) RETURN r AS source, b AS target"}, "must return nodes"),
        ({"query": "MATCH (a:Persn)-->(b) RETURN a AS source, b AS target"}, "Persn"),
        ({"query": "MATCH (a)-->(b) SET a.x = 1 RETURN a AS source, b AS target"}, "not read-only"),
        ({"query": "MATCH (a)-->(b) CALL (a) { DETACH DELETE a } RETURN a AS source, b AS target"}, "not read-only"),
        ({"query": "MATCH (a RETURN"}, "Invalid input"),
    ],
)
def test_a_wrong_selection_is_an_error_and_changes_nothing(db, cypher, arguments, message):
    cypher(
        "CREATE (:Person {rare: 1, team: 'ops', tags: [1]})-[:KNOWS]->(:Person {team: 'ops', tags: [2]}), "
        "(:Person {team: 'dev', tags: [3]})"
    )
    before = cypher("MATCH (n) RETURN properties(n)")
    with pytest.raises(gx.GdbExtError, match=message):
        gx.dominating_set(db.graph(**arguments))
    assert cypher("MATCH (n) RETURN properties(n)") == before


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (a)-->(b) WHERE a.id < $most RETURN a AS source, b AS target;",
        "CYPHER 5 MATCH (source)-->(target) WHERE source.id < $most RETURN * // a comment",
        "MATCH (a)-[r]->(b) WHERE a.id < $most RETURN b AS target, a AS source, type(r) AS kind",
        "MATCH (a {id: 0})-->(b) RETURN a AS source, b AS target "
        "UNION MATCH (a {id: 1})-->(b) RETURN a AS source, b AS target",
    ],
)
def test_queries_as_people_write_them(db, text):
    db.import_graph(nx.path_graph(5), label="N", relationship_type="T")
    assert pairs(db.graph(query=text, parameters={"most": 2}, key="id").load()) == [[0, 1], [1, 2]]


def test_no_nodes_and_no_edges_are_not_errors(db, cypher):
    assert gx.dominating_set(db.graph()).nodes == gx.metric_basis(db.graph()).nodes == []
    cypher("CREATE (:N {id: 'a'}), (:N {id: 'b'})")
    assert gx.dominating_set(db.graph(query="MATCH (a)-->(b) RETURN a AS source, b AS target")).nodes == []
    assert gx.dominating_set(db.graph("N", key="id")).nodes == ["a", "b"]
    assert gx.metric_basis(db.graph("N", key="id")).size == 1
    assert gx.anchored_densest_subgraph(db.graph("N", key="id"), ["a"]).density == 0


def test_nodes_that_come_and_go_during_a_load_leave_a_sound_graph(db, cypher):
    db.import_graph(nx.path_graph(6), label="N", relationship_type="T")

    def meddle(step):
        if step.task == "Reading nodes":
            cypher("MATCH (n {id: 2}) DETACH DELETE n")
            cypher("MATCH (n {id: 5}) CREATE (n)-[:T]->(:N {id: 6})")

    graph = db.graph("N", "T", "id").load(progress=meddle)
    assert (graph.ids.tolist(), pairs(graph)) == ([0, 1, 3, 4, 5], [[0, 1], [3, 4], [4, 5]])
