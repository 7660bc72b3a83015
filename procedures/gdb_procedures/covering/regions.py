"""Solve small regions of a large part exactly, with the rest of its cover held fixed."""

import numpy as np

from gdb_procedures.arrays import Bytes, Indices
from gdb_procedures.compiled import kernel, span
from gdb_procedures.covering.instance import Instance, coverage, restrict
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.covering.proofs import prove

_COLUMNS = (100, 400, 5000)
_NODE_LIMIT = 30
#: The share of the search's work that goes to regions. It rises after a gain, and falls after a miss.
_SHARE = (0.01, 1.0)


@kernel
def region_around(instance: Instance, cover: Bytes, count: Indices, centre: int, most: int) -> tuple[Indices, Indices]:
    """The rows that only the `most` columns nearest to a row cover, and those columns. `count` loses theirs."""
    seen_row, seen_column = np.zeros(len(count), np.uint8), np.zeros(len(cover), np.uint8)
    rows, columns = np.empty(len(count), np.uint32), np.empty(most, np.uint32)
    rows[0], seen_row[centre] = centre, 1
    done, reached, size = 0, 1, 0
    while done < reached and size < most:
        for column in span(instance.row_start, instance.row_columns, rows[done]):
            if not seen_column[column] and size < most:
                seen_column[column], columns[size] = 1, column
                size += 1
                for row in span(instance.column_start, instance.column_rows, column):
                    count[row] -= cover[column]
                    if not seen_row[row]:
                        seen_row[row], rows[reached] = 1, row
                        reached += 1
        done += 1
    freed = 0
    for row in rows[:reached]:
        rows[freed] = row
        freed += count[row] == 0
    return rows[:freed], columns[:size]


class Regions:
    """Regions grow while they are solved to a proof, and shrink when they are not."""

    def __init__(self, problem: CoverProblem) -> None:
        self._problem, self._random = problem, np.random.default_rng(problem.seed())
        # Swaps suit equal costs. With unequal ones, regions gain from the start.
        unequal = (problem.core.cost != problem.core.cost[:1]).any()
        self._credit, self._share, self._columns = -1e6, _SHARE[0] * (30 if unequal else 1), _COLUMNS[1]

    def spend(self, work: float) -> Bytes:
        """A cover that is no dearer than the problem's best."""
        problem, cover = self._problem, self._problem.best
        rows = np.diff(problem.row_bounds) * problem.open_parts()
        rows *= np.diff(problem.column_bounds) > 2 * self._columns
        self._credit += work * self._share * rows.any()
        while self._credit > 0 and rows.any() and not problem.budget.halted:
            part = self._random.choice(len(rows), p=rows / rows.sum())
            cover = self._solve(cover, int(self._random.integers(*problem.row_bounds[part : part + 2])))
        return cover

    def _solve(self, cover: Bytes, centre: int) -> Bytes:
        core = self._problem.core
        rows, columns = region_around(core, cover, coverage(core, cover), centre, self._columns)
        region = CoverProblem(restrict(core, rows, columns), self._problem.budget, 0, 1)
        region.replace(region.greedy(region.to_core(cover[columns])))
        region.raise_bounds(region.relax(200))
        self._credit -= 300_000 + core.entries + 200 * region.core.entries
        self._credit -= prove(region, _NODE_LIMIT)
        gained = region.cost() < core.cost[columns] @ cover[columns] * (1 - 1e-9)
        self._share = float(np.clip(self._share * (2 if gained else 0.6), *_SHARE))
        self._columns = int(np.clip(self._columns * (1.2 if region.proven() else 0.7), _COLUMNS[0], _COLUMNS[2]))
        if gained:
            cover = cover.copy()
            cover[columns] = region.solution()
        return cover
