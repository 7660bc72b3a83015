"""The procedures from Cypher."""

from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest
from neo4j.exceptions import ClientError

import gdb_ext as gx
from gdb_ext.plugin.signatures import SIGNATURES
from tests.database.test_loading import ODD_NAMES

SITES = {"nodeLabels": ["N"], "relationshipTypes": ["T"], "key": "id"}
FLAGGED = "MATCH (n) WHERE n.hub RETURN n.id ORDER BY n.id"


@pytest.fixture
def sites(db, cypher):
    """A selection beside nodes and relationships that are not in it."""
    db.import_graph(nx.connected_watts_strogatz_graph(60, 4, 0.3, seed=0), label="N", relationship_type="T")
    cypher(
        "MATCH (a:N) SET a.rent = 1 + a.id % 5 WITH a WHERE a.id % 7 = 0 MATCH (a)-[:T]->(b) "
        "CREATE (b)-[:T]->(a), (a)-[:T]->(a), (a)-[:T]->(:Other {id: a.id})-[:U]->(b), (a)-[:U]->(b)"
    )
    return db.graph("N", "T", "id")


def ids(rows):
    return [row[0] for row in rows]


def test_every_procedure_is_installed_and_listed(cypher):
    assert set(ids(cypher("SHOW PROCEDURES YIELD name WHERE name STARTS WITH 'gdbext'"))) == {
        *SIGNATURES,
        "gdbext.list",
    }
    assert ids(cypher("CALL gdbext.list() YIELD name")) == list(SIGNATURES)


@pytest.mark.parametrize("key", ["id", None])
@pytest.mark.parametrize("others", [0, 2000], ids=["scanned", "expanded"])
def test_cypher_gives_the_answers_of_python(db, sites, cypher, key, others):
    cypher("UNWIND range(1, $count) AS i CREATE (:Far)-[:T]->(:Far)", count=others)
    selection, name = db.graph("N", "T", key), "node.id" if key else "elementId(node)"
    named = dict(cypher(f"MATCH (node:N) RETURN node.id, {name} AS name"))
    for call, expected in {
        "densest.stream(few, $c)": gx.anchored_densest_subgraph(selection, [named[i] for i in range(8)]),
        "densest.stream([], {anchors: [first], nodeLabels: 'N', relationshipTypes: 'T', key: $c.key})": (
            gx.anchored_densest_subgraph(selection, anchors=[named[0]])
        ),
        "dominatingSet.stream($c)": gx.dominating_set(selection),
        "dominatingSet.stream(c {.*, cost: 'rent', direction: 'outgoing', required: few})": gx.dominating_set(
            selection, cost="rent", direction="outgoing", required=[named[i] for i in range(8)]
        ),
        "metricBasis.stream(c {.*, maxIterations: 50})": gx.metric_basis(selection, max_iterations=50),
        "locate.stream(c {.*, distances: [[first, 2]]})": gx.locate(selection, distances={named[0]: 2}),
    }.items():
        query = (
            "MATCH (n:N) WHERE n.id < 8 WITH n ORDER BY n.id WITH collect(n) AS few WITH few, few[0] AS first, $c AS c "
            f"CALL gdbext.{call} YIELD node RETURN {name}"
        )
        assert ids(cypher(query, c=SITES | {"key": key})) == expected.nodes, call


