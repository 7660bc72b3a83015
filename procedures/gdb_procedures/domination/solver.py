"""The dominating-set pipeline: reduce, construct, bound, propose, refine, check."""

import numpy as np

from gdb_procedures import pipeline
from gdb_procedures.arrays import Array
from gdb_procedures.budget import Budget
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.proofs import prove
from gdb_procedures.covering.refine import SwapSearch, iterated_greedy
from gdb_procedures.domination.instance import covering_instance, dominates
from gdb_procedures.graph import Graph
from gdb_procedures.options import CoverOptions
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import DominatingSetResult

#: The network is trained on the relaxation after this many steps. Large instances take fewer.
RELAXATION_STEPS = 100
_RELAXATION_WORK = 30_000_000
#: Enough search for `auto` to prove most easy instances before it loads a network.
_PROBE_WORK = 40_000_000


def dominating_set(graph: Graph, options: CoverOptions, progress: Progress = silent) -> DominatingSetResult:
    """A small set of nodes such that every other node has a neighbour in it."""
    budget = Budget(options.time_limit, options.max_iterations, progress)
    pipeline.check_device(options)
    return budget.supervise(lambda: _solve(graph, options, budget))


def _solve(graph: Graph, options: CoverOptions, budget: Budget) -> DominatingSetResult:
    with budget.stage("reduce", lambda: problem.size()):
        problem = CoverProblem(covering_instance(graph), budget, options.random_seed, options.concurrency)
    with budget.stage("greedy", problem.size):
        problem.replace(problem.greedy())
    if not problem.proven():
        _improve(problem, options, budget)
    chosen = problem.solution()
    if not dominates(graph.indptr, graph.indices, chosen):
        raise AssertionError("The solver produced a set that does not dominate the graph.")
    return DominatingSetResult(**pipeline.result_fields(graph, chosen, problem.lower_bound(), options, budget))


def _improve(problem: CoverProblem, options: CoverOptions, budget: Budget) -> None:
    with budget.stage("bound", problem.size):
        steps = np.clip(_RELAXATION_WORK // problem.core.entries, 5, RELAXATION_STEPS)
        problem.raise_bounds(problem.relax(int(steps)))

    def network_is_wanted() -> bool:
        undecided = np.diff(problem.column_bounds) * (problem.open_parts() | (options.method == "gnn"))
        return pipeline.network_is_wanted(options, int(undecided.sum()))

    if options.method == "auto" and options.refine == "search" and network_is_wanted():
        with budget.stage("probe", problem.size):
            SwapSearch(problem).run(until_stall=True, max_work=_PROBE_WORK)
    maps = _propose(problem, options, budget) if network_is_wanted() else None

    until_stall = options.time_limit is None or options.method == "exact"
    if options.refine != "none" and not problem.proven():
        with budget.stage(options.refine, problem.size):
            if options.refine == "search":
                SwapSearch(problem).run(until_stall=until_stall)
            else:
                iterated_greedy(problem, maps, until_stall=until_stall)
    if options.method == "exact" and not problem.proven():
        with budget.stage("exact", problem.size):
            prove(problem)


def _propose(problem: CoverProblem, options: CoverOptions, budget: Budget) -> Array | None:
    """Run the network and decode its maps into the best cover. Returns the maps."""
    module = pipeline.load_network("cover_gcn", budget)
    if module is None:
        return None
    proposer = module.Proposer(options.device, options.concurrency)
    with budget.stage("network", problem.size, str(proposer.device)):
        maps: Array | None = proposer.maps(problem)
        if maps is not None and (cover := problem.decode(maps)) is not None:
            # Asked for by name, the network's own answer stands, even where greedy's was better.
            (problem.replace if options.method == "gnn" else problem.adopt)(cover)
    return maps
