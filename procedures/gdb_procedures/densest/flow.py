"""One round of the local search, compiled: the best set among fetched nodes, and a proof or what to fetch.

Write f(S) = vol(S ∩ R) - cut(S), so that the density is f(S) / |S|. Fetched nodes are numbered first:
the anchors, the rest of R, the others. Their unfetched neighbours, the frontier, follow. Counting only a
frontier node's known edges can only raise f, so that relaxation bounds every set in the whole graph.
"""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Bytes, Ints, Longs
from gdb_procedures.compiled import halted, inner, kernel


class Network(NamedTuple):
    """Candidates for the answer and the edges among them. Node v's arcs are start[v] to start[v + 1]."""

    #: The node's number among all known nodes, ascending. The anchors are always present.
    node: Ints
    #: Its share of f apart from edges cut inside the network: [v in R]·degree, less its edges that leave it.
    gain: Longs
    start: Ints
    head: Ints
    #: The same edge in the other direction.
    twin: Ints


@inner
def _slot(keys: Longs, handle: int, shift: int) -> int:
    """Open addressing: where `handle` is, or the empty slot where it belongs."""
    at = np.int64((np.uint64(handle) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(shift))
    while keys[at] != handle and keys[at] >= 0:
        at = (at + 1) & (len(keys) - 1)
    return at  # type: ignore[return-value]


@kernel
def _number(fetched: Longs, heads: Longs, excluded: Longs) -> tuple[Longs, Ints]:
    """Number the fetched nodes, the excluded ones, then the frontier. Returns handles, and heads as numbers."""
    most = len(fetched) + len(excluded) + len(heads)
    bits = 4
    while 1 << bits < most + most // 2:
        bits += 1
    keys = np.full(1 << bits, -1, np.int64)
    numbers = np.empty(1 << bits, np.int32)
    handles = np.empty(most, np.int64)
    local = np.empty(most, np.int32)
    count = seen = 0
    for batch in (fetched, excluded, heads):
        for handle in batch:
            at = _slot(keys, handle, 64 - bits)
            if keys[at] < 0:
                keys[at], numbers[at], handles[count] = handle, count, handle
                count += 1
            local[seen] = numbers[at]
            seen += 1
    return handles[:count], local[most - len(heads) :]


@kernel
def _network(node: Ints, gain: Longs, tails: Ints, heads: Ints) -> Network:
    """Lay out undirected edges as pairs of arcs."""
    start = np.zeros(len(node) + 2, np.int32)
    for e in range(len(tails)):
        start[tails[e] + 2] += 1
        start[heads[e] + 2] += 1
    for v in range(len(node)):
        start[v + 2] += start[v + 1]
    head = np.empty(2 * len(tails), np.int32)
    twin = np.empty(2 * len(tails), np.int32)
    for e in range(len(tails)):
        u, v = tails[e], heads[e]
        out, back = start[u + 1], start[v + 1]
        head[out], head[back], twin[out], twin[back] = v, u, back, out
        start[u + 1] += 1
        start[v + 1] += 1
    return Network(node, gain, start[:-1], head, twin)


@kernel
def _known_network(counts: Longs, local: Ints, degree: Longs, references: int, keep: Bytes) -> Network:
    """The kept nodes. An edge between fetched nodes is taken from the earlier one's list only."""
    place = np.empty(len(keep), np.int32)
    node = np.empty(len(keep), np.int32)
    gain = np.empty(len(keep), np.int64)
    size = 0
    for v in range(len(keep)):
        if keep[v]:
            place[v], node[size], gain[size] = size, v, 0 if v < references else -degree[v]
            size += 1
    tails = np.empty(len(local), np.int32)
    heads = np.empty(len(local), np.int32)
    edges = at = 0
    for u in range(len(counts)):
        for v in local[at : at + counts[u]]:
            if keep[v] and v > u and keep[u]:
                tails[edges], heads[edges] = place[u], place[v]
                gain[place[u]] += 1
                gain[place[v]] += 1
                edges += 1
        at += counts[u]
    return _network(node[:size], gain[:size], tails[:edges], heads[:edges])


@kernel
def _restrict(net: Network, keep: Bytes) -> Network:
    """The network of the kept nodes, with each lost edge charged to the end that stays."""
    place = np.empty(len(keep), np.int32)
    node = np.empty(len(keep), np.int32)
    gain = np.empty(len(keep), np.int64)
    tails = np.empty(len(net.head) // 2, np.int32)
    heads = np.empty(len(net.head) // 2, np.int32)
    size = edges = 0
    for u in range(len(keep)):
        if keep[u]:
            place[u], node[size], gain[size] = size, net.node[u], net.gain[u]
            for v in net.head[net.start[u] : net.start[u + 1]]:
                if not keep[v]:
                    gain[size] -= 1
                elif v < u:
                    tails[edges], heads[edges] = place[v], size
                    edges += 1
            size += 1
    return _network(node[:size], gain[:size], tails[:edges], heads[:edges])


@inner
def _value(net: Network) -> int:
    """f of the whole network, in which no edge is cut."""
    total = 0
    for gain in net.gain:
        total += gain
    return total


@kernel
def _peel(net: Network, anchors: int, p: int, q: int) -> Network:
    """Drop, to a fixed point, each node that adds less than p/q even beside all its remaining neighbours."""
    size = len(net.node)
    keep = np.ones(size, np.uint8)
    best_case = np.empty(size, np.int64)
    dropped = np.empty(size, np.int32)
    count = 0
    for v in range(size):
        best_case[v] = net.gain[v] + net.start[v + 1] - net.start[v]
        if v >= anchors and best_case[v] * q < p:
            keep[v], dropped[count] = 0, v
            count += 1
    if count == 0:
        return net
    while count:
        count -= 1
        u = dropped[count]
        for v in net.head[net.start[u] : net.start[u + 1]]:
            best_case[v] -= 2
            if keep[v] and v >= anchors and best_case[v] * q < p:
                keep[v], dropped[count] = 0, v
                count += 1
    return _restrict(net, keep)


@inner
def _measure_heights(net: Network, anchors: int, excess: Longs, residual: Longs, height: Ints, order: Ints) -> int:
    """Set each height to the residual distance to a node in deficit, or to the node count if there is none."""
    size = len(height)
    count = 0
    for v in range(size):
        height[v] = size
        if v >= anchors and excess[v] < 0:
            height[v], order[count] = 0, v
            count += 1
    done = 0
    while done < count:
        u = order[done]
        done += 1
        for arc in range(net.start[u], net.start[u + 1]):
            v = net.head[arc]
            if height[v] == size and v >= anchors and residual[net.twin[arc]] > 0:
                height[v], order[count] = height[u] + 1, v
                count += 1
    return count


@kernel
def _largest_maximiser(net: Network, anchors: int, p: int, q: int, halt: Bytes) -> Network:
    """The largest set that holds the anchors and maximises q·f - p·size, by first-in first-out push-relabel.

    The source and sink are folded into each node's excess, and the anchors into the source. Heights never
    exceed residual distances, so once no excess can move, the nodes that reach no deficit are the answer.
    """
    net = _peel(net, anchors, p, q)
    size = len(net.node)
    excess = np.empty(size, np.int64)
    for v in range(size):
        excess[v] = q * net.gain[v] - p
    for v in net.head[: net.start[anchors]]:
        excess[v] += q
    residual = np.full(len(net.head), q, np.int64)
    height = np.empty(size, np.int32)
    order = np.empty(size, np.int32)
    queue = np.empty(size + 1, np.int32)
    current = np.empty(size, np.int32)
    while not halted(halt):
        front = back = 0
        for i in range(_measure_heights(net, anchors, excess, residual, height, order) - 1, -1, -1):
            v = order[i]
            current[v] = net.start[v]
            if excess[v] > 0:
                queue[back] = v
                back += 1
        if back == 0:
            break
        work_left = len(net.head) + 4 * size
        while front != back and work_left > 0:
            u = queue[front]
            front = front + 1 if front < size else 0
            while excess[u] > 0 and height[u] < size:
                arc = current[u]
                if arc == net.start[u + 1]:
                    lowest = size - 1
                    for arc in range(net.start[u], net.start[u + 1]):
                        if residual[arc] > 0 and height[net.head[arc]] < lowest:
                            lowest = height[net.head[arc]]
                    height[u], current[u] = lowest + 1, net.start[u]
                    work_left -= net.start[u + 1] - net.start[u] + 4
                    continue
                v = net.head[arc]
                if residual[arc] > 0 and height[v] + 1 == height[u]:
                    amount = min(excess[u], residual[arc])
                    if excess[v] <= 0 < excess[v] + amount:
                        queue[back] = v
                        back = back + 1 if back < size else 0
                    excess[u] -= amount
                    excess[v] += amount
                    residual[arc] -= amount
                    residual[net.twin[arc]] += amount
                else:
                    current[u] += 1
    keep = np.zeros(size, np.uint8)
    for v in range(size):
        keep[v] = halted(halt) or height[v] == size
    return _restrict(net, keep)


@kernel
def _densest(net: Network, anchors: int, p: int, q: int, halt: Bytes) -> tuple[Network, int, int]:
    """Dinkelbach's iteration from a density p/q that some set reaches. Maximisers shrink as it rises."""
    while not halted(halt):
        net = _peel(net, anchors, p, q)
        if _value(net) * q <= p * len(net.node):
            net = _largest_maximiser(net, anchors, p, q, halt)
            if _value(net) * q <= p * len(net.node):
                break
        p, q = _value(net), len(net.node)
    return net, p, q


@kernel
def _checked(net: Network, counts: Longs, local: Ints, known: int, references: int, p: int, q: int) -> bool:
    """Whether the definition, applied to the lists as they were read, gives this set the density p/q."""
    member = np.zeros(known, np.uint8)
    for v in net.node:
        member[v] = 1
    total = at = 0
    for u in range(len(counts)):
        if member[u]:
            for v in local[at : at + counts[u]]:
                total += member[v]
            if u >= references:
                total -= counts[u]
        at += counts[u]
    return total * q == p * len(net.node)


@kernel
def solve_known(
    fetched: Longs,
    counts: Longs,
    heads: Longs,
    excluded: Longs,
    references: int,
    anchors: int,
    p: int,
    q: int,
    halt: Bytes,
) -> tuple[int, int, Longs, Longs, int]:
    """Solve over the fetched nodes, starting from the density p/q of the round before.

    Returns the new p and q, then either the proven answer or the nodes to fetch, and a limit. A wanted node
    with that many neighbours is in no answer; 0 means no limit. With neither list, the run was halted or the
    lists contradict each other.
    """
    handles, local = _number(fetched, heads, excluded)
    known, inside, frontier = len(handles), len(fetched), len(fetched) + len(excluded)
    degree = np.zeros(known, np.int64)
    for v in local:
        degree[v] += 1
    keep = np.zeros(known, np.uint8)
    for v in range(inside):
        keep[v], degree[v] = 1, counts[v]
    net = _known_network(counts, local, degree, references, keep)
    net, p, q = _densest(net, anchors, p, q, halt)

    near = 0  # Frontier nodes that could join a set at a loss of less than 1.
    for v in range(frontier, known):
        keep[v] = degree[v] * q >= p
        near += (degree[v] + 1) * q > p
    net = _known_network(counts, local, degree, references, keep)
    if p == 0:  # Every set ties at 0, so aim at the relaxation's own optimum.
        net = _densest(net, anchors, p, q, halt)[0]
    else:
        net = _largest_maximiser(net, anchors, p, q, halt)

    chosen = np.empty(len(net.node), np.int64)
    first_wanted = most_edges = 0
    for i, v in enumerate(net.node):
        chosen[i] = handles[v]
        if v < inside:
            first_wanted += 1
        else:
            most_edges = max(most_edges, degree[v])
    if halted(halt):
        return p, q, chosen[:0], chosen[:0], 0
    if first_wanted == len(chosen):
        sound = _checked(net, counts, local, known, references, p, q)
        return p, q, chosen[: len(chosen) if sound else 0], chosen[:0], 0
    # Each unknown edge of a member costs at least 1 of the relaxation's slack, unless it ends at a near node.
    slack = (_value(net) * q - p * len(chosen)) // q
    return p, q, chosen[:0], chosen[first_wanted:], most_edges + near + slack + 1 if p >= q else 0
