"""The metric-basis pipeline: force, construct, propose, refine. Every candidate is checked as it is made."""

import numpy as np

from gdb_procedures import pipeline
from gdb_procedures.arrays import Bytes
from gdb_procedures.budget import Budget
from gdb_procedures.choices import Choices, read_choices
from gdb_procedures.covering.construct import recombine
from gdb_procedures.covering.mend import HOLDING, mended
from gdb_procedures.errors import InputError, LimitError
from gdb_procedures.graph import Graph
from gdb_procedures.metric.basis import PRUNINGS, Basis
from gdb_procedures.metric.coordinates import Coordinates
from gdb_procedures.metric.informative import by_information, distance_rows, exchange, pool_size, resolved_share
from gdb_procedures.metric.proposals import propose, propose_by_mask
from gdb_procedures.metric.refine import improve, prove_optimal
from gdb_procedures.options import MetricOptions
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import MetricBasisResult
from gdb_procedures.warm import read_former, steadiest

MASK_NODES = 1000
_MENDING_ROUNDS = 3
_MAX_DISTANCES = 1_000_000_000


def metric_basis(graph: Graph, options: MetricOptions, progress: Progress = silent) -> MetricBasisResult:
    """A cheap set of landmarks such that no two nodes have the same hop distances to all of them."""
    budget = Budget(options.time_limit, options.max_iterations, progress)
    pipeline.check_needs(options)
    if options.method == "mask-gnn" and graph.node_count > MASK_NODES:
        raise LimitError(f"mask-gnn holds n x n matrices, and takes up to {MASK_NODES:,} nodes. Choose the method gnn.")
    if options.alignment != "none" and options.method != "mask-gnn":
        raise InputError("alignment belongs to the method mask-gnn.")
    if options.max_landmarks is not None and (options.cost is not None or options.doubly or options.method == "exact"):
        raise InputError("max_landmarks cannot be combined with cost, doubly or the method exact.")
    return budget.supervise(lambda: _solve(graph, options, budget))


def _solve(graph: Graph, options: MetricOptions, budget: Budget) -> MetricBasisResult:
    with budget.stage("reduce", lambda: basis.size()):
        choices = read_choices(graph, options)
        basis = Basis(graph, choices, options.doubly, budget, options.random_seed)
        hopeless = basis.hopeless_pair()
    former = read_former(graph, options)
    start = (
        None if former is None or not former.present.any() else (former.present & choices.allowed | choices.required)
    )
    if options.max_landmarks is not None:
        chosen, resolved = _within(basis, options.max_landmarks, hopeless is None, options)
        if start is not None and start.sum() <= (chosen.sum() if resolved == 1 else options.max_landmarks):
            share = resolved_share(distance_rows(graph, np.flatnonzero(start)))
            chosen, resolved = (start.astype(np.uint8), share) if share >= resolved else (chosen, resolved)
    elif hopeless is not None:
        raise InputError(
            f"No candidate can tell {hopeless[0]!r} from {hopeless[1]!r}. Allow one of them, or a node near them."
        )
    else:
        if start is None:
            find_basis(basis, options, until_stall=options.time_limit is None or options.method == "exact")
        else:
            _rerun(basis, start.astype(np.uint8), options)
        if not basis.verified:
            raise LimitError("The time limit passed before any basis was verified. Allow more time.")
        chosen, resolved = _without_idle_free_nodes(basis), 1.0
    bound = basis.cost() if basis.proven() else basis.bound
    fields = pipeline.result_fields(graph, chosen, choices.cost, bound, former, options, budget)
    if resolved < 1:
        fields |= {"optimal": False, "stop_reason": budget.stop_reason(False)}
    coordinates = Coordinates(graph, np.flatnonzero(chosen), options.dimensions)
    return MetricBasisResult(**fields, resolved=resolved, derive=coordinates.column)


