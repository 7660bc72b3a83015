"""Decode in steps: fix the surest columns, reduce what is left, and score it again."""

from collections.abc import Callable

import numpy as np

from gdb_procedures.arrays import Array, Bytes
from gdb_procedures.covering.construct import recombine
from gdb_procedures.covering.instance import coverage, restrict
from gdb_procedures.covering.problem import CoverProblem

#: Scorers see the relaxation after this many steps. Large instances take fewer.
RELAXATION_STEPS = 100
_RELAXATION_WORK = 100_000_000
#: Gives how sure it is of each column of a relaxed problem, and a cover; or None if the run is halted.
Scorer = Callable[[CoverProblem], tuple[Array, Bytes] | None]


def relax(problem: CoverProblem) -> None:
    steps = np.clip(_RELAXATION_WORK // max(problem.core.entries, 1), 10, RELAXATION_STEPS)
    problem.raise_bounds(problem.relax(int(steps)))


def by_relaxation(problem: CoverProblem) -> tuple[Array, Bytes]:
    """The scorer that needs no network."""
    return problem.relaxation.share, problem.greedy(None, problem.relaxation.share + 0.05)


def remainder(problem: CoverProblem, fixed: Bytes) -> CoverProblem:
    """The problem of covering the rows of the core that `fixed` leaves, with the same columns."""
    rows = np.flatnonzero(coverage(problem.core, fixed) == 0).astype(np.uint32)
    left = restrict(problem.core, rows, np.arange(len(fixed), dtype=np.uint32))
    return CoverProblem(left, problem.budget, problem.seed(), problem.threads)


def decimate(problem: CoverProblem, scorer: Scorer, steps: int) -> Bytes | None:
    """A cover of a relaxed problem's core, or None if the run is halted before the first one.

    `settled` and the cover of what is left always make a whole cover, which never gets dearer.
    """
    settled, columns, left = np.zeros_like(problem.best), np.arange(len(problem.best)), problem
    cover = None
    for step in range(steps):
        if problem.budget.halted or (scored := scorer(left)) is None:
            break
        sureness, proposed = scored
        cover = proposed if cover is None else recombine(left.core, proposed, cover)
        if step + 1 == steps or problem.budget.halted:
            break
        chosen = np.flatnonzero(cover)
        fixed = np.zeros_like(cover)
        fixed[chosen[np.argsort(-sureness[chosen], kind="stable")[: -(-len(chosen) // (steps - step))]]] = 1
        left = remainder(left, fixed)
        settled[columns] |= fixed | left.forced
        columns, cover = left.of_core(columns), left.to_core(cover)
        if len(columns) == 0:
            break
        relax(left)
    if cover is None:
        return None
    settled[columns] |= cover
    return problem.greedy(settled)
