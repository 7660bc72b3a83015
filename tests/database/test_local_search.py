import logging
import random
from fractions import Fraction

import neo4j
import networkx as nx
import pytest

import gdb_ext as gx
from gdb_loaders.neo4j import stream
from tests.procedures.test_densest import larger_query


def test_the_database_and_memory_agree(db, cypher):
    queries = [larger_query(seed) for seed in range(40)]
    whole = nx.union_all([graph for graph, _, _ in queries], rename=[f"{i}:" for i in range(40)])
    db.import_graph(whole, label="N", relationship_type="T")
    # None of this is in the selected simple graph, so none of it may change an answer.
    cypher("MATCH (a)-[r:T]->(b) WHERE id(r) % 5 = 0 UNWIND range(0, id(r) % 30) AS i CREATE (b)-[:T]->(a)")
    cypher(
        "MATCH (a:N) WHERE id(a) % 3 = 0 CREATE (a)-[:T]->(a), (a)-[:T]->(:Other {id: a.id}), "
        "(a)-[:U]->(:N {id: id(a)})"
    )
    selection = db.graph("N", "T", "id")
    memory = selection.load()
    for i, (_, reference, anchors) in enumerate(queries):
        reference, anchors = ([f"{i}:{node}" for node in nodes] for nodes in (reference, anchors))
        for arguments in ((reference, anchors), (None, reference[:2])):
            local, expected = (gx.anchored_densest_subgraph(graph, *arguments) for graph in (selection, memory))
            assert (local.nodes, local.density, local.reference) == (
                expected.nodes,
                expected.density,
                expected.reference,
            )
            assert (local.rounds, local.edges_read) == (expected.rounds, expected.edges_read)


def test_what_was_collapsed_is_counted(db, cypher):
    cypher("CREATE (a:N {id: 1})-[:T]->(b:N {id: 2})-[:T]->(a)-[:T]->(b), (a)-[:T]->(a)")
    result = gx.anchored_densest_subgraph(db.graph("N", key="id"), [1, 2])
    assert (result.density, result.parallel_edges, result.self_loops) == (1, 2, 1)


def test_a_local_question_reads_only_its_neighbourhood(db):
    graph = nx.complete_graph(5)
    graph.add_edges_from((5, node) for node in [*range(5), *range(6, 5000)])
    db.import_graph(graph, label="N", relationship_type="T")
    steps = []
    result = gx.anchored_densest_subgraph(db.graph("N", "T", "id"), range(5), progress=steps.append)
    assert (result.nodes, result.rounds) == ([0, 1, 2, 3, 4], 2)
    assert result.edges_read < 50
    assert {step.task for step in steps} == {"Reading neighbours"}


def operators(db, query, parameters):
    plans = [db.driver.execute_query(f"EXPLAIN CYPHER replan=force {query}", parameters).summary.plan]
    for plan in plans:
        plans += plan.get("children", [])
    return " ".join(plan["operatorType"] for plan in plans)


@pytest.mark.parametrize("labels", [["N"], ["N", "M"]])
@pytest.mark.parametrize("key", ["id", None])
def test_reads_and_writes_of_known_nodes_seek_whatever_the_statistics(db, cypher, labels, key, monkeypatch):
    sent = {}

    def recorded(run):
        def spy(self, query, parameters=None, **named):
            if any(name in query for name in ("$ids", "$names", "$tails", "$keys")) and "EXPLAIN" not in query:
                sent[query] = {**(parameters or {}), **named}
            return run(self, query, parameters, **named)

        return spy

    for runner in (neo4j.Session, neo4j.Transaction):
        monkeypatch.setattr(runner, "run", recorded(runner.run))
    monkeypatch.setattr(stream, "PAGE_SIZE", 20)
    for label, first in (("N", 0), ("M", 100)):
        db.import_graph(nx.wheel_graph(range(first, first + 50)), label=label, relationship_type="T")
    selection = db.graph(labels, "T", key)
    for node in selection.load().ids[[0, 20]].tolist():
        selection.write(gx.anchored_densest_subgraph(selection, anchors=[node]), "x")
    assert len(sent) > 8
    for change in ("RETURN 1", "MATCH ()-[r]->() DELETE r", "MATCH (n) DELETE n"):
        cypher(change)
        for query, parameters in sent.items():
            plan = operators(db, query, parameters)
            assert ("Seek" in plan or "Merge" in plan) and "Scan" not in plan, (change, query)


def test_a_key_without_an_index_is_pointed_out(db, cypher, caplog):
    cypher("CREATE (:N {name: 'a'})")
    with caplog.at_level(logging.WARNING, "gdb_ext"):
        gx.anchored_densest_subgraph(db.graph("N", key="name"), ["a"])
    assert "CREATE INDEX FOR (n:`N`) ON (n.`name`)" in caplog.text


def test_unknown_missing_and_repeated_keys_are_errors(db, cypher):
    cypher("CREATE (:N {id: 1})-[:T]->(:N), (:N {id: 2})-[:T]->(:N {id: 3}), (:N {id: 3}), (:Other {id: 9})")
    for reference, message in (
        ([9], "no node 9"),
        (["1"], "no node '1'"),
        ([1], "have no 'id'"),
        ([2], "not unique"),
        ([3], "not unique"),
    ):
        with pytest.raises(gx.InputError, match=message):
            gx.anchored_densest_subgraph(db.graph("N", key="id"), reference)


@pytest.mark.parametrize("change", ["MATCH (n {id: 0}) DETACH DELETE n", "MATCH ({id: 0})-[r]-({id: 2}) DELETE r"])
def test_a_change_between_two_fetches_gives_the_answer_for_the_new_graph(db, cypher, change):
    db.import_graph(nx.complete_bipartite_graph(2, 3), label="N", relationship_type="T")
    selection = db.graph("N", "T", "id")
    result = gx.anchored_densest_subgraph(selection, [2, 3, 4], progress=lambda _: cypher(change))
    assert result.density == gx.anchored_densest_subgraph(selection.load(), [2, 3, 4]).density != Fraction(6, 5)


def test_all_three_procedures_ignore_the_order_of_storage(db):
    edges = list(nx.random_regular_graph(4, 80, seed=0).edges)
    for label in "AB":
        random.Random(label).shuffle(edges)
        db.import_graph(nx.DiGraph([(f"n{u}", f"n{v}") for u, v in edges]), label=label, relationship_type="T")
    for solve in (
        gx.dominating_set,
        gx.metric_basis,
        lambda graph: gx.anchored_densest_subgraph(graph, anchors=["n3"]),
    ):
        assert solve(db.graph("A", key="id")).nodes == solve(db.graph("B", key="id")).nodes
