"""Which nodes may be chosen, which must be, and at what cost."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bools, Floats
from gdb_procedures.errors import InputError, listed
from gdb_procedures.graph import Graph
from gdb_procedures.options import CoverOptions

#: Beyond this ratio between costs, sums of the dearest would swallow the cheapest.
_COST_RANGE = 1e12


class Choices(NamedTuple):
    #: The required nodes are allowed too.
    allowed: Bools
    required: Bools
    #: Finite and not negative where a node is allowed, and 1 elsewhere.
    cost: Floats

    @property
    def plain(self) -> bool:
        return bool(self.allowed.all() and not self.required.any() and (self.cost == 1).all())


def read_choices(graph: Graph, options: CoverOptions) -> Choices:
    required, forbidden = graph.mask(options.required or []), graph.mask(options.forbidden or [])
    if (required & forbidden).any():
        raise InputError(f"{listed(graph.ids[required & forbidden].tolist())} cannot be both required and forbidden.")
    allowed = (subset(graph, options.candidates, options.candidate_labels) & ~forbidden) | required
    cost = np.ones(graph.node_count)
    if options.cost is not None:
        cost[allowed] = _costs(graph, options.cost, allowed)
    return Choices(allowed, required, cost)


def subset(graph: Graph, nodes: Sequence[Any] | None, labels: Sequence[str] | None) -> Bools:
    """The nodes that are listed and have one of the labels. Either may be None, which leaves out no node."""
    inside = np.ones(graph.node_count, np.bool_) if nodes is None else graph.mask(nodes)
    for label in labels or ():
        if label not in graph.labels:
            raise not_loaded("labels", label)
        if graph.node_count and not graph.labels[label].any():
            raise InputError(f"No node of this graph has the label {label!r}.")
    return inside & np.any([graph.labels[label] for label in labels], 0) if labels else inside


def not_loaded(kind: str, name: str) -> InputError:
    return InputError(
        f"This graph was read without {name!r}. Files have no node {kind}; from Neo4j, use load({kind}=[{name!r}])."
    )


def _costs(graph: Graph, given: str | dict[Any, Any], allowed: Bools) -> Array:
    nodes = graph.ids[allowed].tolist()
    if isinstance(given, dict):
        name, values = "cost", [given.get(node) for node in nodes]
    elif given in graph.properties:
        name, values = f"cost {given!r}", graph.properties[given][allowed].tolist()
    else:
        raise not_loaded("properties", given)
    numeric = {
        kind for kind in set(map(type, values)) if issubclass(kind, Real | Decimal) and not issubclass(kind, bool)
    }
    cost = np.array([value if type(value) in numeric else np.nan for value in values], np.float64)
    if len(wrong := np.flatnonzero(~((cost >= 0) & (cost < 1e100)))):
        found = "none" if values[wrong[0]] is None else f"{values[wrong[0]]!r:.80}"
        others = f", and {len(wrong) - 1:,} more are wrong" if len(wrong) > 1 else ""
        raise InputError(
            f"The {name} of each candidate must be a number from 0 up. Node {nodes[wrong[0]]!r} has {found}{others}."
        )
    if cost.any() and cost.max() > _COST_RANGE * cost[cost > 0].min():
        raise InputError(
            f"The largest {name} is over {_COST_RANGE:.0e} times the smallest. Forbid the dearest nodes instead."
        )
    return cost
