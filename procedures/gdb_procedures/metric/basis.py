"""The best verified basis, the best bound, and the steps that improve them."""

import numpy as np

from gdb_procedures.arrays import Array, Bytes
from gdb_procedures.budget import Budget
from gdb_procedures.covering.construct import complete
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.graph import Graph
from gdb_procedures.metric.forced import component_bound, forced_landmarks
from gdb_procedures.metric.pairs import Pairs


class Basis:
    """`best` is set only to landmarks that `Pairs.test` has just found to resolve the graph."""

    def __init__(self, graph: Graph, budget: Budget, seed: int) -> None:
        self.graph, self.budget = graph, budget
        self.random = np.random.default_rng(seed)
        self.forced = forced_landmarks(graph)
        self.forced_count = int(np.count_nonzero(self.forced))
        self.pairs = Pairs(graph, self.seed(), budget.halt)
        self.bound = max(self.forced_count, component_bound(graph, self.pairs.component))
        self.best = np.ones(graph.node_count, np.uint8)
        self.verified = False

    def seed(self) -> int:
        return int(self.random.integers(2**62))

    def size(self) -> int:
        return int(np.count_nonzero(self.best))

    def proven(self) -> bool:
        return self.verified and self.size() <= self.bound

    def repaired(self, landmarks: Bytes, preference: Array | None = None, prunings: int = 0) -> Bytes | None:
        """Add the forced landmarks, then others until the graph is resolved; None if halted first.

        Up to `prunings` times, it then drops those that no known row needs, and repairs again.
        """
        weights = np.ones(len(landmarks)) if preference is None else np.ascontiguousarray(preference, np.float64)
        resolving = None
        while (missed := self.pairs.test(landmarks | self.forced)) is not None:
            if missed.rows:
                landmarks = landmarks | complete(missed, np.zeros_like(landmarks), weights, True, self.seed())
                continue
            if resolving is None or np.count_nonzero(landmarks | self.forced) <= np.count_nonzero(resolving):
                resolving = landmarks | self.forced
            if prunings == 0:
                break
            pruned = complete(self.pairs.instance(), landmarks, weights, True, self.seed())
            if np.array_equal(pruned, landmarks):
                break
            landmarks, prunings = pruned, prunings - 1
        return resolving

    def offer(self, landmarks: Bytes, preference: Array | None = None, prunings: int = 0) -> None:
        """Repair a set of landmarks, and keep it unless it is larger than the best."""
        resolving = self.repaired(landmarks, preference, prunings)
        if resolving is not None and np.count_nonzero(resolving) <= self.size():
            self.best, self.verified = resolving, True

    def problem(self, threads: int) -> CoverProblem:
        """The rows known so far, covered by the best basis. No row holds a forced landmark."""
        problem = CoverProblem(self.pairs.instance(), self.budget, self.seed(), threads)
        problem.replace(problem.greedy(problem.to_core(self.best)))
        return problem

    def learn(self, problem: CoverProblem) -> None:
        """Take the bound and the cover from a problem that `problem` made."""
        self.bound = max(self.bound, self.forced_count + int(problem.lower_bound()))
        self.offer(problem.solution())
