"""Programs whose data is in Neo4j, through each interface."""

import json

import pytest
from click.testing import CliRunner
from neo4j.exceptions import Neo4jError

import gdb_ext as gx
from gdb_ext.cli import main

GOAL = "sum(n.demand * any(x[m] for m in around(n)) for n in nodes)"
RULES = ["sum(x[n] for n in nodes) <= 2", "x[a] + x[b] <= 1 for a, b in edges"]
ROADS = "MATCH (a:Site)-[r:ROAD]->(b) RETURN [a, b] AS nodes, r.km AS coefficient"


@pytest.fixture
def sites(db, cypher):
    """The path 0 - 1 - ... - 6, with a second road from 0 to 1, in two regions."""
    cypher("UNWIND range(0, 6) AS i CREATE (:Site {id: i, demand: 1 + i % 2, region: toString(i < 3)})")
    cypher("MATCH (a:Site), (b:Site {id: a.id + 1}) CREATE (a)-[:ROAD {km: a.id - 2}]->(b)")
    cypher("MATCH (a:Site {id: 1}), (b:Site {id: 0}) CREATE (a)-[:ROAD {km: 2.5}]->(b), (:Other)")
    return db.graph(["Site"], ["ROAD"], key="id")


def command(*arguments):
    return CliRunner().invoke(main, arguments)


def test_python_the_command_a_job_and_cypher_agree(sites, cypher, configured, tmp_path):
    result = gx.optimize(sites, maximize=GOAL, subject_to=RULES)
    assert (result.objective, result.optimal) == (9, True) and sites.write(result, "a").added == 2
    rules = [part for rule in RULES for part in ("--subject-to", rule)]
    shown = command("optimize", "--label", "Site", "--key", "id", "--maximize", GOAL, *rules, "--write", "b", "--json")
    assert json.loads(shown.stdout)["objective"] == 9
    (tmp_path / "jobs.toml").write_text(
        '[[job]]\nname = "j"\nprocedure = "optimize"\nwrite = "c"\ngraph = {node_labels = "Site", key = "id"}\n'
        f"options = {{maximize = {GOAL!r}, subject_to = {RULES!r}}}"
    )
    assert command("jobs", "once", f"{tmp_path}/jobs.toml", "j").exit_code == 0
    given = {"nodeLabels": "Site", "key": "id", "maximize": GOAL, "subjectTo": RULES, "writeProperty": "d"}
    assert cypher("CALL gdbext.optimize.write($given) YIELD objective RETURN objective", given=given) == [[9]]
    for name in "abcd":
        assert cypher(f"MATCH (n) WHERE n.{name} RETURN n.id ORDER BY n.id") == [[node] for node in result.nodes]
    assert command("results", "verify").exit_code == 0
    cypher("MATCH (a {a: true}), (b {a: true}) WHERE a.id < b.id CREATE (a)-[:ROAD]->(b)")
    verdict = command("results", "verify", "a")
    assert verdict.exit_code == 3 and RULES[1] in verdict.output


def test_terms_and_constraints_come_from_queries(sites, cypher):
    terms = {"roads": ROADS, "open": "MATCH (n:Site) RETURN n AS nodes, n.region AS group"}
    result = gx.optimize(sites, maximize="roads", subject_to="open <= 2", terms=terms)
    assert (result.nodes, result.objective) == ([0, 1, 5, 6], 3.5)
    given = {"nodeLabels": "Site", "maximize": "roads", "subjectTo": "open <= 2", "terms": terms}
    assert cypher("CALL gdbext.optimize.stream($given) YIELD node RETURN sum(node.id)", given=given) == [[12]]
    by_node = "MATCH (n:Site)--(m) RETURN DISTINCT [] AS nodes, [m] AS without, n AS group"
    assert gx.optimize(sites, minimize="sum(x[n] for n in nodes)", subject_to="t <= 0", terms={"t": by_node}).size == 7
    assert cypher(
        "MATCH (n:Site) WITH n.region AS region, collect(n) AS members WITH collect(members) AS groups "
        "CALL gdbext.maxCut.stats({nodeLabels: 'Site', hyperedges: groups}) YIELD objective RETURN objective"
    ) == [[2]]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("MATCH (n:Site) SET n.demand = 0 RETURN n AS nodes", "not read-only"),
        ("MATCH (n:Site) RETURN n.id AS nodes", "must return nodes"),
        ("MATCH ()-[r]->() RETURN [r] AS nodes", "must return nodes"),
        ("MATCH (n:Site) RETURN [n, null] AS nodes", "must return nodes"),
        ("MATCH (n:Site) RETURN n AS nodes, 2 AS weight", "must return nodes"),
        ("MATCH (n) RETURN n AS nodes", "not in the selection"),
        ("MATCH (n:Site) RETURN n AS nodes, n.region AS coefficient", "must be a number"),
    ],
)
def test_a_wrong_query_is_refused(sites, cypher, query, message):
    with pytest.raises(gx.InputError, match=message):
        gx.optimize(sites, maximize="t", terms={"t": query})
    assert cypher("MATCH (n:Site) RETURN sum(n.demand)") == [[10]]


