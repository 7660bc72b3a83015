"""A program in SCIP, with a variable for each product of literals."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyscipopt

from gdb_procedures.arrays import Bytes
from gdb_procedures.binary.program import Program
from gdb_procedures.binary.terms import Terms
from gdb_procedures.budget import Budget
from gdb_procedures.scip import new_model, solve

#: SCIP's tolerances are absolute. It gets integers as they are, up to a size, and other objectives scaled.
_LARGEST_INTEGER, _SCALED = 1e9, 1e4


class Outcome(NamedTuple):
    chosen: Bytes | None
    #: No feasible choice has a smaller value: infinite if there is none, and that of `chosen` after a proof.
    bound: float


def linearised(program: Program, budget: Budget) -> tuple[Any, list[Any], list[tuple[int, ...]], float] | None:
    """The model, its variables, the product that each one past the program's own stands for, and the objective's
    unit. None if the run halts first."""
    model, products = new_model(), {}
    variables = [model.addVar(vtype="B") for _ in range(program.variables)]

    def factor(literals: tuple[int, ...]) -> Any:
        if len(literals) < 2:
            return (
                1
                if not literals
                else 1 - variables[literals[0] >> 1]
                if literals[0] & 1
                else variables[literals[0] >> 1]
            )
        if literals not in products:
            products[literals] = product = model.addVar(vtype="B")
            factors = [factor((literal,)) for literal in literals]
            for each in factors:
                model.addCons(product <= each)
            model.addCons(product >= pyscipopt.quicksum(factors) - len(factors) + 1)
        return products[literals]

    def sums(terms: Terms, rows: int) -> list[Any]:
        totals, literals = [pyscipopt.Expr() for _ in range(rows)], terms.literals.tolist()
        for row, weight, (a, b) in zip(
            terms.row.tolist(), terms.coefficient.tolist(), pairwise(terms.start.tolist()), strict=True
        ):
            if budget.halted:
                break
            totals[row] += weight * factor(tuple(literals[a:b]))
        return totals

    objective, (terms, low, high, _) = program.objective, program.constraints
    largest = float(max(abs(objective.coefficient[objective.degree > 0]), default=1))
    unit = 1.0 if largest < _LARGEST_INTEGER and not (objective.coefficient % 1).any() else largest / _SCALED
    model.setObjective(sums(objective.scaled(1 / unit), 1)[0])
    size = np.full(len(low), np.inf)
    np.minimum.at(size, terms.row, abs(terms.coefficient))
    size = 2 ** np.floor(np.log2(np.where(np.isinf(size), 1, size)))
    for total, *bounds in zip(sums(terms.scaled(1 / size), len(low)), low / size, high / size, strict=True):
        if budget.halted:
            break
        model.addCons(pyscipopt.ExprCons(total, *(float(each) if np.isfinite(each) else None for each in bounds)))
    return None if budget.halted else (model, [*variables, *products.values()], list(products), unit)


def branch_and_bound(program: Program, start: Bytes | None, budget: Budget, node_limit: int | None) -> Outcome:
    """With a node limit it is only a quick try."""
    if (built := linearised(program, budget)) is None:
        return Outcome(None, -np.inf)
    model, variables, products, unit = built
    model.setParam("limits/totalnodes", node_limit or -1)
    if start is not None:
        model.setHeuristics(pyscipopt.SCIP_PARAMSETTING.OFF)
        holding = [all(start[each >> 1] != each & 1 for each in literals) for literals in products]
        start = np.append(start, holding).astype(np.uint8)
    if node_limit:
        model.setPresolve(pyscipopt.SCIP_PARAMSETTING.FAST)
        model.setParams({"separating/maxroundsroot": 5, "separating/maxrounds": 0, "separating/aggregation/freq": -1})
        model.setParams({"branching/pscost/priority": 10**6, "misc/usesymmetry": 0, "presolving/maxrestarts": 0})
    found = solve(model, variables, start, budget)
    chosen = None if found is None else found[: program.variables]
    if chosen is not None and program.constraints.failing(chosen).any():  # Feasible only within SCIP's tolerance.
        chosen = None
    if model.getStatus() == "infeasible":
        return Outcome(None, np.inf if start is None else -np.inf)
    if model.getStatus() == "optimal" and chosen is not None:
        return Outcome(chosen, program.value(chosen))
    bound = model.getDualbound()
    return Outcome(chosen, -np.inf if model.isInfinity(-bound) else unit * (bound - 1e-7 * (1 + abs(bound))))
