"""Improve a cover while staying near a former one."""

from gdb_procedures.arrays import Bytes
from gdb_procedures.budget import Budget
from gdb_procedures.covering.decimate import relax
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.refine import SwapSearch

_WORK_PER_ENTRY, _WORK_FLOOR = 200, 20_000_000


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
