"""The array types that kernels take. Each other dtype would compile another copy of a kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]


def offsets(lengths: Array) -> Longs:
    """Where each of several lists starts when they are laid end to end, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def run_starts(ordered: Array) -> Bools:
    """True at the first of each run of equal values."""
    first = np.ones(len(ordered), np.bool_)
    first[1:] = ordered[1:] != ordered[:-1]
    return first


def distinct(values: Array) -> Array:
    """The sorted distinct values. On large integer arrays this is several times faster than `np.unique`."""
    ordered: Array = np.sort(values, axis=None)
    return ordered[run_starts(ordered)]


def positions(ordered: Array, values: Array) -> Longs:
    """The index of each value in a sorted array of distinct integers, or -1."""
    if len(ordered) == 0:
        return np.full(values.shape, -1, np.int64)
    low, high = int(ordered[0]), int(ordered[-1])
    if high - low < 8 * values.size:
        table = np.full(high - low + 2, -1, np.int64)
        table[ordered - low] = np.arange(len(ordered))
        return table[np.where((values >= low) & (values <= high), values - low, -1)]
    at = np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)
    return np.where(ordered[at] == values, at, -1)
