"""Lower bounds from the linear relaxation, by a primal-dual iteration that can stop at any step."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Bytes, Floats, Longs
from gdb_procedures.compiled import halted, kernel, span
from gdb_procedures.covering.instance import Instance


class Relaxation(NamedTuple):
    """An approximate optimum of the relaxation, with costs scaled to a mean of 1."""

    share: Floats
    price: Floats
    #: Each column's cost less the prices of its rows.
    reduced_cost: Floats


def new_relaxation(instance: Instance) -> Relaxation:
    return Relaxation(np.zeros(instance.columns), np.zeros(instance.rows), np.ones(instance.columns))


@kernel
def tighten(
    instance: Instance,
    lp: Relaxation,
    row_bounds: Longs,
    column_bounds: Longs,
    steps: Longs,
    scale: float,
    halt: Bytes,
) -> Floats:
    """Take some preconditioned Chambolle-Pock steps in each part, and return the best bound met in each.

    For any prices y ≥ 0, no cover costs less than Σy plus the negative reduced costs. So the bound is valid
    however far the iteration is from converging. `scale` is the mean cost.
    """
    bounds = np.zeros(len(steps))
    ahead = np.empty(len(lp.share))
    for part in range(len(steps)):
        for _ in range(steps[part]):
            if halted(halt):
                return bounds
            bound = 0.0
            for column in range(column_bounds[part], column_bounds[part + 1]):
                rows = span(instance.column_start, instance.column_rows, column)
                reduced = instance.cost[column] / scale
                for row in rows:
                    reduced -= lp.price[row]
                bound += min(reduced, 0.0)
                share = min(1.0, max(0.0, lp.share[column] - reduced / len(rows)))
                ahead[column], lp.share[column], lp.reduced_cost[column] = (
                    2 * share - lp.share[column],
                    share,
                    reduced,
                )
            for row in range(row_bounds[part], row_bounds[part + 1]):
                columns = span(instance.row_start, instance.row_columns, row)
                missing = 1.0
                for column in columns:
                    missing -= ahead[column]
                bound += lp.price[row]
                lp.price[row] = max(0.0, lp.price[row] + missing / len(columns))
            bounds[part] = max(bounds[part], bound * scale)
    return bounds
