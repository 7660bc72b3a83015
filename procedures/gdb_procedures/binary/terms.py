"""Many polynomials at once, as flat arrays. A literal is 2·v for the variable v, and 2·v + 1 for 1 - v."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bools, Floats, Hashes, Longs, distinct, offsets, ranges, run_starts
from gdb_procedures.compiled import in_place, scramble
from gdb_procedures.errors import InputError, LimitError

MAX_ENTRIES = 50_000_000
#: The most variables under one function, whose polynomial can have a term for each subset of them.
FUNCTION_VARIABLES = 12


def check_size(entries: float | np.integer) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(f"The program would have {entries:,.0f} terms and factors; the limit is {MAX_ENTRIES:,}.")


class Terms(NamedTuple):
    """Term t adds its coefficient to polynomial `row[t]` when all its literals, sorted and distinct, are true."""

    row: Longs
    coefficient: Floats
    start: Longs
    literals: Longs

    @staticmethod
    def of(row: Array, coefficient: Array, term: Array, literals: Array) -> Terms:
        """From the term of each literal, in any order. x·x is x, and a term with x·(1 - x) drops out."""
        packed = distinct(term.astype(np.int64) << 32 | literals.astype(np.int64))
        kept = coefficient != 0
        kept[packed[~run_starts(packed >> 1)] >> 32] = False
        packed = packed[kept[packed >> 32]]
        start = offsets(np.bincount(packed >> 32, minlength=len(row))[kept])
        return Terms(row[kept].astype(np.int64), coefficient[kept].astype(np.float64), start, packed & 0xFFFFFFFF)

    @staticmethod
    def products(coefficient: Array | float, *factors: Array) -> Terms:
        """A row for each entry of the arrays: the coefficient times a literal from each of the `factors`."""
        each = np.arange(np.broadcast(coefficient, *factors).size)
        literals = np.concatenate([each[:0], *factors])
        return Terms.of(each, np.broadcast_to(coefficient, len(each)), np.tile(each, len(factors)), literals)

    @property
    def degree(self) -> Longs:
        return np.diff(self.start)

    @property
    def owner(self) -> Longs:
        """The term of each literal."""
        return np.arange(len(self.row)).repeat(self.degree)

    def take(self, which: Array) -> Terms:
        """Terms by their numbers, or by a mask."""
        if which.dtype == np.bool_:
            return self if which.all() else self.take(np.flatnonzero(which))
        start = offsets(self.start[which + 1] - self.start[which])
        check_size(len(which) + start[-1])
        literals = np.empty(start[-1], np.int64)
        _gather(self.start, self.literals, which, literals)
        return Terms(self.row[which], self.coefficient[which], start, literals)

    def scaled(self, factor: Array | float) -> Terms:
        """Times a number, or one for each row."""
        return self._replace(coefficient=self.coefficient * (factor[self.row] if np.ndim(factor) else factor))  # type: ignore[index]

    def into(self, row: Array | int) -> Terms:
        """With each row added into another: all into the same, or each into its own."""
        return self._replace(row=row[self.row] if isinstance(row, np.ndarray) else np.full(len(self.row), row))

    def holding(self, chosen: Array) -> Bools:
        """Which terms have only true literals."""
        false = chosen[self.literals >> 1] == self.literals & 1
        return np.equal(np.diff(offsets(false)[self.start]), 0)

    def values(self, chosen: Array, rows: int) -> Array:
        return np.bincount(self.row, self.coefficient * self.holding(chosen), rows)

    def merged(self) -> Terms:
        """With like terms added up, in an order that does not depend on the order that they came in."""
        hashes, first = np.empty(len(self.row), np.uint64), np.empty(len(self.row), np.bool_)
        _hash_each(self.row, self.start, self.literals, hashes)
        order = np.argsort(hashes)
        if (self.coefficient != np.rint(self.coefficient)).any():  # Sums of fractions depend on their order.
            new = run_starts(hashes[order])
            alike = np.flatnonzero(~(new & np.roll(new, -1)))
            order[alike] = order[alike][np.lexsort((self.coefficient[order[alike]], hashes[order[alike]]))]
        ordered = self.take(order)
        _mark_unlike(ordered.row, ordered.start, ordered.literals, first)
        total = np.bincount(first.cumsum() - 1, ordered.coefficient).astype(np.float64)
        first[first] = total != 0
        return ordered.take(first)._replace(coefficient=total[total != 0])


@in_place
def _gather(start: Longs, literals: Longs, which: Longs, out: Longs) -> None:
    at = 0
    for term in which:
        for k in range(start[term], start[term + 1]):
            out[at] = literals[k]
            at += 1


@in_place
def _hash_each(row: Longs, start: Longs, literals: Longs, out: Hashes) -> None:
    """Like terms get the same hash."""
    for term in range(len(row)):
        out[term] = scramble(row[term] + 2**32)
        for k in range(start[term], start[term + 1]):
            out[term] += scramble(literals[k])


@in_place
def _mark_unlike(row: Longs, start: Longs, literals: Longs, out: Bools) -> None:
    """Whether each term differs from the one before, by its row and literals, so that a hash never decides alone."""
    for term in range(len(row)):
        degree = start[term + 1] - start[term]
        out[term] = term == 0 or row[term] != row[term - 1] or degree != start[term] - start[term - 1]
        for k in range(start[term], start[term + 1]):
            out[term] = out[term] or literals[k] != literals[k - degree]


NO_TERMS = Terms.products(np.zeros(0))


def joined(parts: Sequence[Terms]) -> Terms:
    """The sum, row by row."""
    check_size(sum(len(part.row) + len(part.literals) for part in parts))
    columns = [(part.row, part.coefficient, part.degree, part.literals) for part in (NO_TERMS, *parts)]
    row, coefficient, degree, literals = map(np.concatenate, zip(*columns, strict=True))
    return Terms(row, coefficient, offsets(degree), literals)


def times(left: Terms, right: Terms, rows: int) -> Terms:
    """The product, row by row."""
    count = np.bincount(right.row, minlength=rows)
    partners = count[left.row]
    check_size(partners.sum())
    a = left.take(np.arange(len(partners)).repeat(partners))
    b = right.take(np.argsort(right.row, kind="stable")[ranges(offsets(count)[left.row], partners)])
    product = Terms.of(
        a.row, a.coefficient * b.coefficient, np.append(a.owner, b.owner), np.append(a.literals, b.literals)
    )
    return product.merged() if len(product.row) > len(left.row) + len(right.row) else product


def power(terms: Terms, exponent: float, rows: int) -> Terms:
    if exponent not in range(1, 9):
        return applied(lambda values: values**exponent, terms, rows)
    return terms if exponent == 1 else times(power(terms, exponent - 1, rows), terms, rows)


def variable_counts(terms: Terms, rows: int) -> Longs:
    return np.bincount(distinct(terms.row[terms.owner] << 32 | terms.literals >> 1) >> 32, minlength=rows)


def truth_tables(terms: Terms, wanted: Bools) -> Iterator[tuple[Longs, Longs, Floats]]:
    """For the wanted rows with k variables: those rows, their variables (rows, k), and their values (rows, 2ᵏ).

    Bit i of a value's place is variable i.
    """
    counts = variable_counts(terms, len(wanted))
    for k in distinct(counts[wanted]).tolist():
        inside = wanted & (counts == k)
        own, rows = terms.take(inside[terms.row]).into(inside.cumsum() - 1), np.flatnonzero(inside)
        check_size(len(rows) << k)
        pairs, place = np.unique(own.row[own.owner] << 32 | own.literals >> 1, return_inverse=True)
        bit = 1 << place % max(k, 1)
        used, true = (np.diff(offsets(bits)[own.start]) for bits in (bit, bit * (1 - (own.literals & 1))))
        values = [np.bincount(own.row, own.coefficient * (case & used == true), len(rows)) for case in range(1 << k)]
        yield rows, (pairs & 0xFFFFFFFF).reshape(len(rows), k), np.stack(values, 1).astype(np.float64)


def interpolated(rows: Longs, variables: Longs, table: Floats) -> Terms:
    """The polynomials that have these truth tables, by Möbius inversion. What is only rounding error drops out."""
    k, coefficient = variables.shape[1], table.copy()
    for i in range(k):
        halves = coefficient.reshape(len(rows), 1 << k - i - 1, 2, 1 << i)
        halves[:, :, 1] -= halves[:, :, 0]
    noise = 1e-15 * abs(table).max(1, keepdims=True) * (table % 1 != 0).any(1, keepdims=True)
    row, subset = np.nonzero(abs(coefficient) > noise)
    term, place = np.nonzero(subset[:, None] >> np.arange(k) & 1)
    return Terms.of(rows[row], coefficient[row, subset], term, 2 * variables[row[term], place])


def applied(function: Callable[[Array], Array], terms: Terms, rows: int) -> Terms:
    """A function of each row, rewritten as the polynomial that agrees with it on every choice."""
    if (most := variable_counts(terms, rows).max(initial=0)) > FUNCTION_VARIABLES:
        raise LimitError(f"A function can take up to {FUNCTION_VARIABLES} variables, not {most:,}.")
    parts = []
    for own, variables, table in truth_tables(terms, np.ones(rows, np.bool_)):
        with np.errstate(all="ignore"):
            values = np.asarray(function(table), np.float64)
        if not np.isfinite(values).all():
            raise InputError(f"A function has no finite value at {table[~np.isfinite(values)][0]:g}, which can occur.")
        parts.append(interpolated(own, variables, values))
    return joined(parts)
