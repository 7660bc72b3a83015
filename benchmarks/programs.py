"""Generated binary programs, as rows of terms."""

from collections import Counter
from itertools import product

import numpy as np


def rows_of(terms):
    return [{"nodes": nodes, "coefficient": coefficient} for coefficient, nodes in terms]


def value_of(terms, chosen):
    return sum(coefficient for coefficient, nodes in terms if chosen.issuperset(nodes))


def random_terms(random, variables, count, degree):
    sizes, coefficients = (
        random.integers(2, degree + 1, count),
        random.integers(1, 101, count) * random.choice([-1, 1], count),
    )
    nodes = random.integers(variables, size=(count, degree)).tolist()
    return [(c, sorted(set(own[:size]))) for c, size, own in zip(coefficients.tolist(), sizes, nodes, strict=True)]


def constrained(variables, degree, seed):
    """An objective, and constraints as terms with an upper bound: a knapsack, and a short polynomial for every fifth
    variable. A hidden choice meets them all."""
    random = np.random.default_rng([seed, variables, degree])
    hidden = set(np.flatnonzero(random.random(variables) < 0.35).tolist())
    rows = [[(weight, [i]) for i, weight in enumerate(random.integers(1, 50, variables).tolist())]]
    rows += [random_terms(random, variables, random.integers(2, 8), degree) for _ in range(variables // 5)]
    return random_terms(random, variables, 5 * variables, degree), [(row, value_of(row, hidden)) for row in rows]


def as_options(objective, constraints):
    load = [
        row | {"group": i} for i, (terms, bound) in enumerate(constraints) for row in rows_of([*terms, (-bound, [])])
    ]
    return {"minimize": "goal", "subject_to": "load <= 0", "terms": {"goal": rows_of(objective), "load": load}}


def autocorrelation(length, reach):
    """Bernasconi's model, with spins 2x - 1 multiplied out."""
    spins, terms = Counter(), Counter()
    for start, lag in product(range(length - reach + 1), range(1, reach)):
        for i, j in product(range(start, start + reach - lag), repeat=2):
            spins[frozenset({i} ^ {i + lag} ^ {j} ^ {j + lag})] += 1
    for nodes, count in spins.items():
        for kept in product((0, 1), repeat=len(nodes)):
            own = tuple(sorted(node for node, keep in zip(nodes, kept, strict=True) if keep))
            terms[own] += count * 2 ** len(own) * (-1) ** (len(nodes) - len(own))
    return [(coefficient, list(nodes)) for nodes, coefficient in terms.items() if nodes and coefficient]
