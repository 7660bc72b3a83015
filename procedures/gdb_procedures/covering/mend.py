"""Improve a cover while staying near a former one."""

import numpy as np

from gdb_procedures.arrays import Bytes
from gdb_procedures.budget import Budget
from gdb_procedures.covering.decimate import relax
from gdb_procedures.covering.instance import Instance, coverage, restrict
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.refine import SwapSearch

#: What a former column is let off its cost: enough to hold a search near the former cover, or only to win a tie.
HOLDING, TIE_BREAKING = 0.2, 0.002
_WORK_PER_ENTRY, _WORK_FLOOR = 200, 10_000_000
#: How many columns of the cover are reconsidered, at least, for each new one.
_NEAR = 15


def mended(
    instance: Instance, former: Bytes, cover: Bytes, discount: float, budget: Budget, seed: int, threads: int
) -> Bytes:
    """A cover no dearer than `cover`, from a short search in which the `former` columns get a discount."""
    if budget.spent:
        return cover
    problem = CoverProblem(instance._replace(cost=instance.cost * (1 - discount * former)), budget, seed, threads)
    problem.replace(problem.greedy(problem.to_core(cover)))
    if not problem.proven():
        relax(problem)
        work = max(_WORK_PER_ENTRY * problem.core.entries, _WORK_FLOOR)
        SwapSearch(problem).run(until_stall=True, max_work=work, quiet=True)
    found = problem.solution()
    return found if instance.cost @ found <= instance.cost @ cover else cover


def mended_nearby(instance: Instance, former: Bytes, cover: Bytes, budget: Budget, seed: int, threads: int) -> Bytes:
    """The same, for only the part of the cover around its new columns."""
    turned = Instance(
        instance.column_start, instance.column_rows, instance.row_start, instance.row_columns, instance.cost
    )
    near, new = (cover > former).astype(np.uint8), int((cover > former).sum())
    for _ in range(4):
        if (near & cover).sum() < _NEAR * new:
            near = (coverage(turned, (coverage(instance, near) > 0).astype(np.uint8)) > 0).astype(np.uint8)
    result = (cover > near).astype(np.uint8)
    rows = (coverage(instance, result) == 0).astype(np.uint8)
    columns = np.flatnonzero(coverage(turned, rows)).astype(np.uint32)
    part = restrict(instance, np.flatnonzero(rows).astype(np.uint32), columns)
    result[columns] = mended(part, former[columns], cover[columns], HOLDING, budget, seed, threads)
    return result
