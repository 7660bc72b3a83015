"""Binary programs against brute force, and the examples of Bai, Yang, Bai, Zhang and Jiang."""

import math
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

import gdb_ext as gx
from gdb_ext import x
from gdb_procedures.binary import search, solver
from gdb_procedures.binary.penalties import violation_subsets
from gdb_procedures.binary.problems import stated_program
from gdb_procedures.options import ProgramOptions


def program_of(count, **options):
    return stated_program(gx.Graph.from_edges([], range(count)), ProgramOptions.check(options))


def choices(count):
    return map(np.array, product((0, 1), repeat=count))


@pytest.fixture
def unaided(monkeypatch):
    """The search alone, with no proof to hide its faults."""
    monkeypatch.setattr(search, "_ENUMERATION_WORK", 5)
    monkeypatch.setattr(search, "_LEAST_WORK", 1e5)
    monkeypatch.setattr(solver, "_SMALL", 0)


@pytest.mark.parametrize(
    "stated",
    [
        {
            "minimize": -x[1] - gx.sin(x[1] * x[2]) + x[3] * x[4] + 2 * x[4],
            "subject_to": 2 * x[1] + gx.exp(x[2]) + 3 * x[1] * x[3] <= 5,
        },
        {
            "minimize": "-x[1] - sin(x[1] * x[2]) + x[3] * x[4] + 2 * x[4]",
            "subject_to": "2 * x[1] + exp(x[2]) + 3 * x[1] * x[3] <= 5",
        },
    ],
    ids=["operators", "text"],
)
def test_the_worked_example(stated):
    program = program_of(5, **stated)
    assert sorted(program.objective.coefficient) == pytest.approx([-1, -0.841471, 1, 2])
    rows = [program.constraints.terms.values(np.array([0, *row, 0]), 1)[0] for row in product((0, 1), repeat=3)]
    assert rows == pytest.approx([0, 0, 1.718282, 1.718282, 2, 5, 3.718282, 6.718282])
    assert program.constraints.high == pytest.approx([4])
    assert violation_subsets(program.constraints)[0].literals.tolist() == [2 * 1, 2 * 3]
    result = gx.optimize(**stated)
    assert (result.nodes, result.optimal) == ([1, 2], True) and result.objective == pytest.approx(-1.841471)
    assert gx.optimize(minimize=stated["minimize"], subject_to=x[3] == 1).objective == pytest.approx(-1.841471)
    held = gx.optimize(minimize=stated["minimize"], subject_to=[stated["subject_to"], x[3] == 1])
    assert held.objective == 0


@pytest.mark.parametrize(
    ("constraint", "penalty"),
    [
        ("x[0] + x[1] <= 1", lambda a, b, c: a * b),
        ("x[0] + x[1] >= 1", lambda a, b, c: 1 - a - b + a * b),
        ("x[0] + x[1] == 1", lambda a, b, c: 1 - a - b + 2 * a * b),
        ("x[0] <= x[1]", lambda a, b, c: a - a * b),
        ("x[0] + x[1] + x[2] <= 1", lambda a, b, c: a * b + a * c + b * c),
        ("x[0] == x[1]", lambda a, b, c: a + b - 2 * a * b),
    ],
)
def test_the_classical_penalties(constraint, penalty):
    subsets, short = violation_subsets(program_of(3, subject_to=constraint).constraints)
    assert short.all() and all(subsets.values(row, 1)[0] == penalty(*row) for row in choices(3))


def test_a_long_constraint_gets_a_hinge_and_no_subsets():
    stated = {"maximize": sum(i * x[i] for i in range(100)), "subject_to": sum(x[i] for i in range(100)) <= 10}
    subsets, short = violation_subsets(program_of(100, **stated).constraints)
    assert not short.any() and len(subsets.row) == 0
    assert gx.optimize(**stated).nodes == list(range(90, 100))


def random_program(seed):
    """As functions of any values, so that plain numbers give the truth and `x` gives the program."""
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 11))

    def polynomial(length, degree):
        terms = [
            (
                random.integers(-9, 10) / (1, 4, 10)[seed % 3],
                random.integers(count, size=(size := random.integers(1, degree + 1))),
                random.random(size) < 0.3,
            )
            for _ in range(length)
        ]
        return lambda v: sum(
            c * math.prod(1 - v[i] if off else v[i] for i, off in zip(*rest, strict=True)) for c, *rest in terms
        )

    objective = polynomial(random.integers(1, 20), random.integers(1, 6))
    rows = [
        (polynomial(random.integers(1, 10), random.integers(1, 4)), random.integers(3))
        for _ in range(random.integers(4))
    ]
    bounds = [row(random.integers(2, size=count).tolist()) - (random.random() < 0.1) for row, _ in rows]

    def constraints(v, slack=0):
        sides = [(row(v) - bound, sense) for (row, sense), bound in zip(rows, bounds, strict=True)]
        return [
            a <= slack if sense == 0 else a >= -slack if sense == 1 else abs(a) <= slack if slack else a == 0
            for a, sense in sides
        ]

    feasible = {tuple(v): objective(v) for v in product((0, 1), repeat=count) if all(constraints(v, 1e-9))}
    return gx.Graph.from_edges([], range(count)), objective(x), constraints(x), feasible


