"""Breadth-first kernels: hashed distance vectors, and the exact set of nodes that tell two nodes apart."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bytes, Hashes, Indices, Ints, Longs
from gdb_procedures.compiled import halted, in_place, inner, kernel, signed, span
from gdb_procedures.graph import Graph

#: A larger group of nodes with one hash is split by a full search, not by checking its pairs.
_SMALL_GROUP = 5
UNBOUNDED = 2**62
_TIE = 3


class Space(NamedTuple):
    """A graph with scratch room for searches. Between searches, `side` is all zero."""

    indptr: Longs
    indices: Indices
    side: Bytes
    level: Indices
    queue: Indices
    ties: Indices
    #: One counter of list entries visited.
    work: Longs


def new_space(graph: Graph) -> Space:
    level, queue, ties = np.empty((3, graph.node_count), np.uint32)
    side = np.zeros(graph.node_count, np.uint8)
    return Space(graph.indptr, graph.indices.view(np.uint32), side, level, queue, ties, np.zeros(1, np.int64))


@inner
def _ball(space: Space, source: int, cap: int) -> int:
    """List the nodes around `source` in `queue`, with distances in `level`. Stops between levels, before
    more than `cap` entries are visited. Returns how many nodes were listed."""
    indptr, queue = space.indptr, space.queue
    queue[0], space.side[source], space.level[source] = source, 1, 0
    done, size, depth, work = 0, 1, 0, 0
    while done < size:
        cost = 0
        for node in queue[done:size]:
            cost += indptr[node + 1] - indptr[node]
        if depth and work + cost > cap:
            break
        work, depth = work + cost, depth + 1
        layer, done = queue[done:size], size
        for node in layer:
            for neighbour in span(indptr, space.indices, node):
                if not space.side[neighbour]:
                    space.side[neighbour], space.level[neighbour], queue[size] = 1, depth, neighbour
                    size += 1
    for node in queue[:size]:
        space.side[node] = 0
    space.work[0] += work // 3 + 2 * size
    return size


@in_place
def distance_row(space: Space, source: int, row: Array) -> None:
    """Distances from `source`, and -1 where there is no path. They wrap around in a narrow `row`."""
    for node in range(len(row)):
        row[node] = -1
    for node in space.queue[: _ball(space, source, UNBOUNDED)]:
        row[node] = space.level[node]


@in_place
def distances_within(space: Space, sources: Longs, distance: Longs) -> None:
    """Each node's distance from the one source in its component."""
    for source in sources:
        for node in space.queue[: _ball(space, source, UNBOUNDED)]:
            distance[node] = space.level[node]


@in_place
def add_landmarks(space: Space, landmarks: Longs, keys: Hashes, cap: int, hashes: Hashes, halt: Bytes) -> None:
    """Add key · (distance + 1) to each node's hash, for each landmark whose ball holds it.

    Whatever the cap, a hash is a function of the node's distances, so different hashes prove a pair resolved.
    """
    for i, landmark in enumerate(landmarks):
        if halted(halt):
            break
        for node in space.queue[: _ball(space, landmark, cap)]:
            hashes[node] += keys[i] * np.uint64(space.level[node] + 1)


