"""One round of the local search, compiled: the best set among fetched nodes, and a proof or what to fetch.

Write f(S) = vol(S ∩ R) - cut(S), so that the density is f(S) / |S|. Fetched nodes are numbered first:
the anchors, the rest of R, the others. Their unfetched neighbours, the frontier, follow. Counting only a
frontier node's known edges can only raise f, so that relaxation bounds every set in the whole graph.
"""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Bools, Bytes, Indices, Longs
from gdb_procedures.compiled import halted, inner, kernel


class Network(NamedTuple):
    """Candidates for the answer and the edges among them. Node v's arcs are start[v] to start[v + 1]."""

    #: The node's number among all known nodes, ascending. The anchors are always present.
    node: Indices
    #: Its share of f apart from edges cut inside the network: [v in R]·degree, less its edges that leave it.
    gain: Longs
    start: Indices
    head: Indices
    #: The same edge in the other direction.
    twin: Indices


@kernel
def _number(fetched: Longs, heads: Longs, excluded: Longs) -> tuple[Longs, Indices]:
    """Number the fetched nodes, the excluded ones, then the frontier. Returns handles, and heads as numbers."""
    most = len(fetched) + len(excluded) + len(heads)
    bits = 4
    while 1 << bits < 2 * most:
        bits += 1
    table = np.zeros(1 << bits, np.uint32)  # Open addressing; a slot holds a number plus one.
    handles = np.empty(most, np.int64)
    local = np.empty(most, np.uint32)
    count = seen = 0
    for batch in (fetched, excluded, heads):
        for handle in batch:
            at = (np.uint64(handle) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits)
            while table[at] and handles[table[at] - 1] != handle:
                at = (at + np.uint64(1)) & np.uint64(len(table) - 1)
            if table[at] == 0:
                handles[count], table[at] = handle, count + 1
                count += 1
            local[seen] = table[at] - 1
            seen += 1
    return handles[:count], local[most - len(heads) :]


@kernel
def _network(node: Indices, gain: Longs, tails: Indices, heads: Indices) -> Network:
    """Lay out undirected edges as pairs of arcs."""
    start = np.zeros(len(node) + 2, np.uint32)
    for e in range(len(tails)):
        start[tails[e] + 2] += 1
        start[heads[e] + 2] += 1
    for v in range(len(node)):
        start[v + 2] += start[v + 1]
    head = np.empty(2 * len(tails), np.uint32)
    twin = np.empty(2 * len(tails), np.uint32)
    for e in range(len(tails)):
        u, v = tails[e], heads[e]
        out, back = start[u + 1], start[v + 1]
        head[out], head[back], twin[out], twin[back] = v, u, back, out
        start[u + 1] += 1
        start[v + 1] += 1
    return Network(node, gain, start[:-1], head, twin)


