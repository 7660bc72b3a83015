"""A mixed-integer linear program as a bipartite graph, its reference branching scores, and the test of whether
message passing can represent them (Chen, Liu, Chen, Wang and Yin, NeurIPS 2024)."""

from typing import Any, NamedTuple, Self

import numpy as np
lazy from scipy.optimize import milp, nnls

from gdb_procedures.arrays import Array, Bools, Floats, Longs
from gdb_procedures.compiled import kernel, scramble
from gdb_procedures.covering.instance import Instance
from gdb_procedures.errors import InputError

_TOLERANCE = 1e-7


class Milp(NamedTuple):
    """Minimise cost·x. Row i of the matrix times x is at most, equal to or at least right[i], for sense -1, 0 or 1."""

    #: The matrix's entries other than 0: the graph's edges, and their weights.
    edge_row: Longs
    edge_column: Longs
    edge_weight: Floats
    right: Floats
    sense: Floats
    cost: Floats
    lower: Floats
    upper: Floats
    integer: Bools

    @classmethod
    def covering(cls, instance: Instance) -> Self:
        rows, columns = np.ones(instance.rows), np.ones(instance.columns)
        edge_row = np.arange(instance.rows).repeat(np.diff(instance.row_start))
        edges = edge_row, instance.row_columns.astype(np.int64), np.ones(instance.entries)
        return cls(*edges, rows, rows, instance.cost, 0 * columns, columns, columns > 0)

    def features(self) -> tuple[Array, Array]:
        """What each row and each column is, apart from its edges. An absent bound is flagged, and counts as 0."""
        bounds = np.stack([self.lower, self.upper], 1)
        columns = np.column_stack(
            [self.cost, self.integer, np.nan_to_num(bounds, posinf=0, neginf=0), np.isinf(bounds)]
        )
        return np.stack([self.right, self.sense], 1), columns

    def matrix(self) -> Array:
        dense = np.zeros((len(self.right), len(self.cost)))
        dense[self.edge_row, self.edge_column] = self.edge_weight
        return dense


def mp_tractable(program: Milp) -> bool:
    """Whether the matrix is constant in each block of a row class and a column class, after colour refinement."""
    row_colour, column_colour = map(_classes, program.features())
    weight, classes = _classes(program.edge_weight), 0
    while classes < (classes := len(set(row_colour.tolist())) + len(set(column_colour.tolist()))):
        row_colour = _classes(_refined(row_colour, program.edge_row, column_colour[program.edge_column], weight))
        column_colour = _classes(_refined(column_colour, program.edge_column, row_colour[program.edge_row], weight))
    rows, columns = row_colour[program.edge_row], column_colour[program.edge_column]
    alike = _classes(_classes(rows * len(column_colour) + columns) * len(weight) + weight)
    return bool(
        (np.bincount(alike)[alike] == np.bincount(row_colour)[rows] * np.bincount(column_colour)[columns]).all()
    )


def _classes(values: Array) -> Longs:
    return np.unique(values, return_inverse=True, axis=0 if values.ndim > 1 else None)[1].ravel()


@kernel
def _refined(colour: Longs, owner: Longs, far_colour: Longs, weight: Longs) -> Array:
    """A hash of each vertex's colour and of the multiset of its edges' weights and far colours."""
    hashes = np.empty(len(colour), np.uint64)
    for i, own in enumerate(colour):
        hashes[i] = scramble(-1 - own)
    for edge, i in enumerate(owner):
        hashes[i] += scramble(far_colour[edge] << 32 | weight[edge])
    return hashes


def strong_branching_scores(program: Milp) -> Floats:
    """Each integer variable's gain from rounding down times that from rounding up, at the optimum of least norm.

    A branch with no solution gains infinitely much.
    """
    value, point = _relaxation(program), least_norm_optimum(program)
    scores = np.zeros(len(point))
    for j in np.flatnonzero(program.integer & (abs(point - point.round()) > _TOLERANCE)):
        at = np.arange(len(point)) == j
        down = _relaxation(program._replace(upper=np.where(at, np.floor(point), program.upper))) - value
        up = _relaxation(program._replace(lower=np.where(at, np.ceil(point), program.lower))) - value
        scores[j] = down * up if min(down, up) > _TOLERANCE else 0
    return scores


def least_norm_optimum(program: Milp) -> Floats:
    """The shortest x with Gx ≥ h follows from a non-negative least-squares problem (Lawson and Hanson)."""
    if not np.isfinite(value := _relaxation(program)):
        raise InputError("The linear relaxation has no optimum.")
    (low, high), identity, matrix = _row_bounds(program), np.eye(len(program.cost)), program.matrix()
    left = np.vstack([matrix, -matrix, identity, -identity, -program.cost])
    right = np.concatenate([low, -high, program.lower, -program.upper, [-value - 1e-10 * (1 + abs(value))]])
    system = np.column_stack([left, right])[np.isfinite(right)].T
    target = np.arange(len(system)) == len(system) - 1
    residual = system @ nnls(system, target, maxiter=50 * system.shape[1])[0] - target
    point: Floats = -residual[:-1] / residual[-1]
    return point


def _row_bounds(program: Milp) -> tuple[Any, Any]:
    return np.where(program.sense >= 0, program.right, -np.inf), np.where(program.sense <= 0, program.right, np.inf)


def _relaxation(program: Milp) -> float:
    if (program.lower > program.upper).any():
        return np.inf
    rows = program.matrix(), *_row_bounds(program)
    found = milp(program.cost, constraints=rows, bounds=(program.lower, program.upper))
    return float(found.fun) if found.success else np.inf
