"""Polynomials written with Python's operators, over the user's own node ids."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gdb_procedures.arrays import Array
from gdb_procedures.binary.terms import Terms, applied, check_size, power
from gdb_procedures.errors import InputError

#: A coefficient, the nodes that must be chosen, and those that must not.
Monomial = tuple[float, tuple[Hashable, ...], tuple[Hashable, ...]]


class Expression:
    """A sum only links its two parts, so that Python's `sum` takes linear time."""

    __slots__ = ("_earlier", "_own")

    def __init__(self, own: Iterable[Monomial], earlier: Expression | None = None) -> None:
        self._own, self._earlier = list(own), earlier

    def monomials(self) -> list[Monomial]:
        if self._earlier is not None:
            parts, link = [self._own], self
            while link._earlier is not None:
                link = link._earlier
                parts.append(link._own)
            self._own, self._earlier = [monomial for part in reversed(parts) for monomial in part], None
        return self._own

    def __add__(self, other: Any) -> Expression:
        return Expression(_monomials(other), self)

    def __mul__(self, other: Any) -> Expression:
        left, right = self.monomials(), _monomials(other)
        check_size(10 * len(left) * len(right) if min(len(left), len(right)) > 1 else 0)  # Tuples are larger.
        return Expression((a * b, on + on_too, off + off_too) for a, on, off in left for b, on_too, off_too in right)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Expression:
        return self * -1

    def __sub__(self, other: Any) -> Expression:
        return self.__add__(other * -1)

    def __rsub__(self, other: Any) -> Expression:
        match other, self.monomials():
            case 1, [(1, on, off)] if len(on) + len(off) == 1:  # 1 - x stays one factor, so products stay short.
                return Expression([(1, off, on)])
        return (-self).__add__(other)

    def __invert__(self) -> Expression:
        return 1 - self

    def __truediv__(self, other: Any) -> Expression:
        return self.__mul__(apply(np.reciprocal, other) if isinstance(other, Expression) else 1 / other)

    def __rtruediv__(self, other: Any) -> Expression:
        return apply(np.reciprocal, self).__mul__(other)

    def __pow__(self, exponent: float) -> Expression:
        if exponent == 2 and len(self.monomials()) < 30:
            return self * self
        return self._rewritten(lambda terms: power(terms, exponent, 1))

    def __rpow__(self, base: float) -> Expression:
        return apply(partial(np.float_power, base), self)

    def __le__(self, other: Any) -> Constraint:
        return Constraint(self - other, "<=")

    def __ge__(self, other: Any) -> Constraint:
        return Constraint(self - other, ">=")

    def __eq__(self, other: Any) -> Constraint:  # type: ignore[override]
        return Constraint(self - other, "==")

    def __repr__(self) -> str:
        shown = [
            " * ".join([f"{c:g}"] * (c != 1 or not on + off) + [f"x[{n!r}]" for n in on] + [f"~x[{n!r}]" for n in off])
            for c, on, off in self.monomials()[:8]
        ]
        return " + ".join(shown + ["..."] * (len(self._own) > 8)).replace("+ -", "- ") or "0"

    def _rewritten(self, rewrite: Callable[[Terms], Terms]) -> Expression:
        numbers: dict[Hashable, int] = {}
        terms = rewrite(
            terms_of([self.monomials()], lambda ids: np.array([numbers.setdefault(n, len(numbers)) for n in ids]))
        )
        ids, lists = list(numbers), np.split(terms.literals, terms.start[1:-1])
        return Expression(
            (coefficient, *(tuple(ids[each >> 1] for each in own if each & 1 == side) for side in (0, 1)))  # type: ignore[misc]
            for coefficient, own in zip(terms.coefficient.tolist(), lists, strict=False)
        )


class Constraint(NamedTuple):
    """`difference`, the left side less the right, compared with 0."""

    difference: Expression
    sense: str

    def __bool__(self) -> bool:
        raise InputError("A constraint is neither true nor false. Write a <= b <= c as two constraints.")

    def __repr__(self) -> str:
        return f"{self.difference!r} {self.sense} 0"


class _Variables:
    """`x[node]` is 1 if the node is chosen, and 0 if not."""

    __iter__ = None

    def __getitem__(self, node: Hashable) -> Expression:
        return Expression([(1, (node,), ())])


x = _Variables()


def _monomials(value: Any) -> list[Monomial]:
    if isinstance(value, Expression):
        return value.monomials()
    if not isinstance(value, int | float | Real):
        raise InputError(f"A program holds numbers and variables, not {value!r:.80}.")
    return [(float(value), (), ())] if value else []


def apply(function: Callable[[float], float], argument: Expression) -> Expression:
    """Any function of an expression in a few variables, as the polynomial that is equal to it."""
    on_arrays = function if isinstance(function, np.ufunc | partial) else np.vectorize(function, [float])
    return Expression(_monomials(argument))._rewritten(lambda terms: applied(on_arrays, terms, 1))


sin, cos, exp, log, sqrt = (partial(apply, function) for function in (np.sin, np.cos, np.exp, np.log, np.sqrt))


def terms_of(rows: list[list[Monomial]], locate: Callable[[list[Any]], Array]) -> Terms:
    """`locate` turns ids into numbers."""
    flat = [monomial for row in rows for monomial in row]
    each, sides = np.arange(len(flat)), ([on for _, on, _ in flat], [off for _, _, off in flat])
    term = [each.repeat(np.fromiter(map(len, side), np.int64, len(flat))) for side in sides]
    on, off = (locate([node for nodes in side for node in nodes]) for side in sides)
    return Terms.of(
        np.arange(len(rows)).repeat(np.fromiter(map(len, rows), np.int64, len(rows))),
        np.fromiter((monomial[0] for monomial in flat), np.float64, len(flat)),
        np.concatenate(term),
        np.concatenate([2 * on, 2 * off + 1]),
    )
