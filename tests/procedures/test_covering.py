import numpy as np
import pytest

from gdb_procedures.arrays import offsets
from gdb_procedures.budget import Budget
from gdb_procedures.covering.construct import recombine
from gdb_procedures.covering.instance import from_rows
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.proofs import prove
from gdb_procedures.covering.refine import SwapSearch
from gdb_procedures.covering.search import new_walk, search


def random_instance(seed):
    """An instance with unit, whole or fractional costs; its matrix; and the optimum by brute force."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, 25), rng.integers(2, 13)
    matrix = rng.random((rows, columns)) < rng.uniform(0.1, 0.4)
    matrix[np.arange(rows), rng.integers(columns, size=rows)] = True
    cost = [np.ones(columns), rng.integers(1, 9, columns) * 1.0, rng.uniform(0.001, 0.01, columns)][seed % 3]
    choices = np.arange(2**columns)[:, None] >> np.arange(columns) & 1
    optimum = (choices @ cost)[(choices @ matrix.T).all(1)].min()
    return from_rows(offsets(matrix.sum(1)), matrix.nonzero()[1].astype(np.uint32), cost), matrix, optimum


@pytest.mark.parametrize("finish", [prove, lambda problem: SwapSearch(problem).run(until_stall=True)])
def test_reductions_bounds_and_solvers_match_brute_force(finish):
    for seed in range(400):
        instance, matrix, optimum = random_instance(seed)
        problem = CoverProblem(instance, Budget(), seed, 1)
        problem.replace(problem.greedy())
        problem.raise_bounds(problem.relax(50))
        assert problem.lower_bound() <= optimum * (1 + 1e-9), seed
        finish(problem)
        assert (matrix @ problem.solution()).all(), seed
        assert instance.cost @ problem.solution() == pytest.approx(optimum), seed
        assert problem.proven() and problem.lower_bound() == pytest.approx(optimum), seed


def test_the_swap_search_alone_finds_the_optimum_of_unreduced_instances():
    for seed in range(300):
        instance, matrix, optimum = random_instance(seed)
        walk = new_walk(instance, np.ones(instance.columns, np.uint8), seed)
        bounds = np.array([0, instance.rows]), np.array([0, instance.columns])
        search(instance, walk, *bounds, np.zeros(1), np.array([10**6]), 10**9, Budget().halt)
        assert (matrix @ walk.best).all(), seed
        assert instance.cost @ walk.best == pytest.approx(optimum), seed


def test_recombining_takes_the_cheaper_side_of_each_piece():
    rows = [[0, 1], [0, 2], [3, 4], [3, 5]]
    instance = from_rows(offsets(np.full(4, 2)), np.array(rows, np.uint32).ravel(), np.ones(6))
    left, right = np.array([[1, 0, 0, 0, 1, 1], [0, 1, 1, 1, 0, 0]], np.uint8)
    assert recombine(instance, left, right).tolist() == [1, 0, 0, 1, 0, 0]
