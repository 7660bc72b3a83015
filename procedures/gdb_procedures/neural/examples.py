"""Generated training graphs, reduced as the solver reduces them and labelled with its own best covers."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array
from gdb_procedures.budget import Budget
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.search import new_walk, search
from gdb_procedures.domination.instance import plain_instance
from gdb_procedures.domination.solver import RELAXATION_STEPS
from gdb_procedures.graph import Graph
from gdb_procedures.neural.cover_gcn import features
from gdb_procedures.neural.families import FAMILIES

_LABELS = 4
_LABEL_WORK_PER_ENTRY = 1000


class Example(NamedTuple):
    instance: Instance
    row_features: Array
    column_features: Array
    #: (columns, labels): the best covers of independent searches.
    labels: Array


def generated_example(random: np.random.Generator) -> Example:
    while True:
        family = list(FAMILIES.values())[random.integers(len(FAMILIES))]
        degree = int(np.exp(random.uniform(np.log(3), np.log(26))))
        graph = Graph.from_edges(family(int(random.integers(150, 256)), degree, random))
        problem = CoverProblem(plain_instance(graph), Budget(), int(random.integers(2**62)), 1)
        if problem.core.columns >= 50:
            return _labelled(problem)


def _labelled(problem: CoverProblem) -> Example:
    problem.raise_bounds(problem.relax(RELAXATION_STEPS))
    walks = [new_walk(problem.core, problem.greedy(), problem.seed()) for _ in range(_LABELS)]
    bounds, quota = (problem.row_bounds, problem.column_bounds), problem.part_entries * _LABEL_WORK_PER_ENTRY
    for walk in walks:
        search(problem.core, walk, *bounds, problem.part_bound, quota, 2**62, problem.budget.halt)
    labels = np.stack([walk.best for walk in walks], 1)
    return Example(problem.core, *features(problem.core, problem.relaxation), labels)
