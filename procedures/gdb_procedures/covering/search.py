"""Row-weighting swap search.

The walk keeps a set of columns that is cheaper than the best cover, and so leaves a few rows uncovered.
Rows that stay uncovered gain weight, until covering them is worth uncovering others.
"""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bytes, Floats, Hashes, Indices, Longs
from gdb_procedures.compiled import below, halted, in_place, inner, signed, span, unsigned
from gdb_procedures.covering.instance import NOWHERE, Instance

#: A row's state shares a cache line. `owner` is the XOR of its chosen columns: the sole one when count is 1.
_ROW = np.dtype([("count", "u4"), ("owner", "u4"), ("weight", "u4"), ("place", "u4")], align=True)
#: `loss` is the weight that only this column covers, `relief` the part of it that candidate `mark` covers too.
_COLUMN = np.dtype(
    [("loss", "f8"), ("per_cost", "f8"), ("relief", "f8"), ("mark", "i8"), ("moved", "i8"), ("place", "u4")],
    align=True,
)
_FIRST_WEIGHT = 50
#: A move stops weighing further candidates after this many list entries.
_WORK_PER_MOVE = 4000
#: One move in so many is made at random, which breaks cycles.
_CHANCE_MOVE = 1000
#: Adds a column's age to its key, below the smallest difference in loss.
_AGE = 2.0**-34
_HEAP, _UNCOVERED, _CHANGED, _CLOCK, _MARK = range(5)


class Walk(NamedTuple):
    """One thread's state. It lasts from one call to the next, and parts never share any of it."""

    chosen: Bytes
    best: Bytes
    row: Array
    column: Array
    #: Chosen columns with the least loss per unit of cost on top, the oldest on ties.
    heap: Indices
    key: Floats
    uncovered: Indices
    #: The columns that may differ between `chosen` and `best`.
    changed: Indices
    is_changed: Bytes
    counter: Longs
    random: Hashes


def new_walk(instance: Instance, cover: Bytes, seed: int) -> Walk:
    row, column = np.zeros(instance.rows, _ROW), np.zeros(instance.columns, _COLUMN)
    row["weight"] = _FIRST_WEIGHT
    column["per_cost"] = instance.cost.sum() / instance.cost / max(instance.columns, 1)
    return Walk(
        cover.copy(),
        cover.copy(),
        row,
        column,
        np.empty(instance.columns, np.uint32),
        np.empty(instance.columns),
        np.empty(instance.rows, np.uint32),
        np.empty(instance.columns, np.uint32),
        np.zeros(instance.columns, np.uint8),
        np.zeros(5, np.int64),
        np.array([seed], np.uint64),
    )


@inner
def _settle(walk: Walk, column: int, at: int) -> None:
    """Put a column into the heap, starting from the hole at `at`."""
    state, size = walk.column[column], walk.counter[_HEAP]
    key = state["loss"] * state["per_cost"] + state["moved"] * _AGE
    while at and walk.key[(at - 1) >> 1] > key:
        parent = (at - 1) >> 1
        walk.heap[at], walk.key[at] = walk.heap[parent], walk.key[parent]
        walk.column[walk.heap[at]]["place"] = at
        at = parent
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += (child + 1 < size) & (walk.key[min(child + 1, size - 1)] < walk.key[child])
        if walk.key[child] >= key:
            break
        walk.heap[at], walk.key[at] = walk.heap[child], walk.key[child]
        walk.column[walk.heap[at]]["place"] = at
        at = child
    walk.heap[at], walk.key[at], state["place"] = column, key, at


@inner
def _offer(walk: Walk, column: int) -> None:
    """Make a chosen column available for removal."""
    walk.counter[_HEAP] += 1
    _settle(walk, column, walk.counter[_HEAP] - 1)


@inner
def _change_loss(walk: Walk, column: int, amount: float) -> None:
    state = walk.column[column]
    state["loss"] += amount
    if state["place"] != NOWHERE:
        _settle(walk, column, signed(state["place"]))


@inner
def _flip(walk: Walk, column: int) -> None:
    walk.chosen[column] ^= 1
    walk.column[column]["moved"] = walk.counter[_CLOCK]
    walk.column[column]["place"] = NOWHERE
    if not walk.is_changed[column]:
        walk.is_changed[column], walk.changed[walk.counter[_CHANGED]] = 1, column
        walk.counter[_CHANGED] += 1


@inner
def _uncover(walk: Walk, row: int) -> None:
    walk.row[row]["place"], walk.uncovered[walk.counter[_UNCOVERED]] = walk.counter[_UNCOVERED], row
    walk.counter[_UNCOVERED] += 1


@inner
def _add(instance: Instance, walk: Walk, column: int) -> None:
    _flip(walk, column)
    loss = 0.0
    for row in span(instance.column_start, instance.column_rows, column):
        state = walk.row[row]
        if state["count"] == 0:
            loss += state["weight"]
            walk.counter[_UNCOVERED] -= 1
            last = walk.uncovered[walk.counter[_UNCOVERED]]
            walk.uncovered[state["place"]], walk.row[last]["place"] = last, state["place"]
        elif state["count"] == 1:
            _change_loss(walk, state["owner"], -float(state["weight"]))
        state["count"] += 1
        state["owner"] ^= column
    walk.column[column]["loss"] = loss


