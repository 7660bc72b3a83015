"""Swaps over hashed distance vectors, for a small basis whose rows are too long to store.

The walk holds one landmark fewer than the best basis. Each move adds the node that resolves the most of some
unresolved pairs, and drops the landmark whose loss is least. As in annealing, a much worse result is undone.
"""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bools, Bytes, Hashes, Longs
from gdb_procedures.compiled import below, halted, in_place, inner, scramble, signed
from gdb_procedures.graph import Graph
from gdb_procedures.metric.distances import Space, distance_row, new_space

MAX_LANDMARKS = 100
_CACHED_DISTANCES = 2**28
#: The typical worsening that a move may bring, as a share of the unresolved pairs.
_TEMPERATURE = 0.2
_PAIRS_PER_MOVE = 48
_COUNT, _BEST_COUNT, _CLOCK, _STAMP = range(4)


class Swaps(NamedTuple):
    space: Space
    #: The nodes that the fixed landmarks leave unresolved, and their hashes under all current landmarks.
    active: Longs
    hashes: Hashes
    #: The movable landmarks, and each one's term in the hash of each active node.
    landmarks: Longs
    terms: Hashes
    best: Longs
    #: Rows of distances modulo 256, which can hide that a pair is resolved but never feign it.
    #: Node v's is kept in slot v modulo the number of slots, so memory has a fixed cap.
    cache: Array
    cached: Longs
    #: Open addressing over hashes. A slot holds the stamp of the pass that filled it, and an active node.
    table: Longs
    pairs: Longs
    score: Bytes
    first_row: Array
    #: When each node last moved. It must wait before it comes back, and one that is not allowed waits for ever.
    moved: Longs
    counter: Longs
    random: Hashes


