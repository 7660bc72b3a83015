"""Improve a basis: cover the known rows better, find the rows that this breaks, and swap landmarks."""

from functools import partial

import numpy as np

from gdb_procedures.budget import run_all
from gdb_procedures.covering.proofs import prove
from gdb_procedures.covering.refine import SwapSearch, iterated_greedy
from gdb_procedures.metric import swaps
from gdb_procedures.metric.basis import Basis
from gdb_procedures.metric.distances import UNBOUNDED, add_landmarks
from gdb_procedures.options import CoverOptions
lazy from gdb_procedures.branching.choice import ExactSolver

#: A run with no time limit ends after this much work without a gain.
_PATIENCE_PER_ENTRY = 20_000
_PATIENCE_RANGE = (2e7, 1e9)
_GAIN_THAT_COUNTS = 2e-4
_RELAXATION_STEPS = 50
#: Swaps need whole distance vectors of the forced landmarks, and a term for each landmark and node.
_SWAP_SETUP_WORK = 2e9
_SWAP_TERMS = 2e7
#: Rows that hold this share of the nodes say little, and the swaps get most of the work.
_LONG_ROW = 0.2
_SMALL_PROOF_ENTRIES, _SMALL_PROOF_NODES, _SMALL_PROOF_ROUNDS = 10_000, 100, 20


class _Swapper:
    def __init__(self, basis: Basis, threads: int) -> None:
        self._basis, self._threads = basis, threads
        self._walks: list[swaps.Swaps] = []

    def applies(self) -> bool:
        basis, graph = self._basis, self._basis.graph
        free = basis.size() - basis.forced_count
        return (
            basis.unit_costs
            and not basis.doubly
            and free <= swaps.MAX_LANDMARKS
            and free * graph.node_count <= _SWAP_TERMS
            and basis.forced_count * len(graph.indices) <= _SWAP_SETUP_WORK
        )

    def run(self, work: int) -> None:
        basis, budget = self._basis, self._basis.budget
        if not self._walks or min(map(len, map(swaps.best_landmarks, self._walks))) > basis.size() - basis.forced_count:
            self._restart()
        goal = int(basis.bound) - basis.forced_count
        tasks = [partial(swaps.swap, walk, goal, work, budget.iterations_left, budget.halt) for walk in self._walks]
        budget.iterations_left -= max(run_all(tasks, self._threads))
        found = min(map(swaps.best_landmarks, self._walks), key=len)
        if basis.forced_count + len(found) < basis.size():
            basis.offer(np.bincount(found, minlength=len(basis.best)).astype(np.uint8))

    def _restart(self) -> None:
        basis = self._basis
        hashes = basis.pairs.unmarked_hashes()
        forced = np.flatnonzero(basis.forced)
        add_landmarks(basis.pairs.space, forced, basis.pairs.keys[forced], UNBOUNDED, hashes, basis.budget.halt)
        _, group, members = np.unique(hashes, return_inverse=True, return_counts=True)
        active, start = np.flatnonzero(members[group] > 1), np.flatnonzero(basis.best > basis.forced)
        self._walks = [
            swaps.new_swaps(basis.graph, basis.choices.allowed, active, hashes, start, basis.seed(), self._threads)
            for _ in range(self._threads)
        ]


def improve(basis: Basis, refine: str, threads: int, *, until_stall: bool, brief: bool = False) -> None:
    """Refine until a proof, the end of the budget or, if asked, until progress stalls.

    A `brief` search is one that a proof will follow, so it gives up sooner.
    """
    budget, swapper = basis.budget, _Swapper(basis, threads)
    patience = np.clip(_PATIENCE_PER_ENTRY * len(basis.graph.indices), *_PATIENCE_RANGE) / (4 if brief else 1)
    gap, idle, effort, proof_credit = np.inf, 0, 1, 0.0
    while not basis.proven() and not budget.spent and not (until_stall and idle > patience):
        work = -basis.pairs.work
        problem = basis.problem(threads)
        problem.raise_bounds(problem.relax(_RELAXATION_STEPS))
        work += _RELAXATION_STEPS * problem.core.entries // 2
        if refine == "search":
            search = SwapSearch(problem, proof_credit)
            search.run(until_stall=False, max_work=effort, quiet=True)
            work, proof_credit = work + search.work, search.prover.credit
        else:
            rounds = iterated_greedy(problem, None, until_stall=True, max_rounds=20)
            work += rounds * (problem.core.entries + 10_000)
        basis.learn(problem)
        work += basis.pairs.work
        # A cover that needs no repair has learnt no row, so only a longer search can do better.
        effort = min(2 * max(effort, work), 10**9) if basis.matches(problem) else effort * 3 // 4 + 1
        if refine == "search" and not basis.proven() and not budget.spent and swapper.applies():
            long_rows = problem.core.entries > _LONG_ROW * problem.core.rows * basis.graph.node_count
            share = int(min(work * (8 if long_rows else 1), patience / 4))
            swapper.run(share)
            work += share
        idle += work
        if basis.cost() - basis.bound <= gap - _GAIN_THAT_COUNTS * basis.cost():
            gap, idle = basis.cost() - basis.bound, 0
        budget.report(basis.cost())
    if refine == "search" and idle > patience and not brief:
        _prove_if_small(basis, threads)


def _prove_if_small(basis: Basis, threads: int) -> None:
    """The search of a small graph stalls before it has earned the proof that would take a moment."""
    for _ in range(_SMALL_PROOF_ROUNDS):
        if basis.proven() or basis.budget.spent or basis.pairs.instance().entries > _SMALL_PROOF_ENTRIES:
            return
        problem = basis.problem(threads)
        prove(problem, _SMALL_PROOF_NODES)
        basis.learn(problem)
        if not problem.proven():
            return


def prove_optimal(basis: Basis, options: CoverOptions) -> None:
    """Solve the known rows exactly, and add the rows that the answer misses, until it misses none."""
    solver = ExactSolver(options)
    while not basis.proven() and not basis.budget.halted:
        problem = basis.problem(options.concurrency)
        problem.raise_bounds(problem.relax(_RELAXATION_STEPS))
        SwapSearch(problem).run(until_stall=False, max_work=1, quiet=True)
        # A cover smaller than the best basis yields new rows at no cost, so the proof waits until there is none.
        if basis.matches(problem):
            solver.prove(problem)
        basis.learn(problem)
