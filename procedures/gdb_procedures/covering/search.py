"""Row-weighting swap search.

The walk keeps a set of columns that is cheaper than the best cover, and so leaves a few rows uncovered.
Rows that stay uncovered gain weight, until covering them is worth uncovering others. Weights fade towards
their mean, so they reflect recent trouble, and the mean rises, so the walk slowly cools.
"""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bytes, Floats, Hashes, Indices, Longs
from gdb_procedures.compiled import below, halted, in_place, inner, signed, span, unsigned
from gdb_procedures.covering.instance import NOWHERE, Instance

#: A row's state shares a cache line. `owner` is the XOR of its chosen columns: the sole one when count is 1.
_ROW = np.dtype([("count", "u4"), ("owner", "u4"), ("weight", "u4"), ("place", "u4")], align=True)
#: `loss` is the weight that only this column covers. An extra last column stands for none, and is never cheapest.
_COLUMN = np.dtype([("loss", "f8"), ("per_cost", "f8"), ("moved", "i8"), ("place", "u4")], align=True)
FIRST_WEIGHT = 50
_MAX_MEAN_WEIGHT = 1000
#: Weights fade once in a sweep of a move for each row. A small part counts as this many rows, or it would forget
#: too soon to leave a local optimum.
_SMALLEST_CROWD = 2000
#: A move stops weighing further candidates after this many list entries.
_WORK_PER_MOVE = 4000
#: One move in so many is made at random, which breaks cycles.
_CHANCE_MOVE = 1000
#: Adds a column's age to its key, below the smallest difference in loss.
_AGE = 2.0**-34
_HEAP, _UNCOVERED, _CHANGED, _CLOCK = range(4)


class Walk(NamedTuple):
    """One thread's state. It lasts from one call to the next, and parts never share any of it."""

    chosen: Bytes
    best: Bytes
    row: Array
    column: Array
    #: Chosen columns with the least loss per unit of cost on top, the oldest on ties. A key may be too low,
    #: except at the top: a loss that rises is noticed only when it gets there.
    heap: Indices
    key: Floats
    uncovered: Indices
    #: The columns that may differ between `chosen` and `best`.
    changed: Indices
    is_changed: Bytes
    #: Scratch for one candidate: its rows' sole owners and weights, and the weight that it takes off each owner.
    owned: Array
    relief: Longs
    #: In how many moves for each row a weight fades.
    memory: float
    #: What each weight fades towards, as a multiple of the mean.
    prior: Floats
    counter: Longs
    random: Hashes


def new_walk(instance: Instance, cover: Bytes, seed: int, memory: float = 3.0) -> Walk:
    row, column = np.zeros(instance.rows, _ROW), np.zeros(instance.columns + 1, _COLUMN)
    row["weight"] = FIRST_WEIGHT
    column[-1] = np.inf, 1, 0, NOWHERE
    column["per_cost"][:-1] = instance.cost.sum() / instance.cost / max(instance.columns, 1)
    return Walk(
        cover.copy(),
        cover.copy(),
        row,
        column,
        np.empty(instance.columns, np.uint32),
        np.empty(instance.columns),
        np.empty(instance.rows + 1, np.uint32),
        np.empty(instance.columns, np.uint32),
        np.zeros(instance.columns, np.uint8),
        np.empty((np.diff(instance.column_start).max(initial=0), 2), np.uint32),
        np.zeros(instance.columns + 1, np.int64),
        memory,
        np.ones(instance.rows),
        np.zeros(4, np.int64),
        np.array([seed], np.uint64),
    )


@inner
def _key(walk: Walk, column: int) -> float:
    state = walk.column[column]
    key: float = state["loss"] * state["per_cost"] + state["moved"] * _AGE
    return key


@inner
def _sole_owner(walk: Walk, row: int) -> int:
    """The one chosen column that covers a row, or else the extra column. It takes no branch."""
    state = walk.row[row]
    return min(unsigned(state["owner"] | -signed(state["count"] != 1)), unsigned(len(walk.chosen)))


