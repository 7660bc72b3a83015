"""Whole-graph algorithms for the anchored densest subgraph, on OR-tools' max-flow.

They share no code with the local solver, and serve as its test oracle and its benchmark baselines.
"""

from fractions import Fraction

import numpy as np
from ortools.graph.python.max_flow import SimpleMaxFlow


class GlobalDensest:
    """Nodes are 0 to n - 1. The arcs are laid out once, so a query pays only for capacities and flows."""

    def __init__(self, n, edges):
        self.n = n
        self.tails, self.heads = np.concatenate([edges, edges[:, ::-1]]).T.astype(np.int32)
        self.degree = np.bincount(self.tails, minlength=n)
        self.flow = SimpleMaxFlow()
        self.arcs = self.flow.add_arcs_with_capacity(
            np.concatenate([self.tails, np.arange(n)]).astype(np.int32),
            np.concatenate([self.heads, np.full(n, n + 1)]).astype(np.int32),
            np.zeros(len(self.tails) + n, np.int64),
        )
        self.from_source = {}

    def density(self, nodes, reference):
        inside = np.zeros(self.n, bool)
        inside[nodes] = True
        twice_edges = int((inside[self.tails] & inside[self.heads]).sum())
        inside[reference] = False
        return Fraction(twice_edges - int(self.degree[inside].sum()), len(nodes))

    def largest_maximiser(self, reference, anchors, rho):
        """Source to r with capacity degree(r), unbounded for an anchor; unit edges; v to sink with rho."""
        p, q = rho.as_integer_ratio()
        self.flow.set_arcs_capacity(self.arcs, np.repeat([q, p], [len(self.tails), self.n]))
        for arc in self.from_source.values():
            self.flow.set_arc_capacity(arc, 0)
        for node in reference:
            if node not in self.from_source:
                self.from_source[node] = self.flow.add_arc_with_capacity(self.n, node, 0)
            self.flow.set_arc_capacity(self.from_source[node], q * int(self.degree[node]) + (p + 1) * (node in anchors))
        assert self.flow.solve(self.n, self.n + 1) == self.flow.OPTIMAL
        inside = np.ones(self.n + 2, bool)
        inside[self.flow.get_sink_side_min_cut()] = False
        return np.flatnonzero(inside[: self.n])

    def dinkelbach(self, reference, anchors):
        """Raise the density to that of each maximiser until it stops rising."""
        reference = sorted({*reference, *anchors})
        if not self.degree[reference].any():
            return reference, Fraction(0)
        rho = self.density(reference, reference)
        while True:
            nodes = self.largest_maximiser(reference, anchors, rho)
            if (found := self.density(nodes, reference)) == rho:
                return nodes.tolist(), rho
            rho = found

    def bisection(self, reference, anchors):
        """The global algorithm of Dai, Qiao and Chang: halve an interval of densities, with a max-flow each time."""
        reference = sorted({*reference, *anchors})
        if not self.degree[reference].any():
            return reference, Fraction(0)
        low, high = Fraction(0), Fraction(1 << int(self.degree[reference].max()).bit_length())
        best = self.density(reference, reference)
        # The optimum is best itself once no other fraction with a denominator up to n fits below high.
        while high - best > Fraction(1, self.n * best.denominator):
            middle = (low + high) / 2
            nodes = self.largest_maximiser(reference, anchors, middle)
            if len(nodes) and (found := self.density(nodes, reference)) >= middle:
                low, best = middle, max(best, found)
            else:
                high = middle
        return self.largest_maximiser(reference, anchors, best).tolist(), best
