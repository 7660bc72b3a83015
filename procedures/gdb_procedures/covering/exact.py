"""Branch and bound in SCIP."""

from itertools import pairwise
from typing import Any, NamedTuple

import pyscipopt

from gdb_procedures.arrays import Bytes
from gdb_procedures.branching.rules import Chooser, install
from gdb_procedures.budget import Budget
from gdb_procedures.covering.instance import Instance
from gdb_procedures.scip import new_model, solve

_ROOT_CUTS = {"separating/zerohalf/freq": 0, "separating/maxroundsroot": 10}
#: For short attempts by SCIP's own rule: little strong branching.
QUICK = {**_ROOT_CUTS, "branching/relpscost/maxreliable": 1.0, "branching/relpscost/initcand": 10}
#: For whole trees, where the time of a node counts most.
LEAN = {**_ROOT_CUTS, "lp/rowrepswitch": 0.0}


class Outcome(NamedTuple):
    cover: Bytes
    #: No cover costs less. It is the cover's own cost when the search was completed.
    bound: float
    #: Effort in the unit of the swap search, counted and not timed.
    work: int
    tree_nodes: int = 0


def branch_and_bound(
    instance: Instance,
    start: Bytes,
    budget: Budget,
    node_limit: int | None,
    settings: dict[str, Any] = QUICK,
    choose: Chooser | None = None,
) -> Outcome:
    """Improve on the cover `start` or prove it optimal, within a number of nodes or until the run halts."""
    scale = instance.cost.min()  # SCIP's tolerances are absolute.
    model = new_model()
    # The instance is reduced already and the start is good, so these would cost more than they find.
    model.setPresolve(pyscipopt.SCIP_PARAMSETTING.OFF)
    model.setHeuristics(pyscipopt.SCIP_PARAMSETTING.OFF)
    model.setSeparating(pyscipopt.SCIP_PARAMSETTING.OFF)
    model.setParams({"misc/usesymmetry": 0, "limits/totalnodes": node_limit or -1, **settings})
    variables = [model.addVar(vtype="B", obj=cost) for cost in (instance.cost / scale).tolist()]
    columns, rows = instance.row_columns.tolist(), []
    for low, high in pairwise(instance.row_start.tolist()):
        if budget.halted:
            return Outcome(start, 0.0, 0)
        rows.append(model.addCons(pyscipopt.quicksum(variables[column] for column in columns[low:high]) >= 1))
    if choose is not None:
        install(model, instance, variables, rows, choose)
    cover = solve(model, variables, start, budget)
    assert cover is not None
    if model.getStatus() == "optimal":
        bound = float(instance.cost @ cover)
    else:
        bound = max(model.getDualbound() * scale * (1 - 1e-7), 0.0)
    nodes = model.getNTotalNodes()
    iterations = model.getNLPIterations() + model.getNStrongbranchLPIterations() if nodes else 0
    model.free()  # A rule and its model refer to each other, and the collector does not see SCIP's memory.
    return Outcome(cover, bound, 1_000_000 + 500 * instance.entries + iterations * (3000 + 2 * instance.entries), nodes)
