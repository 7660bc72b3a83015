"""Close the gap in parts of a problem by branch and bound."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gdb_procedures.arrays import Bools, Bytes, Floats
from gdb_procedures.budget import Budget, run_all
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.problem import CoverProblem
lazy from gdb_procedures.covering.exact import branch_and_bound

_FIRST_NODE_LIMIT = 30
_GROWTH = 6
_TIGHT_ENTRIES, _TIGHT_GAP = 50_000, 0.05
#: Takes an instance, a cover, the budget and a node limit. Gives a cover, a bound, the work and the nodes.
Solver = Callable[[Instance, Bytes, Budget, int | None], tuple[Bytes, float, int, int]]


def _attempt(
    problem: CoverProblem, part: int, node_limit: int | None, cover: Bytes, bounds: Floats, solver: Solver | None = None
) -> int:
    """Write one part's outcome into `cover` and `bounds`, and return the work that it took."""
    if problem.budget.halted:
        return 0
    instance, columns = problem.part(part)
    cover[columns], bounds[part], work, _ = (solver or branch_and_bound)(
        instance, cover[columns], problem.budget, node_limit
    )
    return work


def prove(problem: CoverProblem, node_limit: int | None = None, solver: Solver | None = None) -> int:
    """Solve every open part, the smallest first, to optimality unless a limit comes first. Returns the work."""
    cover, bounds = problem.best.copy(), np.zeros(len(problem.part_bound))
    parts = np.flatnonzero(problem.open_parts())
    parts = parts[np.argsort(problem.part_entries[parts], kind="stable")]
    work = run_all(
        [partial(_attempt, problem, part, node_limit, cover, bounds, solver) for part in parts.tolist()],
        problem.threads,
    )
    problem.adopt(cover)
    problem.raise_bounds(bounds)
    return sum(work)


def prove_if_tight(problem: CoverProblem) -> None:
    """Where the relaxation nearly meets the cover, a few nodes end the proof sooner than a search would stall."""
    if problem.core.entries <= _TIGHT_ENTRIES:
        problem.raise_bounds(problem.relax(300))
        if problem.cost() - problem.lower_bound() <= _TIGHT_GAP * problem.part_cost.sum():
            prove(problem, _FIRST_NODE_LIMIT)


class Prover:
    """Spends a share of the search's work on the proofs that look cheapest, and tries harder after a failure."""

    def __init__(self, problem: CoverProblem, credit: float) -> None:
        self._problem = problem
        self.credit = credit
        self._node_limit = np.full(len(problem.part_bound), _FIRST_NODE_LIMIT)
        self._expected = 1e6 + problem.part_entries * (500 + 10.0 * np.diff(problem.row_bounds))

    def spend(self, work: float, settled: Bools) -> tuple[Bytes, Floats]:
        """Attempt parts in which the search has `settled`. Returns a cover and bounds, and changes neither."""
        problem = self._problem
        self.credit += work
        cover, bounds = problem.best.copy(), np.zeros(len(problem.part_bound))
        gap = (problem.part_cost - problem.part_bound) / problem.core.cost.mean()
        price = self._expected * np.maximum(gap, 1) ** 2
        parts = np.flatnonzero(problem.open_parts() & settled & (price <= self.credit))
        for part in parts[np.argsort(price[parts], kind="stable")]:
            if price[part] > self.credit:
                break
            spent = _attempt(problem, part, int(self._node_limit[part]), cover, bounds)
            self.credit -= spent
            self._expected[part] = _GROWTH * max(spent / max(gap[part], 1) ** 2, self._expected[part] / 2)
            self._node_limit[part] *= _GROWTH
        return cover, bounds
