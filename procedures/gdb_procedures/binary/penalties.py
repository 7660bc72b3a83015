"""Constraints as penalties, through their minimal violation subsets (Bai, Yang, Bai, Zhang and Jiang)."""

import numpy as np

from gdb_procedures.arrays import Array, Bools, Floats
from gdb_procedures.binary.program import Constraints, Program
from gdb_procedures.binary.terms import Terms, joined, truth_tables, variable_counts

#: A constraint with more variables, or more subsets, is left to a hinge penalty.
_MOST_VARIABLES, _MOST_SUBSETS = 6, 20
#: A penalty exceeds the gain from violating by this share. A small one keeps the search's barriers low.
_MARGIN = 1 / 16


def violation_subsets(constraints: Constraints) -> tuple[Terms, Bools]:
    """The shortest products of literals that force a violation, for each constraint within the caps; and which those
    are. Such a constraint holds exactly when all its products are 0."""
    short, parts = variable_counts(constraints.terms, len(constraints.low)) <= _MOST_VARIABLES, []
    for rows, variables, values in truth_tables(constraints.terms, short.copy()):
        k = variables.shape[1]
        forced = (values < constraints.low[rows, None]) | (values > constraints.high[rows, None])
        forced = forced.reshape(-1, *[2] * k)  # An axis for each variable, the last first: 0, 1, and soon "either".
        for axis in range(1, k + 1):
            forced = np.concatenate([forced, forced.all(axis, keepdims=True)], axis)
        minimal = forced.copy()
        for axis in range(1, k + 1):
            np.moveaxis(minimal, axis, 0)[:2] &= ~np.moveaxis(forced, axis, 0)[2]
        minimal = minimal.reshape(len(rows), -1)
        short[rows] = minimal.sum(1) <= _MOST_SUBSETS
        row, cube = np.nonzero(minimal & short[rows, None])
        digits = cube[:, None] // 3 ** np.arange(k) % 3
        term, place = np.nonzero(digits < 2)
        parts.append(
            Terms.of(rows[row], np.ones(len(row)), term, 2 * variables[row[term], place] + 1 - digits[term, place])
        )
    return joined(parts), short


def stakes(program: Program) -> Floats:
    """For each literal, a little more than the most that the objective can lose when it is made false."""
    objective = program.objective
    size = abs(objective.coefficient[objective.degree > 0])
    loss = _pushes(objective, objective.coefficient < 0, objective.coefficient > 0, program.variables)
    return np.asarray(loss + _MARGIN * np.maximum(loss, size.min() if len(size) else 1))


def _pushes(terms: Terms, when_true: Array, when_false: Array, variables: int) -> Array:
    """For each literal, the size of the `when_true` terms that hold it, and the `when_false` ones with its opposite."""
    owner, size = terms.owner, abs(terms.coefficient)
    same = np.bincount(terms.literals, (size * when_true)[owner], 2 * variables)
    return np.asarray(same + np.bincount(terms.literals ^ 1, (size * when_false)[owner], 2 * variables))


def least_of_each(terms: Terms, by_literal: Floats) -> Floats:
    least = np.full(len(terms.row), np.inf)
    np.minimum.at(least, terms.owner, by_literal[terms.literals])
    return least


def folded(program: Program) -> Program:
    """The same optima, with as many constraints as can be moved into the objective without risk.

    That is so when each subset has a literal that no constraint needs. Making it false mends the violation, starts
    no other, and loses less than the penalty. So no local optimum violates such a constraint.
    """
    least, most = program.constraints.reach()
    constraints = program.constraints.only((least < program.constraints.low) | (most > program.constraints.high))
    terms, (subsets, short) = constraints.terms, violation_subsets(constraints)
    floor, ceiling, rises = (
        np.isfinite(constraints.low)[terms.row],
        np.isfinite(constraints.high)[terms.row],
        terms.coefficient > 0,
    )
    needed = _pushes(terms, np.where(rises, floor, ceiling), np.where(rises, ceiling, floor), program.variables) > 0
    weight = least_of_each(subsets, np.where(needed, np.inf, stakes(program)))
    short[subsets.row[np.isinf(weight)]] = False
    penalties = subsets._replace(coefficient=weight).take(short[subsets.row]).into(0)
    return Program(program.variables, joined([program.objective, penalties]), constraints.only(~short))
