"""The dominating-set pipeline: reduce, construct, bound, propose, refine, check."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from gdb_procedures import pipeline
from gdb_procedures.arrays import Array, Bools, Bytes
from gdb_procedures.budget import Budget
from gdb_procedures.choices import read_choices, subset
from gdb_procedures.covering.construct import complete, recombine
from gdb_procedures.covering.decimate import Scorer, by_relaxation, decimate, relax
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.mend import HOLDING, TIE_BREAKING, mended, mended_nearby
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.proofs import prove_if_tight
from gdb_procedures.covering.refine import SwapSearch, iterated_greedy
from gdb_procedures.domination.instance import Domination, Reach, nearest_member, reach_of
from gdb_procedures.graph import Graph
from gdb_procedures.options import DominationOptions
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import Column, DominatingSetResult
from gdb_procedures.warm import good_enough, read_former
lazy from gdb_procedures.branching.choice import ExactSolver

#: Enough search for `auto` to prove most easy instances before it loads a network.
_PROBE_WORK = 40_000_000
#: Seconds of time limit, for each undecided node, that leave the search enough after the network on the CPU.
_REPAY = 1e-4
#: Decoding takes as many steps as this number of entries allows, within a range.
_DECODING_WORK, _DECODING_STEPS = 8_000_000, (2, 12)


def dominating_set(graph: Graph, options: DominationOptions, progress: Progress = silent) -> DominatingSetResult:
    """A cheap set of candidates such that every target is in it or within the radius of a member."""
    budget = Budget(options.time_limit, options.max_iterations, progress)
    pipeline.check_needs(options)
    return budget.supervise(lambda: _solve(graph, options, budget))


def _formulate(graph: Graph, options: DominationOptions) -> Domination:
    choices, targets = read_choices(graph, options), subset(graph, options.targets, options.target_labels)
    return Domination(graph, reach_of(graph, options.direction, options.radius), choices, targets)


def _reduced(domination: Domination, instance: Instance, options: DominationOptions, budget: Budget) -> CoverProblem:
    problem = CoverProblem(instance, budget, options.random_seed, options.concurrency)
    problem.forced_count += int(domination.required.sum())
    problem.forced_cost += float(domination.cost[domination.required].sum())
    return problem


def reduced_problem(graph: Graph, options: DominationOptions) -> CoverProblem:
    """The problem that a network would be asked about, with a fair cover."""
    domination = _formulate(graph, options)
    problem = _reduced(domination, domination.instance(), options, Budget())
    relax(problem)
    problem.replace(by_relaxation(problem)[1])
    return problem


def _solve(graph: Graph, options: DominationOptions, budget: Budget) -> DominatingSetResult:
    former = read_former(graph, options)
    if former is not None and former.present.any():
        domination, problem, cover = _rerun(graph, former.present, options, budget)
    else:
        with budget.stage("reduce", lambda: problem.size()):
            domination = _formulate(graph, options)
            problem = _reduced(domination, domination.instance(), options, budget)
        with budget.stage("greedy", problem.size):
            problem.replace(problem.greedy())
        budget.history.append((budget.elapsed(), problem.cost()))
        _improve(problem, options, budget, until_stall=options.time_limit is None or options.method == "exact")
        cover = problem.solution()
    members = domination.members(cover)
    return DominatingSetResult(
        **pipeline.result_fields(graph, members, domination.cost, problem.lower_bound(), former, options, budget),
        derive=partial(_dominators, graph, domination.reach, members, domination.targets),
    )


def _rerun(
    graph: Graph, members: Bools, options: DominationOptions, budget: Budget
) -> tuple[Domination, CoverProblem, Bytes]:
    """Repair and mend the former cover. A free search then bounds it, and replaces it only where it is far better."""

    def size() -> int:
        return int(domination.required.sum() + kept.sum())

    with budget.stage("repair", size):
        domination = _formulate(graph, options)
        instance, former = domination.instance(), domination.columns_of(members)
        kept = complete(instance, former, np.ones(len(former)), True, options.random_seed)
    mend = partial(mended, instance, former, budget=budget, seed=options.random_seed, threads=options.concurrency)
    if options.refine != "none":
        with budget.stage("mend nearby", size):
            kept = mended_nearby(instance, former, kept, budget, options.random_seed, options.concurrency)
        with budget.stage("mend", size):
            kept = mend(kept, HOLDING)
    problem = _reduced(domination, instance, options, budget)
    problem.replace(problem.greedy(problem.to_core(kept)))
    if options.method == "auto":  # The former answer is the proposal.
        options = options.model_copy(update={"method": "search"})
    _improve(problem, options, budget, until_stall=True)
    with budget.stage("keep", size):
        best = problem.solution()
        if instance.cost @ (kept - best.astype(float)) + problem.cost() > good_enough(options, problem.cost()):
            kept = mend(recombine(instance, kept, best), TIE_BREAKING)
    return domination, problem, kept


def _dominators(graph: Graph, reach: Reach, members: Bools, targets: Bools, _: str) -> Column:
    nearest = nearest_member(reach, members)[targets]
    return Column(*graph.identify(np.flatnonzero(targets)), graph.ids[nearest].tolist())


def _improve(problem: CoverProblem, options: DominationOptions, budget: Budget, *, until_stall: bool) -> None:
    if problem.proven() or budget.halted:
        return
    with budget.stage("bound", problem.size):
        relax(problem)

    def network_is_wanted() -> bool:
        undecided = np.diff(problem.column_bounds) * (problem.open_parts() | (options.method == "gnn"))
        loading = 0 if "gdb_procedures.neural.cover_gcn" in sys.modules else pipeline.LOADING_SECONDS
        return pipeline.network_is_wanted(options, int(undecided.sum()), max(loading, _REPAY * int(undecided.sum())))

    if options.method == "auto" and options.refine == "search" and network_is_wanted():
        with budget.stage("probe", problem.size):
            SwapSearch(problem).run(until_stall=True, max_work=_PROBE_WORK)
    maps = _propose(problem, options, budget) if network_is_wanted() else None

    if maps is None and options.refine == "search" and not problem.proven() and not budget.halted:
        with budget.stage("rounding", problem.size):
            _decode(problem, by_relaxation, problem.adopt, _steps(problem) // 2)

    if options.method == "exact" and options.refine == "search" and not problem.proven():
        with budget.stage("root", problem.size):
            prove_if_tight(problem)

    if options.refine != "none" and not problem.proven() and not budget.halted:
        with budget.stage(options.refine, problem.size):
            if options.refine == "search":
                SwapSearch(problem).run(until_stall=until_stall, brief=options.method == "exact")
            else:
                iterated_greedy(problem, maps, until_stall=until_stall)
    if options.method == "exact" and not problem.proven():
        with budget.stage("exact", problem.size):
            ExactSolver(options).prove(problem)


def _propose(problem: CoverProblem, options: DominationOptions, budget: Budget) -> Array | None:
    """Run the network and decode its maps into the best cover. Returns the maps."""
    module = pipeline.load_network("cover_gcn", budget)
    if module is None:
        return None
    proposer = module.Proposer(options.device, options.concurrency, options.weights)
    with budget.stage("network", problem.size, str(proposer.device)):
        # Asked for by name, the network's own answer stands, even where greedy's was better.
        _decode(problem, proposer, problem.replace if options.method == "gnn" else problem.adopt, _steps(problem))
    maps: Array | None = proposer.first_maps
    return maps


def _steps(problem: CoverProblem) -> int:
    return int(np.clip(_DECODING_WORK // problem.core.entries, *_DECODING_STEPS))


def _decode(problem: CoverProblem, scorer: Scorer, keep: Callable[[Bytes], None], steps: int) -> None:
    if (cover := decimate(problem, scorer, steps)) is not None:
        keep(cover)
