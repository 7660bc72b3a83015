from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest

import gdb_ext as gx

STORED = "MATCH (a:N)-[:T]->(b:N) RETURN a.id, b.id ORDER BY a.id, b.id"


def test_a_rerun_adds_only_what_is_missing_and_direction_is_kept(db, cypher, tmp_path):
    path = tmp_path / "g.csv"
    path.write_text("source,target\nb,a\na,b\nb,a\nc,c\nc,a\n")
    first = db.import_graph(path, label="N", relationship_type="T")
    assert (first.nodes_created, first.relationships_created, first.repeated_rows) == (3, 4, 1)
    cypher("MATCH (n {id: 'a'}) SET n.mine = 1")
    cypher("MATCH ({id: 'c'})-[r]->({id: 'a'}) DELETE r")
    again = db.import_graph(path, label="N", relationship_type="T")
    assert (again.nodes, again.nodes_created, again.relationships, again.relationships_created) == (3, 0, 4, 1)
    assert cypher(STORED) == [["a", "b"], ["b", "a"], ["c", "a"], ["c", "c"]]
    assert cypher("MATCH (n) RETURN count(n), sum(n.mine)") == [[3, 1]]
    assert db.graph("N", "T", "id").load() == gx.read_graph(path)


def test_two_imports_at_once_make_one_graph(db, cypher):
    graph = nx.gnm_random_graph(500, 3000, seed=0)
    with ThreadPoolExecutor(2) as pool:
        done = list(pool.map(lambda _: db.import_graph(graph, label="N", relationship_type="T"), range(2)))
    assert sorted(summary.relationships_created for summary in done) == [0, 3000]
    assert cypher("MATCH (n) RETURN count(n), sum(COUNT { (n)-->() })") == [[500, 3000]]


def test_ids_take_the_type_of_the_keys_already_there(db, cypher):
    db.import_graph(nx.DiGraph([("1", "x")]), label="N", relationship_type="T")
    db.import_graph(nx.DiGraph([(1, 2)]), label="N", relationship_type="T")
    assert cypher(STORED) == [["1", "2"], ["1", "x"]]
    db.import_graph(nx.DiGraph([(1, 2)]), label="M", relationship_type="T")
    with pytest.raises(gx.InputError, match="have numbers as 'id'"):
        db.import_graph(nx.DiGraph([("1", "x")]), label="M", relationship_type="T")


def test_ids_that_cannot_be_keys_are_refused(db, cypher):
    with pytest.raises(gx.InputError, match="text or 64-bit integers"):
        db.import_graph(nx.grid_2d_graph(2, 2), label="N", relationship_type="T")
    cypher("CREATE INDEX FOR (n:N) ON (n.id)")
    cypher("CREATE (:N {id: 0}), (:N {id: 0})")
    with pytest.raises(gx.InputError, match="not unique"):
        db.import_graph(nx.path_graph(3), label="N", relationship_type="T")
    assert cypher("MATCH (n) RETURN count(n)") == [[2]]
