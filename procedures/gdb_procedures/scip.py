"""The one exact back end: SCIP, silent, and under a run's budget."""

from typing import Any

import numpy as np
import pyscipopt

from gdb_procedures.arrays import Array, Bytes
from gdb_procedures.budget import Budget


def new_model() -> Any:
    model = pyscipopt.Model()
    model.hideOutput()
    model.setParam("misc/catchctrlc", False)
    return model


def solve(model: Any, variables: list[Any], start: Array | None, budget: Budget) -> Bytes | None:
    """The binary variables' values in the best solution found before the run halts. `start` is a known one."""
    if start is not None:
        known = model.createSol()
        for i in np.flatnonzero(start):
            model.setSolVal(known, variables[i], 1.0)
        model.addSol(known)

    def interrupt() -> None:
        if model.getStage() == pyscipopt.SCIP_STAGE.SOLVING:
            model.interruptSolve()

    with budget.interrupting(interrupt):
        while True:
            if budget.time_limit is not None:  # An interrupt waits for the current LP; SCIP's own clock does not.
                left = max(budget.time_limit - budget.elapsed(), 0.0)
                model.setParam("limits/time", model.getSolvingTime() + left + 0.02)
            model.optimizeNogil()
            if model.getStatus() != "timelimit" or budget.halted or not left:  # Its clock counts compiling too.
                break
    if not model.getNSols():
        return None
    best = model.getBestSol()
    return np.array([model.getSolVal(best, variable) > 0.5 for variable in variables], np.uint8)
