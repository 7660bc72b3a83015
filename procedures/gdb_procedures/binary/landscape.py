"""A program laid out for flipping one variable at a time."""

from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bytes, Floats, Hashes, Indices, Longs, offsets
from gdb_procedures.binary.program import Program
from gdb_procedures.binary.reduce import split
from gdb_procedures.binary.terms import joined


class Landscape(NamedTuple):
    """A slot is a variable in a row: slot v in the objective, and slot n + i for entry i of `slot_row`.

    A code is a slot times 2, plus 1 if the literal is negated.
    """

    #: The objective's quadratic terms, by variable.
    pair_start: Indices
    pair_other: Indices
    pair_weight: Floats
    #: Its longer terms, and the constraints' terms of degree 2 and more.
    coefficient: Floats
    term_start: Indices
    term_codes: Indices
    #: By variable, those terms and its code in them.
    use_start: Indices
    use_term: Indices
    use_code: Indices
    #: By variable, its constraints.
    slot_start: Indices
    slot_row: Indices
    #: By slot, its variable; and by constraint, its terms of degree 2 and more.
    slot_variable: Indices
    row_start: Indices
    row_terms: Indices
    low: Floats
    high: Floats


class State(NamedTuple):
    #: What a flip would add to each variable: 1 where it is 0, and -1 where it is 1.
    step: Floats
    #: By slot, the row with that variable at 1, less the row with it at 0.
    slope: Floats
    #: By term, how many literals are false, and the XOR of their codes, which names a sole one.
    false_count: Indices
    false_codes: Indices
    activity: Floats
    #: The objective less its value at 0, and the number of violated constraints.
    totals: Floats


class Walk(NamedTuple):
    """What one thread's search keeps besides its state."""

    #: For each constraint, the price of a unit below `low` and of one above `high`; and the first price.
    price: Floats
    opening: Floats
    best: Bytes
    #: The objective of `best`, or infinity before a feasible one is found.
    record: Floats
    #: How many variables were flipped since `best` was saved, then which; a count past the end means "many".
    trail: Indices
    random: Hashes


def laid_out(program: Program) -> tuple[Landscape, State]:
    """The landscape, and the state with every variable at 0."""
    n, constraints, rows = program.variables, program.constraints.terms, len(program.constraints.low)
    _, linear, pairs, higher = split(program.objective, n)
    slots, slot = np.unique(constraints.literals >> 1 << 32 | constraints.row[constraints.owner], return_inverse=True)
    coded = joined([higher, constraints._replace(literals=2 * (n + slot) + (constraints.literals & 1))])

    # At 0, a term pulls on a literal if all its other literals are negated.
    owner, plain = coded.owner, 1 - (coded.literals & 1)
    pulls = np.bincount(owner, plain)[owner] == plain
    slope = np.bincount(coded.literals >> 1, coded.coefficient[owner] * pulls * (2 * plain - 1), n + len(slots))
    slope = slope + np.append(linear, np.zeros(len(slots)))

    long, variable = coded.take(coded.degree > 1), np.append(np.arange(n), slots >> 32)
    by_first = np.argsort(long.literals[long.start[:-1]], kind="stable")  # Keeps a variable's terms close together.
    long = long.take(by_first)
    users, plain = variable[long.literals >> 1], 1 - (long.literals & 1)
    order = np.argsort(users, kind="stable")
    false_codes = np.bitwise_xor.accumulate(np.append(0, long.literals * plain))[long.start]
    inside = np.flatnonzero(long.literals[long.start[:-1]] >= 2 * n)
    landscape = Landscape(
        pair_start=_indices(pairs.indptr),
        pair_other=_indices(pairs.indices),
        pair_weight=pairs.data,
        coefficient=long.coefficient,
        term_start=_indices(long.start),
        term_codes=_indices(long.literals),
        use_start=_starts(users, n),
        use_term=_indices(long.owner[order]),
        use_code=_indices(long.literals[order]),
        slot_start=_starts(slots >> 32, n),
        slot_row=_indices(slots & 0xFFFFFFFF),
        slot_variable=_indices(variable),
        row_start=_starts(long.row[inside], rows),
        row_terms=_indices(inside[np.argsort(long.row[inside], kind="stable")]),
        low=program.constraints.low,
        high=program.constraints.high,
    )
    nothing = np.zeros(n, np.uint8)
    return landscape, State(
        step=np.ones(n),
        slope=slope,
        false_count=_indices(np.diff(offsets(plain)[long.start])),
        false_codes=_indices(false_codes[1:] ^ false_codes[:-1]),
        activity=constraints.values(nothing, rows).astype(np.float64),
        totals=np.array([0.0, program.constraints.failing(nothing).sum()]),
    )


def _starts(owners: Longs, count: int) -> Indices:
    return _indices(offsets(np.bincount(owners, minlength=count)))


def _indices(array: Array) -> Indices:
    return array.astype(np.uint32)
