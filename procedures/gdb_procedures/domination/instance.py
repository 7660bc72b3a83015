"""Every variant of the problem as one covering instance: a row for each target, a column for each candidate."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bools, Bytes, Indices, Longs, offsets
from gdb_procedures.choices import Choices
from gdb_procedures.compiled import in_place, kernel, span
from gdb_procedures.covering.instance import NOWHERE, Instance, from_columns
from gdb_procedures.errors import InputError, LimitError, listed
from gdb_procedures.graph import Graph

#: Pairs of a candidate and a target within its reach. Each takes about 30 bytes.
MAX_ENTRIES = 300_000_000


class Reach(NamedTuple):
    """The arcs that a member's influence follows, and for how many hops."""

    start: Longs
    heads: Indices
    radius: int


def reach_of(graph: Graph, direction: str, radius: int) -> Reach:
    heads = graph.indices.view(np.uint32)
    if direction == "both" or graph.outgoing is None:
        return Reach(graph.indptr, heads, radius)
    start = offsets(graph.outgoing)[graph.indptr]
    if direction == "outgoing":
        return Reach(start, heads[graph.outgoing], radius)
    turned = from_columns(start, heads[graph.outgoing], graph.node_count, np.ones(graph.node_count))
    return Reach(turned.row_start, turned.row_columns, radius)


@kernel
def nearest_member(reach: Reach, member: Bools) -> Indices:
    """For each node the nearest member that reaches it, the lowest-numbered on ties, or NOWHERE."""
    nearest = np.full(len(member), NOWHERE, np.uint32)
    queue = np.empty(len(member), np.uint32)
    done = size = hops = 0
    for node in range(len(member)):
        if member[node]:
            nearest[node] = queue[size] = node
            size += 1
    while done < size and hops < reach.radius:
        layer, done, hops = queue[done:size], size, hops + 1
        for node in layer:
            for other in span(reach.start, reach.heads, node):
                if nearest[other] == NOWHERE:
                    nearest[other], queue[size] = nearest[node], other
                    size += 1
    return nearest


class Domination:
    """The instance that is left once required and free nodes have reached what they can."""

    def __init__(self, graph: Graph, reach: Reach, choices: Choices, targets: Bools) -> None:
        self.reach, self.required, self.targets = reach, choices.required, targets
        if len(lost := np.flatnonzero(targets & (nearest_member(reach, choices.allowed) == NOWHERE))):
            raise InputError(
                f"No candidate reaches {listed(graph.ids[lost].tolist())}. "
                "Allow more candidates or a larger radius, or name fewer targets."
            )
        self._free = choices.allowed & (choices.cost == 0)
        taken = choices.required | self._free
        rows, columns = targets & (nearest_member(reach, taken) == NOWHERE), choices.allowed & ~taken
        if reach.radius > 1 and len(reach.heads) == len(graph.indices):
            _spare_leaves(graph, choices.cost, rows, columns)
        self._columns = np.flatnonzero(columns)
        self._rows, self.cost = rows, choices.cost

    def instance(self) -> Instance:
        return _instance(self.reach, self._rows, self._columns, self.cost)

    def columns_of(self, nodes: Bools) -> Bytes:
        return nodes[self._columns].astype(np.uint8)

    def members(self, cover: Bytes) -> Bools:
        """The nodes of a cover, checked against the graph itself. A free node is kept only if it is needed."""
        chosen = self.required.copy()
        chosen[self._columns[cover > 0]] = True
        missed = self.targets & (nearest_member(self.reach, chosen) == NOWHERE)
        if missed.any() and self._free.any():
            chosen[nearest_member(self.reach, chosen | self._free)[missed]] = True
            missed &= nearest_member(self.reach, chosen) == NOWHERE
        if missed.any():
            raise AssertionError("The solver produced a set that does not dominate the graph.")
        return chosen


def plain_instance(graph: Graph) -> Instance:
    """Every node is a target and a candidate of cost 1, and reaches its neighbours."""
    count = graph.node_count
    return _instance(reach_of(graph, "both", 1), np.ones(count, np.bool_), np.arange(count), np.ones(count))


def pairs_within(graph: Graph, radius: int, candidates: Bools) -> tuple[Array, Longs]:
    """Each node and each candidate that lie within so many hops of each other."""
    columns, count = np.flatnonzero(candidates), graph.node_count
    found = _instance(reach_of(graph, "both", radius), np.ones(count, np.bool_), columns, np.ones(count))
    return found.column_rows, columns.repeat(np.diff(found.column_start))


def _spare_leaves(graph: Graph, cost: Array, rows: Bools, columns: Bools) -> None:
    """From two hops on, a hub's leaves all reach and are reached by the same nodes, so one can stand for all."""
    leaves = np.flatnonzero(graph.degrees() == 1)
    leaves = leaves[np.argsort(cost[leaves], kind="stable")]
    for side in (rows, columns):
        own = leaves[side[leaves]]
        side[own] = False
        side[own[np.unique(graph.indices[graph.indptr[own]], return_index=True)[1]]] = True


def _instance(reach: Reach, rows: Bools, columns: Longs, cost: Array) -> Instance:
    row_of = np.where(rows, np.cumsum(rows) - 1, NOWHERE).astype(np.uint32)
    start, seen, queue = np.zeros(len(columns) + 1, np.int64), *np.full((2, len(rows) + 1), NOWHERE)
    items, done = np.empty(len(reach.heads) + 2 * len(rows), np.uint32), 0
    while (done := _list_balls(reach, row_of, columns, done, start, items, seen, queue)) < len(columns):
        if len(items) > MAX_ENTRIES:
            raise LimitError(
                f"Over {MAX_ENTRIES:,} pairs of a candidate and a target lie within {reach.radius} hops, "
                "which is the limit. Choose a smaller radius, or fewer candidates or targets."
            )
        items.resize(min(2 * len(items), MAX_ENTRIES + len(rows) + 1), refcheck=False)
    return from_columns(start, items[: start[-1]], int(rows.sum()), cost[columns])


@in_place
def _list_balls(
    reach: Reach,
    row_of: Indices,
    columns: Longs,
    first: int,
    start: Longs,
    items: Indices,
    seen: Indices,
    queue: Indices,
) -> int:
    """List the rows within reach of each column from `first` on, while a whole one is sure to fit in `items`."""
    for column in range(first, len(columns)):
        at = start[column]
        if at + len(row_of) > len(items):
            return column
        queue[0], seen[columns[column]] = columns[column], column
        done, size, hops = 0, 1, 0
        while done < size and hops < reach.radius:
            layer, done, hops = queue[done:size], size, hops + 1
            for node in layer:
                for other in span(reach.start, reach.heads, node):
                    queue[size] = other
                    size += seen[other] != column
                    seen[other] = column
        for node in queue[:size]:
            items[at] = row_of[node]
            at += row_of[node] != NOWHERE
        start[column + 1] = at
    return len(columns)