def test_stats_values_and_estimates(sites, cypher):
    hubs, basis = gx.dominating_set(sites), gx.metric_basis(sites, max_iterations=50)
    stats = "CALL gdbext.dominatingSet.stats($c) YIELD size, lowerBound, optimal, parallelEdges, selfLoops"
    assert cypher(stats, c=SITES) == [[hubs.size, hubs.lower_bound, True, hubs.parallel_edges, hubs.self_loops]]
    served = "CALL gdbext.dominatingSet.stream($c) YIELD node, dominator RETURN node.id, dominator.id"
    assert dict(cypher(served, c=SITES | {"values": "dominator"})) == hubs.values("dominator")
    for values in ("rank", "coordinates"):
        query = f"CALL gdbext.metricBasis.stream($c) YIELD node, {values} RETURN node.id, {values}"
        assert dict(cypher(query, c=SITES | {"values": values, "maxIterations": 50})) == basis.values(values)
    density = gx.anchored_densest_subgraph(sites, [1, 2, 3]).density
    assert cypher("CALL gdbext.densest.stats([1, 2, 3], $c) YIELD density, densityFraction", c=SITES) == [
        [float(density), list(density.as_integer_ratio())]
    ]
    [[nodes, edges, low, high, _]] = cypher("CALL gdbext.metricBasis.estimate($c)", c=SITES)
    assert (nodes, edges) == (60, 120 + hubs.parallel_edges + hubs.self_loops) and 0 < low < high
    vectors = cypher("CALL gdbext.embed.stream($c) YIELD embedding", c=SITES | {"dimensions": 4, "steps": 2})
    assert ids(vectors) == gx.embed(sites, dimensions=4, steps=2).vectors.tolist()


def test_it_sees_uncommitted_data_and_a_rollback_undoes_its_writes(db, cypher):
    with db.driver.session() as session, session.begin_transaction() as transaction:
        transaction.run("CREATE (c:New {id: 0}) FOREACH (i IN range(1, 4) | CREATE (c)-[:FRESH]->(:New {id: i}))")
        call = "CALL gdbext.dominatingSet.write({nodeLabels: 'New', relationshipTypes: 'FRESH', writeProperty: 'hub'})"
        assert transaction.run(call).single()["nodePropertiesWritten"] == 1
        assert transaction.run(FLAGGED).value() == [0]
        dense = "MATCH (n:New) WITH collect(n) AS all CALL gdbext.densest.stats(all) YIELD size RETURN size"
        assert transaction.run(dense).value() == [5]
        transaction.rollback()
    assert cypher("MATCH (n) RETURN n") == []


def test_cypher_and_bolt_rewrite_each_other(sites, cypher):
    write = "CALL gdbext.densest.write($nodes, $c) YIELD size, nodePropertiesWritten, nodePropertiesRemoved"
    first, second = (gx.anchored_densest_subgraph(sites, nodes) for nodes in ([1, 2, 3], [30, 31, 32]))
    cypher(write, nodes=[1, 2, 3], c=SITES | {"writeProperty": "hub"})
    assert ids(cypher(FLAGGED)) == first.nodes
    assert sites.write(second, "hub").cleared == first.size
    assert ids(cypher(FLAGGED)) == second.nodes
    assert cypher(write, nodes=[1, 2, 3], c=SITES | {"writeProperty": "hub"}) == [[first.size, first.size, second.size]]
    cypher("CALL gdbext.metricBasis.write($c)", c=SITES | {"writeCoordinates": "at", "maxIterations": 50})
    assert sites.write(gx.metric_basis(sites, max_iterations=50), "at", values="coordinates").added == 0
    assert cypher("MATCH (r:GdbExtResult) RETURN count(r), collect(DISTINCT r.writtenAt <= datetime())") == [
        [2, [True]]
    ]


def test_the_users_values_are_safe(sites, cypher):
    cypher("MATCH (n:N {id: 2}) SET n.hub = date('2020-01-01')")
    write = "CALL gdbext.densest.write([1, 2, 3], $c)"
    for name, message in (("hub", "already have a value"), ("id", "is the key")):
        with pytest.raises(ClientError, match=message):
            cypher(write, c=SITES | {"writeProperty": name})
    assert cypher("MATCH (n) WHERE n.hub IS NOT NULL RETURN toString(n.hub)") == [["2020-01-01"]]
    cypher(write, c=SITES | {"writeProperty": "hub", "overwrite": True})
    assert 2 in ids(cypher(FLAGGED))