@kernel
def _known_network(counts: Longs, local: Indices, degree: Longs, references: int, keep: Bytes) -> Network:
    """The kept nodes. An edge between fetched nodes is taken from the earlier one's list only."""
    place = np.empty(len(keep), np.uint32)
    node = np.empty(len(keep), np.uint32)
    gain = np.empty(len(keep), np.int64)
    size = 0
    for v in range(len(keep)):
        if keep[v]:
            place[v], node[size], gain[size] = size, v, 0 if v < references else -degree[v]
            size += 1
    tails = np.empty(len(local), np.uint32)
    heads = np.empty(len(local), np.uint32)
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
    place = np.empty(len(keep), np.uint32)
    node = np.empty(len(keep), np.uint32)
    gain = np.empty(len(keep), np.int64)
    tails = np.empty(len(net.head) // 2, np.uint32)
    heads = np.empty(len(net.head) // 2, np.uint32)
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
    dropped = np.empty(size, np.uint32)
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
def _push(net: Network, excess: Longs, residual: Longs, tail: int, arc: int, amount: int) -> None:
    excess[tail] -= amount
    excess[net.head[arc]] += amount
    residual[arc] -= amount
    residual[net.twin[arc]] += amount


@inner
def _measure_heights(
    net: Network, anchors: int, excess: Longs, residual: Longs, height: Indices, order: Indices
) -> int:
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
    for u in range(anchors, size):  # Most of the flow needs only one arc.
        if excess[u] > 0:
            for arc in range(net.start[u], net.start[u + 1]):
                v = net.head[arc]
                amount = max(0, min(q, excess[u], -excess[v])) * (v >= anchors)
                _push(net, excess, residual, u, arc, amount)
    height = np.empty(size, np.uint32)
    order = np.empty(size, np.uint32)
    queue = np.empty(size + 1, np.uint32)
    current = np.empty(size, np.uint32)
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
        work_left = len(net.head) // 4 + size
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
                    _push(net, excess, residual, u, arc, amount)
                else:
                    current[u] += 1
    keep = np.zeros(size, np.uint8)
    for v in range(size):
        keep[v] = halted(halt) or height[v] == size
    return _restrict(net, keep)


@kernel
def _greedy_density(net: Network, anchors: int, p: int, q: int) -> tuple[int, int]:
    """The better of p/q and the densities met while removing the least useful nodes, a band at a time."""
    size, value = len(net.node), _value(net)
    worth = np.empty(size, np.int64)
    alive = np.empty(size, np.uint32)
    for v in range(size):
        worth[v], alive[v] = net.gain[v] + net.start[v + 1] - net.start[v], v
    band = 0
    while size:
        if value * q > p * size:
            p, q = value, size
        if size == anchors:
            break
        kept, before, least = anchors, size, value + len(net.head)
        for v in alive[anchors:before]:
            if worth[v] > band or size == 1:
                alive[kept], least = v, min(least, worth[v])
                kept += 1
                continue
            value, size = value - worth[v], size - 1
            if value * q > p * size:
                p, q = value, size
            for u in net.head[net.start[v] : net.start[v + 1]]:
                worth[u] -= 2
        if size == 1:
            break
        if 16 * (before - size) <= before:  # Each pass removes a share of the nodes or widens the band.
            band = max(band + 1 + band // 16, least)
    return p, q


@kernel
def _densest(net: Network, anchors: int, p: int, q: int, halt: Bytes) -> tuple[Network, int, int]:
    """Dinkelbach's iteration from a density p/q that some set reaches. Maximisers shrink as it rises."""
    while not halted(halt):
        p, q = _greedy_density(net, anchors, p, q)
        net = _largest_maximiser(net, anchors, p, q, halt)
        if _value(net) * q <= p * len(net.node):
            break
    return net, p, q


@kernel
def _checked(members: Indices, counts: Longs, local: Indices, known: int, references: int, p: int, q: int) -> bool:
    """Whether the definition, applied to the lists as they were read, gives this set the density p/q."""
    member = np.zeros(known, np.uint8)
    for v in members:
        member[v] = 1
    total = at = 0
    for u in range(len(counts)):
        if member[u]:
            for v in local[at : at + counts[u]]:
                total += member[v]
            if u >= references:
                total -= counts[u]
        at += counts[u]
    return total * q == p * len(members)


@inner
def _most_unknown(p: int, q: int, slack: int, free: int, cheap: int) -> int:
    """How many unknown edges a frontier node can have and still be in a set of density p/q > 0 or more.

    Such a set falls short of the relaxation's best by at most slack/q. An unknown edge that leaves the set
    costs 1. One that ends at a member with k known edges costs p/q - k, which the set would gain without it:
    nothing at the `free` nodes, less than 1 at the `cheap` ones, whose k is just below p/q.
    """
    almost = (p - 1) // q
    all_cheap = slack // (p - almost * q)
    return free + (all_cheap if almost == 0 else min(all_cheap, cheap + slack // q))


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
) -> tuple[int, int, Longs, Longs, int, Longs]:
    """Solve over the fetched nodes, starting from the density p/q of the round before.

    Returns the new p and q; the largest fetched set of that density, or nothing if the lists contradict each
    other; the frontier nodes that could still improve it; how many neighbours of one are worth reading
    (0 for all); and the terms that `admit` needs.
    """
    handles, local = _number(fetched, heads, excluded)
    known, inside, frontier = len(handles), len(fetched), len(fetched) + len(excluded)
    degree = np.zeros(known, np.int64)
    for v in local:
        degree[v] += 1
    keep = np.zeros(known, np.uint8)
    for v in range(inside):
        keep[v], degree[v] = 1, counts[v]
    if p == 0:
        p, q = _greedy_density(_known_network(counts, local, degree, references, keep), anchors, p, q)
    for v in range(frontier, known):
        keep[v] = degree[v] * q >= p
    best = relaxed = _known_network(counts, local, degree, references, keep)
    while not halted(halt):
        # The best fetched set lies inside the relaxation's maximiser, which shrinks as the density rises.
        best = relaxed = _largest_maximiser(relaxed, anchors, p, q, halt) if p else relaxed
        if len(best.node) == 0 or (best.node[-1] < inside and _value(best) * q == p * len(best.node)):
            break
        for i, v in enumerate(relaxed.node):
            keep[i] = v < inside
        old_p, old_q = p, q
        best, p, q = _densest(_restrict(relaxed, keep[: len(relaxed.node)]), anchors, p, q, halt)
        if relaxed.node[-1] < inside:
            relaxed = best
            break
        if p * old_q == old_p * q:
            break
    if p == 0:  # Every set ties at 0, so aim at the relaxation's own optimum.
        relaxed = _densest(relaxed, anchors, p, q, halt)[0]

    free = cheap = 0
    almost = (p - 1) // q
    for k in degree[frontier:]:
        free += k > almost
        cheap += k == almost
    members = np.empty(len(best.node), np.int64)
    for i, v in enumerate(best.node):
        members[i] = handles[v]
    if not _checked(best.node, counts, local, known, references, p, q):
        members = members[:0]
    slack = _value(relaxed) * q - p * len(relaxed.node)
    wanted = np.empty(len(relaxed.node), np.int64)
    terms = np.empty(len(relaxed.node) + 3, np.int64)
    terms[0], terms[1], terms[2] = slack, free, cheap
    size = most_known = 0
    for v in relaxed.node:
        if v >= inside:
            wanted[size], terms[3 + size], most_known = handles[v], degree[v], max(most_known, degree[v])
            size += 1
    limit = most_known + _most_unknown(p, q, slack, free, cheap) + 1 if p else 0
    return p, q, members, wanted[:size], limit, terms[: 3 + size]


@kernel
def admit(counts: Longs, p: int, q: int, terms: Longs) -> tuple[Bools, int]:
    """Which wanted nodes can still be in an answer, given how many neighbours each has, and how many can.

    Suppose a set's busiest wanted node has u unknown edges. Then it has no busier one, so those add nothing
    to the slack and offer no free ends. If u edges cost more than what is left, they are all out for good.
    """
    slack, free, cheap, known = terms[0], terms[1], terms[2], terms[3:]
    admitted = np.ones(len(counts), np.bool_)
    most = counts.max()
    while p:
        gain = count = 0
        for i in range(len(counts)):
            admitted[i] = counts[i] - known[i] <= most
            if admitted[i]:
                gain += known[i] * q - p
                count += 1
        bound = _most_unknown(p, q, min(slack, gain), free - len(counts) + max(count - 1, 0), cheap)
        if bound >= most:
            return admitted, count
        most = bound
    return admitted, len(counts)
