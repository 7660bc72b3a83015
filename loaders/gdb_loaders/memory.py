"""Graphs that are already in memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, Self, get_args, runtime_checkable

import numpy as np
lazy import networkx

from gdb_procedures.densest.source import MemorySource, NeighbourSource
from gdb_procedures.errors import InputError
from gdb_procedures.graph import EdgeList, Graph
from gdb_procedures.options import Kind, Options
from gdb_procedures.progress import Progress


def edge_list(graph: Any) -> EdgeList:
    """The edges of a `Graph`, or of a NetworkX graph of any class, with their direction."""
    if isinstance(graph, Graph):
        return EdgeList(graph.ids, graph.edge_indices(directed=True), graph.outgoing is not None)
    if not isinstance(graph, networkx.Graph):
        raise InputError(
            f"Expected a Neo4j selection, a gx.Graph or a NetworkX graph, not a {type(graph).__name__}. "
            "gx.read_graph reads a file, and gx.Graph.from_edges takes an array."
        )
    return EdgeList.from_pairs(graph.edges(), graph.nodes)._replace(directed=graph.is_directed())


class Wanted(NamedTuple):
    """What to load beside the nodes and edges."""

    properties: Sequence[str] = ()
    labels: Sequence[str] = ()
    #: Node properties that the database need not know yet.
    optional: Sequence[str] = ()
    weight: str | None = None
    #: Cypher that returns terms.
    queries: Sequence[str] = ()

    @classmethod
    def by(cls, options: Options) -> Self:
        properties, labels, start, weight, queries = map(options.named, get_args(Kind))
        return cls(properties, labels, start, min(weight, default=None), queries)


@runtime_checkable
class GraphSource(Protocol):
    """Where a procedure gets its graph: whole, or a neighbourhood at a time."""

    def read(self, wanted: Wanted, progress: Progress) -> Graph: ...

    def neighbour_source(self, *, progress: Progress) -> NeighbourSource: ...


class _InMemory:
    def __init__(self, given: Any) -> None:
        self._given, self._edges = given, None if isinstance(given, Graph) else edge_list(given)

    def read(self, wanted: Wanted, progress: Progress) -> Graph:
        """NetworkX's attributes are the properties. The node attribute `labels` or `label` holds the labels."""
        if wanted.queries:
            raise InputError("Terms from a query need a Neo4j selection. For a file or a graph in memory, give rows.")
        if self._edges is None:
            return self._given  # type: ignore[no-any-return]
        weights = (
            {wanted.weight: np.fromiter((edge[-1] for edge in self._given.edges(data=wanted.weight)), object)}
            if wanted.weight
            else {}
        )
        graph = self._edges._replace(columns=weights).to_graph()
        return with_attributes(graph, self._given, [*wanted.properties, *wanted.optional], wanted.labels)

    def neighbour_source(self, *, progress: Progress) -> NeighbourSource:
        return MemorySource(self.read(Wanted(), progress))


def with_attributes(graph: Graph, source: Any, properties: Sequence[str], labels: Sequence[str]) -> Graph:
    """With some node attributes of a NetworkX graph, and some labels."""
    if not (properties or labels):
        return graph
    nodes = [source.nodes[node] for node in graph.ids.tolist()]
    held = [node.get("labels", node.get("label")) for node in nodes]
    held = [own if isinstance(own, list | tuple | set | frozenset) else (own,) for own in held]
    return replace(
        graph,
        properties={name: np.fromiter((node.get(name) for node in nodes), object) for name in properties},
        labels={name: np.fromiter((name in own for own in held), np.bool_) for name in labels},
    )


def as_source(graph: Any) -> GraphSource:
    """A `Graph`, a NetworkX graph or a database selection as a source."""
    return graph if not isinstance(graph, Graph) and isinstance(graph, GraphSource) else _InMemory(graph)
