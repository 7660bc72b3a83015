"""Reductions that keep an optimal cover: forced columns, dominated columns and dominated rows."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Bytes, Floats, Hashes, Indices, Longs
from gdb_procedures.compiled import halted, in_place, inline, inner, signed
from gdb_procedures.covering.instance import Instance

#: List entries that the rules may visit. The cap keeps hubs and dense instances near linear.
_WORK_PER_ENTRY = 40
_WORK_FLOOR = 30_000_000


class Reduction(NamedTuple):
    live_row: Bytes
    live_column: Bytes
    forced: Bytes
    #: For a dominated column, one that is at least as good; for any other, itself.
    stand_in: Indices


class _Side(NamedTuple):
    """The rows, or the columns. Lists stay sorted, and shed their dead items when they are next tidied."""

    start: Longs
    items: Indices
    length: Longs
    #: How many items of each list are live.
    degree: Longs
    live: Bytes
    #: A bit for each item's hash. It may hold bits of dead items, so it can only rule a superset out.
    sketch: Hashes
    #: A ring of the lists that have shrunk since they were last examined.
    queue: Indices
    queued: Bytes
    #: The ring's front, and its length.
    ends: Longs


def _side(start: Longs, items: Indices) -> _Side:
    size, length = len(start) - 1, np.diff(start)
    return _Side(
        start,
        items.copy(),
        length,
        length.copy(),
        np.ones(size, np.uint8),
        np.full(size, 2**64 - 1, np.uint64),
        np.arange(size, dtype=np.uint32),
        np.ones(size, np.uint8),
        np.array([0, size]),
    )


def reduce_instance(instance: Instance, halt: Bytes) -> Reduction:
    """Apply the rules until none fits, the work is spent or the run halts. Every row must have a column."""
    rows = _side(instance.row_start, instance.row_columns)
    columns = _side(instance.column_start, instance.column_rows)
    forced = np.zeros(instance.columns, np.uint8)
    stand_in = np.arange(instance.columns, dtype=np.uint32)
    work = _WORK_FLOOR + _WORK_PER_ENTRY * instance.entries
    _apply_rules(rows, columns, instance.cost, forced, stand_in, work, halt)
    while not np.array_equal(further := stand_in[stand_in], stand_in):
        stand_in = further
    return Reduction(rows.live, columns.live, forced, stand_in)


@inline
def _items(side: _Side, i: int) -> Indices:
    return side.items[side.start[i] : side.start[i] + side.length[i]]


@inner
def _next(side: _Side) -> int:
    i = side.queue[side.ends[0]]
    side.ends[0] = (side.ends[0] + 1) % len(side.queue)
    side.ends[1] -= 1
    side.queued[i] = 0
    return int(i)


@inner
def _delete(side: _Side, other: _Side, i: int) -> None:
    side.live[i] = 0
    for j in _items(side, i):
        other.degree[j] -= 1
        if other.live[j] and not other.queued[j]:
            other.queued[j] = 1
            other.queue[(other.ends[0] + other.ends[1]) % len(other.queue)] = j
            other.ends[1] += 1


@inner
def _tidy(side: _Side, other: _Side, i: int) -> int:
    """Drop a list's dead items and renew its sketch. Returns its rarest item, which any superset shares."""
    at, sketch, rarest, least = side.start[i], np.uint64(0), 0, len(side.live) + 1
    for j in _items(side, i):
        if other.live[j]:
            side.items[at] = j
            at += 1
            sketch |= np.uint64(1) << (np.uint64(j) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(58))
            if other.degree[j] < least:
                rarest, least = j, other.degree[j]
    side.length[i], side.sketch[i] = at - side.start[i], sketch
    return rarest


@inner
def _inside(side: _Side, small: int, large: int) -> tuple[bool, int]:
    """Whether a tidy list lies within another, and the work that it took to tell."""
    if side.sketch[small] & ~side.sketch[large]:  # First, as it settles most pairs with one cache miss.
        return False, 1
    if small == large or not side.live[large] or side.degree[large] < side.degree[small]:
        return False, 1
    at, end, work = side.start[large], side.start[large] + side.length[large], 1
    for j in _items(side, small):
        step = 1  # Gallop, so that a short list is cheap to find in a hub's.
        while at < end and side.items[at] < j:
            if at + step < end and side.items[at + step] <= j:
                at, step = at + step, 2 * step
            elif step > 1:
                step //= 2
            else:
                at += 1
            work += 1
        if at == end or side.items[at] != j:
            return False, work
        at, work = at + 1, work + 1
    return True, work


@in_place
def _apply_rules(
    rows: _Side, columns: _Side, cost: Floats, forced: Bytes, stand_in: Indices, work: int, halt: Bytes
) -> None:
    """A list can come to lie inside another only by shrinking, so only shrunken lists are examined again."""
    for side, other in ((rows, columns), (columns, rows)):
        for i in range(len(side.live)):
            _tidy(side, other, i)
    while (rows.ends[1] or columns.ends[1]) and not halted(halt):
        for _ in range(rows.ends[1]):
            row = _next(rows)
            if not rows.live[row] or (rows.degree[row] > 1 and (work < 0 or halted(halt))):
                continue
            work -= rows.length[row]
            rarest = _tidy(rows, columns, row)
            if rows.degree[row] == 1:
                forced[rarest] = 1
                for covered in _items(columns, rarest):
                    if rows.live[covered]:
                        _delete(rows, columns, signed(covered))
                _delete(columns, rows, rarest)
                continue
            for larger in _items(columns, rarest):
                inside, spent = _inside(rows, row, signed(larger))
                work -= spent
                if inside:
                    _delete(rows, columns, signed(larger))
        for _ in range(columns.ends[1]):
            column = _next(columns)
            if columns.degree[column] == 0:
                columns.live[column] = 0
            if not columns.live[column] or work < 0 or halted(halt):
                continue
            work -= columns.length[column]
            for larger in _items(rows, _tidy(columns, rows, column)):
                inside, spent = _inside(columns, column, signed(larger))
                work -= spent
                if inside and cost[larger] <= cost[column]:
                    stand_in[column] = larger
                    _delete(columns, rows, column)
                    break