def find_basis(basis: Basis, options: MetricOptions, *, until_stall: bool) -> None:
    budget = basis.budget
    with budget.stage("greedy", basis.size):
        basis.offer(np.zeros_like(basis.forced), prunings=PRUNINGS)
    if not basis.verified:
        return
    budget.history.append((budget.elapsed(), basis.cost()))
    undecided = basis.graph.node_count - basis.forced_count if basis.size() > basis.forced_count else 0
    refining, stalled_at = options.refine != "none", np.inf
    if options.method == "auto" and refining and pipeline.network_is_wanted(options, undecided):
        # The search gains faster than the network, so that gets its turn only once the search has stalled.
        with budget.stage(options.refine, basis.size):
            improve(basis, options.refine, options.concurrency, until_stall=True)
        stalled_at = basis.cost() if until_stall else np.inf
    if options.method == "mask-gnn":
        propose_by_mask(basis, options)
    elif (options.method == "gnn" or not (basis.proven() or budget.spent)) and pipeline.network_is_wanted(
        options, undecided
    ):
        propose(basis, options)
    if refining and not basis.proven() and basis.cost() < stalled_at:
        with budget.stage(options.refine, basis.size):
            improve(
                basis, options.refine, options.concurrency, until_stall=until_stall, brief=options.method == "exact"
            )
    if options.method == "exact" and not basis.proven():
        with budget.stage("exact", basis.size):
            prove_optimal(basis, options)


def _rerun(basis: Basis, start: Bytes, options: MetricOptions) -> None:
    """Repair the former basis, and take from a free search only what it needs to be good enough."""
    budget, loyalty = basis.budget, 1 + 1e6 * start
    with budget.stage("repair", basis.size):
        basis.offer(start, loyalty)
    # The former basis may do without a forced landmark, as when it holds the other of two twins.
    unchanged = start if basis.verified and (basis.forced > start).any() and basis.pairs.resolved_by(start) else None
    if not basis.verified:
        return
    with budget.stage("mend", basis.size):
        basis.offer(basis.best, loyalty, PRUNINGS)
        for _ in range(_MENDING_ROUNDS * (options.refine != "none")):
            cover = mended(
                basis.pairs.instance(), start, basis.best, HOLDING, budget, basis.seed(), options.concurrency
            )
            if (found := basis.repaired(cover, loyalty)) is not None and basis.cost_of(found) < basis.cost():
                basis.best = found
    repaired = basis.best
    if options.method == "auto":  # The former answer is the proposal.
        options = options.model_copy(update={"method": "search"})
    find_basis(basis, options, until_stall=True)
    with budget.stage("keep", basis.size):
        merged = basis.repaired(recombine(basis.pairs.instance(), repaired, basis.best), loyalty)
        basis.best = steadiest(options, (unchanged, repaired, merged), basis.best, basis.cost_of)


def _without_idle_free_nodes(basis: Basis) -> Bytes:
    """Every node that costs nothing was taken. Keep those that the others need."""
    chosen, (_, required, cost) = basis.best > 0, basis.choices
    if not (cost == 0).any():
        return basis.best
    among = Choices(chosen, chosen & (required | (cost > 0)), np.ones(len(cost)))
    lean = Basis(basis.graph, among, basis.doubly, basis.budget, basis.seed())
    lean.offer(np.zeros_like(basis.best), prunings=PRUNINGS)
    return lean.best


def _within(basis: Basis, most: int, possible: bool, options: MetricOptions) -> tuple[Bytes, float]:
    """A basis of at most so many landmarks if one is found, or else the landmarks that identify the most nodes."""
    budget, (allowed, required, _) = basis.budget, basis.choices
    if (fixed := int(required.sum())) > most:
        raise InputError(f"{fixed:,} nodes are required, which is more than max_landmarks.")
    most = min(most, int(allowed.sum()))
    if most * basis.graph.node_count > _MAX_DISTANCES:
        raise LimitError(f"max_landmarks times the number of nodes may be at most {_MAX_DISTANCES:,}.")
    with budget.stage("entropy", lambda: most):
        pool = np.concatenate([np.flatnonzero(required), basis.random.permutation(np.flatnonzero(allowed & ~required))])
        rows = distance_rows(basis.graph, pool[: pool_size(basis.graph, most)], budget.halt, most)
        picked = by_information(rows, fixed, most, budget.halt)[:most]
    if possible and basis.bound <= most:
        find_basis(basis, options, until_stall=True)
    if not (basis.verified and basis.size() <= most):
        with budget.stage("exchange", lambda: most):
            picked = picked if options.refine == "none" else exchange(rows, picked, fixed, budget, basis.random)
            chosen = np.bincount(pool[picked], minlength=len(allowed)).astype(np.uint8)
            return chosen, resolved_share(rows[picked])
    return basis.best, 1.0
