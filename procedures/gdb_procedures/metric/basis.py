"""The best verified basis, the best bound, and the steps that improve them."""

from typing import Any

import numpy as np

from gdb_procedures.arrays import Array, Bytes
from gdb_procedures.budget import Budget
from gdb_procedures.choices import Choices
from gdb_procedures.covering.construct import complete
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.graph import Graph
from gdb_procedures.metric.forced import component_bound, forced_landmarks
from gdb_procedures.metric.pairs import Pairs

#: How often a new basis is pruned and repaired again.
PRUNINGS = 4


class Basis:
    """`best` is set only to landmarks that `Pairs.test` has just found to resolve the graph."""

    def __init__(self, graph: Graph, choices: Choices, doubly: bool, budget: Budget, seed: int) -> None:
        self.graph, self.choices, self.doubly, self.budget = graph, choices, doubly, budget
        self.random = np.random.default_rng(seed)
        self.forced = forced_landmarks(graph, choices, doubly)
        self.forced_count, self.forced_cost = int(np.count_nonzero(self.forced)), self.cost_of(self.forced)
        self.pairs = Pairs(graph, choices, doubly, self.seed(), budget.halt)
        self.unit_costs = bool((choices.cost == 1).all())
        self.bound = max(self.forced_cost, component_bound(graph, self.pairs.component) * self.unit_costs)
        self.best = choices.allowed.astype(np.uint8)
        self.verified = False

    def hopeless_pair(self) -> list[Any] | None:
        """The ids of two nodes that all the candidates together cannot tell apart, if there are any."""
        if (
            self.choices.allowed.all()
            or self.pairs.resolved_by(self.choices.allowed.astype(np.uint8))
            or self.budget.halted
        ):
            return None
        ids: list[Any] = self.graph.ids[list(self.pairs.last_pair)].tolist()
        return ids

    def seed(self) -> int:
        return int(self.random.integers(2**62))

    def size(self) -> int:
        return int(np.count_nonzero(self.best))

    def cost_of(self, landmarks: Bytes) -> float:
        return float(self.choices.cost[landmarks > 0].sum())

    def cost(self) -> float:
        return self.cost_of(self.best)

    def proven(self) -> bool:
        return self.verified and self.cost() <= self.bound * (1 + 1e-9)

    def matches(self, problem: CoverProblem) -> bool:
        """Whether a problem's cover is no cheaper than the best basis."""
        return self.cost() <= (self.forced_cost + problem.cost()) * (1 + 1e-9)

    def repaired(self, landmarks: Bytes, preference: Array | None = None, prunings: int = 0) -> Bytes | None:
        """Add the forced landmarks, then others until the graph is resolved; None if halted first.

        Up to `prunings` times, it then drops those that no known row needs, and repairs again.
        """
        weights = np.ones(len(landmarks)) if preference is None else np.ascontiguousarray(preference, np.float64)
        resolving, landmarks = None, landmarks & self.choices.allowed
        while (missed := self.pairs.test(landmarks | self.forced)) is not None:
            if missed.rows:
                landmarks = landmarks | complete(missed, np.zeros_like(landmarks), weights, True, self.seed())
                continue
            if resolving is None or self.cost_of(landmarks | self.forced) <= self.cost_of(resolving):
                resolving = landmarks | self.forced
            if prunings == 0:
                break
            pruned = complete(self.pairs.instance(), landmarks, weights, True, self.seed())
            if np.array_equal(pruned, landmarks):
                break
            landmarks, prunings = pruned, prunings - 1
        return resolving

    def offer(self, landmarks: Bytes, preference: Array | None = None, prunings: int = 0) -> None:
        """Repair a set of landmarks, and keep it unless it is dearer than the best."""
        resolving = self.repaired(landmarks, preference, prunings)
        if resolving is not None and self.cost_of(resolving) <= self.cost():
            self.best, self.verified = resolving, True

    def problem(self, threads: int) -> CoverProblem:
        """The rows known so far, covered by the best basis. No row holds a forced landmark."""
        problem = CoverProblem(self.pairs.instance(), self.budget, self.seed(), threads)
        problem.replace(problem.greedy(problem.to_core(self.best)))
        return problem

    def learn(self, problem: CoverProblem) -> None:
        """Take the bound and the cover from a problem that `problem` made."""
        self.raise_bound(problem)
        self.offer(problem.solution())

    def raise_bound(self, problem: CoverProblem) -> None:
        self.bound = max(self.bound, self.forced_cost + problem.lower_bound())
