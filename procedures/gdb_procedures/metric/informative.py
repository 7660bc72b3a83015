"""The few landmarks that tell the most nodes apart: for ranking a basis, and for a budget too small for one."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bytes, Floats, Ints, Longs
from gdb_procedures.budget import Budget
from gdb_procedures.compiled import halted, kernel, scramble
from gdb_procedures.graph import Graph
from gdb_procedures.metric.distances import distance_row, new_space

#: Distances held at once. On a large graph, this limits how many nodes are considered as landmarks.
_POOL_DISTANCES = 2**26
#: Distances compared to choose one landmark, and without a gain before the exchanges stop.
_STEP_WORK = 20_000_000
_PATIENCE = 300_000_000
_PATIENT_STEPS = 60


def distance_rows(graph: Graph, sources: Longs, halt: Bytes | None = None, at_least: int = 0) -> Ints:
    """Hops from each source to every node, -1 where there is no path. A halt leaves out the last rows."""
    rows, space = np.empty((len(sources), graph.node_count), np.int32), new_space(graph)
    for i, source in enumerate(sources.tolist()):
        if halt is not None and halt[0] and i >= at_least:
            return rows[:i]
        distance_row(space, source, rows[i])
    return rows


def pool_size(graph: Graph, at_least: int) -> int:
    return max(_POOL_DISTANCES // max(graph.node_count, 1), at_least)


class Confusion(NamedTuple):
    """The nodes that still share their distances with another, and a number for each such group."""

    nodes: Longs
    group: Longs

    def refined(self, row: Array) -> Confusion:
        hops = row[self.nodes] + 1
        group = self.group * (int(hops.max(initial=0)) + 1) + hops
        if group.max(initial=0) > 4 * len(group):  # Few enough numbers are counted as they are, without a sort.
            group = np.unique(group, return_inverse=True)[1]
        sizes = np.bincount(group)
        shared = sizes[group] > 1
        return Confusion(self.nodes[shared], group[shared])


def confusion(rows: Ints, which: Sequence[int]) -> Confusion:
    """What some of the rows leave unresolved."""
    count = rows.shape[1] if rows.shape[1] > 1 else 0
    left = Confusion(np.arange(count), np.zeros(count, np.int64))
    for i in which:
        left = left.refined(rows[i])
    return left


def resolved_share(rows: Ints) -> float:
    count: int = max(rows.shape[1], 1)
    return (count - len(confusion(rows, range(len(rows))).nodes)) / count


@kernel
def _outcomes(rows: Ints, which: Longs, left: Confusion, halt: Bytes) -> tuple[Longs, Floats]:
    """With each of some rows added: how many nodes would stay confused, and Σ size·log(size) over the groups."""
    slots = 4
    while slots < 2 * len(left.nodes):
        slots *= 2
    key, size, used = np.empty(slots, np.int64), np.zeros(slots, np.int64), np.empty(slots, np.uint64)
    confused, disorder = np.full(len(which), rows.shape[1]), np.full(len(which), np.inf)
    for k in range(len(which)):
        if k and halted(halt):
            break
        row, groups = rows[which[k]], 0
        for i, node in enumerate(left.nodes):
            value = left.group[i] << 32 | row[node] + 1
            at = scramble(value) & np.uint64(slots - 1)
            while size[at] and key[at] != value:
                at = at + np.uint64(1) & np.uint64(slots - 1)
            key[at], used[groups] = value, at
            groups += size[at] == 0
            size[at] += 1
        confused[k] = disorder[k] = 0
        for at in used[:groups]:
            if size[at] > 1:
                confused[k] += size[at]
                disorder[k] += size[at] * np.log(size[at])
            size[at] = 0
    return confused, disorder


def by_information(rows: Ints, fixed: int, count: int, halt: Bytes) -> list[int]:
    """All the rows in order: the `fixed` first ones, then up to `count` greedily by entropy, then the others.

    Entropy is submodular, so an old gain is an upper bound, and only the best ones are worked out again.
    """
    order, left = list(range(fixed)), confusion(rows, range(fixed))
    waiting = [(-np.inf, i) for i in range(fixed, len(rows))]
    while waiting and len(order) < count and len(left.nodes):
        sizes = np.bincount(left.group)
        before, fresh = float((sizes * np.log(np.maximum(sizes, 1))).sum()), set()
        work_left = _STEP_WORK + (len(order) == fixed) * _POOL_DISTANCES
        while waiting[0][1] not in fresh and work_left > 0 and not halt[0]:
            i = waiting[0][1]
            heapq.heapreplace(waiting, (round(_outcomes(rows, np.array([i]), left, halt)[1][0] - before, 6), i))
            fresh.add(i)
            work_left -= len(left.nodes) + 500
        order.append(heapq.heappop(waiting)[1])
        left = left.refined(rows[order[-1]])
    return order + [i for _, i in sorted(waiting)]


def exchange(rows: Ints, start: list[int], fixed: int, budget: Budget, random: np.random.Generator) -> list[int]:
    """Replace a landmark at a time by the best other one, even if that is worse, and keep the best set met."""
    current, best, least = list(start), start, len(confusion(rows, start).nodes)
    idle_work = idle_steps = 0
    while least and fixed < len(current) < len(rows) and not budget.spent:
        if budget.time_limit is None and (idle_work > _PATIENCE or idle_steps > _PATIENT_STEPS * len(current)):
            break
        out = current.pop(random.integers(fixed, len(current)))
        left = confusion(rows, current)
        others = np.setdiff1d(np.arange(len(rows)), [*current, *[out] * (random.random() < 0.1)])
        others = random.permutation(others)[: _STEP_WORK // (len(left.nodes) + 1) + 1]
        others = np.append(others, [out] * (len(others) < len(rows) - len(start))).astype(np.int64)
        confused, disorder = _outcomes(rows, others, left, budget.halt)
        choice = np.lexsort((disorder, confused))[0]
        current.append(int(others[choice]))
        budget.iterations_left -= 1
        idle_steps += 1
        idle_work += len(others) * len(left.nodes) + 5 * len(current) * rows.shape[1]
        if confused[choice] < least:
            best, least, idle_work, idle_steps = list(current), confused[choice], 0, 0
    return best