def test_weights_come_from_a_property_or_a_column(db, sites, cypher):
    by_query = db.graph(query="MATCH (a)-[r:ROAD]->(b) RETURN a AS source, b AS target, r.km AS km", key="id")
    assert [gx.max_cut(each, weight="km").objective for each in (sites, sites.load(weight="km"), by_query)] == [6.5] * 3
    assert cypher("CALL gdbext.maxCut.stats({nodeLabels: 'Site', weight: 'km'}) YIELD objective RETURN objective") == [
        [6.5]
    ]
    cypher("MATCH ({id: 4})-[r]->() REMOVE r.km")
    with pytest.raises(gx.InputError, match=r"edge \(4, 5\) has none"):
        gx.max_cut(sites, weight="km")


def test_an_infeasible_program_writes_nothing(sites, cypher, configured):
    rule = "sum(x[n] for n in nodes) >= 5"
    failed = command("optimize", "--label", "Site", "--subject-to", rule, "--subject-to", RULES[1], "--write", "open")
    assert failed.exit_code == 1 and "that is proven" in failed.stderr and not failed.stdout
    with pytest.raises(Neo4jError, match="that is proven"):
        cypher(
            "CALL gdbext.optimize.write($c)",
            c={"nodeLabels": "Site", "subjectTo": [rule, RULES[1]], "writeProperty": "open"},
        )
    assert cypher("MATCH (n) WHERE n.open OR n:GdbExtResult RETURN count(n)") == [[0]]


def test_stored_answers_of_the_ready_made_problems_are_verified(sites, cypher, configured):
    sites.write(gx.max_cut(sites), "side")
    sites.write(gx.independent_set(sites), "apart")
    sites.write(gx.max_coverage(sites, 2, cost="demand"), "open")
    assert command("results", "verify").exit_code == 0
    cypher(
        "MATCH (a {id: 0}), (b {id: 6}) CREATE (a)-[:ROAD]->(b) WITH 1 AS one MATCH (n {open: true}) SET n.demand = 9"
    )
    assert [command("results", "verify", name).exit_code for name in ("side", "apart", "open")] == [0, 3, 3]


@pytest.mark.parametrize(
    ("procedure", "options"),
    [
        ("max-coverage", {"budget": 2, "demand": "demand"}),
        ("independent-set", {"value": "demand"}),
        ("dominating-set", {"cost": "demand"}),
        ("optimize", {"maximize": "sum(n.demand * x[n] for n in nodes)"}),
    ],
)
def test_an_answer_never_replaces_its_own_input(sites, cypher, configured, tmp_path, procedure, options):
    before, jobs = cypher("MATCH (n:Site) RETURN n.demand"), tmp_path / "jobs.toml"
    flags = [f"--{name}={value}" for name, value in options.items()]
    outcome = command(procedure, "--label", "Site", "--key", "id", *flags, "--write", "demand", "--overwrite")
    assert "is an input" in outcome.output
    jobs.write_text(
        f"[[job]]\nname = 'j'\nprocedure = '{procedure}'\nwrite = 'demand'\noverwrite = true\n"
        "graph = {node_labels = 'Site', key = 'id'}\n[job.options]\n"
        + "".join(f"{name} = {value!r}\n" for name, value in options.items())
    )
    assert command("jobs", "once", str(jobs), "j").exit_code != 0
    assert cypher("MATCH (n:Site) RETURN n.demand") == before
