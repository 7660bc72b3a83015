"""A node of the search tree as a small bipartite graph: its fractional columns, and the rows that hold them back."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Floats, Longs
from gdb_procedures.compiled import kernel, span
from gdb_procedures.covering.instance import Instance

ROW_FEATURES, COLUMN_FEATURES = 10, 20
#: Past these sizes only the likeliest columns and the tightest rows are shown, which bounds the cost of a node.
_MOST_COLUMNS, _MOST_ROWS = 128, 320
_EPSILON, _GROUND = 1e-5, 0.02


class Node(NamedTuple):
    """The optimum of a node's relaxation, in SCIP's scale of costs."""

    value: Floats
    #: 0 where a column is fixed at 0.
    upper: Floats
    cost: Floats
    dual: Floats
    #: How far the relaxation may rise before the node is cut off.
    gap: float


class View(NamedTuple):
    #: (rows, features), (candidates, features) and the matrix (rows, candidates), in single precision.
    rows: Array
    columns: Array
    matrix: Array
    #: The candidates' numbers, in descending order of fractionality times open rows.
    candidates: Longs


def view_of(instance: Instance, node: Node) -> View:
    activity, free, is_open, appeal = _residual(instance, node)
    candidates = _first(-appeal, 0, _MOST_COLUMNS)
    order = _first(_slacks(instance, activity, is_open, candidates), 1, _MOST_ROWS)
    rows, columns, matrix, stiffness = _describe(instance, node, activity, free, is_open, appeal, order, candidates)
    if len(candidates):
        _add_responses(_compliance(matrix, stiffness), matrix, rows, columns)
    return View(rows, columns, matrix, candidates)


def simple_choice(instance: Instance, node: Node) -> int | None:
    """The column with the most fractionality times open rows."""
    appeal = _residual(instance, node)[3]
    return int(appeal.argmax()) if appeal.any() else None


def _first(keys: Floats, limit: float, most: int) -> Longs:
    return keys.argsort(kind="stable")[: min(np.count_nonzero(keys < limit), most)]


@kernel
def _residual(instance: Instance, node: Node) -> tuple[Floats, Floats, Array, Floats]:
    """Each row's activity and free columns, whether it is open (no column at 1 covers it), and each column's appeal."""
    rows = len(node.dual)
    activity, free, is_open = np.zeros(rows), np.zeros(rows), np.ones(rows, np.bool_)
    for row in range(rows):
        for column in span(instance.row_start, instance.row_columns, row):
            activity[row] += node.value[column]
            free[row] += node.upper[column]
            if node.value[column] > 1 - _EPSILON:
                is_open[row] = False
    appeal = np.zeros(len(node.value))
    for column, value in enumerate(node.value):
        if _EPSILON < value < 1 - _EPSILON:
            for row in span(instance.column_start, instance.column_rows, column):
                appeal[column] += min(value, 1 - value) * is_open[row]
    return activity, free, is_open, appeal


@kernel
def _slacks(instance: Instance, activity: Floats, is_open: Array, candidates: Longs) -> Floats:
    """The slack of each open row that has a candidate, and 1 elsewhere."""
    slack = np.ones(len(activity))
    for column in candidates:
        for row in span(instance.column_start, instance.column_rows, column):
            slack[row] = activity[row] - 1 if is_open[row] else 1.0
    return slack


@kernel
def _compliance(matrix: Array, stiffness: Array) -> Array:
    """With a spring on each row, as stiff as the row is dear, entry (j, k) says how far k yields to a push on j.

    It is the inverse of a positive definite matrix, so elimination in place needs no pivoting. Rows are padded to
    whole vectors. At these sizes that is several times as fast as LAPACK.
    """
    count = matrix.shape[1]
    width, held = -(-count // 32) * 32, np.empty(count, np.uint32)
    table, pivot = np.zeros((count, width), np.float32), np.empty(width, np.float32)
    for i in range(len(matrix)):
        size = 0
        for j in range(count):
            held[size] = j
            size += matrix[i, j] != 0
        for a in range(size):
            for b in range(size):
                table[held[a], held[b]] += stiffness[i]
    for k in range(count):
        scale = np.float32(1 / (table[k, k] + _GROUND))
        table[k, k] = 1
        for j in range(width):
            pivot[j] = table[k, j] * scale
        for i in range(count):
            factor, table[i, k] = table[i, k], 0
            if factor != 0:
                for j in range(width):
                    table[i, j] -= factor * pivot[j]
        for j in range(width):
            table[k, j] = pivot[j]
    return table


@kernel
def _add_responses(compliance: Array, matrix: Array, rows: Array, columns: Array) -> None:
    """What it costs to move each candidate while the others follow: a cheap likeness of strong branching."""
    width = compliance.shape[1]
    priced, net = np.zeros(width, np.float32), np.zeros(width, np.float32)
    spread, move = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for i in range(len(rows)):
        if rows[i, 1]:
            move[:] = 0
            for k in range(len(columns)):
                if matrix[i, k]:
                    for j in range(width):
                        move[j] += compliance[k, j]
            dual, substitute = rows[i, 2], rows[i, 8]
            for j in range(width):
                priced[j] += dual * abs(move[j])
                net[j] += substitute * move[j]
    for k in range(len(columns)):
        for j in range(width):
            spread[j] += abs(compliance[k, j])
    for j, own in enumerate(columns):
        soft, value = max(compliance[j, j], 1e-6), own[0] / 2
        own[14], own[15], own[16] = -np.log(soft), np.log(0.1 + priced[j] / soft) - 1, np.tanh(net[j] / soft)
        own[17] = value * (1 - value) / soft**0.75
        own[18] = value * (1 - value) * (0.1 + priced[j] / soft)
        own[19] = np.log(0.1 + spread[j] / soft) - 2
    for feature in (17, 18):
        columns[:, feature] *= 4 / columns[:, feature].max()


@kernel
def _describe(
    instance: Instance,
    node: Node,
    activity: Floats,
    free: Floats,
    is_open: Array,
    appeal: Floats,
    rows: Longs,
    candidates: Longs,
) -> tuple[Array, Array, Array, Array]:
    """Costs are measured in the mean cost of the fractional columns, so no feature depends on their scale."""
    unit = weight = 1e-30
    for column in candidates:
        unit += node.cost[column] * node.value[column]
        weight += node.value[column]
    unit /= weight
    reduced, tight = np.zeros(len(node.value)), np.zeros(len(node.value))
    for column in range(len(reduced)):
        reduced[column] = node.cost[column] / unit
        for row in span(instance.column_start, instance.column_rows, column):
            reduced[column] -= node.dual[row] / unit
            tight[column] += is_open[row] and activity[row] < 1 + _EPSILON

    of_rows, place = np.zeros((len(rows), ROW_FEATURES), np.float32), np.full(len(activity), -1)
    for i, row in enumerate(rows):
        place[row], cheapest, near, used, largest, squares = i, 1.0, 0.0, 0.0, 0.0, 0.0
        for column in span(instance.row_start, instance.row_columns, row):
            value = node.value[column]
            if value > _EPSILON:
                used, largest, squares = used + 1, max(largest, value), squares + value * value
            elif node.upper[column]:
                cheapest, near = min(cheapest, reduced[column]), near + 1 / (1 + 10 * abs(reduced[column]))
        slack, dual, own = activity[row] - 1, max(node.dual[row] / unit, 0.0), of_rows[i]
        own[0], own[1], own[2], own[3] = 3 * slack, slack < _EPSILON, 4 * min(dual, 2.0), np.sqrt(min(dual, 2.0))
        own[4], own[5], own[6] = 4 / free[row], 2 / max(used, 1.0), 2 * largest
        own[7], own[8], own[9] = 2 * squares, 3 * max(cheapest, 0.0), 1 / (0.5 + near)

    of_columns = np.zeros((len(candidates), COLUMN_FEATURES), np.float32)
    matrix = np.zeros((len(rows), len(candidates)), np.float32)
    for j, column in enumerate(candidates):
        value, scarcity, loss, priced_loss, squares = node.value[column], 0.0, 0.0, 0.0, 0.0
        for row in span(instance.column_start, instance.column_rows, column):
            if place[row] >= 0:
                matrix[place[row], j] = 1
                lost = max(value - (activity[row] - 1), 0.0)
                scarcity, loss = scarcity + 1 / free[row], loss + lost
                priced_loss += lost * of_rows[place[row], 8]
                squares += (node.dual[row] / unit) ** 2
        own, fraction = of_columns[j], min(value, 1 - value)
        own[0], own[1], own[2], own[3] = 2 * value, 4 * fraction, np.log(value + 0.02) + 1, np.log(1.02 - value)
        own[4], own[5] = np.log(node.cost[column] / unit), np.log(appeal[column] / fraction) - 2
        own[6], own[7] = np.log1p(tight[column]) - 1.5, 2 * appeal[column] / appeal[candidates[0]]
        own[8], own[9], own[10] = np.log(0.1 + scarcity), np.log1p(loss), np.log1p(priced_loss)
        own[11], own[12], own[13] = np.sqrt(min(squares, 4.0)), 1 / (0.5 + max(node.gap / unit, 0.0)), 4 / (2 + weight)
    stiffness = of_rows[:, 2] / 4 + 0.05 * np.exp(-2 * of_rows[:, 0])
    return of_rows, of_columns, matrix, stiffness.astype(np.float32)
