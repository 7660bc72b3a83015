"""A program to minimise, and the check that every answer passes."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bools, Floats, offsets
from gdb_procedures.binary.terms import Terms, joined
from gdb_procedures.errors import InputError

#: A row with fractions may miss its bound by this share, as 0.1 + 0.2 misses 0.3. A row of integers may not.
_ROUNDING = 1e-12


class Constraints(NamedTuple):
    """low ≤ each row of the terms ≤ high. No term is a constant."""

    terms: Terms
    low: Floats
    high: Floats
    name: Callable[[int], str]

    @staticmethod
    def of(difference: Terms, sense: Array, name: Callable[[int], str]) -> Constraints:
        """Each row compared with 0, by "<=", ">=" or "=="."""
        _check_finite(difference)
        count, size = len(sense), np.zeros(len(sense))
        np.maximum.at(size, difference.row, abs(difference.coefficient))
        slack = _ROUNDING * size * (np.bincount(difference.row, difference.coefficient % 1, count) > 0)
        bound = -np.bincount(difference.row, difference.coefficient * (difference.degree == 0), count)
        low, high = np.where(sense == "<=", -np.inf, bound - slack), np.where(sense == ">=", np.inf, bound + slack)
        return Constraints(difference.take(difference.degree > 0).merged(), low, high, name)

    @staticmethod
    def together(parts: Sequence[Constraints]) -> Constraints:
        start = offsets(np.array([len(part.low) for part in parts], np.int64))
        names = [part.name for part in parts]

        def name(row: int) -> str:
            part = int(start.searchsorted(row, "right")) - 1
            return names[part](row - start[part])

        terms = joined([part.terms._replace(row=part.terms.row + at) for part, at in zip(parts, start, strict=False)])
        low, high = (np.concatenate([np.zeros(0), *(part[i] for part in parts)]) for i in (1, 2))
        return Constraints(terms, low, high, name)

    def only(self, kept: Bools) -> Constraints:
        rows, name = np.flatnonzero(kept), self.name
        terms = self.terms.take(kept[self.terms.row]).into(kept.cumsum() - 1)
        return Constraints(terms, self.low[kept], self.high[kept], lambda row: name(rows[row]))

    def reach(self) -> tuple[Array, Array]:
        """No row can be less than the first, or more than the second."""
        row, coefficient, count = self.terms.row, self.terms.coefficient, len(self.low)
        return np.bincount(row, np.minimum(coefficient, 0), count), np.bincount(row, np.maximum(coefficient, 0), count)

    def failing(self, chosen: Array) -> Bools:
        values = self.terms.values(chosen, len(self.low))
        return np.logical_or(values < self.low, values > self.high)


class Program(NamedTuple):
    variables: int
    objective: Terms
    constraints: Constraints

    @staticmethod
    def of(variables: int, objective: Terms, constraints: Sequence[Constraints] = ()) -> Program:
        _check_finite(objective)
        return Program(variables, objective.into(0).merged(), Constraints.together(constraints))

    def value(self, chosen: Array) -> float:
        return math.fsum(self.objective.coefficient[self.objective.holding(chosen)].tolist())

    def plain_bound(self) -> float:
        """No choice has a smaller value."""
        objective = self.objective
        return math.fsum(objective.coefficient[(objective.coefficient < 0) | (objective.degree == 0)].tolist())

    def entries(self) -> int:
        return len(self.objective.literals) + len(self.constraints.terms.literals)


def _check_finite(terms: Terms) -> None:
    if len(wrong := terms.coefficient[~(abs(terms.coefficient) < 1e100)]):
        raise InputError(f"A coefficient comes to {wrong[0]:g}. Each must be a number, and below 1e100 in size.")
