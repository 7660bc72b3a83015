"""The user's own program, and three ready-made ones."""

from functools import partial

import numpy as np

from gdb_procedures.binary.expression import Constraint, Expression, terms_of
from gdb_procedures.binary.formula import Formulas
from gdb_procedures.binary.program import Constraints, Program
from gdb_procedures.binary.rows import nodes_in, table_of
from gdb_procedures.binary.solver import solve
from gdb_procedures.binary.syntax import mentioned
from gdb_procedures.binary.terms import NO_TERMS, Terms, check_size, joined
from gdb_procedures.choices import per_node, subset
from gdb_procedures.domination.instance import pairs_within
from gdb_procedures.errors import InputError
from gdb_procedures.graph import Graph
from gdb_procedures.options import CoverageOptions, CutOptions, IndependentSetOptions, ProgramOptions, SearchOptions
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import CoverageResult, CutResult, IndependentSetResult, ProgramResult

APART = "x[a] + x[b] <= 1 for a, b in edges"


def optimize(graph: Graph, options: ProgramOptions, progress: Progress = silent) -> ProgramResult:
    sign = 1 if options.maximize is None else -1
    return solve(partial(stated_program, graph, options), sign, ProgramResult, graph, options, progress)


def implied_graph(options: SearchOptions) -> Graph:
    """For a call without a graph: the nodes that the program names, and no edges."""
    formulas = options.formulas() if isinstance(options, ProgramOptions) else []
    tables = [*(getattr(options, "terms", None) or {}).values(), getattr(options, "hyperedges", None)]
    built = [each.difference if isinstance(each, Constraint) else each for each in formulas]
    nodes = {node for rows in tables if isinstance(rows, list) for node in nodes_in(rows)}
    nodes |= {
        node for each in built if isinstance(each, Expression) for _, on, off in each.monomials() for node in on + off
    }
    nodes |= set(mentioned(each for each in formulas if isinstance(each, str))["nodes"])
    if not nodes:
        raise InputError("Give a graph, or a program that names its nodes.")
    return Graph.from_edges([], nodes)


def stated_program(graph: Graph, options: ProgramOptions) -> Program:
    tables = {name: table_of(graph, rows, name) for name, rows in (options.terms or {}).items()}
    formulas = Formulas(graph, options.weight, tables)
    goal, objective = options.minimize if options.maximize is None else options.maximize, NO_TERMS
    if isinstance(goal, str):
        objective = formulas.objective(goal)
    elif goal is not None:
        objective = terms_of([(Expression([]) + goal).monomials()], graph.locate)
    given = options.subject_to or ()
    named = list(given.items()) if isinstance(given, dict) else [(each, each) for each in given]
    constraints = [part for name, each in named if isinstance(each, str) for part in formulas.constraints(each, name)]
    built = [(name, each) for name, each in named if not isinstance(each, str) and each is not True]
    if wrong := [each for _, each in built if not isinstance(each, Constraint)]:
        raise InputError(f"subject_to takes formulas, or comparisons of expressions in gx.x, not {wrong[0]!r:.80}.")
    terms = terms_of([each.difference.monomials() for _, each in built], graph.locate)
    senses = np.array([each.sense for _, each in built], str)
    constraints.append(Constraints.of(terms, senses, lambda row: str(built[row][0])))
    return Program.of(graph.node_count, objective.scaled(1 if options.maximize is None else -1), constraints)


def max_cut(graph: Graph, options: CutOptions, progress: Progress = silent) -> CutResult:
    def state() -> Program:
        if options.hyperedges is None:
            edges = Terms.products(graph.weights(options.weight), *2 * graph.edge_indices())
        else:
            edges = table_of(graph, options.hyperedges, "hyperedges").terms
        edges = edges.take(edges.degree > 1)
        opposite, pairs = edges._replace(literals=edges.literals ^ 1), edges.take(edges.degree == 3)
        # A hyperedge is cut unless all its nodes are in or all are out. For three nodes the cubic terms cancel.
        trios = pairs.literals.reshape(-1, 3).T
        parts = [Terms.products(pairs.coefficient, trios[i] ^ 1, trios[i - 1]).scaled(-1) for i in range(3)]
        others = edges.degree != 3
        parts += [edges.take(others), opposite.take(others), Terms.products(-edges.coefficient[others].sum())]
        return Program.of(graph.node_count, joined(parts))

    return solve(state, -1, CutResult, graph, options, progress)


def independent_set(graph: Graph, options: IndependentSetOptions, progress: Progress = silent) -> IndependentSetResult:
    def state() -> Program:
        apart = Formulas(graph, None, {}).constraints(APART, APART)
        value = Terms.products(-per_node(graph, options.value, "value", negative=True), 2 * np.arange(graph.node_count))
        return Program.of(graph.node_count, value, apart)

    return solve(state, -1, IndependentSetResult, graph, options, progress)


def max_coverage(graph: Graph, options: CoverageOptions, progress: Progress = silent) -> CoverageResult:
    def state() -> Program:
        allowed, everyone = subset(graph, options.candidates, options.candidate_labels), np.arange(graph.node_count)
        cost, demand = per_node(graph, options.cost, "cost", allowed), per_node(graph, options.demand, "demand")
        target, site = pairs_within(graph, options.radius, allowed & (cost <= options.budget))
        check_size(len(site))
        missed = Terms.of(everyone, demand, target, 2 * site + 1)
        spent = joined([Terms.products(cost[allowed], 2 * everyone[allowed]), Terms.products(-options.budget)]).into(0)
        budget = Constraints.of(spent, np.array(["<="]), lambda _: "The budget")
        return Program.of(graph.node_count, joined([missed, Terms.products(-demand.sum())]), [budget])

    return solve(state, -1, CoverageResult, graph, options, progress)
