"""The exact method: which rule branches in each part of a problem, and why."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from threadpoolctl import ThreadpoolController

from gdb_procedures.arrays import Bytes
from gdb_procedures.branching.features import COLUMN_FEATURES, ROW_FEATURES, simple_choice
from gdb_procedures.branching.milp import Milp, mp_tractable
from gdb_procedures.branching.networks import FORMAT, NETWORKS, SMALL, Weights
from gdb_procedures.branching.rules import Chooser, learned
from gdb_procedures.budget import Budget
from gdb_procedures.covering.exact import LEAN, Outcome, branch_and_bound
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.proofs import prove
from gdb_procedures.errors import InputError
from gdb_procedures.options import CoverOptions
from gdb_procedures.results import Branching

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "neural" / "weights" / "branching.safetensors"
_pools = ThreadpoolController()


@lru_cache(4)
def load(path: Path, _modified: int = 0) -> dict[str, Weights]:
    """Each network's weights."""
    try:
        with safe_open(path, "np") as file:
            if file.metadata() != FORMAT:
                raise SafetensorError
            return {
                name: {
                    key: file.get_tensor(f"{name}/{key}").astype(np.float32).reshape(shape)
                    for key, shape in network.shapes(ROW_FEATURES, COLUMN_FEATURES).items()
                }
                for name, network in NETWORKS.items()
            }
    except SafetensorError, ValueError:
        raise InputError(f"{path} does not hold weights in the format {FORMAT['format']!r}.") from None


class ExactSolver:
    """Proves problems optimal, and keeps the account of its trees."""

    def __init__(self, options: CoverOptions) -> None:
        path = options.branching_weights or SHIPPED_WEIGHTS
        self._asked, self._weights = options.branching, load(path, path.stat().st_mtime_ns)
        self._trees: list[Branching] = []

    def prove(self, problem: CoverProblem) -> None:
        with _pools.limit(limits=1, user_api="blas"):  # Waking threads takes longer than a network's products.
            prove(problem, solver=self._solve)
        if self._trees:  # The rule of the largest tree, and the nodes of all.
            largest = max(self._trees, key=lambda tree: (tree["tree_nodes"], tree["reason"]))
            problem.budget.branching = {**largest, "tree_nodes": sum(tree["tree_nodes"] for tree in self._trees)}

    def _solve(self, instance: Instance, start: Bytes, budget: Budget, node_limit: int | None) -> Outcome:
        rule, reason = self._rule_for(instance)
        outcome = branch_and_bound(instance, start, budget, node_limit, LEAN, self._chooser(rule))
        self._trees.append({"rule": rule, "reason": reason, "tree_nodes": outcome.tree_nodes})
        return outcome

    def _rule_for(self, instance: Instance) -> tuple[str, str]:
        small = instance.columns <= SMALL
        if self._asked == "2-fgnn" and not small:
            return "gnn", f"The 2-FGNN takes up to {SMALL} candidates, and {instance.columns:,} were left."
        if self._asked != "auto":
            return self._asked, "It was asked for."
        if not small:
            return "gnn", "The instance is too large for the 2-FGNN."
        if mp_tractable(Milp.covering(instance)):
            return "gnn", "The instance is MP-tractable, so message passing can represent its scores."
        return "gnn", "The instance is not MP-tractable, but the 2-FGNN measures slower on such instances too."

    def _chooser(self, rule: str) -> Chooser | None:
        if rule in NETWORKS:
            return learned(NETWORKS[rule], self._weights[rule])
        return None if rule == "scip" else lambda rule, node: simple_choice(rule.instance, node)
