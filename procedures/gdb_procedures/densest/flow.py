"""The densest part of a network, by push-relabel inside Dinkelbach's iteration."""

import numpy as np

from gdb_procedures.arrays import Bytes, Indices, Longs
from gdb_procedures.compiled import halted, inner, kernel
from gdb_procedures.densest.network import Network, peel, restrict, total_gain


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
            reached = (height[v] == size) & (v >= anchors) & (residual[net.twin[arc]] > 0)
            height[v], order[count] = height[u] + 1 if reached else height[v], v
            count += reached
    return count


@kernel
def largest_maximiser(net: Network, anchors: int, p: int, q: int, halt: Bytes) -> Network:
    """The largest set that holds the anchors and maximises q·f - p·size, by first-in first-out push-relabel.

    The source and sink are folded into each node's excess, and the anchors into the source. Heights never
    exceed residual distances, so once no excess can move, the nodes that reach no deficit are the answer.
    """
    net = peel(net, anchors, p, q)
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
    order = np.empty(size + 1, np.uint32)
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
    keep = np.empty(size, np.uint8)
    kept = 0
    for v in range(size):
        keep[v] = height[v] == size
        kept += keep[v]
    return net if halted(halt) or kept == size else restrict(net, keep)


@kernel
def greedy_density(net: Network, anchors: int, p: int, q: int) -> tuple[int, int]:
    """The better of p/q and the densities met while removing the least useful nodes, a band at a time."""
    size, value = len(net.node), total_gain(net)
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
def densest(net: Network, anchors: int, p: int, q: int, halt: Bytes) -> tuple[Network, int, int]:
    """Dinkelbach's iteration from a density p/q that some set reaches. Maximisers shrink as it rises."""
    while not halted(halt):
        p, q = greedy_density(net, anchors, p, q)
        net = largest_maximiser(net, anchors, p, q, halt)
        if total_gain(net) * q <= p * len(net.node):
            break
    return net, p, q