@inner
def _resolvers(space: Space, u: int, v: int, delay: int, landmark: Bytes) -> tuple[int, int]:
    """List in `queue` every node w with d(u, w) ≠ d(v, w) + delay. Returns their number and -1, or, on
    meeting a landmark among them, 0 and that landmark.

    Waves start from u and, `delay` levels later, from v. One reaches a node first exactly when it reached all
    its predecessors first. Ties spread only while some node on the same level is still one-sided, so the
    search ends where the two waves come to agree.
    """
    indptr, indices, side, level, queue, ties = space[:6]
    queue[0], side[u], level[u] = u, 1, 0
    done, size, ties_done, tied, depth, work = 0, 1, 0, 0, 0, 0
    found = u if landmark[u] else -1
    if delay == 0:
        queue[1], side[v], level[v], size = v, 2, 0, 2
        found = v if landmark[v] else found
    while done < size and found < 0:
        depth += 1
        layer, done, old_ties = queue[done:size], size, tied
        if depth == delay:
            side[v], level[v], queue[size] = 2, depth, v
            size += 1
        for node in layer:
            work += indptr[node + 1] - indptr[node]
            for neighbour in span(indptr, indices, node):
                if not side[neighbour]:
                    side[neighbour], level[neighbour], queue[size] = side[node], depth, neighbour
                    size += 1
                elif level[neighbour] == depth:
                    side[neighbour] |= side[node]
        reached, size = queue[done:size], done
        for node in reached:
            if side[node] != _TIE and ties_done < old_ties:
                for neighbour in span(indptr, indices, node):
                    work += 1
                    if side[neighbour] == _TIE and level[neighbour] < depth:
                        side[node] = _TIE
                        break
            if side[node] == _TIE:
                ties[tied] = node
                tied += 1
            else:
                queue[size] = node
                size += 1
                found = signed(node) if landmark[node] else found
        if done < size and found < 0:
            for node in ties[ties_done:old_ties]:
                work += indptr[node + 1] - indptr[node]
                for neighbour in span(indptr, indices, node):
                    if not side[neighbour]:
                        side[neighbour], level[neighbour], ties[tied] = _TIE, depth, neighbour
                        tied += 1
            ties_done = old_ties
    for node in queue[:size]:
        side[node] = 0
    for node in ties[:tied]:
        side[node] = 0
    space.work[0] += work // 2 + 2 * size + 10
    return (size if found < 0 else 0), found


@kernel
def unresolved_rows(
    space: Space,
    landmark: Bytes,
    allowed: Bytes,
    hashes: Hashes,
    lag: Longs,
    suspects: Longs,
    max_entries: int,
    halt: Bytes,
) -> tuple[Longs, Indices, Longs, tuple[int, int]]:
    """Rows for pairs that no landmark resolves, landmarks that would split groups too large to compare, and
    the last such pair. Distances are compared after each node's `lag` is taken from them.

    `suspects` are the nodes that share a hash, those of one hash together. A hash never decides that a pair
    is unresolved: each is searched. With no rows and no splitters, the landmarks resolve the graph.
    """
    start = np.zeros(len(suspects) + 1, np.int64)
    items = np.empty(max_entries + len(hashes), np.uint32)
    splitters = np.empty(len(suspects), np.int64)
    rows = split = high = 0
    pair = (-1, -1)
    while high < len(suspects):
        low = i = high
        while high < len(suspects) and hashes[suspects[high]] == hashes[suspects[low]]:
            high += 1
        j = i + 1
        while j < high and start[rows] < max_entries and not halted(halt):
            u, v = suspects[i], suspects[j]
            u, v = (u, v) if lag[u] >= lag[v] else (v, u)
            size, telling = _resolvers(space, u, v, lag[u] - lag[v], landmark)
            if size:
                at = start[rows]
                for node in space.queue[:size]:
                    items[at] = node
                    at += allowed[node]
                rows, pair = rows + 1, (min(u, v), max(u, v))
                start[rows] = at
                max_entries *= at > start[rows - 1]  # An empty row can never be covered, so look no further.
            elif high - low > _SMALL_GROUP:
                splitters[split] = telling
                split += 1
                break
            # Sharing all distances is transitive, so one unresolved partner for each node is enough.
            i, j = (i + 1, i + 2) if size or j + 1 == high else (i, j + 1)
    return start[: rows + 1], items[: start[rows]], splitters[:split], pair


@kernel
def components(space: Space) -> tuple[Ints, Longs]:
    """Each node's component, and all nodes in breadth-first order."""
    label = np.full(len(space.side), -1, np.int32)
    order = np.empty(len(label), np.int64)
    count = placed = 0
    for root in range(len(label)):
        if label[root] < 0:
            for node in space.queue[: _ball(space, root, UNBOUNDED)]:
                label[node], order[placed] = count, node
                placed += 1
            count += 1
    return label, order
