"""Grow a reference set from anchors, as Dai, Qiao and Chang do (SIGMOD 2022)."""

import numpy as np

from gdb_procedures.arrays import Longs, distinct
from gdb_procedures.densest.reader import Reader
from gdb_procedures.densest.source import NeighbourSource

_WALKS = 3
_STEPS = 2
_DEGREE_FACTOR = 8


def grow_reference(source: NeighbourSource, reader: Reader, anchors: Longs, seed: int) -> Longs:
    """The anchors, and the nodes met on three two-step random walks from each.

    A node whose degree exceeds eight times the anchors' largest is walked through but left out. Walks choose
    among neighbours in the order of the user's ids, so every source of one graph grows the same set.
    """
    random = np.random.default_rng(seed)
    walkers = np.repeat(source.in_order(anchors), _WALKS)
    around = reader.lists(distinct(walkers))
    cap = _DEGREE_FACTOR * max(map(len, around.values()))
    grown = anchors.tolist()
    for step in range(_STEPS):
        source.in_order(np.concatenate(list(around.values())))  # One look-up serves the sorting of every list.
        ordered = {node: source.in_order(heads) for node, heads in around.items() if len(heads)}
        walkers = np.array([random.choice(ordered[node]) for node in walkers.tolist() if node in ordered], np.int64)
        if len(walkers) == 0:
            break
        around = reader.lists(distinct(walkers), limit=cap + 1 if step == _STEPS - 1 else None)
        grown += [node for node, heads in around.items() if len(heads) <= cap]
    return distinct(np.array(grown, np.int64))
