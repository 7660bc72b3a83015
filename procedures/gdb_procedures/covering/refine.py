"""Improve a problem's best cover. Effort is counted in list entries visited, so that runs are repeatable."""

from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from gdb_procedures.arrays import Array, Bytes, Longs
from gdb_procedures.budget import run_all
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.proofs import Prover
from gdb_procedures.covering.regions import Regions
from gdb_procedures.covering.search import FIRST_WEIGHT, Walk, new_walk, search

#: A round is long enough to repay rebuilding the walks' state and recombining their covers.
_ROUND_PER_ENTRY = 40
_ROUND_FLOOR = 2_000_000
#: A run with no time limit ends after this much work without a gain that counts.
_PATIENCE_PER_ENTRY = 3000
_PATIENCE_RANGE = (3e7, 8e8)
_GAIN_THAT_COUNTS = 1e-4
_RELAXATION_STEPS = 1500
#: Each walk's memory, and how far its weights lean on the relaxation's prices. Graphs like random ones want
#: little of both, and graphs with a geometry more.
_TEMPERS = ((2.5, 0.1), (8.0, 0.4), (1.0, 0.0), (4.0, 0.7))
_LONE_TEMPER = (3.0, 0.2)
_DESTROYED_SHARE = 0.2
_GREEDY_PATIENCE = 200


class SwapSearch:
    """An independent walk on each thread. After each round their covers are recombined into the best one."""

    def __init__(self, problem: CoverProblem, proof_credit: float = 0.0) -> None:
        self._problem = problem
        tempers = list(islice(cycle(_TEMPERS), problem.threads)) if problem.threads > 1 else [_LONE_TEMPER]
        self._walks = [new_walk(problem.core, problem.best, problem.seed(), memory) for memory, _ in tempers]
        self._leanings = [leaning for _, leaning in tempers]
        self._follow_prices()
        for walk in self._walks:
            walk.row["weight"] = FIRST_WEIGHT * walk.prior
        self.prover, self._regions = Prover(problem, proof_credit), Regions(problem)
        #: Work spent in each part since it last improved, for each of its entries.
        self._idle = np.zeros(len(problem.part_bound))
        self._relaxation_steps = 0
        self.work = 0

    def run(self, *, until_stall: bool, max_work: float = np.inf, quiet: bool = False, brief: bool = False) -> None:
        """Search until a proof, the end of the budget or `max_work`, or, if asked, until progress stalls.

        A `brief` search is one that a proof will follow, so on a small problem it gives up sooner.
        """
        least, most = _ROUND_FLOOR if brief else _PATIENCE_RANGE[0], _PATIENCE_RANGE[1]
        problem, budget = self._problem, self._problem.budget
        cost, gained_at = np.inf, self.work
        while not problem.proven() and not budget.spent and self.work < max_work:
            gap = problem.cost() - problem.lower_bound()
            if gap <= cost - _GAIN_THAT_COUNTS * problem.cost():
                cost, gained_at = gap, self.work
            entries = int(problem.part_entries[problem.open_parts()].sum())
            if until_stall and self.work - gained_at > np.clip(_PATIENCE_PER_ENTRY * entries, least, most):
                break
            self._round(entries)
            if not quiet:
                budget.report(problem.cost())
        problem.replace(problem.greedy(problem.best))

    def _follow_prices(self) -> None:
        price = self._problem.relaxation.price
        if price.any():
            relative = np.minimum(price / price.mean(), 5)
            for walk, leaning in zip(self._walks, self._leanings, strict=True):
                walk.prior[:] = 1 - leaning + leaning * relative

    def _round(self, entries: int) -> None:
        problem = self._problem
        work = max(_ROUND_PER_ENTRY * entries, _ROUND_FLOOR, min(self.work // 8, 10 * _ROUND_FLOOR))
        promise = problem.open_parts() * problem.part_entries / (1 + self._idle / _PATIENCE_PER_ENTRY)
        quota = np.ceil(work * promise / promise.sum()).astype(np.int64)
        steps = max(work // (8 * entries), 1) if self._relaxation_steps < _RELAXATION_STEPS else 0
        tasks: list[Callable[[], Any]] = [
            partial(self.prover.spend, work * problem.threads / 3, self._idle > _ROUND_PER_ENTRY),
            partial(self._regions.spend, work * problem.threads),
            partial(problem.relax, steps),
            *(partial(self._walk, walk, quota, problem.seed()) for walk in self._walks),
        ]
        (exact_cover, exact_bounds), patched, bounds, *walked = run_all(tasks, len(tasks) if problem.threads > 1 else 1)

        before = problem.part_cost
        problem.adopt(exact_cover)
        problem.adopt(patched)
        for walk, (_, current) in zip(self._walks, walked, strict=True):
            problem.adopt(walk.best)
            problem.adopt(current)
        problem.raise_bounds(np.maximum(bounds, exact_bounds))
        self._idle = np.where(problem.part_cost < before, 0, self._idle + quota / problem.part_entries)
        self._relaxation_steps += steps
        if steps:
            self._follow_prices()
        self.work += work
        problem.budget.iterations_left -= max(moves for moves, _ in walked)

    def _walk(self, walk: Walk, quota: Longs, seed: int) -> tuple[int, Bytes]:
        """The moves made, and the walk's current set completed to a cover."""
        problem, budget = self._problem, self._problem.budget
        behind = np.repeat(problem.costs_of(walk.best) > problem.part_cost, np.diff(problem.column_bounds))
        np.copyto(walk.best, problem.best, where=behind)
        np.copyto(walk.chosen, problem.best, where=behind)
        bounds = problem.row_bounds, problem.column_bounds
        moves = search(problem.core, walk, *bounds, problem.part_bound, quota, budget.iterations_left, budget.halt)
        return moves, walk.best if budget.halted else problem.greedy(walk.chosen, seed=seed)


def iterated_greedy(problem: CoverProblem, maps: Array | None, *, until_stall: bool, max_rounds: float = np.inf) -> int:
    """Remove a fifth of the cover and rebuild it from the next map. It stalls after 200 rounds with no gain.

    Returns the number of rounds.
    """
    budget, rounds, gained_at, cost = problem.budget, 0, 0, problem.cost()
    while not problem.proven() and not budget.spent and rounds < max_rounds:
        if until_stall and rounds - gained_at >= _GREEDY_PATIENCE:
            break
        kept = problem.best * (problem.random.random(problem.core.columns) >= _DESTROYED_SHARE)
        rebuilt = problem.greedy(kept, None if maps is None else maps[rounds % len(maps)])
        problem.best, earlier = rebuilt, problem.best  # The new cover wins ties, so the search can drift.
        problem.adopt(earlier)
        rounds += 1
        budget.iterations_left -= 1
        if problem.cost() <= cost * (1 - _GAIN_THAT_COUNTS):
            cost, gained_at = problem.cost(), rounds
    problem.replace(problem.greedy(problem.best))
    return rounds
