"""Which nodes may be chosen, which must be, and at what cost."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gdb_procedures.arrays import Bools, Floats
from gdb_procedures.errors import InputError, listed
from gdb_procedures.graph import Graph
from gdb_procedures.options import CoverOptions
from gdb_procedures.values import as_numbers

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
    cost = per_node(graph, options.cost, "cost", allowed)
    if len(paid := cost[allowed & (cost > 0)]) and paid.max() > _COST_RANGE * paid.min():
        raise InputError(
            f"The largest cost is over {_COST_RANGE:.0e} times the smallest. Forbid the dearest nodes instead."
        )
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
        f"This graph was read without {name!r}. Of files, only GraphML has node {kind}. "
        f"From Neo4j, use load({kind}=[{name!r}])."
    )


def per_node(
    graph: Graph, given: str | dict[Any, Any] | None, name: str, needed: Bools | None = None, *, negative: bool = False
) -> Floats:
    """A number for each node, from a property or a mapping. It is 1 where none is `needed`, or if none is given."""
    numbers, inside = np.ones(graph.node_count), slice(None) if needed is None else needed
    if given is None:
        return numbers
    ids = graph.ids[inside]
    if isinstance(given, dict):
        values = np.fromiter(map(given.get, ids.tolist()), object, len(ids))
    elif given in graph.properties:
        name, values = f"{name} {given!r}", graph.properties[given][inside]
    else:
        raise not_loaded("properties", given)
    what = f"{name} of each {'node' if needed is None else 'candidate'}"
    numbers[inside] = as_numbers(values, what, lambda i: f"Node {ids.item(i)!r}", negative=negative)
    return numbers