def new_swaps(
    graph: Graph, allowed: Bools, active: Longs, fixed_hashes: Hashes, start: Longs, seed: int, walks: int
) -> Swaps:
    """A walk from `start`, which must resolve the graph together with the landmarks behind `fixed_hashes`."""
    n, slots = graph.node_count, min(graph.node_count, max(_CACHED_DISTANCES // walks // graph.node_count, 1))
    swaps = Swaps(
        new_space(graph),
        active,
        fixed_hashes[active],
        np.zeros(len(start) + 1, np.int64),
        np.zeros((len(start) + 1, len(active)), np.uint64),
        start.copy(),
        np.empty((slots, n), np.uint8),
        np.full(slots, -1),
        np.zeros(4 << len(active).bit_length(), np.int64),
        np.empty((len(active), 2), np.int64),
        np.empty(n, np.uint8),
        np.empty(n, np.uint8),
        np.where(allowed, -(2**40), 2**60),
        np.array([0, len(start), 0, 0]),
        np.array([seed], np.uint64),
    )
    for landmark in start:
        _add(swaps, landmark)
    return swaps


def best_landmarks(swaps: Swaps) -> Longs:
    return swaps.best[: swaps.counter[_BEST_COUNT]]


@inner
def _slot(swaps: Swaps, node: int) -> int:
    """The cache slot of a node's distances, filled if need be."""
    slot = node % len(swaps.cached)
    if swaps.cached[slot] != node:
        distance_row(swaps.space, node, swaps.cache[slot])
        swaps.cached[slot] = node
    return slot


@in_place
def _add(swaps: Swaps, landmark: int) -> None:
    place, row = swaps.counter[_COUNT], swaps.cache[_slot(swaps, landmark)]
    for i, node in enumerate(swaps.active):
        swaps.terms[place, i] = scramble(landmark << 32 | np.int64(row[node]))
        swaps.hashes[i] += swaps.terms[place, i]
    swaps.landmarks[place] = landmark
    swaps.counter[_COUNT] += 1


@inner
def _collide(swaps: Swaps, without: int, enough: int) -> int:
    """List pairs of equal hash with one landmark left out, or none for -1, until they are over `enough`.

    Returns their number. A node is paired only with the last one before it that has its hash.
    """
    swaps.counter[_STAMP] += 1
    stamp, mask = swaps.counter[_STAMP] << 24, np.uint64(len(swaps.table) - 1)
    terms, use = swaps.terms[max(without, 0)], np.uint64(without >= 0)
    count = i = 0
    while i < len(swaps.hashes) and count <= enough:
        value = swaps.hashes[i] - use * terms[i]
        at = value >> np.uint64(20) & mask
        while swaps.table[at] >= stamp:
            other = swaps.table[at] - stamp
            if swaps.hashes[other] - use * terms[other] == value:
                swaps.pairs[count, 0], swaps.pairs[count, 1] = other, i
                count += 1
                break
            at = at + np.uint64(1) & mask
        swaps.table[at] = stamp + i
        i += 1
    swaps.space.work[0] += i + 2 * count
    return count


@inner
def _drop(swaps: Swaps, choices: int, least: int) -> None:
    """Drop the cheapest of the first `choices` landmarks, oldest on ties; or the last, if each costs over `least`."""
    place = swaps.counter[_COUNT] - 1
    for candidate in range(choices):
        count = _collide(swaps, candidate, least)
        older = swaps.moved[swaps.landmarks[candidate]] < swaps.moved[swaps.landmarks[place]]
        if count < least or (count == least and older):
            place, least = candidate, count
    swaps.counter[_COUNT] -= 1
    last = swaps.counter[_COUNT]
    swaps.moved[swaps.landmarks[place]] = swaps.counter[_CLOCK]
    swaps.landmarks[place] = swaps.landmarks[last]
    for i in range(len(swaps.hashes)):
        swaps.hashes[i] -= swaps.terms[place, i]
        swaps.terms[place, i] = swaps.terms[last, i]


@inner
def _best_addition(swaps: Swaps, count: int) -> int:
    """The node that resolves the most among some of the listed pairs, and always the first of them."""
    score, first_row = swaps.score, swaps.first_row
    for node in range(len(score)):
        score[node] = 0
    offset, sampled = below(swaps.random, count), min(count, _PAIRS_PER_MOVE)
    for k in range(sampled):
        u, v = swaps.pairs[(offset + k * count // sampled) % count]
        weight = np.uint8(2 * _PAIRS_PER_MOVE if k == 0 else 1)
        row = swaps.cache[_slot(swaps, swaps.active[u])]
        for node in range(len(score)):  # A copy, as the next look-up may reuse the slot.
            first_row[node] = row[node]
        row = swaps.cache[_slot(swaps, swaps.active[v])]
        for node in range(len(score)):
            score[node] += weight if row[node] != first_row[node] else np.uint8(0)
        swaps.space.work[0] += len(score) // 32
    best, best_score, best_moved = 0, -1, 0
    offset = below(swaps.random, len(score))
    for k in range(len(score)):
        node = k + offset - (len(score) if k + offset >= len(score) else 0)
        if score[node] < best_score or swaps.moved[node] + 2 >= swaps.counter[_CLOCK]:
            continue
        if score[node] > best_score or swaps.moved[node] < best_moved:
            best, best_score, best_moved = node, signed(score[node]), swaps.moved[node]
    swaps.space.work[0] += len(score) // 2 + 50
    return best


@in_place
def swap(swaps: Swaps, goal: int, work: int, moves: int, halt: Bytes) -> int:
    """Walk until `work` is spent or `goal` landmarks suffice. Distinct hashes prove that `best` resolves."""
    made, end = 0, swaps.space.work[0] + work
    while swaps.counter[_BEST_COUNT] > goal and swaps.space.work[0] < end and made < moves and not halted(halt):
        count, size = _collide(swaps, -1, 2**62), swaps.counter[_COUNT]
        if count == 0:
            swaps.counter[_BEST_COUNT] = size
            for place in range(size):
                swaps.best[place] = swaps.landmarks[place]
        else:
            made += 1
            swaps.counter[_CLOCK] += 1
            landmark = _best_addition(swaps, count)
            swaps.moved[landmark] = swaps.counter[_CLOCK]
            _add(swaps, landmark)
        if size:
            worsening = -_TEMPERATURE * (count + 1) * np.log((1 + below(swaps.random, 2**16)) / 2**16)
            _drop(swaps, size, count + int(worsening) if count else 2**62)
    return made
