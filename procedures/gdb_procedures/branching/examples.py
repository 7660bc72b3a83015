"""Training examples: nodes of search trees on generated instances, labelled by strong branching."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Floats
from gdb_procedures.branching.features import Node, view_of
from gdb_procedures.branching.rules import Rule
from gdb_procedures.budget import Budget
from gdb_procedures.choices import Choices
from gdb_procedures.covering.exact import LEAN, branch_and_bound
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.refine import SwapSearch
from gdb_procedures.domination.instance import plain_instance
from gdb_procedures.families import FAMILIES
from gdb_procedures.graph import Graph
from gdb_procedures.metric.basis import Basis

#: For each family, the ranges of nodes and of mean degree in which a proof takes a small tree.
_SIZES = {
    "random": ((90, 170), (6, 18)),
    "regular": ((60, 120), (3, 12)),
    "small-world": ((100, 220), (4, 14)),
    "power-law": ((130, 260), (8, 20)),
    "mesh": ((150, 300), (5, 7)),
    "geometric": ((200, 350), (10, 24)),
}
_SHARES = (0.27, 0.27, 0.2, 0.12, 0.09, 0.05)
_METRIC_SHARE, _COST_SHARE = 0.12, 0.4
#: Most nodes are not labelled, so that the examples come from all depths of the tree.
_LABELLED_SHARE, _NODE_LIMIT = 0.06, 600


class Example(NamedTuple):
    instance: Instance
    node: Node
    #: For each candidate of the node's view.
    scores: Floats


def labelled_tree(random: np.random.Generator) -> list[Example]:
    """Examples from one instance. An easy one gives none."""
    problem, examples = _generated(random), []
    problem.replace(problem.greedy())
    SwapSearch(problem).run(until_stall=True, max_work=4e6)

    def choose(rule: Rule, node: Node) -> int | None:
        candidates = view_of(rule.instance, node).candidates
        if len(candidates) < 2:
            return None
        if random.random() > _LABELLED_SHARE:
            return int(candidates[0])
        examples.append(Example(rule.instance, node, rule.strong_branching(node, candidates)))
        return int(candidates[examples[-1].scores.argmax()])

    if not problem.proven():
        instance, columns = problem.part(int(problem.part_entries.argmax()))
        branch_and_bound(instance, problem.best[columns], problem.budget, _NODE_LIMIT, LEAN, choose)
    return examples


def _generated(random: np.random.Generator) -> CoverProblem:
    """A dominating set, or the known rows of a metric basis, with or without costs."""
    family, metric = str(random.choice(list(_SIZES), p=_SHARES)), random.random() < _METRIC_SHARE
    count, degree = map(int, (random.integers(*each) for each in (((35, 70), (3, 9)) if metric else _SIZES[family])))
    graph = Graph.from_edges(FAMILIES[family](count, degree, random))
    everyone, cost = np.ones(graph.node_count, np.bool_), np.ones(graph.node_count)
    if random.random() < _COST_SHARE:
        cost *= random.integers(random.integers(10, 90), 100, len(cost))
    if not metric:
        return CoverProblem(plain_instance(graph)._replace(cost=cost), Budget(), 0, 1)
    basis = Basis(graph, Choices(everyone, ~everyone, cost), False, Budget(), 0)
    for _ in range(20):
        basis.offer(np.zeros_like(basis.forced), random.uniform(0.5, 1, len(cost)), prunings=2)
    return basis.problem(1)
