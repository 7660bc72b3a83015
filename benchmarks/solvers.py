"""General solvers on a set cover. Each gives its choice of columns, whether it is proven optimal, and its nodes."""

import warnings

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp


def _rows(reach):
    return np.split(reach.indices, reach.indptr[1:-1])


def highs(reach, cost, seconds, threads=0):
    options = {"time_limit": seconds, "mip_rel_gap": 0, "threads": threads}
    with warnings.catch_warnings(action="ignore"):  # SciPy passes on the option that it does not know.
        found = milp(cost, constraints=LinearConstraint(reach, 1), integrality=1, bounds=Bounds(0, 1), options=options)
    return found.x, found.status == 0, found.mip_node_count


def cp_sat(reach, cost, seconds, threads=0):
    from ortools.sat.python import cp_model

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    chosen = [model.new_bool_var("") for _ in cost]
    for columns in _rows(reach):
        model.add_bool_or(chosen[column] for column in columns)
    model.minimize(cp_model.LinearExpr.weighted_sum(chosen, cost.tolist()))
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, threads
    if threads == 1:  # Its lone worker would otherwise leave clauses out of the relaxation, and prove nothing.
        solver.parameters.linearization_level = 2
    if (status := solver.solve(model)) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None, False, 0
    return np.array([solver.value(variable) for variable in chosen]), status == cp_model.OPTIMAL, solver.num_branches


def scip(reach, cost, seconds, threads=1):
    import pyscipopt

    model = pyscipopt.Model()
    model.hideOutput()
    model.setParams({"limits/time": seconds, "lp/threads": threads})
    chosen = [model.addVar(vtype="B", obj=each) for each in cost.tolist()]
    for columns in _rows(reach):
        model.addCons(pyscipopt.quicksum(chosen[column] for column in columns) >= 1)
    model.optimize()
    return np.array(list(map(model.getVal, chosen))), model.getStatus() == "optimal", model.getNTotalNodes()


PROVERS = {"default": scip, "cp_sat": cp_sat, "highs": highs}
