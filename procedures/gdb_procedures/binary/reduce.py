"""Take variables out of a program exactly, where their best value follows from at most three others."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, triu

from gdb_procedures.arrays import Array, Bytes, Floats, Longs
from gdb_procedures.binary.program import Program
from gdb_procedures.binary.terms import Terms, interpolated, joined
from gdb_procedures.budget import Budget

_NEIGHBOURS = 3
#: Rounds go on while they remove this share of the pairs' variables, which bounds their number.
_WORTHWHILE = 0.002


class Split(NamedTuple):
    """An objective as constant + linear·x + x·pairs·x / 2 + the terms of higher degree."""

    constant: float
    linear: Floats
    pairs: csr_array
    higher: Terms


def split(terms: Terms, variables: int) -> Split:
    """A literal is offset + sign·x, which is multiplied out in the terms of degree 1 and 2."""
    degree, weight = terms.degree, terms.coefficient
    single, a, b = (terms.literals[terms.start[:-1][degree == k] + i] for k, i in ((1, 0), (2, 0), (2, 1)))
    one, two = weight[degree == 1], weight[degree == 2]
    constant = weight[degree == 0].sum() + one @ (single & 1) + two @ (a & b & 1)
    own, factor = np.concatenate([single, a, b]), np.concatenate([one, two * (b & 1), two * (a & 1)])
    linear = np.bincount(own >> 1, factor * (1 - 2 * (own & 1)), variables).astype(np.float64)
    upper = csr_array((two * (1 - 2 * ((a ^ b) & 1)), (a >> 1, b >> 1)), (variables, variables))
    return Split(float(constant), linear, upper + upper.T, terms.take(degree > 2))


class Reduced(NamedTuple):
    program: Program
    #: The former number of each variable that is left, and how many there were.
    kept: Longs
    variables: int
    #: For each round: the variables removed, their neighbours, and the slope with each neighbour and with none.
    rounds: list[tuple[Longs, Longs, Floats, Floats]]

    def expand(self, chosen: Array) -> Bytes:
        whole = np.zeros(self.variables, np.uint8)
        whole[self.kept] = chosen
        for removed, neighbours, weights, slope in reversed(self.rounds):
            whole[removed] = slope + (weights * whole[neighbours]).sum(1) < 0
        return whole


def reduced(program: Program, budget: Budget) -> Reduced:
    """A variable with the slope s(y) adds min(0, s(y)) at best. It goes if that is quadratic in its neighbours y,
    as it always is for two of them, and for three in a cut. No two that go in one round are neighbours."""
    count, constraints = program.variables, program.constraints
    (constant, linear, pairs, higher), rounds = split(program.objective, count), []
    tied, alive, random = np.zeros(count, np.bool_), np.arange(count), np.random.default_rng(0)
    tied[higher.literals >> 1] = tied[constraints.terms.literals >> 1] = True
    while len(alive) and not budget.halted:
        degree = np.diff(pairs.indptr)
        few = np.flatnonzero((degree <= _NEIGHBOURS) & ~tied[alive])
        real = np.arange(_NEIGHBOURS) < degree[few, None]
        near, weights = few[:, None].repeat(_NEIGHBOURS, 1), np.zeros(real.shape)
        places = (pairs.indptr[few, None] + np.arange(_NEIGHBOURS))[real]
        near[real], weights[real] = pairs.indices[places], pairs.data[places]
        cases = np.arange(1 << _NEIGHBOURS) >> np.arange(_NEIGHBOURS)[:, None] & 1
        table = np.minimum(linear[few, None] + weights @ cases, 0)
        cubic = abs(table @ (-1.0) ** cases.sum(0)) > 1e-15 * abs(table).max(1)
        turn = np.full(len(alive), np.inf)
        turn[few] = np.where(cubic & real.all(1), np.inf, degree[few] + random.random(len(few)))
        going = np.isfinite(turn[few]) & ((turn[few, None] < turn[near]) | ~real).all(1)
        if going.sum() <= _WORTHWHILE * len(alive):
            break
        few, near = few[going], near[going]
        rounds.append((alive[few], alive[near], weights[going], linear[few]))
        added, staying = split(interpolated(few, near, table[going]), len(alive)), np.ones(len(alive), np.bool_)
        staying[few] = False
        constant, linear, alive = constant + added.constant, (linear + added.linear)[staying], alive[staying]
        pairs = (pairs + added.pairs)[staying][:, staying]

    place, upper = np.zeros(count, np.int64), triu(pairs, format="coo")
    place[alive] = np.arange(len(alive))

    def renumbered(terms: Terms) -> Terms:
        return terms._replace(literals=2 * place[terms.literals >> 1] + (terms.literals & 1))

    parts = [
        Terms.products(constant),
        Terms.products(linear, 2 * np.arange(len(alive))),
        Terms.products(upper.data, 2 * upper.row, 2 * upper.col),
        renumbered(higher),
    ]
    core = Program(len(alive), joined(parts).into(0), constraints._replace(terms=renumbered(constraints.terms)))
    return Reduced(core, alive, count, rounds)