@inner
def _settle(walk: Walk, column: int, at: int) -> None:
    """Put a column into the heap, starting from the hole at `at`."""
    state, size, key = walk.column[column], walk.counter[_HEAP], _key(walk, column)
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
def _lower_loss(walk: Walk, column: int, amount: float) -> None:
    state = walk.column[column]
    state["loss"] -= amount
    if state["place"] != NOWHERE and _key(walk, column) < walk.key[state["place"]]:
        _settle(walk, column, signed(state["place"]))


@inner
def _refresh_top(walk: Walk) -> None:
    while walk.counter[_HEAP] and _key(walk, walk.heap[0]) > walk.key[0]:
        _settle(walk, walk.heap[0], signed(0))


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
    """List a row if nothing covers it. It is written in any case, and kept by counting."""
    walk.row[row]["place"], walk.uncovered[walk.counter[_UNCOVERED]] = walk.counter[_UNCOVERED], row
    walk.counter[_UNCOVERED] += walk.row[row]["count"] == 0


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
            _lower_loss(walk, state["owner"], float(state["weight"]))
        state["count"] += 1
        state["owner"] ^= column
    walk.column[column]["loss"] = loss
    _refresh_top(walk)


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
        _uncover(walk, row)
        walk.column[_sole_owner(walk, row)]["loss"] += state["weight"]
    _refresh_top(walk)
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
        gain, removal = 0, floor
        rows = span(instance.column_start, instance.column_rows, column)
        for i, covered in enumerate(rows):  # Three plain passes beat one in which each load waits for a store.
            walk.owned[i, 0], walk.owned[i, 1] = _sole_owner(walk, covered), walk.row[covered]["weight"]
            gain += walk.row[covered]["weight"] * (walk.row[covered]["count"] == 0)
        for i in range(len(rows)):
            walk.relief[walk.owned[i, 0]] += walk.owned[i, 1]
        for i in range(len(rows)):
            owner = walk.owned[i, 0]
            removal = min(removal, (walk.column[owner]["loss"] - walk.relief[owner]) * walk.column[owner]["per_cost"])
            walk.relief[owner] = 0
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
        _uncover(walk, row)
        walk.column[_sole_owner(walk, row)]["loss"] += walk.row[row]["weight"]
    for column in columns:
        if walk.chosen[column]:
            _offer(walk, unsigned(column))
    return cost, best_cost


@inner
def _fade(walk: Walk, rows: range, moves: int) -> None:
    """Move weights towards their mean, rounding at random. Losses are stale until the part is entered again."""
    total = expected = 0.0
    for row in rows:
        total, expected = total + walk.row[row]["weight"], expected + walk.prior[row]
    mean, kept = min(total / expected, _MAX_MEAN_WEIGHT), np.exp(-moves / len(rows) / walk.memory)
    for row in rows:
        faded = kept * walk.row[row]["weight"] + (1 - kept) * mean * walk.prior[row]
        walk.row[row]["weight"] = max(faded + below(walk.random, 1024) / 1024, 1.0)


@inner
def _troubled_row(walk: Walk) -> int:
    """Raise the weight of one uncovered row, and return the heavier of two others."""
    count = walk.counter[_UNCOVERED]
    walk.row[walk.uncovered[below(walk.random, count)]]["weight"] += 1
    first, second = walk.uncovered[below(walk.random, count)], walk.uncovered[below(walk.random, count)]
    return unsigned(first if walk.row[first]["weight"] >= walk.row[second]["weight"] else second)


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
        work, best_cost = quota[part], np.inf
        rows, columns = (
            range(row_bounds[part], row_bounds[part + 1]),
            range(column_bounds[part], column_bounds[part + 1]),
        )
        while work > 0 and made < moves and best_cost > goal[part] and not halted(halt):
            cost, best_cost = _enter(instance, walk, rows, columns)
            added, first = NOWHERE, made
            last = min(moves, made + max(len(rows), len(columns), _SMALLEST_CROWD))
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
                if work <= 0 or made == last or best_cost <= goal[part] or halted(halt):
                    break
                made += 1
                walk.counter[_CLOCK] += 1
                added, spent = _best_addition(instance, walk, _troubled_row(walk))
                _add(instance, walk, added)
                cost += instance.cost[added]
                work -= spent + 60
            _fade(walk, rows, (made - first) * len(rows) // max(len(rows), _SMALLEST_CROWD))
    return made
