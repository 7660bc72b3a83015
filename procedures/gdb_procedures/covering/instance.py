"""A set-cover instance, and ways to cut it down and split it."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Bytes, Floats, Indices, Longs
from gdb_procedures.compiled import kernel, span, unsigned

NOWHERE = unsigned(2**32 - 1)


class Instance(NamedTuple):
    """The incidence matrix stored both ways, every list sorted. Costs are positive."""

    row_start: Longs
    row_columns: Indices
    column_start: Longs
    column_rows: Indices
    cost: Floats

    @property
    def rows(self) -> int:
        return len(self.row_start) - 1

    @property
    def columns(self) -> int:
        return len(self.cost)

    @property
    def entries(self) -> int:
        return len(self.row_columns)


def from_rows(row_start: Longs, row_columns: Indices, cost: Floats) -> Instance:
    """An instance from each row's distinct columns, in any order."""
    by_column = _transpose(row_start, row_columns, len(cost))
    return Instance(*_transpose(*by_column, len(row_start) - 1), *by_column, cost)


def from_columns(column_start: Longs, column_rows: Indices, rows: int, cost: Floats) -> Instance:
    """An instance from each column's distinct rows, in any order."""
    by_row = _transpose(column_start, column_rows, rows)
    return Instance(*by_row, *_transpose(*by_row, len(cost)), cost)


def restrict(instance: Instance, rows: Indices, columns: Indices) -> Instance:
    """The given rows and columns, renumbered in the order given."""
    place = np.full(instance.columns, NOWHERE)
    place[columns] = np.arange(len(columns))
    return from_rows(*_select(instance.row_start, instance.row_columns, rows, place), instance.cost[columns])


@kernel
def _transpose(start: Longs, items: Indices, width: int) -> tuple[Longs, Indices]:
    turned_start = np.zeros(width + 2, np.int64)
    for item in items:
        turned_start[item + 2] += 1
    for i in range(width):
        turned_start[i + 2] += turned_start[i + 1]
    turned = np.empty(len(items), np.uint32)
    for i in range(len(start) - 1):
        for item in span(start, items, i):
            turned[turned_start[item + 1]] = i
            turned_start[item + 1] += 1
    return turned_start[:-1], turned


@kernel
def _select(start: Longs, items: Indices, rows: Indices, place: Indices) -> tuple[Longs, Indices]:
    kept_start = np.zeros(len(rows) + 1, np.int64)
    kept = np.empty(len(items), np.uint32)
    size = 0
    for i, row in enumerate(rows):
        for item in span(start, items, row):
            if place[item] != NOWHERE:
                kept[size] = place[item]
                size += 1
        kept_start[i + 1] = size
    return kept_start, kept[:size]


@kernel
def connected_parts(instance: Instance, live_row: Bytes, live_column: Bytes) -> tuple[Indices, Indices, Longs, Longs]:
    """The live rows and columns, part by part, and where each part starts in the two lists.

    Breadth-first order also keeps what is near in the graph near in memory.
    """
    new_row, new_column = live_row.copy(), live_column.copy()
    rows = np.empty(len(live_row), np.uint32)
    columns = np.empty(len(live_column), np.uint32)
    row_bounds = np.zeros(len(live_row) + 1, np.int64)
    column_bounds = np.zeros(len(live_row) + 1, np.int64)
    row_count = column_count = parts = 0
    for root in range(len(live_row)):
        if not new_row[root]:
            continue
        done = row_count
        new_row[root], rows[row_count] = 0, root
        row_count += 1
        while done < row_count:
            row = rows[done]
            done += 1
            for column in span(instance.row_start, instance.row_columns, row):
                if new_column[column]:
                    new_column[column], columns[column_count] = 0, column
                    column_count += 1
                    for other in span(instance.column_start, instance.column_rows, column):
                        if new_row[other]:
                            new_row[other], rows[row_count] = 0, other
                            row_count += 1
        parts += 1
        row_bounds[parts], column_bounds[parts] = row_count, column_count
    return rows[:row_count], columns[:column_count], row_bounds[: parts + 1], column_bounds[: parts + 1]


@kernel
def coverage(instance: Instance, chosen: Bytes) -> Indices:
    """How many chosen columns cover each row."""
    count = np.zeros(len(instance.row_start) - 1, np.uint32)
    for column in range(len(chosen)):
        if chosen[column]:
            for row in span(instance.column_start, instance.column_rows, column):
                count[row] += 1
    return count
