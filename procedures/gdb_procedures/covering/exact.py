"""Branch and bound in SCIP."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyscipopt

from gdb_procedures.arrays import Bytes
from gdb_procedures.budget import Budget
from gdb_procedures.covering.instance import Instance


class Outcome(NamedTuple):
    cover: Bytes
    #: No cover costs less. It is the cover's own cost when the search was completed.
    bound: float
    #: Effort in the unit of the swap search, counted and not timed.
    work: int


def branch_and_bound(instance: Instance, start: Bytes, budget: Budget, node_limit: int | None) -> Outcome:
    """Improve on the cover `start` or prove it optimal, within a number of nodes or until the run halts."""
    scale = instance.cost.min()  # SCIP's tolerances are absolute.
    model = pyscipopt.Model()
    model.hideOutput()
    # The instance is reduced already and the start is good, so these would cost more than they find.
    model.setPresolve(pyscipopt.SCIP_PARAMSETTING.OFF)
    model.setHeuristics(pyscipopt.SCIP_PARAMSETTING.OFF)
    model.setSeparating(pyscipopt.SCIP_PARAMSETTING.OFF)
    model.setParams(
        {
            "misc/catchctrlc": False,
            "misc/usesymmetry": 0,
            "limits/totalnodes": node_limit or -1,
            "separating/zerohalf/freq": 0,
            "separating/maxroundsroot": 10,
            "branching/relpscost/maxreliable": 1.0,
            "branching/relpscost/initcand": 10,
        }
    )
    variables = [model.addVar(vtype="B", obj=cost) for cost in (instance.cost / scale).tolist()]
    columns = instance.row_columns.tolist()
    for low, high in pairwise(instance.row_start.tolist()):
        if budget.halted:
            return Outcome(start, 0.0, 0)
        model.addCons(pyscipopt.quicksum(variables[column] for column in columns[low:high]) >= 1)
    known = model.createSol()
    for column in np.flatnonzero(start):
        model.setSolVal(known, variables[column], 1.0)
    model.addSol(known)

    def interrupt() -> None:
        if model.getStage() == pyscipopt.SCIP_STAGE.SOLVING:
            model.interruptSolve()

    if budget.time_limit is not None:  # An interrupt waits for the current LP; SCIP's own clock does not.
        model.setParam("limits/time", max(budget.time_limit - budget.elapsed(), 0.0) + 0.02)
    with budget.interrupting(interrupt):
        model.optimizeNogil()
    best = model.getBestSol()
    cover = np.array([model.getSolVal(best, variable) > 0.5 for variable in variables], np.uint8)
    if model.getStatus() == "optimal":
        bound = float(instance.cost @ cover)
    else:
        bound = max(model.getDualbound() * scale * (1 - 1e-7), 0.0)
    iterations = model.getNLPIterations() + model.getNStrongbranchLPIterations() if model.getNTotalNodes() else 0
    return Outcome(cover, bound, 1_000_000 + 500 * instance.entries + iterations * (3000 + 2 * instance.entries))
