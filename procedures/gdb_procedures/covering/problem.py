"""A reduced instance in independent parts, with the best cover and the best bound of each."""

from functools import partial

import numpy as np

from gdb_procedures.arrays import Array, Bools, Bytes, Floats, Longs
from gdb_procedures.budget import Budget, run_all
from gdb_procedures.covering.bound import new_relaxation, tighten
from gdb_procedures.covering.construct import complete, recombine
from gdb_procedures.covering.instance import Instance, connected_parts, restrict
from gdb_procedures.covering.reduce import reduce_instance

_TOLERANCE = 1e-9


class CoverProblem:
    """`best` covers the `core`, and with the forced columns it covers the original instance."""

    def __init__(self, instance: Instance, budget: Budget, seed: int, threads: int) -> None:
        self.budget, self.threads = budget, threads
        self.random = np.random.default_rng(seed)
        self._reduction = reduce_instance(instance, budget.halt)
        rows, self._columns, self.row_bounds, self.column_bounds = connected_parts(
            instance, self._reduction.live_row, self._reduction.live_column
        )
        self.core = restrict(instance, rows, self._columns)
        self.part_entries = np.diff(self.core.row_start[self.row_bounds])
        self.forced = self._reduction.forced
        self.forced_count = int(self.forced.sum())
        self.forced_cost = float(instance.cost[self.forced > 0].sum())
        self._integral = bool((self.core.cost % 1 == 0).all())
        self.relaxation = new_relaxation(self.core)
        self.part_bound = np.zeros(len(self.part_entries))
        self.replace(np.ones(self.core.columns, np.uint8))

    def size(self) -> int:
        return self.forced_count + int(np.count_nonzero(self.best))

    def cost(self) -> float:
        return self.forced_cost + float(self.part_cost.sum())

    def lower_bound(self) -> float:
        return self.forced_cost + float(np.where(self.open_parts(), self.part_bound, self.part_cost).sum())

    def open_parts(self) -> Bools:
        """The parts whose cover is not proven optimal."""
        return self.part_cost > self.part_bound * (1 + _TOLERANCE)

    def proven(self) -> bool:
        return not self.open_parts().any()

    def solution(self) -> Bytes:
        """The best cover, in the columns of the original instance."""
        chosen = self.forced.copy()
        chosen[self._columns] = self.best
        return chosen

    def to_core(self, chosen: Bytes) -> Bytes:
        """Original columns as columns of the core, with dominated ones replaced."""
        replaced = np.zeros(len(chosen), np.uint8)
        replaced[self._reduction.stand_in[chosen > 0]] = 1
        return replaced[self._columns]

    def of_core(self, values: Array) -> Array:
        """Values of the original columns, for the columns of the core."""
        return values[self._columns]

    def part(self, index: int) -> tuple[Instance, slice]:
        """One part as an instance of its own, and its columns in the core."""
        (top, bottom), (left, right) = (
            self.row_bounds[index : index + 2],
            self.column_bounds[index : index + 2],
        )
        first, last = self.core.row_start[[top, bottom]]
        return Instance(
            self.core.row_start[top : bottom + 1] - first,
            self.core.row_columns[first:last] - np.uint32(left),
            self.core.column_start[left : right + 1] - first,
            self.core.column_rows[first:last] - np.uint32(top),
            self.core.cost[left:right],
        ), slice(left, right)

    def costs_of(self, cover: Bytes) -> Floats:
        """What a cover of the core costs in each part."""
        return np.add.reduceat(self.core.cost * cover, self.column_bounds[:-1])

    def replace(self, cover: Bytes) -> None:
        self.best, self.part_cost = cover, self.costs_of(cover)

    def adopt(self, cover: Bytes) -> None:
        """Keep the pieces in which a cover of the core is cheaper than the best one."""
        self.replace(recombine(self.core, self.best, cover))

    def seed(self) -> int:
        return int(self.random.integers(2**62))

    def greedy(self, start: Bytes | None = None, preference: Array | None = None, seed: int | None = None) -> Bytes:
        """A cover of the core without redundant columns, built by gain times preference."""
        columns = self.core.columns
        return complete(
            self.core,
            np.zeros(columns, np.uint8) if start is None else start,
            np.ones(columns) if preference is None else np.ascontiguousarray(preference, np.float64),
            True,
            self.seed() if seed is None else seed,
        )

    def decode(self, maps: Array, starts: Array | None = None) -> Bytes | None:
        """The best pieces of the greedy covers that follow each row of `maps`, or None if halted at once."""

        def follow(i: int, seed: int) -> Bytes | None:
            return None if self.budget.halted else self.greedy(None if starts is None else starts[i], maps[i], seed)

        covers = run_all([partial(follow, i, self.seed()) for i in range(len(maps))], self.threads)
        merged = None
        for cover in sorted((c for c in covers if c is not None), key=lambda c: (self.core.cost * c).sum()):
            merged = cover if merged is None else recombine(self.core, merged, cover)
        return None if merged is None else self.greedy(merged)

    def relax(self, steps: int | Longs) -> Floats:
        """Continue the linear relaxation in the open parts. Returns bounds for `raise_bounds`."""
        scale = float(self.core.cost.mean()) if self.core.columns else 1.0
        each = self.open_parts() * steps
        return tighten(self.core, self.relaxation, self.row_bounds, self.column_bounds, each, scale, self.budget.halt)

    def raise_bounds(self, bounds: Floats) -> None:
        rounded = np.ceil(bounds * (1 - _TOLERANCE)) if self._integral else bounds
        self.part_bound = np.maximum(self.part_bound, rounded)
