"""One round of the local search, compiled: the best set among fetched nodes, and a proof or what to fetch.

Fetched nodes are numbered first: the anchors, the rest of R, the others. Their unfetched neighbours, the
frontier, follow. Counting only a frontier node's known edges can only raise f, so that relaxation
bounds every set in the whole graph.
"""

import numpy as np

from gdb_procedures.arrays import Array, Bools, Bytes, Indices, Longs
from gdb_procedures.compiled import halted, inner, kernel
from gdb_procedures.densest.flow import densest, greedy_density, largest_maximiser
from gdb_procedures.densest.network import Network, from_edges, restrict, total_gain


@kernel
def _number(fetched: Longs, heads: Longs, excluded: Longs) -> tuple[Longs, Indices]:
    """Number the fetched nodes, the excluded ones, then the frontier. Returns handles, and heads as numbers."""
    most = len(fetched) + len(excluded) + len(heads)
    bits = 4
    while 1 << bits < 3 * most:
        bits += 1
    table = np.zeros(1 << bits, np.uint32)  # Open addressing; a slot holds a number plus one.
    handles = np.empty(most, np.int64)
    local = np.empty(most, np.uint32)
    count, seen = np.uint32(0), np.uint64(0)
    for batch in (fetched, excluded, heads):
        for handle in batch:
            at = (np.uint64(handle) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits)
            handles[count] = handle  # An empty slot finds this, so new and known nodes take the same branch.
            while handles[min(np.uint32(table[at] - 1), count)] != handle:
                at = (at + np.uint64(1)) & np.uint64(len(table) - 1)
            number = min(np.uint32(table[at] - 1), count)
            table[at], local[seen] = number + 1, number
            count, seen = np.uint32(count + np.uint32(number == count)), seen + np.uint64(1)
    return handles[:count], local[most - len(heads) :]


@kernel
def _known_network(counts: Longs, local: Indices, degree: Longs, references: int, keep: Bytes) -> Network:
    """The kept nodes. An edge between fetched nodes is taken from the earlier one's list only."""
    place = np.empty(len(keep), np.uint32)
    node = np.empty(len(keep), np.uint32)
    gain = np.empty(len(keep), np.int64)
    size = 0
    for v in range(len(keep)):
        place[v], node[size], gain[size] = size * keep[v], v, 0 if v < references else -degree[v]
        size += keep[v]
    tails = np.empty(len(local), np.uint32)
    heads = np.empty(len(local), np.uint32)
    edges, at = np.uint64(0), 0
    for u in range(len(counts)):  # Every fetched node is kept, so its place is its number.
        for v in local[at : at + counts[u]]:
            tails[edges], heads[edges] = u, place[v]
            edges += np.uint64(place[v] > u)
        at += counts[u]
    net = from_edges(node[:size], gain[:size], tails[:edges], heads[:edges])
    for v in range(size):
        gain[v] += net.start[v + 1] - net.start[v]
    return net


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
    (0 for all); and the terms that `extend` needs.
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
        best = _known_network(counts, local, degree, references, keep)
        # Where few edges lie inside, their exact density costs less than the flow that a better start spares.
        p, q = (
            densest(best, anchors, p, q, halt)[1:]
            if 4 * len(best.head) < len(local)
            else greedy_density(best, anchors, p, q)
        )
    for v in range(frontier, known):
        keep[v] = degree[v] * q >= p
    best = relaxed = _known_network(counts, local, degree, references, keep)
    while not halted(halt):
        # The best fetched set lies inside the relaxation's maximiser, which shrinks as the density rises.
        best = relaxed = largest_maximiser(relaxed, anchors, p, q, halt) if p else relaxed
        if len(best.node) == 0 or (best.node[-1] < inside and total_gain(best) * q == p * len(best.node)):
            break
        for i, v in enumerate(relaxed.node):
            keep[i] = v < inside
        old_p, old_q = p, q
        best, p, q = densest(restrict(relaxed, keep[: len(relaxed.node)]), anchors, p, q, halt)
        if relaxed.node[-1] < inside:
            relaxed = best
            break
        if p * old_q == old_p * q:
            break
    if p == 0:  # Every set ties at 0, so aim at the relaxation's own optimum.
        relaxed = densest(relaxed, anchors, p, q, halt)[0]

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
    slack = total_gain(relaxed) * q - p * len(relaxed.node)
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
def _admit(counts: Longs, p: int, q: int, terms: Longs) -> Bools:
    """Which wanted nodes can still be in an answer, given how many neighbours each has.

    Suppose a set's busiest wanted node has u unknown edges. Then it has no busier one, so those add nothing
    to the slack and offer no free ends. If u edges cost more than what is left, they are all out for good.
    """
    slack, free, cheap, known = terms[0], terms[1], terms[2], terms[3:]
    admitted = np.ones(len(counts), np.bool_)
    most = int(counts.max())
    while p:
        gain = count = 0
        for i in range(len(counts)):
            admitted[i] = counts[i] - known[i] <= most
            if admitted[i]:
                gain += known[i] * q - p
                count += 1
        bound = _most_unknown(p, q, min(slack, gain), free - len(counts) + max(count - 1, 0), cheap)
        if bound >= most:
            break
        most = bound
    return admitted


@kernel
def extend(
    nodes: Longs,
    counts: Longs,
    heads: Longs,
    excluded: Longs,
    wanted: Longs,
    starts: Longs,
    lengths: Longs,
    pool: Array,
    p: int,
    q: int,
    terms: Longs,
) -> tuple[Longs, Longs, Longs, Longs]:
    """The first four arrays with each wanted node either fetched or excluded. Only admitted lists are copied."""
    admitted = _admit(lengths, p, q, terms)
    size, out, at = len(nodes), len(excluded), len(heads)
    nodes, counts, excluded = _longer(nodes, len(wanted)), _longer(counts, len(wanted)), _longer(excluded, len(wanted))
    heads = _longer(heads, int((lengths * admitted).sum()))
    for i, node in enumerate(wanted):
        if admitted[i]:
            nodes[size], counts[size] = node, lengths[i]
            source, copy = pool[starts[i] :], heads[at : at + lengths[i]]
            for j in range(len(copy)):
                copy[j] = source[j]
            size, at = size + 1, at + len(copy)
        else:
            excluded[out] = node
            out += 1
    return nodes[:size], counts[:size], heads, excluded[:out]


@kernel
def _longer(values: Longs, extra: int) -> Longs:
    longer = np.empty(len(values) + extra, np.int64)
    for i in range(len(values)):
        longer[i] = values[i]
    return longer
