"""The candidates for an answer and the edges among them, and ways to cut them down.

Write f(S) = vol(S ∩ R) - cut(S), so that the density is f(S) / |S|.
"""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Bytes, Indices, Longs
from gdb_procedures.compiled import inner, kernel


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
def from_edges(node: Indices, gain: Longs, tails: Indices, heads: Indices) -> Network:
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
def restrict(net: Network, keep: Bytes) -> Network:
    """The network of the kept nodes, with each lost edge charged to the end that stays."""
    place = np.empty(len(keep), np.uint32)
    node = np.empty(len(keep), np.uint32)
    gain = np.empty(len(keep), np.int64)
    tails = np.empty(len(net.head) // 2 + 1, np.uint32)
    heads = np.empty(len(net.head) // 2 + 1, np.uint32)
    size, edges = 0, np.uint64(0)
    for u in range(len(keep)):
        if keep[u]:
            lost = 0
            for v in net.head[net.start[u] : net.start[u + 1]]:
                tails[edges], heads[edges] = place[v], size  # Written always and kept by counting: no branch.
                edges += np.uint64(keep[v] & (v < u))
                lost += 1 - keep[v]
            place[u], node[size], gain[size] = size, net.node[u], net.gain[u] - lost
            size += 1
    return from_edges(node[:size], gain[:size], tails[:edges], heads[:edges])


@inner
def total_gain(net: Network) -> int:
    """f of the whole network, in which no edge is cut."""
    total = 0
    for gain in net.gain:
        total += gain
    return total


@kernel
def peel(net: Network, anchors: int, p: int, q: int) -> Network:
    """Drop, to a fixed point, each node that adds less than p/q even beside all its remaining neighbours."""
    size = len(net.node)
    keep = np.ones(size, np.uint8)
    best_case = np.empty(size, np.int64)
    dropped = np.empty(size + 1, np.uint32)
    count = 0
    for v in range(size):
        best_case[v] = net.gain[v] + net.start[v + 1] - net.start[v]
        keep[v], dropped[count] = (v < anchors) | (best_case[v] * q >= p), v
        count += 1 - keep[v]
    if count == 0:
        return net
    while count:
        count -= 1
        u = dropped[count]
        for v in net.head[net.start[u] : net.start[u + 1]]:
            best_case[v] -= 2
            falls = keep[v] & (v >= anchors) & (best_case[v] * q < p)
            keep[v], dropped[count] = keep[v] - falls, v
            count += falls
    return restrict(net, keep)
