"""Training examples: small instances, reduced as the solver reduces them, and labelled with several optima."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bytes
from gdb_procedures.budget import Budget
from gdb_procedures.choices import Choices
from gdb_procedures.covering.decimate import RELAXATION_STEPS, remainder
from gdb_procedures.covering.instance import Instance, coverage, restrict
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.proofs import prove
from gdb_procedures.covering.regions import region_around
from gdb_procedures.covering.search import new_walk, search
from gdb_procedures.domination.instance import Domination, reach_of
from gdb_procedures.errors import InputError
from gdb_procedures.families import FAMILIES
from gdb_procedures.graph import Graph
from gdb_procedures.neural.cover_gcn import features

_LABELS = 4
_LABEL_WORK_PER_ENTRY = 800
#: Branch and bound is tried where the bound is within this share of the search's cover, for so many nodes.
_PROVABLE_GAP, _NODE_LIMIT = 0.1, 20
_SMALLEST, _REGION = 40, 400


class Example(NamedTuple):
    instance: Instance
    row_features: Array
    column_features: Array
    #: (columns, labels): covers that tie for the best one known.
    labels: Array
    proven: bool


def generated_example(random: np.random.Generator) -> Example:
    """A graph of some family; a quarter have costs, and some sparse ones a radius of 2."""
    while True:
        family = list(FAMILIES.values())[random.integers(len(FAMILIES))]
        degree, count = int(np.exp(random.uniform(np.log(3), np.log(26)))), int(random.integers(150, 400))
        graph = Graph.from_edges(family(count, degree, random))
        everyone = np.ones(graph.node_count, np.bool_)
        cost = (
            random.integers(random.integers(1, 60), 100, len(everyone)) * 1.0
            if random.random() < 0.25
            else everyone * 1.0
        )
        reach = reach_of(graph, "both", 2 if degree < 6 and random.random() < 0.2 else 1)
        instance = Domination(graph, reach, Choices(everyone, ~everyone, cost.astype(np.float64)), everyone).instance()
        if example := _example(instance, random):
            return example


def sampled_example(problem: CoverProblem, random: np.random.Generator) -> Example:
    """A region of the user's own problem, with the rest of its cover held fixed."""
    for _ in range(200 * (problem.core.rows > 0)):
        count, centre = coverage(problem.core, problem.best), int(random.integers(problem.core.rows))
        region = restrict(problem.core, *region_around(problem.core, problem.best, count, centre, _REGION))
        if example := _example(region, random):
            return example
    raise InputError("Reductions leave too little of this graph for the network to learn from, or to be needed.")


def _example(instance: Instance, random: np.random.Generator) -> Example | None:
    """Most examples have part of a good cover fixed already, as they have when decoding is under way."""
    problem = CoverProblem(instance, Budget(), int(random.integers(2**62)), 1)
    if problem.core.columns >= _SMALLEST and random.random() < 0.6:
        problem.replace(_searched(problem, _LABEL_WORK_PER_ENTRY // 4))
        problem = remainder(problem, problem.best * (random.random(len(problem.best)) < random.uniform(0.1, 0.6)))
    if problem.core.columns < _SMALLEST:
        return None
    problem.raise_bounds(problem.relax(RELAXATION_STEPS))
    inputs = features(problem.core, problem.relaxation)
    covers = [_searched(problem, _LABEL_WORK_PER_ENTRY) for _ in range(_LABELS)]
    for cover in covers:
        problem.adopt(cover)
    if problem.lower_bound() >= (1 - _PROVABLE_GAP) * problem.cost():
        prove(problem, _NODE_LIMIT)
    for cover in covers:
        behind = problem.costs_of(cover) > problem.part_cost
        np.copyto(cover, problem.best, where=behind.repeat(np.diff(problem.column_bounds)))
    return Example(problem.core, *inputs, np.stack(covers, 1), problem.proven())


def _searched(problem: CoverProblem, work_per_entry: int) -> Bytes:
    walk, quota = new_walk(problem.core, problem.greedy(), problem.seed()), problem.part_entries * work_per_entry
    bounds = problem.row_bounds, problem.column_bounds
    search(problem.core, walk, *bounds, problem.part_bound, quota, 2**62, problem.budget.halt)
    return walk.best
