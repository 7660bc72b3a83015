"""The array types that kernels take. Each other dtype would compile another copy of a kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]
#: Unsigned, which spares every look-up Numba's check for a negative index.
Indices = NDArray[np.uint32]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]


def offsets(lengths: Array) -> Longs:
    """Where each of several lists starts when they are laid end to end, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def ranges(first: Array, lengths: Array) -> Longs:
    """Several runs of consecutive integers, laid end to end."""
    starts = offsets(lengths)
    return np.arange(starts[-1]) + (first - starts[:-1]).repeat(lengths)


def run_starts(ordered: Array) -> Bools:
    """True at the first of each run of equal values."""
    first = np.ones(len(ordered), np.bool_)
    first[1:] = ordered[1:] != ordered[:-1]
    return first


def distinct(values: Array) -> Array:
    """The sorted distinct values. On large integer arrays this is several times faster than `np.unique`."""
    ordered: Array = np.sort(values, axis=None)
    return ordered[run_starts(ordered)]


class Numbering:
    """Finds integers' places in an array of distinct ones: by table when they are dense, else by bisection."""

    def __init__(self, known: Longs) -> None:
        self._low, self._high = (int(known.min()), int(known.max())) if len(known) else (0, 0)
        self._table = None
        if self._high - self._low <= 4 * len(known):
            self._table = np.full(self._high - self._low + 2, -1)
            self._table[known - self._low] = np.arange(len(known))
        else:
            self._order = np.argsort(known)
            self._sorted = known[self._order]

    def of(self, values: Array) -> Longs:
        """The place of each value, or -1."""
        if self._table is not None:
            return self._table[np.where((values >= self._low) & (values <= self._high), values - self._low, -1)]
        at = np.minimum(np.searchsorted(self._sorted, values), len(self._sorted) - 1)
        return np.where(self._sorted[at] == values, self._order[at], -1)
