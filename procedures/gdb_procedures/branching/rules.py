"""Branching rules for covering instances in SCIP. A rule only picks the branch, so it cannot falsify a proof."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyscipopt
from pyscipopt.scip import Row, Variable

from gdb_procedures.arrays import Floats, Longs
from gdb_procedures.branching.features import Node, view_of
from gdb_procedures.branching.networks import Network, Weights
from gdb_procedures.covering.instance import Instance


class Rule(pyscipopt.Branchrule):  # type: ignore[misc]
    """Shows each node's relaxation to a `Chooser`. Where that names no column, SCIP's own rule branches."""

    def __init__(self, instance: Instance, variables: list[Any], constraints: list[Any], choose: Chooser) -> None:
        self.instance, self._choose = instance, choose
        self._variables, self._constraints = variables, constraints
        self._rows: list[Any] | None = None

    def branchexeclp(self, _: bool) -> dict[str, Any]:
        column = self._choose(self, self._node())
        if column is None:
            return {"result": pyscipopt.SCIP_RESULT.DIDNOTRUN}
        self.model.branchVar(self._variables[column])
        return {"result": pyscipopt.SCIP_RESULT.BRANCHED}

    def branchexecps(self, _: bool) -> dict[str, Any]:
        return {"result": pyscipopt.SCIP_RESULT.DIDNOTRUN}

    def strong_branching(self, node: Node, candidates: Longs) -> Floats:
        """The gain down times the gain up. A gain past the gap counts as the gap, since it ends the branch."""
        model, value = self.model, self.model.getLPObjVal()
        model.startStrongbranch()
        bounds = [model.getVarStrongbranch(self._variables[j], 10_000, idempotent=True)[:2] for j in candidates]
        model.endStrongbranch()
        scores: Floats = np.clip(np.array(bounds) - value, 1e-4 * node.gap, node.gap).prod(1)
        return scores

    def _node(self) -> Node:
        model = self.model
        if self._rows is None:
            self._variables = list(map(model.getTransformedVar, self._variables))
            self._cost = _read(Variable.getObj, self._variables)
            # SCIP gives no row to a constraint that is redundant from the start.
            by_name = {row.name: row for row in model.getLPRowsData()}
            self._present = np.flatnonzero([constraint.name in by_name for constraint in self._constraints])
            self._rows = [by_name[self._constraints[i].name] for i in self._present]
        dual = np.zeros(self.instance.rows)
        dual[self._present] = _read(Row.getDualsol, self._rows)
        value, upper = _read(Variable.getLPSol, self._variables), _read(Variable.getUbLocal, self._variables)
        return Node(value, upper, self._cost, dual, model.getCutoffbound() - model.getLPObjVal())


Chooser = Callable[[Rule, Node], int | None]


def _read(getter: Callable[[Any], float], items: list[Any]) -> Floats:
    return np.fromiter(map(getter, items), np.float64, len(items))


def install(model: Any, instance: Instance, variables: list[Any], constraints: list[Any], choose: Chooser) -> None:
    model.includeBranchrule(Rule(instance, variables, constraints, choose), "gdb-ext", "", 10**6, -1, 1.0)


def learned(network: Network, weights: Weights) -> Chooser:
    def choose(rule: Rule, node: Node) -> int | None:
        rows, columns, matrix, candidates = view_of(rule.instance, node)
        return int(candidates[network.score(weights, rows, columns, matrix).argmax()]) if len(candidates) else None

    return choose