@pytest.mark.parametrize(
    ("configuration", "message"),
    [
        ({"timeLimt": 1}, "Did you mean 'timeLimit'"),
        ({"time_limit": 1}, "Did you mean 'timeLimit'"),
        ({"timeLimit": -1}, "timeLimit: Input should be greater than 0"),
        ({"weights": "weights.safetensors"}, "no configuration key 'weights'"),
        ({"nodeLabels": ["n"]}, "no label 'n'. Did you mean 'N'"),
        ({**SITES, "required": [999]}, "no node 999"),
        ({**SITES, "required": [[1]]}, r"no node \[1\]"),
        ({"writeProperty": None}, "Name the property"),
        ({"writeProperty": 5}, "5 cannot name"),
        ({"query": "MATCH (a)-->(b) SET a.hub = true RETURN a AS source, b AS target"}, "not read-only"),
        ({"query": "MATCH (a)-->(b) RETURN a.id AS source, b AS target"}, "must return nodes"),
        ({"query": "MATCH (a)-->(b) WHERE 1 / (a.id - 50) = 0 RETURN a AS source, b AS target"}, "by zero"),
        (
            {"query": "CALL gdbext.dominatingSet.stream() YIELD node RETURN node AS source, node AS target"},
            "cannot call",
        ),
    ],
)
def test_a_mistake_is_named_and_harms_nothing(sites, cypher, configuration, message):
    with pytest.raises(ClientError, match=message):
        cypher("CALL gdbext.dominatingSet.write($c)", c={"writeProperty": "hub"} | configuration)
    assert cypher(FLAGGED) == [] and len(cypher("CALL gdbext.list()")) == len(SIGNATURES)


def test_a_selection_by_query_takes_any_parameter(db, sites, cypher):
    query = "MATCH (a:N)-[:T]->(b:N) WHERE a <> $skip AND $day < date() RETURN a AS source, b AS target"
    rows = cypher(
        "MATCH (n:N {id: 3}) CALL gdbext.dominatingSet.stream({query: $query, key: 'id', "
        "parameters: {skip: n, day: date('2020-01-01')}}) YIELD node RETURN node.id",
        query=query,
    )
    same = db.graph(query="MATCH (a:N)-[:T]->(b:N) WHERE a.id <> 3 RETURN a AS source, b AS target", key="id")
    assert ids(rows) == gx.dominating_set(same).nodes


def test_odd_names_and_keys_survive_the_pipe(db, cypher):
    keys = ["Zoë 🙂", "x" * 70_000, -(2**63), 2**63 - 1, -33, 200, 70_000, -70_000, 2**32, 1.5]
    cypher("UNWIND $keys AS key CREATE (:N {id: key})", keys=keys)
    [[stored]] = cypher("CALL gdbext.densest.stats($keys, {key: 'id'}) YIELD reference", keys=keys)
    assert set(stored) == set(keys)
    for name in ODD_NAMES:
        db.import_graph(nx.star_graph(3), label=name, relationship_type=name, key=name)
        given = {"nodeLabels": name, "relationshipTypes": name, "key": name, "writeProperty": f"{name}!"}
        cypher("CALL gdbext.dominatingSet.write($c)", c=given)
        assert cypher("MATCH (n) WHERE n[$flag] RETURN n[$key]", flag=f"{name}!", key=name) == [[0]]


def test_an_empty_database_gives_no_rows(cypher):
    assert cypher("CALL gdbext.dominatingSet.stream()") == cypher("CALL gdbext.metricBasis.stream()") == []


@pytest.mark.parametrize("constraint", [True, False])
def test_more_writers_than_workers_take_turns(db, sites, cypher, constraint):
    if not constraint:
        cypher("DROP CONSTRAINT gdb_ext_lock")
    answers = [gx.anchored_densest_subgraph(sites, range(i, i + 4)) for i in range(0, 48, 4)]

    def write(answer):
        if constraint and answer.nodes[0] % 3 == 0:
            sites.write(answer, "hub")
            return
        with db.driver.session() as session, session.begin_transaction() as transaction:
            for _ in range(2):
                transaction.run(
                    "CALL gdbext.densest.write($r, $c)", r=answer.reference, c=SITES | {"writeProperty": "hub"}
                )
                assert transaction.run(FLAGGED).value() == answer.nodes

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(write, answers))
    assert ids(cypher(FLAGGED)) in [answer.nodes for answer in answers]
    assert cypher("MATCH (r:GdbExtResult|GdbExtLock) RETURN labels(r)") == [[["GdbExtResult"]]]
