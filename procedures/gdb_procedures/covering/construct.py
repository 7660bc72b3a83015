"""Build covers: greedily from a preference, and from the best pieces of two others."""

import numpy as np

from gdb_procedures.arrays import Bytes, Floats, Indices
from gdb_procedures.compiled import inner, kernel, scramble, span
from gdb_procedures.covering.instance import NOWHERE, Instance

#: With more columns than this, the heap holds only those as good as the best of a few samples.
_SMALL_HEAP, _SAMPLES = 8192, 12


@inner
def _sink(keys: Floats, heap: Indices, size: int, at: int, key: float, column: int) -> None:
    """Place a column at or below `at` in a heap with the largest key on top."""
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and keys[child + 1] > keys[child]
        if keys[child] <= key:
            break
        keys[at], heap[at] = keys[child], heap[child]
        at = child
    keys[at], heap[at] = key, column


@inner
def _refill(
    live: Indices, worth: Floats, gain: Indices, adaptive: bool, keys: Floats, heap: Indices
) -> tuple[int, int, float]:
    """Compact the columns that still gain, and heap those whose key reaches a floor. Gives both counts and the floor.

    A heap of millions would miss the cache at every level, and one pass corrects more stale keys than many pops.
    """
    alive = size = 0
    for column in live:
        live[alive], keys[alive] = column, worth[column] * (gain[column] if adaptive else 1)
        alive += gain[column] > 0
    floor = 0.0
    if alive > _SMALL_HEAP:
        for sample in range(_SAMPLES):
            floor = max(floor, keys[sample * alive // _SAMPLES])
    for i in range(alive):
        keys[size], heap[size] = keys[i], live[i]
        size += keys[size] >= floor
    for at in range(size // 2 - 1, -1, -1):
        _sink(keys, heap, size, at, keys[at], heap[at])
    return alive, size, floor


@kernel
def complete(instance: Instance, start: Bytes, preference: Floats, adaptive: bool, seed: int) -> Bytes:
    """Extend `start` to a cover, then drop redundant columns, the latest first.

    Columns are added in order of preference, times newly covered rows per unit of cost if `adaptive`.
    Keys only fall, so a stale key is an upper bound and is corrected when it reaches the top.
    """
    column_start, column_rows = instance.column_start, instance.column_rows
    chosen = start.copy()
    count = np.zeros(len(instance.row_start) - 1, np.uint32)
    added = np.empty(len(chosen), np.uint32)
    total = 0
    for column in range(len(chosen)):
        if chosen[column]:
            added[total] = column
            total += 1
            for row in span(column_start, column_rows, column):
                count[row] += 1
    gain = np.zeros(len(chosen), np.uint32)
    uncovered = 0
    for row in range(len(count)):
        if count[row] == 0:
            uncovered += 1
            for column in span(instance.row_start, instance.row_columns, row):
                gain[column] += 1

    worth = np.empty(len(chosen))
    keys = np.empty(len(chosen))
    heap, live = np.empty(len(chosen), np.uint32), np.empty(len(chosen), np.uint32)
    alive = 0
    for column in range(len(chosen)):
        if gain[column]:
            tie_break = 1.0 + 1e-28 * scramble(scramble(seed) + np.uint64(column))
            worth[column] = preference[column] * tie_break / (instance.cost[column] if adaptive else 1.0)
            live[alive] = column
            alive += 1
    size = patience = 0
    floor = 0.0
    while uncovered:
        if size == 0 or patience == 0:
            alive, size, floor = _refill(live[:alive], worth, gain, adaptive, keys, heap)
            patience = alive // 64 if alive > _SMALL_HEAP else -1
        column = heap[0]
        key = worth[column] * gain[column] if adaptive else keys[0]
        stale = key < keys[0] or gain[column] == 0
        patience -= stale
        if stale and gain[column] and key >= floor:
            _sink(keys, heap, size, 0, key, heap[0])
            continue
        size -= 1
        _sink(keys, heap, size, 0, keys[size], heap[size])
        if not stale:
            chosen[column], added[total] = 1, column
            total += 1
            for row in span(column_start, column_rows, column):
                count[row] += 1
                if count[row] == 1:
                    uncovered -= 1
                    for other in span(instance.row_start, instance.row_columns, row):
                        gain[other] -= 1

    for i in range(total - 1, -1, -1):
        rows = span(column_start, column_rows, added[i])
        for row in rows:
            if count[row] == 1:
                break
        else:
            chosen[added[i]] = 0
            for row in rows:
                count[row] -= 1
    return chosen


@inner
def _root(parent: Indices, column: int) -> int:
    while parent[column] != column:
        parent[column] = parent[parent[column]]
        column = parent[column]
    return column


@kernel
def recombine(instance: Instance, old: Bytes, new: Bytes) -> Bytes:
    """A cover no dearer than either of two, and often cheaper than both.

    Take out the columns that they share and the rows that those cover. What is left falls into independent
    pieces, each covered by either side alone, so each takes its cheaper side; `old` wins ties.
    """
    column_start, column_rows = instance.column_start, instance.column_rows
    settled = np.zeros(len(instance.row_start) - 1, np.uint8)
    parent = np.empty(len(old), np.uint32)
    differing = np.empty(len(old), np.uint32)
    count = 0
    for column in range(len(old)):
        if old[column] != new[column]:
            parent[column] = differing[count] = column
            count += 1
        elif old[column]:
            for row in span(column_start, column_rows, column):
                settled[row] = 1
    first = np.full(len(settled), NOWHERE, np.uint32)
    for column in differing[:count]:
        for row in span(column_start, column_rows, column):
            if not settled[row]:
                if first[row] == NOWHERE:
                    first[row] = column
                parent[_root(parent, first[row])] = _root(parent, column)
    saving = np.zeros(len(old))
    for column in differing[:count]:
        saving[_root(parent, column)] += instance.cost[column] if old[column] else -instance.cost[column]
    merged = old.copy()
    for column in differing[:count]:
        if saving[_root(parent, column)] > 1e-9 * instance.cost[column]:
            merged[column] = new[column]
    return merged
