"""The metric-basis pipeline: force, construct, propose, refine. Every candidate is checked as it is made."""

import numpy as np

from gdb_procedures import pipeline
from gdb_procedures.budget import Budget
from gdb_procedures.errors import LimitError
from gdb_procedures.graph import Graph
from gdb_procedures.metric.basis import Basis
from gdb_procedures.metric.refine import improve, prove_optimal
from gdb_procedures.options import CoverOptions
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import MetricBasisResult

_PRUNINGS = 4
_NETWORK_ROUNDS = 4


def metric_basis(graph: Graph, options: CoverOptions, progress: Progress = silent) -> MetricBasisResult:
    """A small set of landmarks such that no two nodes have the same hop distances to all of them."""
    budget = Budget(options.time_limit, options.max_iterations, progress)
    pipeline.check_device(options)
    return budget.supervise(lambda: _solve(graph, options, budget))


def _solve(graph: Graph, options: CoverOptions, budget: Budget) -> MetricBasisResult:
    with budget.stage("reduce", lambda: basis.size()):
        basis = Basis(graph, budget, options.random_seed)
    with budget.stage("greedy", basis.size):
        basis.offer(np.zeros_like(basis.forced), prunings=_PRUNINGS)
    if not basis.verified:
        raise LimitError("The time limit passed before any basis was verified. Allow more time.")

    undecided = graph.node_count - basis.forced_count if basis.size() > basis.forced_count else 0
    refining, until_stall = options.refine != "none", options.time_limit is None or options.method == "exact"
    if options.method == "auto" and refining and pipeline.network_is_wanted(options, undecided):
        with budget.stage("probe", basis.size):
            improve(basis, options.refine, options.concurrency, until_stall=True, max_work=3e8)
    if (options.method == "gnn" or not basis.proven()) and pipeline.network_is_wanted(options, undecided):
        _propose(basis, options, budget)
    if refining and not basis.proven():
        with budget.stage(options.refine, basis.size):
            improve(basis, options.refine, options.concurrency, until_stall=until_stall)
    if options.method == "exact" and not basis.proven():
        with budget.stage("exact", basis.size):
            prove_optimal(basis, options.concurrency)
    return MetricBasisResult(**pipeline.result_fields(graph, basis.best, basis.bound, options, budget))


def _propose(basis: Basis, options: CoverOptions, budget: Budget) -> None:
    """Train the network on the known rows, repair what it proposes, and train on the rows that this finds."""
    module = pipeline.load_network("basis_gnn", budget)
    if module is None:
        return
    learner = module.Learner(basis.graph, options.device, options.concurrency, basis.seed())
    proposals = []
    with budget.stage("network", basis.size, str(learner.device)):
        for _ in range(_NETWORK_ROUNDS):
            problem = basis.problem(options.concurrency)
            problem.raise_bounds(problem.relax(50))
            basis.bound = max(basis.bound, basis.forced_count + int(problem.lower_bound()))
            maps = learner.fit(problem)
            if maps is None or (cover := problem.decode(problem.of_core(maps.T).T)) is None:
                break
            problem.replace(cover)
            if (proposal := basis.repaired(problem.solution(), maps.mean(0) + 0.1, _PRUNINGS)) is not None:
                proposals.append(proposal)
        # Asked for by name, the network's own answer stands, even where greedy's was better.
        if proposals:
            basis.best = min(proposals + [basis.best] * (options.method != "gnn"), key=np.count_nonzero)