@inner
def _remove_top(instance: Instance, walk: Walk) -> int:
    column: int = walk.heap[0]
    walk.counter[_HEAP] -= 1
    _settle(walk, walk.heap[walk.counter[_HEAP]], signed(0))
    _flip(walk, column)
    for row in span(instance.column_start, instance.column_rows, column):
        state = walk.row[row]
        state["count"] -= 1
        state["owner"] ^= column
        if state["count"] == 0:
            _uncover(walk, row)
        elif state["count"] == 1:
            _change_loss(walk, state["owner"], float(state["weight"]))
    return column


@inner
def _best_addition(instance: Instance, walk: Walk, row: int) -> tuple[int, int]:
    """The column of an uncovered row that gains most, net of the cheapest removal once it is in."""
    candidates = span(instance.row_start, instance.row_columns, row)
    top = walk.column[walk.heap[0]]
    floor = top["loss"] * top["per_cost"] if walk.counter[_HEAP] else np.inf
    at = below(walk.random, len(candidates))
    best, best_score, work = candidates[at], -np.inf, 0
    for _ in range(len(candidates) if below(walk.random, _CHANCE_MOVE) else 0):
        at = at + 1 if at + 1 < len(candidates) else 0
        column = candidates[at]
        moved = walk.column[column]["moved"]
        if moved + 1 == walk.counter[_CLOCK]:
            continue
        walk.counter[_MARK] += 1
        mark, gain, removal = walk.counter[_MARK], 0.0, floor
        rows = span(instance.column_start, instance.column_rows, column)
        for covered in rows:
            state = walk.row[covered]
            if state["count"] == 1:
                owner = walk.column[state["owner"]]
                relief = state["weight"] + (owner["relief"] if owner["mark"] == mark else 0.0)
                owner["relief"], owner["mark"] = relief, mark
                removal = min(removal, (owner["loss"] - relief) * owner["per_cost"])
            elif state["count"] == 0:
                gain += state["weight"]
        score = gain * walk.column[column]["per_cost"] - (removal if removal < np.inf else 0.0) - moved * _AGE
        if score > best_score:
            best, best_score = column, score
        work += len(rows)
        if work > _WORK_PER_MOVE:
            break
    return best, work


@inner
def _enter(instance: Instance, walk: Walk, rows: range, columns: range) -> tuple[float, float]:
    """Rebuild a part's counts and heap from `chosen`. Returns the costs of that and of `best`."""
    walk.counter[_HEAP] = walk.counter[_UNCOVERED] = walk.counter[_CHANGED] = 0
    for row in rows:
        walk.row[row]["count"] = walk.row[row]["owner"] = 0
    cost = best_cost = 0.0
    for column in columns:
        walk.column[column]["loss"] = 0.0
        walk.is_changed[column] = walk.chosen[column] != walk.best[column]
        if walk.is_changed[column]:
            walk.changed[walk.counter[_CHANGED]] = column
            walk.counter[_CHANGED] += 1
        best_cost += walk.best[column] * instance.cost[column]
        if walk.chosen[column]:
            cost += instance.cost[column]
            for row in span(instance.column_start, instance.column_rows, column):
                walk.row[row]["count"] += 1
                walk.row[row]["owner"] ^= column
    for row in rows:
        state = walk.row[row]
        if state["count"] == 0:
            _uncover(walk, row)
        elif state["count"] == 1:
            walk.column[state["owner"]]["loss"] += state["weight"]
    for column in columns:
        if walk.chosen[column]:
            _offer(walk, unsigned(column))
    return cost, best_cost


@in_place
def search(
    instance: Instance,
    walk: Walk,
    row_bounds: Longs,
    column_bounds: Longs,
    goal: Floats,
    quota: Longs,
    moves: int,
    halt: Bytes,
) -> int:
    """Search each part until it has visited its quota of list entries or costs no more than its goal.

    `walk.best` is always a cover, and only ever gets cheaper. Returns the moves made, at most `moves`.
    """
    made = 0
    for part in range(len(quota)):
        work = quota[part]
        if work <= 0 or halted(halt):
            continue
        rows, columns = (
            range(row_bounds[part], row_bounds[part + 1]),
            range(column_bounds[part], column_bounds[part + 1]),
        )
        cost, best_cost = _enter(instance, walk, rows, columns)
        added = NOWHERE
        while True:
            while walk.counter[_HEAP] and (
                cost >= best_cost * (1 - 1e-12) or walk.key[0] < 1e-3 + walk.counter[_CLOCK] * _AGE
            ):
                cost -= instance.cost[_remove_top(instance, walk)]
            if added != NOWHERE:
                _offer(walk, added)
                added = NOWHERE
                if cost >= best_cost * (1 - 1e-12):
                    continue
            if walk.counter[_UNCOVERED] == 0:
                best_cost = cost
                for column in walk.changed[: walk.counter[_CHANGED]]:
                    walk.best[column], walk.is_changed[column] = walk.chosen[column], 0
                walk.counter[_CHANGED] = 0
                continue
            if work <= 0 or made == moves or best_cost <= goal[part] or halted(halt):
                break
            made += 1
            walk.counter[_CLOCK] += 1
            walk.row[walk.uncovered[below(walk.random, walk.counter[_UNCOVERED])]]["weight"] += 1
            added, spent = _best_addition(instance, walk, walk.uncovered[below(walk.random, walk.counter[_UNCOVERED])])
            _add(instance, walk, added)
            cost += instance.cost[added]
            work -= spent + 60
    return made