def check(seed, *, best=True, **options):
    graph, objective, constraints, feasible = random_program(seed)
    goal, pick = (("minimize", min), ("maximize", max))[seed % 2]
    try:
        result = gx.optimize(graph, **{goal: objective}, subject_to=constraints, concurrency=1, **options)
    except gx.InfeasibleError as error:
        assert error.constraints and (not feasible or not (best or error.proven)), seed
        assert error.proven or not best, seed
        return None
    optimum = pick(feasible.values())
    assert feasible[tuple(int(i in result.nodes) for i in range(graph.node_count))] == pytest.approx(result.objective)
    assert result.lower_bound - 1e-9 <= optimum <= result.upper_bound + 1e-9, seed
    assert result.objective == pytest.approx(optimum) or not (best or result.optimal), seed
    return result


def test_random_programs_are_solved_and_proven():
    assert all(result.optimal for seed in range(300) if (result := check(seed)))


def test_the_search_alone_finds_the_optimum(unaided):
    for seed in range(300, 400):
        check(seed)


def test_scip_alone_proves_the_optimum(unaided):
    assert all(result.optimal for seed in range(400, 500) if (result := check(seed, method="exact", refine="none")))


@pytest.mark.parametrize(("method", "refine"), [("search", "none"), ("search", "iterated-greedy"), ("gnn", "none")])
def test_every_method_gives_a_feasible_answer_and_true_bounds(method, refine, monkeypatch):
    if method == "gnn":
        monkeypatch.setattr("gdb_procedures.neural.hypergraph._STEPS", (20, 20))
    assert sum(bool(check(seed, best=False, method=method, refine=refine)) for seed in range(20)) > 10


def best_subset(graph, value):
    return max(value(set(chosen)) for size in range(len(graph) + 1) for chosen in combinations(graph, size))


@pytest.mark.parametrize("seed", range(12))
def test_the_ready_made_problems(seed, unaided):
    graph, random = nx.gnp_random_graph(10, 0.15 + seed / 30, seed=seed), np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: int(random.integers(-3, 9)) for edge in graph.edges}, "w")
    for name in ("cost", "worth"):
        nx.set_node_attributes(graph, {node: int(random.integers(0, 6)) for node in graph}, name)
    hyperedges = [random.integers(10, size=random.integers(1, 6)).tolist() for _ in range(15)]

    def total(nodes, name):
        return sum(graph.nodes[node][name] for node in nodes)

    def covered(nodes):
        return total(nodes.union(*map(graph.neighbors, nodes)), "worth") if total(nodes, "cost") <= 5 else -1

    def apart(nodes):
        return not graph.subgraph(nodes).number_of_edges()

    headline = {
        "maximize": "sum(n.worth * any(x[m] for m in around(n)) for n in nodes)",
        "subject_to": ["sum(n.cost * x[n] for n in nodes) <= 5", "x[a] + x[b] <= 1 for a, b in edges"],
    }
    for result, value in (
        (gx.max_cut(graph, weight="w"), lambda nodes: nx.cut_size(graph, nodes, weight="w")),
        (gx.max_cut(hyperedges=hyperedges), lambda nodes: sum(set() < set(e) & nodes < set(e) for e in hyperedges)),
        (gx.independent_set(graph, value="worth"), lambda nodes: total(nodes, "worth") if apart(nodes) else -1),
        (gx.max_coverage(graph, 5, cost="cost", demand="worth"), covered),
        (gx.optimize(graph, **headline), lambda nodes: covered(nodes) if apart(nodes) else -1),
    ):
        assert result.objective == value(set(result.nodes)) == best_subset(graph, value), result.procedure


def test_trees_and_paths_are_proven_by_reduction_alone():
    tree = nx.random_labeled_tree(3000, seed=1)
    cut, apart = gx.max_cut(tree), gx.independent_set(nx.path_graph(3001))
    assert (cut.objective, cut.optimal, apart.objective, apart.optimal) == (2999, True, 1501, True)


def test_an_infeasible_program_says_what_fails_and_whether_that_is_proven():
    with pytest.raises(gx.InfeasibleError, match="that is proven") as caught:
        gx.optimize(nx.cycle_graph(41), subject_to={"alternate": "x[a] + x[b] == 1 for a, b in edges"})
    assert caught.value.proven and caught.value.constraints[0].startswith("alternate, at a = ")
    with pytest.raises(gx.InfeasibleError, match="not proven") as caught:
        gx.optimize(nx.cycle_graph(5001), subject_to="x[a] + x[b] == 1 for a, b in edges", max_iterations=10**5)
    assert not caught.value.proven


def test_integers_are_held_exactly_and_decimals_to_rounding():
    assert gx.optimize(maximize=x[1] + x[2], subject_to=0.1 * x[1] + 0.2 * x[2] <= 0.3).size == 2
    assert gx.optimize(maximize=x[1] + x[2], subject_to=10**14 * x[1] + x[2] <= 10**14).size == 1


def test_a_run_without_a_limit_is_repeatable_in_any_order():
    edges = list(nx.gnm_random_graph(200, 900, seed=1).edges)
    first, second = (gx.max_cut(gx.Graph.from_edges(each), concurrency=2) for each in (edges, edges[::-1]))
    assert first.nodes == second.nodes and first.stop_reason == "finished"


def test_a_limit_ends_a_proof_with_a_gap():
    result = gx.max_cut(nx.gnm_random_graph(200, 1500, seed=1), method="exact", time_limit=0.5)
    assert result.stop_reason == "time_limit" and result.objective < result.upper_bound <= 1500 and result.gap > 0


def test_the_network_alone_beats_greedy():
    graph = nx.random_regular_graph(6, 300, seed=1)
    for solve in (gx.max_cut, gx.independent_set):
        network, greedy = (solve(graph, method=method, refine="none", device="cpu") for method in ("gnn", "search"))
        assert network.stages[-1].name == "network" and network.objective > 1.03 * greedy.objective
